"""Bring a Parquet file into a grid."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.grid import Grid
from elicitation.tables.typed import typed_grid

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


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
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    limits.check_unpacked(sum(group.total_byte_size for group in groups))

    # Text stays in its dictionary until it is measured: one long value may fill every row.
    # Arrow can do that for all but the delta encodings. Nanoseconds would end in the year 2262.
    encodings = [
        {encoding for group in groups for encoding in group.column(i).encodings}
        for i in range(about.num_columns)
    ]
    packed = [i for i, used in enumerate(encodings) if used.isdisjoint(_DELTAS)]
    file = pq.ParquetFile(
        pa.BufferReader(data), read_dictionary=packed, coerce_int96_timestamp_unit="us"
    )
    nested = [field.name for field in file.schema_arrow if field.type.num_fields]
    flat = [name for name in dict.fromkeys(file.schema_arrow.names) if name not in nested]
    table = file.read(flat)
    limits.check_unpacked(sum(_text_size(chunk) for column in table for chunk in column.chunks))

    grid = typed_grid(table, nested)
    grid.form = "parquet"
    return grid


def _text_size(values: pa.Array) -> int:
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
