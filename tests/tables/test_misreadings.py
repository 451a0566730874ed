"""Files that could be misread in silence are read rightly, or refused with a remedy that works."""

import bz2
import io
import json
import lzma
import pickle
import struct
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from elicitation.errors import InputError
from elicitation.tables import (
    Kind,
    Layout,
    parse,
    profile_of,
    read_cases,
    read_table,
    size_limits,
    table_from_frame,
)

CSV = b"age,ward\n41,north\n57,south\n"


def column_file(cells, name="x"):
    return pd.DataFrame({name: cells, "y": "a"}).to_csv(index=False).encode()


def values(table, name="x"):
    table.column(name).require_clear()
    return parse(table.cells[name], table.column(name)).tolist()


def scored(study, source, **layout):
    """A later file, read for a rule that was made on the study's column x."""
    table = read_table(study)
    column = table.column("x")
    profiles = {"x": profile_of(parse(table.cells["x"], column), column)}
    return read_cases(source, [column], table.layout, Layout(**layout), profiles)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def written(tmp_path):
    def write(how, frame, **options):
        how(pd.DataFrame(frame), path := tmp_path / "table", **options)
        return path.read_bytes()

    return write


def test_labels_replace_codes_only_where_they_cover_the_column(written):
    labels = {"x": {90: "90 or older"}, "y": {0: "no", 1: "yes", 9: "unused"}}
    frame = {"x": [61.0, 90.0, 75.0], "y": [0.0, 1.0, None]}
    table = read_table(written(pyreadstat.write_sav, frame, variable_value_labels=labels))
    assert values(table) == [61, 90, 75]
    assert table.cells["y"].fillna("").tolist() == ["no", "yes", ""]
    assert "90 stays 90, not “90 or older”" in table.notes[0].text


def test_a_later_file_has_labels_exactly_where_the_study_had(written):
    def spss(codes):
        labels = {"x": {1: "low", 2: "high"}}
        return written(pyreadstat.write_sav, {"x": codes}, variable_value_labels=labels)

    assert values(scored(column_file([1, 2, 3]), spss([1.0, 2.0]))) == [1, 2]
    assert values(scored(spss([1.0, 2.0]), spss([2.0, 3.0]))) == ["high", "3"]
    with pytest.raises(InputError, match="Use labels, or their codes"):
        scored(spss([1.0, 2.0]), column_file([1, 2] * 5))
    with pytest.raises(InputError, match=r"held numbers.*10 of 10 cells are like “low” on line 2"):
        scored(column_file([1, 2, 3]), column_file(["low", "high"] * 5))


@pytest.mark.parametrize(
    ("how", "shown", "number"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 366),
        (pyreadstat.write_dta, "%dM_d,_CY", 366),
        (pyreadstat.write_dta, "%tcCCYY-NN-DD_HH:MM", 366 * 86_400_000),
        (pyreadstat.write_xport, "MMDDYYD10.", 366),
        (pyreadstat.write_xport, "WORDDATE18.", 366),
        (pyreadstat.write_xport, "DATEAMPM22.", 366 * 86_400),
    ],
)
def test_dates_of_stata_and_sas_in_any_display_format(written, how, shown, number):
    data = written(how, {"x": [float(number)]}, variable_format={"x": shown})
    assert values(read_table(data)) == [pd.Timestamp("1961-01-01")]


@pytest.mark.parametrize(
    ("how", "options"), [(pyreadstat.write_xport, {}), (pyreadstat.write_dta, {"version": 12})]
)
def test_sas_and_old_stata_text_in_a_windows_encoding(written, how, options):
    data = written(how, {"x": ["QQQQ"]}, **options)
    western = read_table(data.replace(b"QQQQ", "Köln".encode("cp1252")))
    assert values(western) == ["Köln"] and western.notes[0].setting == "encoding"
    cyrillic = data.replace(b"QQQQ", "Омск".encode("cp1251"))
    study = read_table(cyrillic, Layout(encoding="cp1251"))
    assert values(study) == ["Омск"]
    assert values(read_cases(cyrillic, study.columns, study.layout, Layout(), {})) == ["Омск"]


DAYS = column_file(["2024-01-01", "2024-06-30"])


@pytest.mark.parametrize(
    "later", [column_file([45292, 45473.5]), workbook(s=[["x"], [45292], [45473.5]])]
)
def test_serial_numbers_are_dates_where_the_study_had_dates(later):
    expected = [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-06-30 12:00")]
    assert values(scored(DAYS, later)) == expected
    assert values(read_table(later, kinds={"x": Kind.DATE})) == expected


@pytest.mark.parametrize("step", [7, 100])
def test_numbers_that_may_be_serial_dates_are_pointed_out(step):
    (note,) = read_table(column_file(range(45000, 45300, step))).notes
    assert "spreadsheet's dates" in note.text and note.setting == "kinds"


def test_one_date_among_amounts_makes_no_dates_of_them():
    column = read_table(column_file([*range(45000, 45300, 7), "2024-01-01"], "price")).columns[0]
    assert column.kind is Kind.NUMBER and "“2024-01-01”" in column.doubt


@pytest.mark.parametrize(
    ("study", "later"),
    [
        (DAYS, [23376, 23557]),  # Stata's days since 1960
        (DAYS, [1704067200, 1719705600]),  # seconds since 1970
        (column_file(["1950-01-20", "1990-01-20"]), ["20.01.55", "20.01.85"]),
    ],
)
def test_dates_that_count_from_another_year_are_refused(study, later):
    with pytest.raises(InputError, match="Write the dates in full"):
        scored(study, column_file(later))


def test_a_short_year_of_either_century_is_asked_about():
    data = column_file(["20.01.85", "20.01.55"])
    assert "“20.01.55” on line 3 could be of either century" in read_table(data).column("x").doubt
    assert values(read_table(data, kinds={"x": Kind.DATE}))[1] == pd.Timestamp("2055-01-20")


def test_a_short_year_may_come_first():
    data = column_file(["24-03-25", "24-04-02", "24-11-17"])
    assert "the day first or the year first" in read_table(data).column("x").doubt
    assert values(read_table(data, Layout(date_order="ymd")))[0] == pd.Timestamp("2024-03-25")
    assert values(read_table(column_file(["25-03-24", "02-04-24"])))[0] == pd.Timestamp(
        "2024-03-25"
    )
    assert values(read_table(column_file(["87-03-25", "91-04-02"])))[0] == pd.Timestamp(
        "1987-03-25"
    )


@pytest.mark.parametrize(
    ("cells", "kind", "setting"),
    [(["1,234", "5"], Kind.NUMBER, "decimal"), (["01/02/2024"], Kind.DATE, "date_order")],
)
def test_choosing_a_type_settles_no_spelling(cells, kind, setting):
    assert read_table(column_file(cells), kinds={"x": kind}).column("x").doubt_setting == setting


@pytest.mark.parametrize("kinds", [{}, {"x": Kind.NUMBER}])
@pytest.mark.parametrize("starred_from", [0.25, 0.75])
def test_numbers_with_a_mark_never_count_as_missing(kinds, starred_from):
    cells = ["*" * (i / 80 >= starred_from) + str(i / 80) for i in range(80)]
    column = read_table(column_file(cells), kinds=kinds).column("x")
    assert f"“*{starred_from}” on line {starred_from * 80 + 2:.0f}" in column.doubt
    assert column.doubt_setting is None


def test_wide_integers_are_numbers_and_objects_are_left_out():
    wide, things = pl.Series("x", [3, 10**20], pl.Int128), [object(), object()]
    table = table_from_frame(pl.DataFrame([wide, pl.Series("thing", things, pl.Object)]))
    assert values(table) == [3, 1e20] and list(table.cells) == ["x"]
    assert "“thing”" in table.notes[0].text
    assert list(table_from_frame(pd.DataFrame({"x": [1, 2], "thing": things})).cells) == ["x"]


RECORDS = [
    {"ok": True, "model": {"p": {"spam": 0.25}, "tags": ["a"]}},
    {"ok": False, "model": {"p": {"spam": 0.5}, "tags": []}},
]


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(RECORDS).encode(),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
        "\n".join(map(json.dumps, RECORDS)).encode(),
        pd.DataFrame(RECORDS).to_parquet(),
    ],
    ids=["array", "indented", "lines", "parquet"],
)
def test_nested_records_become_dotted_columns(data):
    table = read_table(data)
    assert table.cells.to_dict("list") == {"ok": ["true", "false"], "model.p.spam": ["0.25", "0.5"]}
    assert "“model.tags”" in table.notes[0].text


@pytest.mark.parametrize(
    "text", ['[{"a": 1}, {"a": 2}', '[{"a": 1}, 2]', '[{"a": 1}, {"a.b": 1, "a": {"b": 2}}]']
)
def test_a_broken_array_of_records_is_refused(text):
    with pytest.raises(InputError, match="item 2 of its array"):
        read_table(text.encode())


@pytest.mark.parametrize("indent", [None, 1])
def test_json_under_a_remark_is_not_taken_for_delimited_text(indent):
    with pytest.raises(InputError, match="JSON, but not a table: line 1"):
        read_table(f"// exported\n{json.dumps(RECORDS, indent=indent)}\n".encode())


PACKERS = {
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped({"a.csv": data}),
    "zip with bz2": lambda data: zipped({"a.csv": data}, zipfile.ZIP_BZIP2),
    "zip with lzma": lambda data: zipped({"a.csv": data}, zipfile.ZIP_LZMA),
}


@pytest.mark.parametrize("method", PACKERS)
def test_a_packed_file_is_read_within_the_limit_whatever_size_it_states(method, monkeypatch):
    assert read_table(PACKERS[method](CSV)).cells["age"].tolist() == ["41", "57"]
    monkeypatch.setattr(size_limits, "MAX_UNPACKED_BYTES", 1000)
    size, small = struct.pack("<I", len(CSV) * 99), struct.pack("<I", 50)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_table(PACKERS[method](CSV * 99).replace(size, small))


def test_a_workbook_whose_zip_headers_disagree_on_the_time():
    data = bytearray(workbook(s=[["x"], [1], [2]]))
    for part in zipfile.ZipFile(io.BytesIO(data)).infolist():
        data[part.header_offset + 10] ^= 1
    assert values(read_table(bytes(data))) == [1, 2]


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}],
    ids=["dictionary", "delta"],
)
def test_repeated_text_in_parquet_is_measured(options, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_UNPACKED_BYTES", 100_000)
    pq.write_table(pa.table({"x": ["x" * 1000] * 500}), file := io.BytesIO(), **options)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_table(file.getvalue())


def test_a_workbook_that_repeats_one_long_text_is_refused_by_the_limit():
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {"[Content_Types].xml": "<Types/>"}
    for name, target, role in [
        ("_rels/.rels", "xl/workbook.xml", "officeDocument"),
        ("xl/_rels/workbook.xml.rels", "worksheets/s.xml", "worksheet"),
    ]:
        link = f'<Relationship Id="r" Type="{kind}/{role}" Target="{target}"/>'
        parts[name] = f"<Relationships>{link}</Relationships>"
    sheets = '<sheets><sheet name="S" r:id="r"/></sheets>'
    parts["xl/workbook.xml"] = f'<workbook xmlns:r="{kind}">{sheets}</workbook>'
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 500_000}</t></si></sst>"
    rows = '<row><c t="s"><v>0</v></c></row>' * 6000
    parts["xl/worksheets/s.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with pytest.raises(InputError, match="unpacks to over the limit of 500 MB"):
        read_table(zipped(parts))


@pytest.mark.parametrize(
    ("data", "wanted"),
    [
        (workbook(old=[["x", "y"], [1, 1], [2, 0]], new=[["May"], ["x", "y"], [3, 1]]), "new"),
        (zipped({"old.csv": "x,y\n1,1\n2,0\n", "new.csv": "x,y\n3,1\n"}), "new.csv"),
    ],
    ids=["workbook", "zip"],
)
def test_among_tables_with_the_same_columns_the_owner_must_choose(data, wanted):
    with pytest.raises(InputError, match="have the same columns") as refusal:
        read_table(data)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert copy.setting == "sheet" and wanted in copy.sheets
    assert values(read_table(data, Layout(sheet=wanted))) == [3]
