"""Workbooks, Parquet, files that are no tables, limits and downloads."""

import csv
import datetime
import gzip
import io
import pickle

import openpyxl
import pandas as pd
import pytest

from elicitation.errors import InputError
from elicitation.tables import Kind, Layout, parse, read_table, size_limits, write_csv


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbook_loses_nothing():
    row = [0.1234567890123456, 1e-12, 123456789012.0, "007", True, datetime.date(2024, 1, 2)]
    table = read_table(workbook(data=[[], list("abcdef"), row]))
    expected = ["0.1234567890123456", "1e-12", "123456789012", "007", "true", "2024-01-02"]
    assert table.cells.iloc[0].tolist() == expected
    assert table.lines.tolist() == [3]


def test_the_decimal_mark_does_not_change_a_workbooks_true_numbers():
    table = read_table(workbook(data=[["a"], [1.234]]), Layout(decimal=","))
    assert parse(table.cells["a"], table.column("a")).tolist() == [1.234]


def test_the_largest_sheet_is_read_unless_another_is_chosen():
    data = workbook(Empty=[], Small=[["a"], [1]], Large=[["b"], [1], [2]])
    table = read_table(data)
    assert (table.layout.sheet, table.sheets) == ("Large", ("Empty", "Small", "Large"))
    assert list(read_table(data, Layout(sheet="small")).cells) == ["a"]
    with pytest.raises(InputError, match="“Small”, “Large”"):
        read_table(data, Layout(sheet="Other"))
    with pytest.raises(InputError, match="empty"):
        read_table(data, Layout(sheet="Empty"))


def test_parquet_keeps_its_names_and_values():
    frame = pd.DataFrame(
        {
            "2024": [3.0, None],
            "kind": pd.Categorical(["007", None]),
            "when": pd.to_datetime(["2024-01-02 03:00+02:00", None]),
            "tags": [[1], [2]],
        }
    )
    table = read_table(frame.to_parquet())
    assert table.cells.iloc[0, :2].tolist() == ["3", "007"]
    assert table.cells.iloc[1].isna().all()
    assert parse(table.cells["when"], table.column("when"))[0] == pd.Timestamp("2024-01-02 01:00")
    assert "“tags”" in table.notes[0].text


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \n\n",
        b"%PDF-1.7\n1 0 obj",
        b"\x89PNG\r\n\x1a\n",
        b"[[1, 2],\n[3, 4]]",
        b"<!DOCTYPE html>\n<p>a,b</p>",
        pickle.dumps([1, 2]),
        bytes(range(256)) * 4,
        b"PK\x03\x04 cut short",
        b"Dear Ann, here is the file you asked for.\nCall me, if it does not open.\n",
        b"We met on Monday to talk it over.\nNobody could agree on the cost.\nWe meet again.\n",
    ],
)
def test_other_files_are_refused(data):
    with pytest.raises(InputError, match="not a table"):
        read_table(data)


@pytest.mark.parametrize(
    "data", [gzip.compress(b"a,b\n1,2\n"), pd.DataFrame({"a": [1]}).to_parquet()], ids=["gz", "pq"]
)
def test_a_file_that_was_cut_short_is_refused(data):
    with pytest.raises(InputError, match="damaged"):
        read_table(data[:-6])


LONG = pd.DataFrame({"a": ["x" * 500] * 40, "b": 1})
FORMS = {
    "csv": LONG.to_csv(index=False).encode(),
    "quoted": LONG.to_csv(index=False, quoting=csv.QUOTE_ALL).encode(),
    "gzip": gzip.compress(LONG.to_csv(index=False).encode()),
    "parquet": LONG.to_parquet(),
    "xlsx": workbook(data=[["a", "b"], *LONG.to_numpy().tolist()]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits_hold_in_every_format(form, limit, monkeypatch):
    monkeypatch.setattr(size_limits, limit, 1)
    with pytest.raises(InputError, match="over the limit"):
        read_table(FORMS[form])


@pytest.mark.parametrize("form", ["gzip", "parquet", "xlsx"])
def test_a_small_file_may_not_unpack_to_too_much(form, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_UNPACKED_BYTES", 19_000)
    with pytest.raises(InputError, match="unpacks"):
        read_table(FORMS[form])


def test_a_stray_cell_in_a_far_corner_is_refused_and_ends_nothing():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match=r"stray.*over the limit of 10,000,000 cells"):
        read_table(file.getvalue())


def test_downloads_hold_no_formulas():
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", '=A1&",x"']
    safe = ["-2.5", "-1e-3", "-12%", ">50K", "a;b", 'say "hi"', "two\nlines"]
    frame = pd.DataFrame({"=name": risky + safe, "kind": pd.Categorical(risky + safe), "n": -1})
    written = list(csv.reader(io.StringIO(write_csv(frame).decode())))
    expected = ["'" + cell for cell in risky] + safe
    assert written == [["'=name", "kind", "n"]] + [[cell, cell, "-1"] for cell in expected]


@pytest.mark.parametrize(
    ("file", "outcome", "positive", "rows", "positives", "identifiers"),
    [
        ("wdbc-data.csv", "diagnosis", "M", 569, 212, ["id"]),
        ("bank-additional.csv", "y", "yes", 4119, 451, []),
        ("Telco-Customer-Churn.csv", "Churn", "Yes", 7043, 1869, ["customerID"]),
        ("adult-train.csv", "column_15", ">50K", 32561, 7841, []),
        ("german.data.txt", "column_21", "2", 1000, 300, []),
        ("mammography.csv", "column_7", "1", 11183, 260, []),
        (
            "default of credit card clients.xlsx",
            "default payment next month",
            "1",
            30000,
            6636,
            ["ID"],
        ),
        ("classification-output-data.csv", "class", "1", 181, 57, []),
        ("winequality-red.csv", "quality", "3", 1599, 10, []),
    ],
)
def test_wild_files(public_data, file, outcome, positive, rows, positives, identifiers):
    table = read_table((public_data / "wild" / file).read_bytes())
    assert (len(table.cells), (table.cells[outcome] == positive).sum()) == (rows, positives)
    assert [c.name for c in table.columns if c.kind == Kind.IDENTIFIER] == identifiers
    assert not any(column.doubt for column in table.columns)
