"""A view as one piece of HTML for a notebook's cell."""

from collections.abc import Iterable

from markupsafe import Markup

from elicitation.views.geometry.picture import SCRIPT
from elicitation.views.kit.markup import STYLE, Block, tag


def in_a_cell(blocks: Iterable[Block]) -> str:
    """Where a notebook runs no script, a picture shows its figures in words."""
    body = Markup().join(blocks)
    script = tag("script", Markup(SCRIPT)) if "data-picture" in body else ""
    return str(tag("div", tag("style", Markup(STYLE)), body, script, style="max-width: 56rem"))
