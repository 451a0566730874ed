"""Read the tables that people have, and write tables that are safe to open.

Bytes become a grid of text (`reader`), the grid loses all that is not data (`body`), and only then
is each column given a kind (`kinds`) and a spelling (`spelling`). So a wrong guess never destroys a
value: `parse` and `quantities` read the cells when they are needed.
"""

# ruff: noqa: F401
from elicitation.tables.cases import Profile, profile_of, read_cases, shift
from elicitation.tables.kinds import named_as_identifier, named_as_time
from elicitation.tables.model import (
    ENDINGS,
    UNREAD,
    Column,
    Kind,
    Layout,
    Table,
    folded,
    lines_named,
    listed,
    names_listed,
    quoted,
)
from elicitation.tables.reader import read_table, table_from_frame
from elicitation.tables.snippets import reading_code
from elicitation.tables.values import (
    MISSING,
    PAST_LIMIT,
    YES_NO,
    at_limits,
    parse,
    quantities,
    spelled,
    unreadable,
)
from elicitation.tables.writer import write_csv
