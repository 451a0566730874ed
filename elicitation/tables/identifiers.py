"""Tell the columns that name a case from those that describe it."""

import re

import numpy as np

from elicitation.tables.spelling import Tally

# Matched against a name's words. The first kind of name is enough; the second needs unique values.
_OWNER = "user|cust(omer)?|client|patient|subj(ect)?|member|emp(loyee)?|acc(oun)?t|row|case|order"
_ID_NAME = re.compile(rf"\b(id|uuid|guid|uid)$|^id\b|^({_OWNER}) ?(id|no|nr|num|number)$")
_KEY_NAME = re.compile(
    r"\b(no|nr|num|number|key|code|ref|mrn)$|^(index|idx|row ?(names?)?|unnamed 0|index level 0)$"
)
_MEASURE_NAME = re.compile(r"score|rank|prob|pred|risk|count\b|weight|amount|price|cost|time|date")


def named_as_identifier(name: str) -> bool:
    """
    >>> [named_as_identifier(name) for name in ("customerID", "CUSTNUM", "paid")]
    [True, True, False]
    """
    return bool(_ID_NAME.search(_spaced(name)))


def is_identifier(name: str, tally: Tally, whole_numbers: np.ndarray | None) -> bool:
    """Whether the column names the cases. `whole_numbers` are its distinct values, if such."""
    words, unique = _spaced(name), len(tally.cells) / tally.total
    if named_as_identifier(name):
        return unique >= 0.9
    if _KEY_NAME.search(words) and unique == 1 and tally.total >= 20:
        return True
    if whole_numbers is None or unique < 1 or _MEASURE_NAME.search(words):
        return False
    return _number_the_rows(whole_numbers) or _are_serial_numbers(whole_numbers, tally)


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


def _are_serial_numbers(values: np.ndarray, tally: Tally) -> bool:
    """Whether all are bare digits of one great length, as amounts seldom are."""
    if len(values) < 50 or values.min() < 1e7 or not all(map(str.isdigit, tally.sample())):
        return False
    seconds_since_1970 = values.min() > 9e8 and values.max() < 2.2e9
    return len(f"{values.min():.0f}") == len(f"{values.max():.0f}") and not seconds_since_1970
