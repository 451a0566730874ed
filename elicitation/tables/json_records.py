"""Bring JSON records into a grid. A nested record gives dotted columns, such as "scores.spam"."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid
from elicitation.tables.typed import typed_grid

_BATCH_RECORDS = 2000
_JSON_WORDS: dict[Any, str | None] = {True: "true", False: "false", "NaN": None}
_ARRAY_START, _AFTER_RECORD = re.compile(r"\s*\[\s*"), re.compile(r"\s*(?:,\s*|(\]\s*\Z))")
_Record = dict[str, Any]


def read_json(text: bytes) -> Grid:
    """Read an array of records, or one record on each line. Their keys may differ."""
    in_array = bool(re.match(rb"\s*\[", text))
    records = _array_records(text.decode()) if in_array else _line_records(text)
    numbers, names, lists, batches = list[int](), dict[str, None](), set[str](), []
    while batch := dict(islice(records, _BATCH_RECORDS)):
        numbers += batch
        for record in batch.values():
            names |= dict.fromkeys(record)
        limits.check_shape(len(numbers), len(names))
        columns = {}
        for name in names:
            values = [record.get(name) for record in batch.values()]
            if list in map(type, values):
                lists.add(name)
            else:
                columns[name] = _json_texts(values)
        batches.append(pa.table(columns))
    if not (flat := [name for name in names if name not in lists]):
        raise _no_record("line 1")
    table = pa.concat_tables(batches, promote_options="default").select(flat)
    grid = typed_grid(table, sorted(lists))
    grid.lines, grid.form = np.array(numbers), "json" if in_array else "json lines"
    return grid


def _json_texts(values: list[Any]) -> pa.Array:
    texts = [_JSON_WORDS.get(value, value) for value in values]
    try:
        return pa.array(texts, TEXT)
    except UnicodeEncodeError:  # Text that was cut short may end in half an emoji.
        return pa.array([text and text.encode(errors="replace") for text in texts], TEXT)


def _dotted(pairs: list[tuple[str, Any]]) -> _Record:
    """Make a record flat. Those inside it already are."""
    record = dict(pairs)
    if len(record) == len(pairs) and dict not in map(type, record.values()):
        return record
    record, count = {}, 0
    for key, value in pairs:
        if type(value) is dict:
            record |= {f"{key}.{inner}": its for inner, its in value.items()}
            count += len(value)
        else:
            record[key] = value
            count += 1
    if len(record) < count:
        raise ValueError("A key comes twice.")
    return record


# Numbers stay as they were written, so that a long identifier loses no digit.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_dotted, parse_float=str, parse_int=str, parse_constant=str
)


def _line_records(text: bytes) -> Iterator[tuple[int, _Record]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if line := line.strip():
            record, end = _record_at(line, 0)
            if record is None or end < len(line):
                raise _no_record(f"line {number:,}")
            yield number, record


def _array_records(text: str) -> Iterator[tuple[int, _Record]]:
    """Yield the records one by one, so that too many are refused before all are in memory."""
    between, number = _ARRAY_START.match(text), 0
    while between and not between.lastindex:
        number += 1
        record, end = _record_at(text, between.end())
        between = _AFTER_RECORD.match(text, end)
        if record is None or between is None:
            raise _no_record(f"item {number:,} of its array")
        yield number, record


def _record_at(text: str, start: int) -> tuple[_Record | None, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start
    return value if isinstance(value, dict) else None, end


def _no_record(where: str) -> InputError:
    return InputError(
        f"The file is JSON, but not a table: {where} does not hold one case with distinct keys.",
        "Write an array of records, or one record on each line (JSON Lines), or use CSV.",
    )
