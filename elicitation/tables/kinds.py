"""Decide what each column holds."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from statistics import mean, mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import Notice
from elicitation.tables.amounts import YES_NO
from elicitation.tables.body import Body
from elicitation.tables.grid import matches
from elicitation.tables.header import is_value
from elicitation.tables.identifiers import is_identifier, named_as_identifier
from elicitation.tables.missing import INFINITE, MISSING, NO_QUANTITY, is_missing
from elicitation.tables.model import Column, Kind, Layout, quoted
from elicitation.tables.numbers import CURRENCY, LIMIT, unit_of, without_unit
from elicitation.tables.spelling import Reading, Tally, best_readings
from elicitation.tables.values import category_keys

_CODE = r"^(0\d+|\d{17,})$"  # a leading zero, or more digits than a float holds
_CODE_WITH_LETTERS = r"^([A-Z]{1,3}-?\d+[A-Za-z]?|\d+-?[A-Z]{1,2}\d*)$"  # as in B12 and 12A
_SHORT_CODES = r"^[A-Z\d]{1,3}([ /+][A-Z\d]{1,3})*$"  # as in C, and 5 7 for two at once
_FEW_CODES = 30
_MOSTLY = 0.8
_THOUSANDS = "a thousands mark"


@dataclass(frozen=True)
class Hints:
    """What is known of the columns apart from their cells."""

    kinds: Mapping[str, Kind]
    typed: bool = False  # the file holds true numbers, which we ourselves spelled with a point
    labels: Collection[str] = ()  # columns whose digits are known to be no numbers
    earlier: Layout | None = None  # the conventions of the study's file, if this is a later one


@dataclass(frozen=True)
class _Draft:
    """A column as its own cells describe it. Other columns may still settle its spelling."""

    column: Column
    notes: list[Notice] = field(default_factory=list)
    convention: str | None = None  # the decimal mark or date order that its cells prove
    rivals: Mapping[str | None, str] | None = None  # spellings by convention, if two fit
    example: str = ""  # a cell that the rivals read differently


def describe(
    body: Body, layout: Layout, hints: Hints
) -> tuple[tuple[Column, ...], Layout, list[Notice]]:
    """The columns, the layout with the conventions that they prove, and notes."""
    drafts = [_draft(name, body, hints) for name in body.columns]
    proven = {draft.convention for draft in drafts} - ({"."} if hints.typed else set())
    earlier = hints.earlier or Layout()
    # Another separator means another program or country, whose decimal mark may differ too.
    earlier_decimal = earlier.decimal if earlier.separator == layout.separator else None
    layout = replace(
        layout,
        decimal=layout.decimal or _only(proven & {".", ","}) or earlier_decimal,
        date_order=layout.date_order or _only(proven & {"dmy", "mdy"}) or earlier.date_order,
    )
    notes = [note for draft in drafts for note in draft.notes]
    columns = tuple(_settle(draft, layout, hints, notes) for draft in drafts)
    return columns, layout, notes


def _only(conventions: set[str | None]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


def _draft(name: str, body: Body, hints: Hints) -> _Draft:
    cells, forced = body.columns[name], hints.kinds.get(name)
    tally = Tally.of(cells).without(MISSING)
    if not tally.total:
        return _Draft(Column(name, forced or Kind.EMPTY, missing=len(cells)))
    quantities = tally.without(NO_QUANTITY)
    # A few measurements, such as terms of 36 or 60 months, serve as well as categories.
    may_be_measured = forced == Kind.NUMBER or (not forced and len(quantities.cells) > 10)
    if unit := unit_of(quantities.sample()) if may_be_measured else "":
        tally = Tally.of(cells := without_unit(cells, unit)).without(MISSING)
    kind = Kind.NUMBER if unit else forced
    readings = best_readings(name, tally, kind)
    notes: list[Notice] = []
    if kind is None:
        best = None if name in hints.labels else _as_quantities(name, tally, readings[0], notes)
        kind = _guess("index" if name == body.index else name, tally, best)
    if kind in (Kind.NUMBER, Kind.DATE):
        column = Column(name, kind, unit=unit)
        return _draft_quantities(column, cells, body.lines, tally, readings, bool(forced))
    distinct = category_keys(tally.cells).unique() if kind == Kind.CATEGORY else tally.cells
    yes_no = len(distinct) <= len(YES_NO) and set(distinct.to_pylist()) <= set(YES_NO)
    column = Column(name, kind, missing=len(cells) - tally.total, distinct=len(distinct))
    return _Draft(replace(column, yes_no=yes_no), notes if kind == Kind.CATEGORY else [])


def _as_quantities(name: str, tally: Tally, best: Reading, notes: list[Notice]) -> Reading | None:
    """The reading, if the column is one of numbers or dates rather than of words or codes."""
    quantities = tally.without(NO_QUANTITY)
    read = ~np.isnan(best.values)
    if best.kind == Kind.NUMBER and read.any() and not read.all():
        others = quantities.cells.filter(~read)
        coded = matches(others, _CODE_WITH_LETTERS)
        if read.sum() <= _FEW_CODES:  # Among many numbers, a letter more likely marks a gap.
            coded |= matches(others, _SHORT_CODES)
        if coded.all() and not (best.values[read] % 1).any():
            mix = f"Column {quoted(name)} mixes numbers with codes such as {quoted(str(others[0]))}"
            notes.append(Notice(f"{mix}, so its values are taken as categories.", "kinds"))
            return None
    # A few numbers and a word or a limit, as in 0, 1, 2 and 3+, are categories.
    varied = read.sum() > min(10, quantities.total / 2) or best.kind == Kind.DATE
    if not varied:
        return best if best.share == 1 and not _limits(tally).any() else None
    mixed = best.share > 0.3 and all(map(is_value, quantities.sample()))  # such as 1,5 and 2.5
    return best if best.share >= _MOSTLY or mixed else None


def _limits(tally: Tally) -> np.ndarray:
    return matches(tally.cells, f"^{LIMIT}")


def _guess(name: str, tally: Tally, best: Reading | None) -> Kind:
    values = None if best is None else best.values[~np.isnan(best.values)]
    if best and best.kind == Kind.DATE:
        return Kind.DATE
    if values is not None and (values % 1).any():
        return Kind.NUMBER
    if is_identifier(name, tally, values):
        return Kind.IDENTIFIER
    if named_as_identifier(name):
        return Kind.CATEGORY
    if best and not pc.match_substring_regex(tally.cells, _CODE).true_count:
        return Kind.NUMBER

    unique = len(tally.cells) / tally.total
    length = mean(_words(cell) for cell in tally.sample())
    if (length >= 3 and unique > 0.5) or (length >= 4 and len(tally.cells) > 100):
        return Kind.TEXT
    if unique > 0.95 and tally.total >= 20:
        return Kind.TEXT if length >= 1.5 else Kind.IDENTIFIER
    return Kind.CATEGORY


def _words(cell: str) -> float:
    """How many words a cell has, counting two characters as one in scripts without spaces."""
    return len(cell.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", cell)) / 2


def _draft_quantities(
    column: Column,
    cells: pa.ChunkedArray,
    lines: np.ndarray,
    tally: Tally,
    readings: list[Reading],
    forced: bool,
) -> _Draft:
    """A column of numbers or dates, with a word on each sort of cell that is not plainly one."""

    def located(cell: pa.Scalar) -> str:
        return f"{quoted(cell.as_py())} on line {lines[pc.index(cells, cell).as_py()]:,}"

    def tell(which: np.ndarray, what: str) -> None:
        if which.any():
            count = f"{tally.counts[which].sum():,} of {len(cells):,}"
            example = located(tally.cells[int(which.argmax())])
            notes.append(Notice(f"In column {name}, {what}: {count}, such as {example}."))

    best, kind, name = readings[0], column.kind, quoted(column.name)
    notes: list[Notice] = []
    gap = np.asarray(is_missing(tally.cells, NO_QUANTITY))
    infinite = np.asarray(is_missing(tally.cells, INFINITE)) & (kind == Kind.NUMBER)
    read = np.zeros(len(gap), bool)
    read[~gap] = ~np.isnan(best.values)
    if not forced and (unread := ~read & ~gap).any():
        doubt = (
            f"Column {name} holds mostly {kind}s, but {located(tally.cells[int(unread.argmax())])} "
            "does not read like the others. Correct such cells, or choose the column's type: as a "
            f"{kind} they count as missing, and as a category each value stands for itself."
        )
        column = replace(column, doubt=doubt, doubt_setting="kinds")
    else:
        tell(~read & ~infinite, f"cells that are not {kind}s count as missing")
    tell(infinite, "infinite values rank above or below all scores, and are missing to a model")
    tell(read & _limits(tally), "limits rank just past their number")

    distinct = len(np.unique(best.values[read[~gap]]))
    column = replace(column, missing=len(cells) - int(tally.counts[read].sum()), distinct=distinct)
    column = _spelled(_with_signs(column, tally.without(NO_QUANTITY).sample()), best.spelling)
    if len(readings) == 1:
        return _Draft(column, notes, None if column.doubt else best.convention)
    differs = read[~gap] & (best.values != readings[1].values)
    example = located(tally.cells.filter(~gap)[int(differs.argmax())])
    return _Draft(column, notes, None, {r.convention: r.spelling for r in readings}, example)


def _with_signs(column: Column, sample: list[str]) -> Column:
    """The column with the percent or currency sign that most of its cells bear."""
    signs = [found[0] for cell in sample if (found := re.search(f"%|{CURRENCY}", cell))]
    if column.kind != Kind.NUMBER or 2 * len(signs) <= len(sample):
        return column
    sign = mode(signs)
    return replace(column, percent=True) if sign == "%" else replace(column, currency=sign)


def _spelled(column: Column, spelling: str) -> Column:
    if column.kind == Kind.NUMBER:
        return replace(column, decimal=spelling)
    return replace(column, date_format=spelling)


def _settle(draft: _Draft, layout: Layout, hints: Hints, notes: list[Notice]) -> Column:
    """Choose between two spellings: by the file's convention, else by custom, else ask."""
    column, rivals = draft.column, draft.rivals
    if not rivals:
        return column
    if column.kind == Kind.DATE:
        default, meanings = "dmy", {"dmy": "the day first", "mdy": "the month first"}
        customary = "%d." in rivals["dmy"]  # nobody writes the month first with points
        chosen, setting, remedy = layout.date_order, "date_order", "Choose the date order."
    else:
        mark, other = (".", ",") if "." in draft.example else (",", ".")
        default, meanings = ".", {mark: "a decimal mark", other: _THOUSANDS}
        customary = layout.separator == "," or (mark == "." and layout.separator != ";")
        chosen = "." if hints.typed and mark == "." else layout.decimal
        setting, remedy = "decimal", "Choose the decimal mark."

    subject = f"In column {quoted(column.name)}, {draft.example}"
    forced = column.name in hints.kinds and hints.earlier is None
    if not (chosen or customary or forced):
        doubt = f"{subject} could have {' or '.join(meanings.values())}. {remedy}"
        return column if column.doubt else replace(column, doubt=doubt, doubt_setting=setting)
    meaning = meanings[chosen or default]
    if meaning == _THOUSANDS or not (chosen or customary):
        notes.append(Notice(f"{subject} was read as having {meaning}.", setting))
    return _spelled(column, rivals[chosen or default])
