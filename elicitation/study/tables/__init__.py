"""Read the tables that people have, and write tables that are safe to open.

Bytes become a grid of text (`formats`), the grid loses all that is not data (`header`, `body`),
and only then is each column given a kind (`kinds`). So a wrong guess never destroys a value.
"""

from elicitation.study.tables.kinds import named_as_identifier
from elicitation.study.tables.missing import MISSING
from elicitation.study.tables.model import (
    Column,
    Kind,
    Layout,
    Table,
    folded,
    lines_named,
    listed,
    quoted,
)
from elicitation.study.tables.numbers import CURRENCY
from elicitation.study.tables.reader import read_table
from elicitation.study.tables.values import parse
from elicitation.study.tables.writer import write_csv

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
