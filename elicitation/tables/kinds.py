"""Decide what each column holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.body import Body
from elicitation.tables.header import is_value
from elicitation.tables.missing import MISSING, NO_QUANTITY
from elicitation.tables.model import Column, Kind, Layout, quoted
from elicitation.tables.numbers import unit_of, without_unit
from elicitation.tables.spelling import Reading, Tally, best_readings
from elicitation.tables.values import category_keys

# Matched against a name's words. The first kind of name is enough; the second needs unique values.
_ID_NAME = re.compile(r"\b(id|uuid|guid|uid)$|^id\b|^(user|cust(omer)?|patient|row|case|order)id$")
_KEY_NAME = re.compile(
    r"\b(no|nr|number|key|code|ref|mrn)$|^(index|idx|row|unnamed 0|index level 0)$"
)
_SCORE_NAME = re.compile(r"score|rank|prob|pred|risk|count|weight")
_CODE = r"^(0\d+|\d{17,})$"  # a leading zero, or more digits than a float holds
_MOSTLY = 0.8
_THOUSANDS = "a thousands mark"


@dataclass(frozen=True)
class _Draft:
    """A column as its own cells describe it. Other columns may still settle its spelling."""

    column: Column
    convention: str | None = None  # the decimal mark or date order that its cells prove
    rivals: Mapping[str | None, str] | None = None  # spellings by convention, if two fit
    example: str = ""  # a cell that the rivals read differently
    note: str | None = None


def describe(
    body: Body, layout: Layout, forced: Mapping[str, Kind], typed: bool
) -> tuple[tuple[Column, ...], Layout, list[str]]:
    """The columns, the layout with the conventions that they prove, and notes.

    A `typed` file holds true numbers, which the reader itself has spelled with a point.
    """
    drafts = [_draft(name, body, forced.get(name)) for name in body.columns]
    proven = {draft.convention for draft in drafts} - ({"."} if typed else set())
    layout = replace(
        layout,
        decimal=layout.decimal or _only(proven & {".", ","}),
        date_order=layout.date_order or _only(proven & {"dmy", "mdy"}),
    )
    notes = [draft.note for draft in drafts if draft.note]
    columns = tuple(_settle(d, layout, d.column.name in forced, typed, notes) for d in drafts)
    return columns, layout, notes


def _only(conventions: set[str | None]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


def _draft(name: str, body: Body, forced: Kind | None) -> _Draft:
    cells = body.columns[name]
    tally = Tally.of(cells).without(MISSING)
    if not tally.total:
        return _Draft(Column(name, forced or Kind.EMPTY, missing=len(cells)))
    quantities = tally.without(NO_QUANTITY)
    # A few measurements, such as terms of 36 or 60 months, serve as well as categories.
    may_be_measured = forced == Kind.NUMBER or (not forced and len(quantities.cells) > 10)
    if unit := unit_of(quantities.sample()) if may_be_measured else "":
        tally = Tally.of(cells := without_unit(cells, unit)).without(MISSING)
        quantities = tally.without(NO_QUANTITY)
    kind = Kind.NUMBER if unit else forced
    readings = best_readings(name, tally, kind)
    kind = kind or _guess("index" if name == body.index else name, tally, quantities, readings[0])
    if kind not in (Kind.NUMBER, Kind.DATE):
        distinct = category_keys(tally.cells).unique() if kind == Kind.CATEGORY else tally.cells
        return _Draft(Column(name, kind, missing=len(cells) - tally.total, distinct=len(distinct)))

    def located(cell: pa.Scalar) -> str:
        return f"{quoted(cell.as_py())} on line {body.lines[pc.index(cells, cell).as_py()]:,}"

    best = readings[0]
    read = ~np.isnan(best.values)
    present = int(quantities.counts[read].sum())
    doubt = note = None
    if lost := tally.total - present:
        unread = quantities.cells.filter(~read)
        gaps = tally.cells.filter(pc.invert(pc.is_in(tally.cells, quantities.cells)))
        where = located((unread if len(unread) else gaps)[0])
        if len(unread) and not forced:
            doubt = (
                f"Column {quoted(name)} holds mostly {kind}s, but {where} does not read like the "
                f"others. Correct such cells, or choose the column's type: as a {kind}, they count "
                f"as missing (--type {name}={kind})."
            )
        else:
            note = (
                f"In column {quoted(name)}, cells that are not {kind}s count as missing: "
                f"{lost:,} of them, such as {where}."
            )
    distinct = len(np.unique(best.values[read]))
    column = Column(name, kind, missing=len(cells) - present, distinct=distinct, doubt=doubt)
    column = _spelled(replace(column, unit=unit), best.spelling)
    if len(readings) == 1:
        return _Draft(column, None if doubt else best.convention, note=note)
    example = quantities.cells[int((read & (best.values != readings[1].values)).argmax())]
    return _Draft(
        column, None, {r.convention: r.spelling for r in readings}, located(example), note
    )


def _guess(name: str, tally: Tally, quantities: Tally, best: Reading) -> Kind:
    words, unique = _spaced(name), len(tally.cells) / tally.total
    values = best.values[~np.isnan(best.values)]
    # A few numbers and a word, as in 0, 1, 2 and 3+, are categories.
    varied = len(values) > min(10, quantities.total / 2) or best.kind == Kind.DATE
    mixed = best.share > 0.3 and all(map(is_value, quantities.sample()))  # such as 1,5 and 2.5
    quantity = best.share == 1 or (varied and (best.share >= _MOSTLY or mixed))
    if quantity and best.kind == Kind.DATE:
        return Kind.DATE
    if quantity and (values % 1).any():
        return Kind.NUMBER

    if named_as_identifier(name):
        return Kind.IDENTIFIER if unique >= 0.9 else Kind.CATEGORY
    if _KEY_NAME.search(words) and unique == 1 and tally.total >= 20:
        return Kind.IDENTIFIER
    if quantity and not pc.match_substring_regex(tally.cells, _CODE).true_count:
        counter = unique == 1 and _counts_rows(values) and not _SCORE_NAME.search(words)
        return Kind.IDENTIFIER if counter else Kind.NUMBER

    length = mean(_words(cell) for cell in tally.sample())
    if (length >= 3 and unique > 0.5) or (length >= 4 and len(tally.cells) > 100):
        return Kind.TEXT
    if unique > 0.95 and tally.total >= 20:
        return Kind.TEXT if length >= 1.5 else Kind.IDENTIFIER
    return Kind.CATEGORY


def named_as_identifier(name: str) -> bool:
    return bool(_ID_NAME.search(_spaced(name)))


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _words(cell: str) -> float:
    """How many words a cell has, counting two characters as one in scripts without spaces."""
    return len(cell.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", cell)) / 2


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the values go up by one, for longer than a measurement would."""
    return len(values) >= (10 if values[0] in (0, 1) else 100) and bool(
        (np.diff(values) == 1).all()
    )


def _spelled(column: Column, spelling: str) -> Column:
    if column.kind == Kind.NUMBER:
        return replace(column, decimal=spelling)
    return replace(column, date_format=spelling)


def _settle(draft: _Draft, layout: Layout, forced: bool, typed: bool, notes: list[str]) -> Column:
    """Choose between two spellings: by the file's convention, else by custom, else ask."""
    column, rivals = draft.column, draft.rivals
    if not rivals:
        return column
    if column.kind == Kind.DATE:
        default, meanings = "dmy", {"dmy": "the day first", "mdy": "the month first"}
        customary = "%d." in rivals["dmy"]  # nobody writes the month first with points
        chosen, remedy = layout.date_order, "Choose the date order (--date-order)."
    else:
        mark, other = (".", ",") if "." in draft.example else (",", ".")
        default, meanings = ".", {mark: "a decimal mark", other: _THOUSANDS}
        customary = layout.separator == "," or (mark == "." and layout.separator != ";")
        chosen = "." if typed and mark == "." else layout.decimal
        remedy = "Choose the decimal mark (--decimal)."

    subject = f"In column {quoted(column.name)}, {draft.example}"
    if not (chosen or customary or forced):
        doubt = f"{subject} could have {' or '.join(meanings.values())}. {remedy}"
        return replace(column, doubt=column.doubt or doubt)
    meaning = meanings[chosen or default]
    if meaning == _THOUSANDS or not (chosen or customary):
        notes.append(f"{subject} was read as having {meaning}.")
    return _spelled(column, rivals[chosen or default])
