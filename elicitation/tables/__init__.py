"""Read the tables that people have, and write tables that are safe to open.

Bytes become a grid of text (`formats`), the grid loses all that is not data (`header`, `body`),
and only then is each column given a kind (`kinds`). So a wrong guess never destroys a value.
"""

from elicitation.tables.kinds import named_as_identifier
from elicitation.tables.missing import MISSING
from elicitation.tables.model import (
    Column,
    Kind,
    Layout,
    Table,
    folded,
    lines_named,
    listed,
    quoted,
)
from elicitation.tables.numbers import CURRENCY
from elicitation.tables.reader import read_table
from elicitation.tables.values import parse
from elicitation.tables.writer import write_csv

__all__ = [
    "CURRENCY",
    "MISSING",
    "Column",
    "Kind",
    "Layout",
    "Table",
    "folded",
    "lines_named",
    "listed",
    "named_as_identifier",
    "parse",
    "quoted",
    "read_table",
    "write_csv",
]
