"""What is given as data: a file's path, or a pandas or Polars frame."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.cost_table import CostTable
from elicitation.study.data.settings import require_among
from elicitation.tables import Kind, Layout, Table, read_table, size_limits, table_from_frame

Data = Any
"""A path, or a pandas or Polars frame."""


class FileOptions(TypedDict, total=False):
    """Corrections to how a file is read. What is left out is worked out from the file."""

    sheet: str | None
    separator: str | None
    header_row: int | None
    decimal: str | None
    date_order: str | None
    encoding: str | None


_KINDS = [str(kind) for kind in Kind if kind is not Kind.EMPTY]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def layout_of(options: FileOptions) -> Layout:
    mark = options.get("separator")
    return Layout(**options | {"separator": mark and _SEPARATORS.get(mark, mark)})


def path_of(data: Data) -> Path | None:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else None


def name_of(data: Data) -> str:
    path = path_of(data)
    return path.name if path else "data frame"


def read_file(path: Path) -> bytes:
    size_limits.check_bytes(path.stat().st_size)
    return path.read_bytes()


def content_of(data: Data) -> Any:
    """A file's bytes, or the frame itself."""
    path = path_of(data)
    if path:
        return read_file(path)
    if len(getattr(data, "shape", ())) != 2 or not hasattr(data, "columns"):
        cause = f"This {type(data).__name__} is not a table."
        raise InputError(cause, "Give a pandas or Polars DataFrame, or a file's path.")
    if not len(data):
        raise InputError("The frame has no rows.")
    return data


def cost_table(data: Data) -> CostTable:
    """Read a table of costs. The options that correct the data file's layout do not apply to it."""
    if isinstance(data, CostTable | pd.DataFrame):
        return CostTable.of(data)
    try:
        content = content_of(data)
        table = read_table(content) if isinstance(content, bytes) else table_from_frame(content)
    except InputError as error:
        remedy = "Give a column of outcomes and one for each action, as a workbook or UTF-8 CSV."
        raise InputError(f"The cost table is unreadable. {error.cause}", remedy, "costs") from error
    return CostTable.of(table)


def table_of(data: Data, target: str, types: Mapping[Any, str], file: FileOptions) -> Table:
    """Read a study's table. `types` names the type of each column that is not to be guessed."""
    for kind in types.values():
        require_among(kind.lower(), _KINDS, "kinds")
    kinds = {str(name): Kind(kind.lower()) for name, kind in types.items()}
    content = content_of(data)
    if isinstance(content, bytes):
        table = read_table(content, layout_of(file), kinds, [target])
    else:
        table = table_from_frame(content, kinds)
    table.columns_named(list(kinds))
    return table
