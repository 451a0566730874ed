"""Decide what each column holds: numbers, dates, categories, free text or identifiers."""

import re
from statistics import mean

import numpy as np

from elicitation.tables.grid import Grid, matches
from elicitation.tables.header_footer import is_value
from elicitation.tables.model import UNREAD, Column, Expected, Kind, Layout, quoted
from elicitation.tables.notation import LIMIT, MONTH_AND_DIGITS, unit_of, without_unit
from elicitation.tables.spelling import Distinct, Draft, Reading, best_readings, with_conventions
from elicitation.tables.values import YES_NO, category_keys

_CODE = r"^(0\d+|\d{17,})$"  # a leading zero, or more digits than a float holds
_CODE_WITH_LETTERS = r"^([A-Z]{1,3}-?\d+[A-Za-z]?|\d+-?[A-Z]{1,2}\d*)$"  # as in B12 and 12A
_SHORT_CODES = r"^[A-Z\d]{1,3}([ /+][A-Z\d]{1,3})*$"  # as in C, and 5 7 for two at once
_FEW_CODES, _MOSTLY, _MONTHS = 30, 0.8, 12

# Matched against a name's words. The first kind of name is enough; the second needs unique values.
_OWNER = "user|cust(omer)?|client|patient|subj(ect)?|member|emp(loyee)?|acc(oun)?t|row|case|order"
_ID_NAME = re.compile(rf"\b(id|uuid|guid|uid)$|^id\b|^({_OWNER}) ?(id|no|nr|num|number)$")
_KEY_NAME = re.compile(
    r"\b(no|nr|num|number|key|code|ref|mrn)$|^(index|idx|row ?(names?)?|unnamed 0|index level 0)$"
)
_TIME_NAME = re.compile(
    r"\b(date|datetime|timestamp|ts|dt|epoch|unix|unixtime)\b|\w at$"
    r"|^(event )?(time|day|week|month|quarter|period|step)( (id|no|nr|num|number|index))?$"
)
_MEASURE_NAME = re.compile(r"score|rank|prob|pred|risk|count\b|weight|amount|price|cost|time|date")


def describe(grid: Grid, layout: Layout, expected: Expected) -> tuple[tuple[Column, ...], Layout]:
    """Return the columns, and the layout with the decimal mark and date order that they prove."""
    given = expected.kinds_among(grid.names)
    order = layout.date_order or (expected.study or layout).date_order
    drafts = [_draft(grid, i, given.get(n), order, expected) for i, n in enumerate(grid.names)]
    layout = with_conventions(layout, drafts, expected.study or Layout())
    for draft in drafts:
        draft.settle(layout)
        grid.notes += draft.notes
    return tuple(draft.column for draft in drafts), layout


def _draft(
    grid: Grid, place: int, given: Kind | None, date_order: str | None, expected: Expected
) -> Draft:
    name, cells = grid.names[place], grid.columns[place]
    distinct = Distinct(cells, grid.lines)
    draft = Draft(Column(name, given or Kind.EMPTY, missing=len(cells) - distinct.total))
    if not distinct.total:
        return draft
    # A few measurements, such as terms of 36 or 60 months, serve as well as categories.
    may_be_measured = given == Kind.NUMBER or (not given and (~distinct.gaps).sum() > 10)
    if unit := unit_of(distinct.sample(~distinct.gaps)) if may_be_measured else "":
        distinct = Distinct(without_unit(cells, unit), grid.lines)

    kind = Kind.NUMBER if unit else given
    readings = best_readings(name, distinct, kind, date_order)
    if kind is None:
        are_codes = name in expected.codes and readings[0].kind == Kind.NUMBER
        best = None if are_codes else _unless_words(draft, distinct, readings[0])
        kind = _guess("index" if grid.starts_with_index and not place else name, distinct, best)
        if kind in (Kind.CATEGORY, Kind.TEXT) and _are_unread_dates(name, distinct):
            # As labels they would give the day away, and never come again.
            draft.change(kind=Kind.IDENTIFIER, date_format=UNREAD, distinct=len(distinct.cells))
            unread = f"Column {draft.name} holds dates such as {quoted(distinct.sample()[0])}"
            draft.note(f"{unread}, which cannot be read. To use it, write them as 2024-01-31.")
            return draft
    draft.change(kind=kind, unit=unit)
    if kind in (Kind.NUMBER, Kind.DATE):
        draft.read(distinct, readings, guessed=not given, scoring=bool(expected.study))
        return draft
    values = category_keys(distinct.cells).unique() if kind == Kind.CATEGORY else distinct.cells
    yes_no = len(values) <= len(YES_NO) and set(values.to_pylist()) <= set(YES_NO)
    draft.change(distinct=len(values), yes_no=yes_no)
    return draft if kind == Kind.CATEGORY else Draft(draft.column)


def _unless_words(draft: Draft, distinct: Distinct, best: Reading) -> Reading | None:
    """Return the reading if the column holds numbers or dates, and None for words or codes."""
    filled, read = ~distinct.gaps, ~np.isnan(best.values)
    if best.kind == Kind.NUMBER and read.any() and best.share < 1:
        others = distinct.cells.filter(filled & ~read)
        coded = matches(others, _CODE_WITH_LETTERS)
        if read.sum() <= _FEW_CODES:  # Among many numbers, a letter more likely marks a gap.
            coded |= matches(others, _SHORT_CODES)
        if coded.all() and not (best.values[read] % 1).any():
            mix = f"Column {draft.name} mixes numbers with codes such as {quoted(str(others[0]))}"
            draft.note(f"{mix}, so its values are taken as categories.", "kinds")
            return None
    # A few numbers and a word or a limit, as in 0, 1, 2 and 3+, are categories.
    if best.kind == Kind.NUMBER and read.sum() <= min(10, distinct.counts[filled].sum() / 2):
        return best if best.share == 1 and not matches(distinct.cells, f"^{LIMIT}").any() else None
    # Values in several spellings, as in 1,5 and 2.5 and *0.9, are no categories.
    mixed = best.share and all(is_value(cell.strip("*†‡~≈")) for cell in distinct.sample(filled))
    return best if best.share >= _MOSTLY or mixed else None


def _guess(name: str, distinct: Distinct, best: Reading | None) -> Kind:
    values = best.values[~np.isnan(best.values)] if best else np.empty(0)
    if best and (best.kind == Kind.DATE or (values % 1).any()):
        return best.kind
    words, unique = _spaced(name), len(distinct.cells) / distinct.total
    if _ID_NAME.search(words):
        return Kind.IDENTIFIER if unique >= 0.9 else Kind.CATEGORY
    is_key = _KEY_NAME.search(words) and distinct.total >= 20
    if unique == 1 and (is_key or (not _MEASURE_NAME.search(words) and _are_ids(values, distinct))):
        return Kind.IDENTIFIER
    if best and not matches(distinct.cells, _CODE).any():
        return Kind.NUMBER

    length = mean(map(_word_count, distinct.sample()))
    if (length >= 3 and unique > 0.5) or (length >= 4 and len(distinct.cells) > 100):
        return Kind.TEXT
    if unique > 0.95 and distinct.total >= 20:
        return Kind.TEXT if length >= 1.5 else Kind.IDENTIFIER
    return Kind.CATEGORY


def _are_unread_dates(name: str, distinct: Distinct) -> bool:
    if len(distinct.cells) <= _MONTHS:
        return False
    dated = matches(distinct.cells, MONTH_AND_DIGITS)
    if named_as_time(name):
        dated |= matches(distinct.cells, r"(19|20)\d\d")
    return dated.mean() >= _MOSTLY


def _are_ids(values: np.ndarray, distinct: Distinct) -> bool:
    """Whether whole numbers that never repeat are row numbers or serial numbers."""
    if (count := len(values)) < 10:
        return False
    least, most = values.min(), values.max()
    if count < 100:
        number_the_rows = values[0] in (0, 1) and (np.diff(values) == 1).all()
    else:  # Among n measurements spread evenly over a span, n² / (2 span) pairs would agree.
        number_the_rows = count**2 / (2 * (most - least + 1)) > 20
    # Amounts are seldom bare digits of one great length, but times in seconds since 1970 are.
    long_digits = count >= 50 and least >= 1e7 and all(map(str.isdigit, distinct.sample()))
    serial = long_digits and len(f"{least:.0f}") == len(f"{most:.0f}")
    return bool(number_the_rows or (serial and not 9e8 < least <= most < 2.2e9))


def named_as_identifier(name: str) -> bool:
    """Whether the name alone suggests that the column identifies cases.

    >>> [named_as_identifier(name) for name in ("customerID", "CUSTNUM", "paid")]
    [True, True, False]
    """
    return bool(_ID_NAME.search(_spaced(name)))


def named_as_time(name: str) -> bool:
    """Whether the name suggests a point in time, and not a length of it.

    >>> [named_as_time(name) for name in ("TransactionDT", "created_at", "Week", "wait_time")]
    [True, True, True, False]
    """
    return bool(_TIME_NAME.search(_spaced(name)))


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _word_count(cell: str) -> float:
    """In scripts without spaces, two characters count as one word."""
    return len(cell.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", cell)) / 2
