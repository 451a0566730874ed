"""Small pieces of the SQL that SQLite, PostgreSQL and DuckDB have in common."""

import re
from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap

Step = dict[str, str]
"""Named expressions, which may use the names of all earlier steps."""

_NAME, _TEXT = '"', "'"  # their quotes
_LINE_BREAK = "\0"  # Stands for one within quotes until the end, so that it is not indented.


def select(
    remarks: Iterable[str], added: Mapping[str, tuple[Sequence[Step], str]], inputs: Iterable[str]
) -> str:
    """A query that gives the table `cases` back with `added` columns, by their steps and results.

    No column is made from another, since `cases` may have one of the same name.
    """
    lines = (line for remark in remarks for line in wrap(" ".join(remark.split()), 97))
    comment = "".join(f"-- {line}\n" for line in lines).replace(_LINE_BREAK, "")
    columns = ["cases.*"]
    for name, (steps, result) in added.items():
        chain = [_step(place, step) for place, step in enumerate(filter(None, steps), 1)]
        body = "WITH\n" + ",\n".join(chain) + f"\nSELECT {result}\nFROM step_{len(chain)}"
        columns.append(f"(\n{_indented(body)}\n) AS {name}")
    stand_ins = sorted({each for column in inputs for each in _both_spellings(column)})
    tables = ", ".join(["cases", *(f"(SELECT NULL) AS {each}" for each in stand_ins)])
    query = f"SELECT {', '.join(columns)}\nFROM {tables}\n"
    return comment + query.replace(_LINE_BREAK, "\n")


def sources_of(column: str) -> list[str]:
    """The one or two expressions that may hold a column's cell."""
    return _both_spellings(column) or [f"cases.{_quoted(column, _NAME)}"]


def _both_spellings(column: str) -> list[str]:
    """PostgreSQL puts a name that was created without quotes in lower case, so both are tried.

    The one that no column has then stands for an empty table of that name, whose text is "()".
    """
    lower = re.sub("[A-Z]", lambda found: found[0].lower(), column)
    if lower in (column, "cases") or not re.fullmatch(r"[^\W\d]\w*", column):
        return []
    return [_quoted(column, _NAME), _quoted(lower, _NAME)]


def _step(place: int, step: Step) -> str:
    """LIMIT keeps a planner from copying the step into every place where it is used."""
    columns = _indented(",\n".join(f"{value} AS {name}" for name, value in step.items()))
    if place == 1:
        return f"step_1 AS (SELECT\n{columns}\nLIMIT 1)"
    return f"step_{place} AS (SELECT *,\n{columns}\nFROM step_{place - 1} LIMIT 1)"


def case(whens: Mapping[str, str], otherwise: str = "") -> str:
    lines = [f"WHEN {condition} THEN {value}" for condition, value in whens.items()]
    if otherwise:
        lines.append(f"ELSE {otherwise}")
    return "CASE\n" + _indented("\n".join(lines)) + "\nEND"


def by_database(in_sqlite: str, elsewhere: str) -> str:
    """One of two expressions, each of one line and free of the user's text.

    Comments nest in PostgreSQL and DuckDB but not in SQLite, so each sees only its own.
    """
    return f"(\n  /* SQLite: /* */ {in_sqlite} -- others: */ {elsewhere}\n)"


def clipped(value: str, low: float, high: float) -> str:
    least, most = number(low), number(high)
    return case({f"{value} < {least}": least, f"{value} > {most}": most}, value)


def number(value: float) -> str:
    """With an exponent, since DuckDB rounds a long decimal twice on its way to a float."""
    digits = repr(float(value))
    return digits if "e" in digits or len(digits) < 16 else f"{digits}e0"


def text(value: str) -> str:
    return _quoted(value, _TEXT)


def texts(values: Iterable[str]) -> str:
    return f"({', '.join(map(text, values))})"


def _quoted(value: str, quote: str) -> str:
    escaped = value.replace(_LINE_BREAK, "").replace(quote, 2 * quote).replace("\n", _LINE_BREAK)
    return f"{quote}{escaped}{quote}"


def _indented(lines: str) -> str:
    return "  " + lines.replace("\n", "\n  ")
