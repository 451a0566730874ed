"""A view as one piece of HTML for a notebook's cell. It has no script, so it shows anywhere."""

from collections.abc import Iterable

from markupsafe import Markup

from elicitation.views.kit.markup import STYLE, Block, tag
from elicitation.views.kit.svg import to_svg


def in_a_cell(blocks: Iterable[Block]) -> str:
    drawn = (block if isinstance(block, Markup) else to_svg(block) for block in blocks)
    return str(tag("div", tag("style", Markup(STYLE)), *drawn, style="max-width: 50rem"))
