"""Read the tables that people have, and write tables that are safe to open.

Bytes become a grid of text (`formats`), the grid loses all that is not data (`header`, `body`),
and only then is each column given a kind (`kinds`). So a wrong guess never destroys a value.
"""

from .limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from .missing import MISSING
from .model import Column, Kind, Layout, Table
from .reader import read_table
from .values import parse
from .writer import write_csv

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "MISSING",
    "Column",
    "Kind",
    "Layout",
    "Table",
    "parse",
    "read_table",
    "write_csv",
]
