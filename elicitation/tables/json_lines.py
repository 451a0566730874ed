"""Bring JSON Lines into a grid: one object on each line, whose keys may differ."""

import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid
from elicitation.tables.typed import typed_grid

_BATCH_ROWS = 2000
# Numbers stay as they were written, so that a long identifier loses no digit.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_SPELLED: dict[Any, str | None] = {True: "true", False: "false", "NaN": None}


def read_json_lines(text: bytes) -> Grid:
    records, lines = _records(text), list[int]()
    names, nested, batches = dict[str, None](), dict[str, None](), []
    while batch := dict(islice(records, _BATCH_ROWS)):
        lines += batch
        for record in batch.values():
            names |= dict.fromkeys(record)
            nested |= {key: None for key, value in record.items() if isinstance(value, list | dict)}
        limits.check_shape(len(lines), len(names))
        flat = [name for name in names if name not in nested]
        batches.append(pa.table({name: _column(batch, name) for name in flat}))
    if not flat:
        raise _not_json_lines(1)
    table = pa.concat_tables(batches, promote_options="default").select(flat)
    grid = typed_grid(table, list(nested))
    grid.lines, grid.form = np.array(lines), "json lines"
    return grid


def _column(batch: dict[int, dict[str, Any]], name: str) -> pa.Array:
    values = (record.get(name) for record in batch.values())
    return pa.array([_SPELLED.get(value, value) for value in values], TEXT)


def _records(text: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if line.isspace():
            continue
        try:
            record = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise _not_json_lines(number) from error
        if not isinstance(record, dict):
            raise _not_json_lines(number)
        yield number, record


def _not_json_lines(line: int) -> InputError:
    return InputError(
        f"The file is JSON, but not a table: line {line:,} does not hold one whole case.",
        "Write one object on each line (JSON Lines), or use CSV.",
    )
