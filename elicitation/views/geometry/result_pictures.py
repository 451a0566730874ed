"""Until its caller imports it from `kinds.flag`."""

from elicitation.views.kinds.flag import linked_picture

__all__ = ["linked_picture"]
