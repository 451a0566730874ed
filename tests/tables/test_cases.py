"""A file to be scored loses no case, and is held against the study's. Text keeps its letters."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elicitation.errors import InputError
from elicitation.tables import Kind, Layout, parse, profile_of, read_cases, read_table, write_csv

GRADES = ["poor", "average", "good", "total", "sum"]
STUDY = read_table(
    b"grade,x,z\n" + "".join(f"{GRADES[i % 5]},{i / 10},{i % 7}\n" for i in range(60)).encode()
)


def cases(text, **layout):
    profiles = {c.name: profile_of(parse(STUDY.cells[c.name], c), c) for c in STUDY.columns}
    return read_cases(text.encode(), STUDY.columns, STUDY.layout, Layout(**layout), profiles)


def said(table):
    return " ".join(note.text for note in table.notes)


ROW = st.tuples(
    st.sampled_from(GRADES), st.sampled_from(["", "0.5", "1", "1.5"]), st.sampled_from(["", "2"])
)


@settings(max_examples=60)
@given(st.lists(ROW, min_size=1, max_size=12))
def test_every_row_that_could_be_a_case_is_kept(rows):
    table = cases("grade,x,z\n" + "".join(",".join(row) + "\n" for row in rows))
    assert table.cells["grade"].tolist() == [row[0] for row in rows]


def test_lines_that_add_up_others_are_no_cases():
    text = "grade,x,z\npoor,1,2\ngood,2,2\nSubtotal,3,4\npoor,4,1\ngood,1,1\nSubtotal,5,2\n"
    assert cases(text).lines.tolist() == [2, 3, 5, 6]


def test_unseen_categories_another_scale_and_an_empty_column_are_each_warned_of():
    warned = said(cases("grade,x,z\n" + "A,2100,\nC,3400,\n" * 6))
    assert "“grade” has values that the study did not have in 12 of 12 rows" in warned
    assert "“x” may be on another scale: it runs from 2,100 to 3,400, but from 0 to 5.9" in warned
    assert "“z” is empty" in warned
    assert said(cases("z,GRADE,x\n" + "1,Poor,2.1\n3,good,3.4\n" * 6)) == ""


def test_every_absent_column_is_named():
    with pytest.raises(InputError, match="no columns “grade”, “x”, “z”"):
        cases("a,b\n1,2\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Zürich", "£5 note", "€", "mañana"])
def test_the_three_encodings_need_no_word(encoding, word):
    table = read_table(f"what,y\n{word},1\nplain,0\n".encode(encoding))
    assert table.cells["what"].tolist() == [word, "plain"]


def test_one_bad_byte_names_the_encoding_that_was_taken():
    data = "town,note\nZürich,ok\nKöln,ok".encode() + b"\xe9\n"
    (note,) = read_table(data).notes
    assert "Windows-1252" in note.text and note.setting == "encoding"
    assert read_table(data, Layout(encoding="utf-8")).cells["town"].tolist() == ["Zürich", "Köln"]


def test_another_encoding_is_named_once_and_kept_for_later_files():
    data = "тариф,ушёл\nНочной,Нет\nДневной,Да\n".encode("cp1251")
    with pytest.raises(InputError, match="read as Windows-1252") as refusal:
        read_table(data).column("ушёл")
    assert refusal.value.setting == "encoding"
    study = read_table(data, Layout(encoding="cp1251"))
    for later in (data, data.decode("cp1251").encode()):
        table = read_cases(later, study.columns, study.layout, Layout(), {})
        assert table.cells["ушёл"].tolist() == ["Нет", "Да"]


def test_long_names_stay_whole():
    names = ["x" * 70 + "a", "x" * 70 + "b"]
    assert list(read_table(f"{','.join(names)}\n1,2\n3,4\n".encode()).cells) == names


@pytest.mark.parametrize("codes", [["B12", "3A"], ["C", "D", "5 7"]])
def test_a_few_whole_numbers_among_codes_are_categories(codes):
    table = read_table(write_csv(pd.DataFrame({"bay": [*range(1, 16)] * 8 + codes, "y": 1})))
    assert (table.column("bay").kind, table.column("bay").doubt) == (Kind.CATEGORY, None)
    assert "taken as categories" in said(table)


def test_a_letter_among_many_numbers_is_asked_about():
    table = read_table(write_csv(pd.DataFrame({"age": [*range(18, 90)] * 2 + ["X"], "y": 1})))
    assert "“X”" in table.column("age").doubt


@pytest.mark.parametrize("name", ["rownames", "CUSTNUM", "k"])
def test_identifiers_are_known_by_their_values(name):
    rng = np.random.default_rng(0)
    values = rng.permutation(200) + 1 if name != "CUSTNUM" else rng.integers(7e8, 9e8, 200)
    table = read_table(write_csv(pd.DataFrame({name: values, "x": rng.normal(size=200)})))
    assert table.column(name).kind is Kind.IDENTIFIER


def test_what_is_added_to_a_file_with_decimal_commas_has_them_too():
    table = read_table(b"x;y\n1,5;a\n2,25;b\n")
    written = write_csv(table.cells.assign(chance=[0.25, 0.5]), table.layout).decode()
    rows = list(csv.reader(io.StringIO(written), delimiter=";"))
    assert rows == [["x", "y", "chance"], ["1,5", "a", "0,25"], ["2,25", "b", "0,5"]]
