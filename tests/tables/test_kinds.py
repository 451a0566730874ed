"""What columns are taken to hold, and the values that they give."""

import dataclasses
import json

import pandas as pd
import pytest

from elicitation.tables import Kind, Layout, parse, read_table

NAN = float("nan")
SHUFFLED = [(i * 37) % 101 + 1000 for i in range(40)]


def table_of(cells, name="x", separator="\t", **options):
    lines = [f"{name}{separator}y", *(f'"{cell}"{separator}a' for cell in cells)]
    return read_table("\n".join(lines).encode(), **options)


def values(table):
    column = table.columns[0]
    return parse(table.cells[column.name], column).tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1 000", "1'000", "1,23,456"], [1234.5, 1000, 1000, 123456]),
        (["1.234,5", "0,5", "-1,5E-3"], [1234.5, 0.5, -0.0015]),
        (["12%", "7.5 %", "-50%"], [0.12, 0.075, -0.5]),
        (["$5", "-$5", "$-5", "($1,200.50)", "5 EUR"], [5, -5, -5, -1200.5, 5]),
        (["−3", "3-", "+3", ".5", "1e3"], [-3, -3, 3, 0.5, 1000]),
        (["1", "inf", "-", "None", "N/A", "?", "", "1e999"], [1] + [NAN] * 7),
    ],
)
def test_numbers_in_any_spelling(cells, expected):
    table = table_of(cells, kinds={"x": Kind.NUMBER} if "1e999" in cells else None)
    assert (table.columns[0].kind, table.columns[0].doubt) == (Kind.NUMBER, None)
    assert values(table) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25",
        "2024/03/25",
        "2024-03-25T02:00:00+02:00",
        "2024-03-25 00:00:00 UTC",
        "25/03/2024",
        "3/25/24",
        "3/25/2024 12:00 AM",
        "25.03.2024 00:00",
        "25-Mar-24",
        "25 March 2024",
        "Mar 25, 2024",
        "20240325",
        "2024年3月25日",
    ],
)
def test_dates_in_any_spelling(cell):
    table = table_of([cell, "", cell], name="start date")
    assert (table.columns[0].kind, table.columns[0].doubt) == (Kind.DATE, None)
    assert values(table) == [pd.Timestamp("2024-03-25"), pd.NaT, pd.Timestamp("2024-03-25")]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("week", "%G-W%V"), ("issued", "%b-%y"), ("period", "%Y/%m"), ("sent_at", "%c")],
)
def test_dates_that_cannot_be_read_are_not_taken_for_labels(name, spelling):
    cells = [*pd.date_range("2021-01-04", periods=30, freq="20D").strftime(spelling)] * 3
    table = table_of(cells, name)
    assert table.columns[0].kind == Kind.IDENTIFIER
    assert f"holds dates such as “{cells[0]}”, which cannot be read" in str(table.notes[-1])
    assert table_of(cells, name, kinds={name: Kind.CATEGORY}).columns[0].kind == Kind.CATEGORY


def test_dates_with_and_without_a_time_share_a_column():
    table = table_of(["25/03/2024", "01/04/2024 09:30"])
    assert values(table) == [pd.Timestamp("2024-03-25"), pd.Timestamp("2024-04-01 09:30")]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("customerID", SHUFFLED, Kind.IDENTIFIER),
        ("order no", SHUFFLED, Kind.IDENTIFIER),
        ("", SHUFFLED, Kind.IDENTIFIER),
        ("n", range(1, 41), Kind.IDENTIFIER),
        ("x", [f"AB-{n}" for n in SHUFFLED], Kind.IDENTIFIER),
        ("x", [f"0{n}" for n in SHUFFLED], Kind.IDENTIFIER),
        ("patient_id", [1, 2, 3] * 9, Kind.CATEGORY),
        ("paid", SHUFFLED, Kind.NUMBER),
        ("price index", SHUFFLED, Kind.NUMBER),
        ("score", range(40), Kind.NUMBER),
        ("id", [n / 7 for n in SHUFFLED], Kind.NUMBER),
        ("zip", ["007", "120", "007"], Kind.CATEGORY),
        ("children", ["0", "1", "2", "0", "1", "3+"] * 5, Kind.CATEGORY),
        ("town", [f"Town {n}" for n in SHUFFLED] * 3, Kind.CATEGORY),
        ("time", [f"{hour}:30" for hour in range(24)] * 3, Kind.CATEGORY),
        ("model", [f"Mk {year}" for year in range(1990, 2020)] * 3, Kind.CATEGORY),
        ("note", [f"please call {n} today" for n in SHUFFLED], Kind.TEXT),
        ("x", ["", "NA"], Kind.EMPTY),
    ],
)
def test_kinds(name, cells, kind):
    column = table_of(cells, name).columns[0]
    assert (column.kind, column.doubt) == (kind, None)


def test_categories_merge_and_keep_real_answers():
    table = table_of(["yes", "Yes", " Yes", "None", "-", "NULL", "?"])
    assert pd.Series(values(table)).fillna("gap").tolist() == (
        ["Yes"] * 3 + ["None", "-", "gap", "gap"]
    )
    assert (table.columns[0].missing, table.columns[0].distinct) == (2, 3)


@pytest.mark.parametrize(
    ("cells", "doubt", "answer", "first"),
    [
        (["1,234", "5"], "“1,234” on line 2.*decimal mark", {"layout": Layout(decimal=",")}, 1.234),
        (["1.234", "5"], "“1.234” on line 2.*decimal mark", {"layout": Layout(decimal=",")}, 1234),
        (["1,234", "5"], "decimal mark", {"layout": Layout(decimal=".")}, 1234),
        (
            ["01/02/2024", "03/04/2024"],
            "“01/02/2024” on line 2.*date order",
            {"layout": Layout(date_order="mdy")},
            pd.Timestamp("2024-01-02"),
        ),
        (["1.5", "2,5", "3.5"], "“2,5” on line 3", {"kinds": {"x": Kind.NUMBER}}, 1.5),
        ([*SHUFFLED, "12 kg"], "“12 kg” on line 42", {"kinds": {"X": Kind.NUMBER}}, 1000),
    ],
)
def test_a_doubt_lasts_until_the_owner_decides(cells, doubt, answer, first):
    column = table_of(cells, separator=";").columns[0]
    assert pd.Series([column.doubt]).str.contains(doubt).all()
    settled = table_of(cells, separator=";", **answer)
    assert (settled.columns[0].doubt, values(settled)[0]) == (None, first)


def test_accents_merge_however_they_are_stored():
    assert values(table_of(["café", "cafe\u0301", "CAFÉ", "café"])) == ["café"] * 4


def test_other_columns_settle_a_doubt():
    table = read_table(b"a;b;c;d\n1,234;0,5;01/02/2024;01/25/2024\n")
    assert [column.doubt for column in table.columns] == [None] * 4
    assert (table.layout.decimal, table.layout.date_order) == (",", "mdy")
    assert values(table) == [1.234]


@pytest.mark.parametrize("kind", [Kind.NUMBER, Kind.DATE])
def test_a_forced_kind_counts_what_it_cannot_read(kind):
    table = table_of(["red", "blue"], kinds={"x": kind, "absent": Kind.TEXT})
    assert (table.columns[0].kind, table.columns[0].missing) == (kind, 2)
    assert "2 of 2, such as “red” on line 2" in table.notes[0].text
    assert pd.isna(values(table)).all()


def test_columns_and_layout_can_be_stored_as_json():
    table = read_table(b"Title\na,b,c\n1.5,x,2024-01-01\n2,y,2024-01-02\n")
    parts = [dataclasses.asdict(part) for part in (table.layout, *table.columns)]
    assert json.loads(json.dumps(parts)) == parts


@pytest.mark.parametrize("unit", [" mm", "kg", " °C", " mg/dL", " m²"])
def test_numbers_with_a_unit(unit):
    table = table_of([*(f"{number / 2}{unit}" for number in SHUFFLED), "?"])
    assert (table.columns[0].unit, table.columns[0].doubt) == (unit.strip(), None)
    assert values(table) == pytest.approx([*(n / 2 for n in SHUFFLED), NAN], nan_ok=True)


def test_mixed_units_are_a_doubt():
    cells = [f"{number} {'g' if number % 3 else 'kg'}" for number in SHUFFLED]
    assert " kg” on line" in table_of(cells).columns[0].doubt
