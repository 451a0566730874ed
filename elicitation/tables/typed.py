"""Bring columns that already have types into a grid, as text that gives the same values back."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError, Notice
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid, as_text, float_text, tidy
from elicitation.tables.model import quoted

_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def arrow_table(frame: Any) -> pa.Table:
    """A pandas frame without its index, or any frame that offers Arrow's stream interface."""
    if isinstance(frame, pd.DataFrame):
        limits.check_shape(*frame.shape)
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
        return pa.table([arrow_column(column) for _, column in frame.items()], names=names)
    if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
        raise InputError(
            f"A {type(frame).__name__} is not a table.", "Use a pandas or Polars frame."
        )
    table = pa.table(frame)
    limits.check_shape(*table.shape)
    return table


def arrow_column(column: pd.Series) -> pa.Array:
    """The column in its own type or, if Arrow has none for it, as text."""
    if not isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            values = pa.array(column, from_pandas=True)
            if not (
                pa.types.is_dictionary(values.type) and column.cat.categories.dtype.kind == "O"
            ):
                return values
        except (pa.ArrowException, OverflowError, TypeError, AttributeError):
            pass
    text = as_text(column)
    return text.dictionary_encode() if isinstance(column.dtype, pd.CategoricalDtype) else text


def typed_grid(table: pa.Table, nested: Sequence[str] = ()) -> Grid:
    """`nested` names the columns of lists or records that the table is already without."""
    nested = [*nested, *(field.name for field in table.schema if field.type.num_fields)]
    flat = table.select([i for i, field in enumerate(table.schema) if not field.type.num_fields])
    grid = Grid.of([pa.chunked_array(map(_as_text, column.chunks), TEXT) for column in flat])
    grid.names = [name.strip() for name in flat.column_names]
    for name in nested:
        grid.notes.append(Notice(f"Column {quoted(name)} holds lists or records: left out."))
    return grid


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
