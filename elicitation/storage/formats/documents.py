# SHIM
from elicitation.storage.formats.base import Document, Envelope
from elicitation.storage.formats.study import OPTIONS, WORDING

__all__ = ["OPTIONS", "WORDING", "Document", "Envelope"]
