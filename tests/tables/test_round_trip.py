"""A table that is written in any form is read back the same."""

import csv
import datetime
import gzip
import io
from contextlib import suppress

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from elicitation.errors import InputError
from elicitation.tables import Kind, Layout, parse, read_table, write_csv

NAMES = ["amount", "seen on", "città", "label"]
PLACES = ["Zürich", "São Paulo", "a,b", "x;y", "p|q", 'the "Rock"', "two\nlines", "<b>", "None"]

case = st.tuples(
    st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)),
    st.none() | st.sampled_from(PLACES),
    st.sampled_from([">50K", "**x**"]),
)
# One case has an amount and a day after the 12th, so that no table is ambiguous.
ANCHOR = (1234.5, datetime.date(2024, 3, 25), "Zürich", ">50K")
tables = st.lists(case, max_size=12).flatmap(lambda cases: st.permutations([ANCHOR, *cases]))


def frame_of(cases):
    types = ["float64", "datetime64[us]", "str", "str"]
    return pd.DataFrame(cases, columns=NAMES).astype(dict(zip(NAMES, types, strict=True)))


def assert_reads_back(data, cases, names=NAMES):
    table = read_table(data)
    assert [column.doubt for column in table.columns] == [None] * 4
    found = pd.DataFrame({c.name: parse(table.cells[c.name], c) for c in table.columns})
    pd.testing.assert_frame_equal(found, frame_of(cases).set_axis(names, axis=1))


@settings(max_examples=200)
@given(
    cases=tables,
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    number=st.sampled_from(["{:.2f}", "{:,.2f}", "€{:,.2f}", " {:.2f} "]),
    marks=st.sampled_from([",.", ".,", " ,"]),
    date=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y"]),
    gap=st.sampled_from(["", "NA", "?", "null"]),
    extras=st.sets(st.sampled_from(["title", "headerless", "blanks", "padded", "footer", "gzip"])),
)
def test_delimited_text(
    cases, separator, line_end, encoding, quoting, number, marks, date, gap, extras
):
    def spell(amount):
        return (
            gap if amount is None else number.format(amount).translate(str.maketrans(",.", marks))
        )

    rows = [[spell(a), day.strftime(date), place or gap, label] for a, day, place, label in cases]
    if "headerless" not in extras:
        rows = [["Quarterly report"], []] * ("title" in extras) + [NAMES, *rows]
    if "blanks" in extras:
        rows.insert(-1, [])
    if "footer" in extras:
        rows += [[], ["Exported by the finance team"]]
    if "padded" in extras:
        rows = [row + [""] * (6 - len(row)) for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    data = text.getvalue().replace("\r\n", line_end).encode(encoding)
    names = [f"column_{i}" for i in (1, 2, 3, 4)] if "headerless" in extras else NAMES
    assert_reads_back(gzip.compress(data) if "gzip" in extras else data, cases, names)


@settings(max_examples=25)
@given(tables, st.integers(0, 3), st.integers(0, 3))
def test_workbooks(cases, top, left):
    frame_of(cases).to_excel(file := io.BytesIO(), index=False, startrow=top, startcol=left)
    assert_reads_back(file.getvalue(), cases)


@settings(max_examples=25)
@given(tables)
def test_parquet_and_downloads(cases):
    assert_reads_back(frame_of(cases).to_parquet(), cases)
    assert_reads_back(write_csv(frame_of(cases)), cases)


PIECES = [*",,;\t \"'\n\n\r.-%(é", "1", "007", "1,234", "1e5", "a", "id", "NA", "1/2/2024", "Total"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary(),
    st.builds(
        Layout,
        separator=st.sampled_from([None, " ", ";"]),
        header_row=st.none() | st.integers(0, 2),
    ),
    st.sampled_from([None, *Kind]),
)
@example(b'\t"', Layout(), None)
def test_any_bytes_give_a_sound_table_or_a_refusal(data, layout, kind):
    with suppress(InputError):
        table = read_table(data, layout, kind and {"column_1": kind, "a": kind})
        assert len(table.lines) == len(table.cells) > 0
        assert set(map(str, table.cells.dtypes)) == {"str"}
        for column in table.columns:
            assert parse(table.cells[column.name], column).isna().sum() == column.missing
