"""Bring a Parquet file into a grid."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid, float_text, tidy
from elicitation.tables.model import quoted


def read_parquet(data: bytes) -> Grid:
    try:
        return _read(data)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            "The Parquet file is damaged or cut short. Export it again, or use CSV."
        ) from error


def _read(data: bytes) -> Grid:
    about = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    limits.check_unpacked(sum(group.total_byte_size for group in groups))

    # Text stays in its dictionary until it is measured: one long value may fill every row.
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=range(about.num_columns))
    nested = [field.name for field in file.schema_arrow if field.type.num_fields]
    flat = [name for name in dict.fromkeys(file.schema_arrow.names) if name not in nested]
    table = file.read(flat)
    limits.check_unpacked(sum(_text_size(chunk) for column in table for chunk in column.chunks))

    grid = Grid.of([pa.chunked_array(map(_as_text, column.chunks), TEXT) for column in table])
    grid.names = [name.strip() for name in table.column_names]
    grid.notes += [f"Column {quoted(name)} holds lists or records: left out." for name in nested]
    return grid


def _text_size(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        return float_text(values)
    if isinstance(values.type, pa.UuidType):
        return pa.array([value and str(value) for value in values.to_pylist()], TEXT)
    if isinstance(values, pa.ExtensionArray):
        return _as_text(values.storage)
    try:
        text = tidy(values)
    except pa.ArrowInvalid:  # bytes that are no text, such as a binary key
        text = pa.array([value and value.hex() for value in values.to_pylist()], TEXT)
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(text, r" 00:00:00(?:\.0+)?$|\.0+($|[Z+-])", r"\1")
    return text
