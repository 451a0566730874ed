"""Bring typed values into a grid: those of a data frame, a Parquet file or JSON records.

Each value becomes text that gives the same value back. The fields of a nested record become columns
with dotted names, such as "scores.spam". Lists and Python objects are left out.
"""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables import size_limits
from elicitation.tables.grid import TEXT, Grid, as_text, float_text, matches, tidy
from elicitation.tables.model import Expected, Kind, Layout, quoted

_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_MEASURED_ROWS, _BATCH_RECORDS = 128, 2000
_JSON_WORDS: dict[Any, str | None] = {True: "true", False: "false", "NaN": None}
_ARRAY_START, _AFTER_RECORD = re.compile(r"\s*\[\s*"), re.compile(r"\s*(?:,\s*|(\]\s*\Z))")


def read_frame(frame: Any, expected: Expected) -> tuple[Grid, Expected]:
    """Return a frame's grid, and `expected` with what the frame's types say of its columns."""
    table, left_out = _frame_columns(frame)
    kinds, codes = {}, []  # Whole numbers are left open, as they may be identifiers.
    for name, values in zip(table.column_names, table.columns, strict=True):
        is_text = "string" in str(values.type) and not values.type.num_fields
        if pa.types.is_dictionary(values.type):
            kinds[name] = Kind.CATEGORY
        elif pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
            if (pc.max(pc.abs(values.cast(pa.float64()))).as_py() or 0) >= 1e16:
                kinds[name] = Kind.NUMBER
        elif is_text and matches(values.cast(TEXT).drop_null(), r"^\d*$").all():
            codes.append(name.strip())
    expected = replace(expected, kinds=kinds | dict(expected.kinds), codes=codes)
    return _grid(table, left_out), expected


def _frame_columns(frame: Any) -> tuple[pa.Table, list[str]]:
    """Return a frame's columns without its index, and the names of those that hold objects."""
    if isinstance(frame, pd.DataFrame):
        convert, columns = _from_pandas, (column for _, column in frame.items())
    elif hasattr(frame, "iter_columns"):
        convert, columns = _from_polars, frame.iter_columns()
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        return pa.table(frame), []
    else:
        cause = f"A {type(frame).__name__} is not a table."
        raise InputError(cause, "Use a pandas or Polars frame.")
    size_limits.check_shape(*frame.shape)
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    arrays = list(map(convert, columns))
    kept = [i for i, values in enumerate(arrays) if values is not None]
    table = pa.table([arrays[i] for i in kept], names=[names[i] for i in kept])
    return table, [name for name, values in zip(names, arrays, strict=True) if values is None]


def _from_pandas(column: pd.Series) -> pa.Array | None:
    """Return the column in its own type or, if Arrow has none for it, as text."""
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    spans = isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype)
    if not spans and not (categorical and column.cat.categories.dtype.kind == "O"):
        with suppress(pa.ArrowException, OverflowError, TypeError, AttributeError):
            return pa.array(column, from_pandas=True)
    text = as_text(column)
    if matches(text, " at 0x[0-9a-fA-F]+>$").any():  # Such an object prints only its address.
        return None
    return text.dictionary_encode() if categorical else text


def _from_polars(column: Any) -> pa.ChunkedArray | None:
    if str(column.dtype) in ("Int128", "UInt128"):  # Arrow has no such integers.
        return pa.chunked_array(column.cast(str)).cast(pa.decimal256(39))
    return None if re.search(r"Object\b|Int128\b", str(column.dtype)) else pa.chunked_array(column)


def read_parquet(data: bytes) -> Grid:
    try:
        return _grid(*_parquet_columns(data), "parquet")
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = "The Parquet file is damaged or cut short."
        raise InputError(cause, "Export it again, or use CSV.") from error


def _parquet_columns(data: bytes) -> tuple[pa.Table, list[str]]:
    """Return the columns that hold no lists, and the names of those that do."""
    import pyarrow.parquet as pq  # It loads the cloud file systems, which few processes need.

    about = pq.read_metadata(pa.BufferReader(data))
    size_limits.check_shape(about.num_rows, about.num_columns)
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    size_limits.check_unpacked(sum(group.total_byte_size for group in groups))
    flat = {i: leaf for i, leaf in enumerate(about.schema) if not leaf.max_repetition_level}

    # One long value may fill every row, so text stays in its dictionary until it is measured.
    # Arrow cannot do that for the delta encodings, which are measured a few rows at a time.
    deltas = [i for i in flat if any(_DELTAS & set(group.column(i).encodings) for group in groups)]
    file = pq.ParquetFile(
        pa.BufferReader(data),
        read_dictionary=[i for i in flat if i not in deltas],
        coerce_int96_timestamp_unit="us",  # Nanoseconds would end in the year 2262.
    )
    size = about.num_rows * sum(leaf.length for leaf in flat.values() if leaf.length > 0)
    size_limits.check_unpacked(size)
    if deltas:
        for batch in file.iter_batches(_MEASURED_ROWS, columns=[flat[i].path for i in deltas]):
            size_limits.check_unpacked(size := size + batch.nbytes)
    table = _flattened(file.read(list(dict.fromkeys(leaf.path for leaf in flat.values()))))
    coded = (chunk for c in table if pa.types.is_dictionary(c.type) for chunk in c.chunks)
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in coded)
    size_limits.check_unpacked(size + sum(pc.sum(each).as_py() or 0 for each in lengths))
    fields = _flattened(file.schema_arrow.empty_table()).schema
    return table, [field.name for field in fields if field.type.num_fields]


def read_json(text: bytes) -> Grid:
    """Read an array of records, or one record on each line. Their keys may differ."""
    in_array = bool(re.match(rb"\s*\[", text))
    records = _array_records(text.decode()) if in_array else _line_records(text)
    numbers, names, lists, batches = list[int](), dict[str, None](), set[str](), []
    while batch := dict(islice(records, _BATCH_RECORDS)):
        numbers += batch
        names |= {name: None for record in batch.values() for name in record}
        size_limits.check_shape(len(numbers), len(names))
        columns = {name: [record.get(name) for record in batch.values()] for name in names}
        lists |= {name for name, values in columns.items() if list in map(type, values)}
        batches.append(pa.table({n: _json_texts(columns[n]) for n in names if n not in lists}))
    if not (flat := [name for name in names if name not in lists]):
        raise _no_record("line 1")
    table = pa.concat_tables(batches, promote_options="default").select(flat)
    grid = _grid(table, sorted(lists), "json" if in_array else "json lines")
    return replace(grid, lines=np.array(numbers))


def _json_texts(values: list[Any]) -> pa.Array:
    texts = [_JSON_WORDS.get(value, value) for value in values]
    try:
        return pa.array(texts, TEXT)
    except UnicodeEncodeError:  # Text that was cut short may end in half an emoji.
        return pa.array([text and text.encode(errors="replace") for text in texts], TEXT)


def _dotted(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a record flat. Those inside it already are."""
    flat = []
    for pair in pairs:
        if type(pair[1]) is dict:
            flat += [(f"{pair[0]}.{key}", value) for key, value in pair[1].items()]
        else:
            flat.append(pair)
    if len(record := dict(flat)) < len(flat):
        raise ValueError("A key comes twice.")
    return record


# Numbers stay as they were written, so that a long identifier loses no digit.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_dotted, parse_float=str, parse_int=str, parse_constant=str
)


def _line_records(text: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if line := line.strip():
            record, end = _value_at(line, 0)
            if not isinstance(record, dict) or end < len(line):
                raise _no_record(f"line {number:,}")
            yield number, record


def _array_records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the records one by one, so that too many are refused before all are in memory."""
    between, number = _ARRAY_START.match(text), 0
    while between and not between.lastindex:
        number += 1
        record, end = _value_at(text, between.end())
        if not (isinstance(record, dict) and (between := _AFTER_RECORD.match(text, end))):
            raise _no_record(f"item {number:,} of its array")
        yield number, record


def _value_at(text: str, start: int) -> tuple[Any, int]:
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text, start)
    return None, start


def _no_record(where: str) -> InputError:
    return InputError(
        f"The file is JSON, but not a table: {where} does not hold one case with distinct keys.",
        "Write an array of records, or one record on each line (JSON Lines), or use CSV.",
    )


def _grid(table: pa.Table, left_out: Sequence[str], form: str | None = None) -> Grid:
    """`left_out` names the columns of lists or objects that the table is already without."""
    table = _flattened(table)
    size_limits.check_shape(*table.shape)
    left_out = [*left_out, *(field.name for field in table.schema if field.type.num_fields)]
    table = table.select([i for i, field in enumerate(table.schema) if not field.type.num_fields])
    grid = Grid.of(table.columns)
    grid.rewrite_cells(_as_text)
    grid.layout = Layout(form=form)
    grid.names = [name.strip() for name in table.column_names]
    for name in left_out:
        grid.note(f"Left out column {quoted(name)}, which holds lists or objects.")
    return grid


def _flattened(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _as_text(values.dictionary).take(values.indices)
    if pa.types.is_floating(values.type):
        return float_text(values)
    if pa.types.is_duration(values.type):
        ticks = values.cast(pa.int64()).cast(pa.float64(), safe=False)
        return float_text(pc.divide(ticks, _A_SECOND[values.type.unit]))
    if isinstance(values.type, pa.UuidType):
        return pa.array([value and str(value) for value in values.to_pylist()], TEXT)
    if isinstance(values, pa.ExtensionArray):
        return _as_text(values.storage)
    try:
        text = tidy(values)
    except pa.ArrowInvalid:  # bytes that are no text, such as a binary key
        text = pa.array([value and value.hex() for value in values.to_pylist()], TEXT)
    if pa.types.is_timestamp(values.type) or pa.types.is_time(values.type):
        return pc.replace_substring_regex(text, r" 00:00:00(?:\.0+)?$|\.0+($|[Z+-])", r"\1")
    return text
