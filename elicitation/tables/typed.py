"""Bring typed columns into a grid: those of a data frame or a Parquet file.

Each value becomes text that gives the same value back. The fields of a nested record become columns
with dotted names, such as "scores.spam". Lists and Python objects are left out.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elicitation.errors import InputError, Notice
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid, as_text, float_text, matches, tidy
from elicitation.tables.model import quoted

_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_MEASURED_ROWS = 128


def frame_columns(frame: Any) -> tuple[pa.Table, list[str]]:
    """Return a frame's columns without its index, and the names of those that hold objects."""
    columns: list[tuple[str, pa.Array | None]]
    if isinstance(frame, pd.DataFrame):
        limits.check_shape(*frame.shape)
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
        columns = [(name, _from_pandas(frame.iloc[:, i])) for i, name in enumerate(names)]
    elif hasattr(frame, "iter_columns"):
        limits.check_shape(*frame.shape)
        columns = [(column.name, _from_polars(column)) for column in frame.iter_columns()]
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        return pa.table(frame), []
    else:
        cause = f"A {type(frame).__name__} is not a table."
        raise InputError(cause, "Use a pandas or Polars frame.")
    kept = [(name, values) for name, values in columns if values is not None]
    table = pa.table([values for _, values in kept], names=[name for name, _ in kept])
    return table, [name for name, values in columns if values is None]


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
        grid = typed_grid(*_parquet_columns(data))
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = "The Parquet file is damaged or cut short."
        raise InputError(cause, "Export it again, or use CSV.") from error
    grid.form = "parquet"
    return grid


def _parquet_columns(data: bytes) -> tuple[pa.Table, list[str]]:
    """Return the columns that hold no lists, and the names of those that do."""
    about = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(about.num_rows, about.num_columns)
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    limits.check_unpacked(sum(group.total_byte_size for group in groups))
    leaves = list(about.schema)
    flat = {i: leaf for i, leaf in enumerate(leaves) if not leaf.max_repetition_level}

    # One long value may fill every row, so text stays in its dictionary until it is measured.
    # Arrow cannot do that for the delta encodings, which are measured a few rows at a time.
    deltas = [i for i in flat if any(_DELTAS & set(group.column(i).encodings) for group in groups)]
    file = pq.ParquetFile(
        pa.BufferReader(data),
        read_dictionary=[i for i in flat if i not in deltas],
        coerce_int96_timestamp_unit="us",  # Nanoseconds would end in the year 2262.
    )
    size = about.num_rows * sum(leaf.length for leaf in flat.values() if leaf.length > 0)
    limits.check_unpacked(size)
    if deltas:
        for batch in file.iter_batches(_MEASURED_ROWS, columns=[leaves[i].path for i in deltas]):
            limits.check_unpacked(size := size + batch.nbytes)
    table = _flattened(file.read(list(dict.fromkeys(leaf.path for leaf in flat.values()))))
    limits.check_unpacked(size + sum(_text_size(chunk) for c in table for chunk in c.chunks))
    fields = _flattened(file.schema_arrow.empty_table()).schema
    return table, [field.name for field in fields if field.type.num_fields]


def _text_size(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0


def typed_grid(table: pa.Table, left_out: Sequence[str] = ()) -> Grid:
    """`left_out` names the columns of lists or objects that the table is already without."""
    table = _flattened(table)
    limits.check_shape(*table.shape)
    left_out = [*left_out, *(field.name for field in table.schema if field.type.num_fields)]
    table = table.select([i for i, field in enumerate(table.schema) if not field.type.num_fields])
    grid = Grid.of(table.columns)
    grid.rewrite_cells(_as_text)
    grid.names = [name.strip() for name in table.column_names]
    for name in left_out:
        grid.notes.append(Notice(f"Left out column {quoted(name)}, which holds lists or objects."))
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
