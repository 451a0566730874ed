from elicitation.storage.access import NO_SUCH_LINK, Loaded

__all__ = ["NO_SUCH_LINK", "Loaded"]
