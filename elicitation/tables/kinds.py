"""Decide what each column holds: numbers, dates, categories, free text or identifiers."""

import re
from dataclasses import replace
from statistics import mean

import numpy as np
import pyarrow.compute as pc

from elicitation.errors import Notice
from elicitation.tables.body import Body
from elicitation.tables.grid import matches
from elicitation.tables.header_footer import is_value
from elicitation.tables.model import Column, Expected, Kind, Layout, quoted
from elicitation.tables.numbers import LIMIT, unit_of, without_unit
from elicitation.tables.spelling import (
    Candidate,
    Distinct,
    Draft,
    best_candidates,
    draft_values,
    settle,
    with_conventions,
)
from elicitation.tables.values import MISSING, NO_QUANTITY, YES_NO, category_keys

_CODE = r"^(0\d+|\d{17,})$"  # a leading zero, or more digits than a float holds
_CODE_WITH_LETTERS = r"^([A-Z]{1,3}-?\d+[A-Za-z]?|\d+-?[A-Z]{1,2}\d*)$"  # as in B12 and 12A
_SHORT_CODES = r"^[A-Z\d]{1,3}([ /+][A-Z\d]{1,3})*$"  # as in C, and 5 7 for two at once
_FEW_CODES = 30
_MOSTLY = 0.8

# Matched against a name's words. The first kind of name is enough; the second needs unique values.
_OWNER = "user|cust(omer)?|client|patient|subj(ect)?|member|emp(loyee)?|acc(oun)?t|row|case|order"
_ID_NAME = re.compile(rf"\b(id|uuid|guid|uid)$|^id\b|^({_OWNER}) ?(id|no|nr|num|number)$")
_KEY_NAME = re.compile(
    r"\b(no|nr|num|number|key|code|ref|mrn)$|^(index|idx|row ?(names?)?|unnamed 0|index level 0)$"
)
_MEASURE_NAME = re.compile(r"score|rank|prob|pred|risk|count\b|weight|amount|price|cost|time|date")


def describe(
    body: Body, layout: Layout, expected: Expected
) -> tuple[tuple[Column, ...], Layout, list[Notice]]:
    """Return the columns, the layout with the conventions that they prove, and notes."""
    given = expected.kinds_among(list(body.columns))
    drafts = [_draft(name, given.get(name), body, layout, expected) for name in body.columns]
    layout = with_conventions(layout, drafts, expected.study)
    columns = tuple(settle(draft, layout) for draft in drafts)
    return columns, layout, [note for draft in drafts for note in draft.notes]


def _draft(name: str, given: Kind | None, body: Body, layout: Layout, expected: Expected) -> Draft:
    cells = body.columns[name]
    distinct = Distinct.of(cells).without(MISSING)
    if not distinct.total:
        return Draft(Column(name, given or Kind.EMPTY, missing=len(cells)))
    quantities = distinct.without(NO_QUANTITY)
    # A few measurements, such as terms of 36 or 60 months, serve as well as categories.
    may_be_measured = given == Kind.NUMBER or (not given and len(quantities.cells) > 10)
    unit = unit_of(quantities.sample()) if may_be_measured else ""
    if unit:
        cells = without_unit(cells, unit)
        distinct = Distinct.of(cells).without(MISSING)

    kind = Kind.NUMBER if unit else given
    date_order = layout.date_order or (expected.study or layout).date_order
    candidates = best_candidates(name, distinct, kind, date_order)
    notes: list[Notice] = []
    if kind is None:
        coded = name in expected.codes
        best = None if coded else _as_quantities(name, distinct, candidates[0], notes)
        kind = _guess("index" if name == body.index else name, distinct, best)
    if kind in (Kind.NUMBER, Kind.DATE):
        column = Column(name, kind, unit=unit)
        return draft_values(column, cells, body.lines, distinct, candidates, bool(given), expected)

    values = category_keys(distinct.cells).unique() if kind == Kind.CATEGORY else distinct.cells
    yes_no = len(values) <= len(YES_NO) and set(values.to_pylist()) <= set(YES_NO)
    column = Column(name, kind, missing=len(cells) - distinct.total, distinct=len(values))
    return Draft(replace(column, yes_no=yes_no), notes if kind == Kind.CATEGORY else [])


def _as_quantities(
    name: str, distinct: Distinct, best: Candidate, notes: list[Notice]
) -> Candidate | None:
    """Return the candidate if the column holds numbers or dates, rather than words or codes."""
    quantities = distinct.without(NO_QUANTITY)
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
        return best if best.share == 1 and not matches(distinct.cells, f"^{LIMIT}").any() else None
    # Values in several spellings, as in 1,5 and 2.5 and *0.9, are no categories.
    mixed = best.share > 0 and all(is_value(cell.strip("*†‡~≈")) for cell in quantities.sample())
    return best if best.share >= _MOSTLY or mixed else None


def _guess(name: str, distinct: Distinct, best: Candidate | None) -> Kind:
    values = None if best is None else best.values[~np.isnan(best.values)]
    if best and best.kind == Kind.DATE:
        return Kind.DATE
    if values is not None and (values % 1).any():
        return Kind.NUMBER
    if _is_identifier(name, distinct, values):
        return Kind.IDENTIFIER
    if named_as_identifier(name):
        return Kind.CATEGORY
    if best and not pc.match_substring_regex(distinct.cells, _CODE).true_count:
        return Kind.NUMBER

    unique = len(distinct.cells) / distinct.total
    length = mean(_words(cell) for cell in distinct.sample())
    if (length >= 3 and unique > 0.5) or (length >= 4 and len(distinct.cells) > 100):
        return Kind.TEXT
    if unique > 0.95 and distinct.total >= 20:
        return Kind.TEXT if length >= 1.5 else Kind.IDENTIFIER
    return Kind.CATEGORY


def _words(cell: str) -> float:
    """How many words a cell has, counting two characters as one in scripts without spaces."""
    return len(cell.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", cell)) / 2


def named_as_identifier(name: str) -> bool:
    """Whether the name alone suggests that the column identifies cases.

    >>> [named_as_identifier(name) for name in ("customerID", "CUSTNUM", "paid")]
    [True, True, False]
    """
    return bool(_ID_NAME.search(_spaced(name)))


def _is_identifier(name: str, distinct: Distinct, whole_numbers: np.ndarray | None) -> bool:
    """Whether the column names the cases. `whole_numbers` are its values, if all are whole."""
    words, unique = _spaced(name), len(distinct.cells) / distinct.total
    if named_as_identifier(name):
        return unique >= 0.9
    if _KEY_NAME.search(words) and unique == 1 and distinct.total >= 20:
        return True
    if whole_numbers is None or unique < 1 or _MEASURE_NAME.search(words):
        return False
    return _number_the_rows(whole_numbers) or _are_serial_numbers(whole_numbers, distinct)


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _number_the_rows(values: np.ndarray) -> bool:
    """Whether the values, in any order, fill a range too well for a measurement never to repeat."""
    if len(values) < 10:
        return False
    span = np.ptp(values) + 1
    if len(values) < 100:
        return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    # Among n measurements spread evenly over the span, n² / (2 span) pairs would agree by chance.
    return len(values) ** 2 / (2 * span) > 20


def _are_serial_numbers(values: np.ndarray, distinct: Distinct) -> bool:
    """Whether all are bare digits of one great length, as amounts seldom are."""
    if len(values) < 50 or values.min() < 1e7 or not all(map(str.isdigit, distinct.sample())):
        return False
    seconds_since_1970 = values.min() > 9e8 and values.max() < 2.2e9
    return len(f"{values.min():.0f}") == len(f"{values.max():.0f}") and not seconds_since_1970
