"""The steps by which `rule.sql` reads a cell as a number, or as a group.

The query knows the spellings that the study's table had, such as "$#" and "(#%)", where # stands
for the digits. What each one means is asked of the reader that `predict` uses. Any other cell is
NULL. SQLite has no regular expressions, and casts any text to a number, while PostgreSQL aborts on
a cast that fails. So a cell is taken apart with TRIM, and is cast only when that is known to work.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from elicitation.deploy.sql_text import Step, by_database, case, number, sources_of, text, texts
from elicitation.study.data.role_columns import BEYOND_ALL
from elicitation.tables import PAST_LIMIT, YES_NO, Column

Reader = Callable[[pd.Series], np.ndarray]
"""Gives the value of each cell of one column, or NaN."""

_DIGITS = "0123456789"
_DIGITS_OF_A_CELL = r"[.,]?[0-9](?:.*[0-9])?[.,]?"
_WORDS = ("inf", "-inf", "infinity", "-infinity", "true", "false")
_THOUSANDS_MARKS = ",.'’ \u00a0\u2009\u202f"
_PADDING = (9, 10, 13, 32, 160)


class _Meaning(NamedTuple):
    """What a spelling does to its digits. `past` is −1 for a limit such as "<#", and 1 for ">#"."""

    negative: bool
    percent: bool
    past: int


class _Reading:
    """Reads one column. Every name that its steps use ends in its number `n`."""

    def __init__(self, column: Column, cells: pd.Series, read: Reader, n: int) -> None:
        self._column, self._read, self._n = column, read, n
        self._cells = cells.dropna().astype("str").drop_duplicates()
        self._sources = sources_of(column.name)
        self._text, *in_lower_case = (f"CAST({source} AS TEXT)" for source in self._sources)
        if in_lower_case:
            self._text = f"COALESCE(NULLIF({self._text}, '()'), {in_lower_case[0]})"

    def _first_step(self) -> Step:
        """The `cell` as it is stored, and its `text` without padding."""
        padding = by_database(f"CHAR{_PADDING}", " || ".join(f"CHR({code})" for code in _PADDING))
        cells = {f"cell_{self._n}{'_lower' * i}": each for i, each in enumerate(self._sources)}
        return cells | {f"text_{self._n}": f"TRIM({self._text}, {padding})"}

    def _ask(self, cells: Sequence[str]) -> np.ndarray:
        return self._read(pd.Series(cells, dtype="str"))


class GroupReading(_Reading):
    """Reads the index of a case's group into `member`, which is −1 for a case in none."""

    def steps(self) -> Iterator[Step]:
        cell, seen = f"text_{self._n}", ["", *self._cells]
        tried = [*seen, *(f"{label}.0" for label in seen if label.isdigit())]
        by_member: dict[int, set[str]] = defaultdict(set)
        for place, (label, member) in enumerate(zip(tried, self._ask(tried), strict=True)):
            if member >= 0 or place < len(seen):
                by_member[member].add(label)
        whens = {f"{cell} IS NULL": "-1"}
        for member, labels in sorted(by_member.items()):
            # SQLite puts only ASCII letters in lower case.
            if in_any_case := sorted({label.lower() for label in labels if label.isascii()}):
                whens[f"LOWER({cell}) IN {texts(in_any_case)}"] = str(member)
            if exactly := sorted(label for label in labels if not label.isascii()):
                whens[f"{cell} IN {texts(exactly)}"] = str(member)
        another_word = f"LTRIM(LOWER({cell}), '{ascii_lowercase}') = ''"
        yield self._first_step()
        yield {"member": case(whens | {another_word: "-1"})}


class NumberReading(_Reading):
    """Reads a score or an amount into `number_n`."""

    def steps(self) -> Iterator[Step]:
        n = self._n
        yield self._first_step()
        if self._column.yes_no:
            stored = f"text_{n} IN ('0.0', '1.0') AND {self._is_stored_as_number()}"
            whens = self._words([*YES_NO, *self._cells])
            yield {f"number_{n}": case(whens | {stored: f"CAST(text_{n} AS DOUBLE PRECISION)"})}
            return
        yield from self._digits()
        yield from self._size()
        yield {f"number_{n}": self._value()}

    @cached_property
    def _seen(self) -> list[str]:
        return sorted(self._cells.str.replace(_DIGITS_OF_A_CELL, "#", regex=True).unique())

    @cached_property
    def _meanings(self) -> dict[str, _Meaning]:
        """The meaning of each spelling that was seen, of its negative, and of a plain number."""
        seen = [spelling for spelling in ("#", "+#", *self._seen) if spelling.count("#") == 1]
        after_a_point = [spelling.replace("#", ".#") for spelling in seen]  # as in "kr.5"
        tried = [*seen, *(f"-{spelling}" for spelling in seen), *after_a_point]
        values = self._ask([spelling.replace("#", "4") for spelling in tried])
        return {
            spelling: _Meaning(value < 0, abs(value) < 1, int(np.sign(value - round(value, 2))))
            for spelling, value in zip(tried, values.tolist(), strict=True)
            if abs(round(value, 2)) in (4, 0.04)
        }

    def _words(self, words: Sequence[str]) -> dict[str, str]:
        """A condition for each value that some of these words have."""
        finite = self._ask(words).clip(-BEYOND_ALL, BEYOND_ALL)
        values = pd.Series(finite, [word.lower() for word in words]).dropna()
        return {
            f"LOWER(text_{self._n}) IN {texts(alike.index.unique())}": number(value)
            for value, alike in values.groupby(values)
        }

    def _digits(self) -> Iterator[Step]:
        """Split the text into its `spelling` and its digits, which end up as a `plain` number."""
        n = self._n
        before, after = (
            text("".join(sorted(set("".join(side)))))
            for side in zip(*(spelling.split("#") for spelling in self._meanings), strict=True)
        )
        digits = f"RTRIM(LTRIM(text_{n}, {before}), {after})"
        spelling = f"REPLACE(text_{n}, {digits}, '#')"
        if self._column.decimal == ",":
            with_a_point = f"REPLACE(REPLACE({digits}, '.', ''''), ',', '.')"
            digits = case({self._has_decimal_points(): digits}, with_a_point)
        if percents := [each for each, meaning in self._meanings.items() if meaning.percent]:
            digits += " || " + case({f"{spelling} IN {texts(percents)}": "'e-2'"}, "''")
        marks = self._thousands_marks()
        yield {f"spelling_{n}": spelling, f"{'digits' if marks else 'plain'}_{n}": digits}
        if marks:
            yield from self._without_thousands_marks(marks)

    def _has_decimal_points(self) -> str:
        """Whether a column that had decimal commas now holds numbers, or text with points."""
        cell = self._text
        no_thousands = f"({cell} NOT LIKE '%.___' OR {cell} LIKE '0.%' OR {cell} LIKE '%_____.%')"
        a_point = f"LTRIM(LTRIM({cell}, '-{_DIGITS}'), '.{_DIGITS}') = '' AND {cell} LIKE '%_._%'"
        proven = _any_row(f"{a_point}\n  AND {no_thousands}")
        a_comma = _any_row(f"{cell} LIKE '%,%'")
        return f"{self._is_stored_as_number()}\nOR NOT {a_comma}\nAND {proven}"

    def _is_stored_as_number(self) -> str:
        cells = [f"cell_{self._n}", f"cell_{self._n}_lower"][: len(self._sources)]
        numeric = "('dou', 'rea', 'flo', 'num', 'dec')"
        elsewhere = (f"LEFT(CAST(PG_TYPEOF({cell}) AS TEXT), 3) IN {numeric}" for cell in cells)
        return by_database(f"TYPEOF({cells[0]}) = 'real'", " OR ".join(elsewhere))

    def _thousands_marks(self) -> str:
        """None if no number was large enough for one. Among decimal commas, a point is now a '."""
        if not (np.abs(self._read(self._cells)) >= 100).any():
            return ""
        marks = {"," if self._column.decimal == "." else "'"}
        for mark in _THOUSANDS_MARKS:
            seen = mark not in ",." and self._cells.str.contains(f"[0-9]{mark}[0-9]").any()
            if seen and self._ask([f"1{mark}000"])[0] == 1000:
                marks.add(mark)
        return "".join(sorted(marks))

    def _without_thousands_marks(self, marks: str) -> Iterator[Step]:
        """They are dropped only where they stand between groups of the right length."""
        n = self._n
        rest = f"LTRIM(digits_{n}, {text(_DIGITS + marks)})"
        whole = f"SUBSTR(digits_{n}, 1, LENGTH(digits_{n}) - LENGTH({rest}))"
        yield {f"whole_{n}": whole, f"rest_{n}": rest}
        grouped = f"whole_{n}"
        for mark in marks.replace(",", ""):
            grouped = f"REPLACE({grouped}, {text(mark)}, ',')"
        bare = f"REPLACE({grouped}, ',', '')"
        yield {f"marks_{n}": f"LENGTH(whole_{n}) - LENGTH({bare})"}
        in_threes = (
            f"{grouped} LIKE '%' || SUBSTR('{',___' * 6}', 1, 4 * marks_{n})\n"
            f"  AND LENGTH(whole_{n}) - 4 * marks_{n} BETWEEN 1 AND 3"
        )
        in_lakhs = (
            f"whole_{n} LIKE '%' || SUBSTR('{',__' * 6}', 1, 3 * marks_{n}) || '_'\n"
            f"  AND LENGTH(whole_{n}) - 3 * marks_{n} BETWEEN 2 AND 3"
        )
        groupings = [in_threes, in_lakhs] if "," in marks else [in_threes]
        whens = {f"marks_{n} NOT BETWEEN 1 AND 6 OR whole_{n} LIKE '0%'": f"digits_{n}"}
        yield {f"plain_{n}": case(whens | dict.fromkeys(groupings, f"{bare} || rest_{n}"))}

    def _size(self) -> Iterator[Step]:
        """Cast `plain`, if it is a number that a float can hold. `places` is its order of size."""
        n = self._n
        exponent = f"LTRIM(plain_{n}, '.{_DIGITS}')"
        mantissa = f"SUBSTR(plain_{n}, 1, LENGTH(plain_{n}) - LENGTH({exponent}))"
        yield {f"mantissa_{n}": mantissa, f"exponent_{n}": exponent}
        opening = f"RTRIM(exponent_{n}, '{_DIGITS}')"
        is_exponent = (
            f"LOWER({opening}) IN ('e', 'e+', 'e-')\n"
            f"  AND LENGTH(exponent_{n}) - LENGTH({opening}) BETWEEN 1 AND 4"
        )
        power = {
            f"mantissa_{n} IN ('', '.') OR mantissa_{n} LIKE '%.%.%'": "NULL",
            f"exponent_{n} = ''": "0",
            is_exponent: f"CAST(SUBSTR(exponent_{n}, 2) AS INTEGER)",
        }
        significant = f"LTRIM(REPLACE(mantissa_{n}, '.', ''), '0')"
        decimals = f"LTRIM(LTRIM(mantissa_{n}, '{_DIGITS}'), '.')"
        yield {f"places_{n}": f"{case(power)} + LENGTH({significant})\n  - LENGTH({decimals})"}
        # The text of a float in SQLite may lack its last digits.
        exact = by_database(f"CASE TYPEOF(cell_{n}) WHEN 'real' THEN ABS(cell_{n}) END", "NULL")
        sizes = {
            f"places_{n} < -323 OR places_{n} = -323 AND {significant} < '3'": "0",
            f"places_{n} <= 308": f"COALESCE({exact}, CAST(plain_{n} AS DOUBLE PRECISION))",
        }
        yield {f"size_{n}": case(sizes)}

    def _value(self) -> str:
        n, size = self._n, f"size_{self._n}"
        whens = self._words([*_WORDS, *(word for word in self._seen if "#" not in word)])
        if self._column.percent and not {"#", "-#"} & set(self._seen):
            whens[f"text_{n} NOT LIKE '%!%%' ESCAPE '!' AND {self._lost_percent_signs()}"] = "NULL"
        by_value = defaultdict(list)
        for spelling, meaning in self._meanings.items():
            value = f"-{size}" if meaning.negative else size
            if meaning.past:
                scale = f"CASE WHEN {size} = 0 THEN 1 WHEN {size} > 1e-300 THEN {size} END"
                value += f" {'+' if meaning.past > 0 else '-'} {scale} * {number(PAST_LIMIT)}"
            by_value[value].append(spelling)
        for value, spellings in by_value.items():
            whens[f"spelling_{n} IN {texts(spellings)}"] = value
        return case(whens)

    def _lost_percent_signs(self) -> str:
        """Whether a plain number is too large to be a share, so that all may be percentages."""
        values = np.abs(self._read(self._cells))
        largest = values[np.isfinite(values)].max(initial=0.01)
        cell = f"LTRIM(TRIM(REPLACE({self._text}, ',', '.')), '-')"
        is_plain = f"LTRIM(RTRIM({cell}, '{_DIGITS}'), '{_DIGITS}') IN ('', '.')"
        is_short = f"{cell} NOT IN ('', '.') AND LENGTH({cell}) < 100"
        value = case({f"{is_plain}\n  AND {is_short}": f"CAST({cell} AS DOUBLE PRECISION)"})
        return _any_row(f"{value} > {min(10 * largest, largest + 1):.3g}")


def _any_row(condition: str) -> str:
    return f"EXISTS (SELECT 1 FROM cases WHERE {condition})"
