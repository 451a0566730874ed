"""The pieces of HTML that pages and the report are made of. All text is escaped on its way in."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from markupsafe import Markup, escape

_SHEETS = Path(__file__).parents[1].glob("*/*.css")
_SHARED_FIRST = sorted(_SHEETS, key=lambda sheet: (sheet.name != "style.css", sheet.name))
STYLE = "".join(sheet.read_text("utf-8") for sheet in _SHARED_FIRST)
_LETTERS_ON_A_PHONE = 36

Block = Markup
"""A piece of a page. A view is a run of these."""
Tile = tuple[str, str, str]
"""A figure, what it counts, and small print."""

Tone = Literal["warning", "error", "good", "info"]


def tag(name: str, *content: str, **attributes: object) -> Markup:
    """An element. `kind` is its class, and an underscore in any other attribute is a hyphen.

    >>> print(tag("p", ">50K ", tag("b", "<b>"), kind="lead"))
    <p class="wm-lead">&gt;50K <b>&lt;b&gt;</b></p>
    """
    if kind := attributes.pop("kind", None):
        attributes["class"] = " ".join(f"wm-{word}" for word in str(kind).split())
    opening = "".join(f' {k.replace("_", "-")}="{escape(v)}"' for k, v in attributes.items())
    return Markup(f"<{name}{opening}>{''.join(map(escape, content))}</{name}>")


def title(text: str) -> Markup:
    return tag("h1", text, kind="title", tabindex=-1)


def heading(text: str) -> Markup:
    return tag("h2", text, kind="heading")


def lead(text: str) -> Markup:
    return tag("p", text, kind="lead")


def paragraph(*text: str) -> Markup:
    return tag("p", *text, kind="text")


def aside(text: str) -> Markup:
    return tag("p", text, kind="aside")


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items), kind="list")


def note(text: object, tone: Tone = "warning") -> Markup:
    """A message in a box."""
    role = "alert" if tone == "error" else "status"
    return tag("p", str(text), kind=f"note {tone}", role=role)


def ranged(value: str, ends: str) -> Markup:
    """A figure with its range in small print."""
    return Markup("{} {}").format(value, tag("small", f"({ends})"))


def table(
    label: str,
    head: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    kind: Literal["figures", "words", "cells", "words bars"] = "figures",
    marked: int | None = None,
) -> Markup:
    """A table whose first column names its rows. `label` is for screen readers.

    One that is too wide for a phone is shown there row by row, with each cell under its heading.
    """
    rows = list(rows)
    is_wide = kind != "cells" and _least_width([head, *rows]) > _LETTERS_ON_A_PHONE
    headings = [{"data_heading": str(cell)} if is_wide and head[2:] else {} for cell in head[1:]]
    top = tag("tr", *(tag("th", cell, scope="col") for cell in head))
    body = (
        tag(
            "tr",
            tag("th", row[0], scope="row"),
            *(tag("td", cell, **named) for cell, named in zip(row[1:], headings, strict=True)),
            kind=when(i == marked, "marked"),
        )
        for i, row in enumerate(rows)
    )
    whole = tag("table", tag("thead", top), tag("tbody", *body))
    kinds = f"table {kind} {when(is_wide, 'wide')}"
    return tag("div", whole, kind=kinds, role="group", aria_label=label, tabindex=0)


def _least_width(rows: Sequence[Sequence[str]]) -> float:
    """Return a table's width in letters, if each column is as wide as its longest word."""
    columns = (re.sub("<.*?>", " ", Markup(" ").join(cells)) for cells in zip(*rows, strict=True))
    return sum(1.3 + max(map(len, text.split()), default=0) for text in columns)


def tiles(items: Iterable[Tile]) -> Markup:
    """Large figures side by side."""
    boxes = (
        tag("div", tag("b", a), " ", tag("span", b), " ", tag("small", c)) for a, b, c in items
    )
    return tag("div", *boxes, kind="tiles")


def when(condition: object, text: str) -> str:
    """Words that are said only if something holds."""
    return text if condition else ""


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
