"""Zip archives, JSON Lines, the files of statistics programs, and the odd cells of workbooks."""

import datetime
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from elicitation.errors import InputError
from elicitation.tables import Kind, Layout, parse, read_table, size_limits

CSV = b"age,ward\n41,north\n57,south\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def cells(data, **layout):
    frame = read_table(data, Layout(**layout)).cells
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(*rows):
    body = f'<table:table table:name="S">{"".join(rows)}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{body}</office:spreadsheet>",
        }
    )


def ods_row(kind, attribute, value, gap=0, times=1):
    empty = f'<table:table-cell table:number-columns-repeated="{gap}"/>' * bool(gap)
    cell = f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'
    return f'<table:table-row table:number-rows-repeated="{times}">{empty}{cell}</table:table-row>'


def test_a_table_zipped_by_a_mac_is_the_table():
    litter = {"data/": "", "__MACOSX/data/._a.csv": "\0" * 400, "data/.DS_Store": "\0" * 900}
    packed = read_table(zipped(litter | {"data/a.csv": CSV, "data/codebook.pdf": "%PDF-" * 99}))
    plain = read_table(CSV)
    assert packed.cells.equals(plain.cells)
    assert (packed.layout, packed.columns, packed.notes) == (plain.layout, plain.columns, ())


def test_of_several_zipped_tables_the_largest_is_read_and_another_can_be_chosen():
    data = zipped({"d/test.csv": b"x\n1\n", "d/train.csv": CSV})
    assert "“d/train.csv” was read, and not “d/test.csv”" in read_table(data).notes[0].text
    assert cells(data, sheet="TEST.csv") == {"x": ["1"]}
    with pytest.raises(InputError, match=r"no file “other\.csv”"):
        cells(data, sheet="other.csv")


def test_a_zipped_workbook_keeps_its_choice_of_sheet():
    book = openpyxl.Workbook()
    for name in ("one", "two"):
        book.create_sheet(name).append([name])
        book[name].append([1])
    assert cells(zipped({"a.xlsx": saved(book)}), sheet="two") == {"two": ["1"]}


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (zipped({}), "empty"),
        (zipped({"a.csv": CSV})[:-30], "damaged"),
        (zipped({"a.zip": zipped({"a.csv": CSV})}), "not a table"),
        (b"% Weather\n@RELATION w\n\n% x\n@attribute a real\n@data\n1\n", "ARFF"),
        (b'{"a": 1}\n\n{"a": 2', "line 3"),
        (b'{"a": 1}\n[2]', "line 2"),
        (b'{"a": [1, 2], "b": [3, 4]}', "JSON Lines"),
        (b'{\n  "a": 1\n}', "JSON Lines"),
        (b'// exported\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "line 1 does not hold"),
        (b"$FL2@(#) SPSS DATA FILE" + bytes(40), "SPSS file is damaged"),
        (b"<stata_dta><header>", "Stata file is damaged"),
    ],
)
def test_what_cannot_be_read_is_named(data, said):
    with pytest.raises(InputError, match=said):
        read_table(data)


def test_a_zip_may_not_unpack_to_too_much(monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks"):
        read_table(zipped({"a.csv": CSV * 100}))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a.jsonl": data})])
def test_json_lines_may_lack_keys_and_mix_types(pack):
    data = (
        '\ufeff{"id": 12345678901234567891, "ill": true, "tags": null}\r\n\r\n'
        '{"town": "Zürich", "id": "x7", "risk": 1e-3, "ill": false, "tags": ["a"]}\r\n'
        '{"risk": NaN, "ill": null, "id": 3}\r\n'
    ).encode()
    assert cells(pack(data)) == {
        "id": ["12345678901234567891", "x7", "3"],
        "ill": ["true", "false", None],
        "town": [None, "Zürich", None],
        "risk": [None, "1e-3", None],
    }
    table = read_table(pack(data))
    assert table.lines.tolist() == [1, 3, 4] and "“tags”" in table.notes[0].text


def test_a_key_that_first_comes_late_in_json_lines_is_kept():
    found = cells(b'{"a": 1}\n' * 2500 + b'{"b": 2}\n')
    assert found == {"a": ["1"] * 2500 + [None], "b": [None] * 2500 + ["2"]}


SURVEY = pd.DataFrame(
    {
        "ill": [1.0, 0.0, 9.0],
        "age": [41.5, 999.0, np.nan],
        "town": ["Zürich", "", "Bern"],
        "seen": [datetime.date(2024, 3, day) for day in (1, 2, 13)],
    }
)


@pytest.mark.parametrize("compress", [False, True])
def test_spss_gives_its_labels_and_its_declared_gaps(tmp_path, compress):
    pyreadstat.write_sav(
        SURVEY,
        path := tmp_path / "a.sav",
        variable_value_labels={"ill": {0: "no", 1: "yes", 9: "refused"}, "age": {999: "not asked"}},
        missing_ranges={"ill": [9], "age": [{"lo": 990, "hi": 999}]},
        compress=compress,
    )
    assert cells(path.read_bytes()) == {
        "ill": ["yes", "no", None],
        "age": ["41.5", None, None],
        "town": ["Zürich", None, "Bern"],
        "seen": ["2024-03-01", "2024-03-02", "2024-03-13"],
    }


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_gives_its_labels_and_its_short_floats(version):
    frame = pd.DataFrame({"ill": np.int8([1, 0]), "risk": np.float32([0.1, np.nan])})
    labels = {"ill": {0: "no", 1: "yes"}}
    frame.to_stata(file := io.BytesIO(), write_index=False, value_labels=labels, version=version)
    assert cells(file.getvalue()) == {"ill": ["yes", "no"], "risk": ["0.1", None]}


def test_statas_lettered_gaps_are_gaps(tmp_path):
    frame = pd.DataFrame({"age": [41.0, "a", 57.0], "n": [1.0, 2.0, 3.0]})
    pyreadstat.write_dta(frame, path := tmp_path / "a.dta", missing_user_values={"age": ["a"]})
    assert cells(path.read_bytes())["age"] == ["41", None, "57"]


@pytest.mark.parametrize("version", [5, 8])
def test_a_sas_transport_file(tmp_path, version):
    pyreadstat.write_xport(
        SURVEY[["ill", "age"]], path := tmp_path / "a.xpt", file_format_version=version
    )
    assert cells(path.read_bytes()) == {"ill": ["1", "0", "9"], "age": ["41.5", "999", None]}


def test_a_sas_table_zipped_with_its_catalog_gives_its_labels():
    """sas.zip holds three made-up rows, written by ReadStat. The second age is the gap `.A`."""
    data = Path(__file__).with_name("sas.zip").read_bytes()
    assert cells(data) == {"ill": ["yes", "no", "yes"], "age": ["41.5", None, "43.5"]}
    alone = zipfile.ZipFile(io.BytesIO(data)).read("ward.sas7bdat")
    assert cells(alone)["ill"] == ["1", "0", "1"]


def test_limits_hold_in_json_lines_and_spss(tmp_path, monkeypatch):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "a.sav")
    monkeypatch.setattr(size_limits, "MAX_CELLS", 3)
    for data in (path.read_bytes(), b'{"a": 1, "b": 2}\n' * 2):
        with pytest.raises(InputError, match="over the limit"):
            read_table(data)


@pytest.mark.parametrize("year", [1900, 1904])
def test_a_workbooks_times_durations_and_errors_in_either_date_system(year):
    book = openpyxl.Workbook()
    if year == 1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active.append(["day", "at", "took", "x"])
    for x in (1.5, "#SPILL!", "#DIV/0!"):
        took = datetime.timedelta(hours=31, minutes=5)
        book.active.append([datetime.date(2024, 3, 1), datetime.time(9, 30), took, x])
    book.active["D3"].data_type = "e"
    assert cells(saved(book)) == {
        "day": ["2024-03-01"] * 3,
        "at": ["09:30:00"] * 3,
        "took": ["31:05:00"] * 3,
        "x": ["1.5", None, None],
    }


def test_times_in_opendocument():
    times = (ods_row("time", "time-value", time) for time in ("PT09H30M00S", "PT31H05M00S"))
    data = ods(ods_row("string", "string-value", "at"), *times)
    assert cells(data, header_row=1) == {"at": ["09:30:00", "31:05:00"]}


def test_a_stray_cell_in_opendocument_is_refused_and_ends_nothing():
    gap = '<table:table-row table:number-rows-repeated="1000000"></table:table-row>'
    data = ods(ods_row("float", "value", 1), gap, ods_row("float", "value", 2, gap=16_000))
    with pytest.raises(InputError, match="stray cells"):
        read_table(data)


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_with_delta_encoded_text(encoding):
    data = parquet({"ward": ["north", "south"]}, use_dictionary=False, column_encoding=encoding)
    assert cells(data) == {"ward": ["north", "south"]}


def test_parquets_old_timestamps_reach_the_year_9999():
    ends = [datetime.datetime(2024, 3, 1), datetime.datetime(9999, 12, 31)]
    table = read_table(
        parquet({"ends": ends}, use_deprecated_int96_timestamps=True, store_schema=False)
    )
    assert table.cells["ends"].tolist() == ["2024-03-01", "9999-12-31"]
    assert table.column("ends").kind is Kind.DATE
    assert parse(table.cells["ends"], table.column("ends")).dt.year.tolist() == [2024, 9999]
