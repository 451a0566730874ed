"""Work out which character separates the columns of a text."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from elicitation.tables.header import is_value
from elicitation.tables.model import folded

ONE_COLUMN = "\x1f"  # a separator that no text holds
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 20, 200


def find_separator(text: bytes, names: Sequence[str] = ()) -> str:
    r"""The separator that cuts the first rows most evenly.

    A tie goes to the one that is rarer inside values, and a space is the last resort.

    >>> find_separator(b"1,5;2,5\n3,5;4,5"), find_separator(b"score\n0,5\n0,25") == ONE_COLUMN
    (';', True)
    """
    line_end = text.find(b"\n", _SAMPLE_BYTES, 10 * _SAMPLE_BYTES)
    sample = text[: max(line_end, _SAMPLE_BYTES)].decode(errors="ignore")
    lines = [",".join(row) for row in _rows(sample, ONE_COLUMN)]
    if not lines or folded(lines[0]) in map(folded, names):
        return ONE_COLUMN
    if not any(mark in lines[0] for mark in "\t;|,") and all(
        is_value(line) and "\t" not in line for line in lines[1:]
    ):
        unbroken = not any(" " in line for line in lines[1:])
        if unbroken or " " not in lines[0]:
            return ONE_COLUMN

    evenness = {mark: _evenness(_rows(sample, mark)) for mark in "\t;|,"}
    best = max(evenness, key=evenness.__getitem__)
    if evenness[best] >= 0.5:
        return best
    spaced = [[cell for cell in row if cell] for row in _rows(sample.replace("\t", " "), " ")]
    has_values = any(is_value(cell) for row in spaced[-2:] for cell in row)
    # Under a lone word, these are more likely messages than a table, unless they hold many values.
    tabular = spaced and (len(spaced[0]) > 1 or all(map(is_value, spaced[-1])))
    needed = 0.6 if has_values else 1
    if tabular and (has_values or len(spaced) > 4) and _evenness(spaced) >= needed:
        return " "
    return best if evenness[best] else ONE_COLUMN


def _rows(sample: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(sample, None), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        return list(islice((row for row in reader if "".join(row).strip()), _SAMPLE_ROWS))
    return []


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows of the commonest width, or 0 if the separator leaves many rows uncut."""
    cut = [i for i, row in enumerate(rows) if len(row) > 1]
    # Titles above the table and remarks below it are uncut too, and do not count against it.
    if not cut or len(cut) < max(len(rows) / 5, 0.75 * (cut[-1] - cut[0] + 1)):
        return 0
    if len(cut) == 1 < len(rows) and not any(map(is_value, rows[cut[0]])):
        return 0
    return max(Counter(len(rows[i]) for i in cut).values()) / len(rows)
