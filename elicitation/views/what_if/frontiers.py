"""Until its caller imports it from `review`."""

from elicitation.views.what_if.review import frontiers

__all__ = ["frontiers"]
