"""Separators, headers, footers and ragged rows."""

import pytest

from elicitation.errors import InputError, with_flag
from elicitation.tables import Layout, read_table, size_limits

HEADER = "age,city,ill\n"
BODY = "31,Oslo,no\n45,Rome,yes\n52,Oslo,no\n"
ROWS = [["31", "Oslo", "no"], ["45", "Rome", "yes"], ["52", "Oslo", "no"]]


def read(text, **options):
    return read_table(text.encode(), **options)


def rows(table):
    return table.cells.fillna("").to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "lines", "note"),
    [
        ("Clinic report\n\n" + HEADER + BODY, [4, 5, 6], "line 1: text above"),
        ("Clinic report,,\n,,\n" + HEADER + BODY, [4, 5, 6], "line 1: text above"),
        ("Exported,2024-01-31\n" + HEADER + BODY, [3, 4, 5], "line 1: text above"),
        ("Report, ward 3, by Ann\n\n" + HEADER + BODY, [4, 5, 6], "line 1: text above"),
        ("Patient,,Result\n" + HEADER + BODY, [3, 4, 5], "line 1: text above"),
        (HEADER + "(years),,\n" + BODY, [3, 4, 5], "line 2: a second row"),
        (HEADER + BODY.replace("no\n45", "no\n\n,,\n45"), [2, 5, 6], "2 blank rows"),
        (HEADER + BODY.replace("no\n45", f"no\n{HEADER}45"), [2, 4, 5], "line 3: the header again"),
        (HEADER + "---,---,---\n" + BODY, [3, 4, 5], "line 2: a second row"),
        ("```\n" + HEADER + BODY.replace("Rome", "Rome\0") + "```", [3, 4, 5], "line 6: totals"),
        (HEADER + BODY + "Total,,3\n", [2, 3, 4], "line 5: totals"),
        (HEADER + BODY + "\n(3 rows affected)\n", [2, 3, 4], "line 6: totals"),
        (HEADER + BODY + "Total,,3\nSource: the clinic,,\n", [2, 3, 4], "lines 5, 6: totals"),
        ((HEADER + BODY).replace("\n", ",,\n"), [2, 3, 4], "2 columns with no name"),
        (HEADER + BODY.replace("\n", ",\n"), [2, 3, 4], "1 column with no name"),
    ],
)
def test_what_is_not_data_is_left_out_with_a_note(text, lines, note):
    table = read(text)
    assert list(table.cells) == ["age", "city", "ill"]
    assert rows(table) == ROWS
    assert table.lines.tolist() == lines
    assert note in " ".join(map(str, table.notes))


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 3),
        ("31,Oslo,no", ["column_1", "column_2", "column_3"], 1),
        ("31,,\n" + BODY, ["column_1", "column_2", "column_3"], 4),
        ("?,Bern,no\n" + BODY, ["column_1", "column_2", "column_3"], 4),
        (HEADER + "31,Oslo,no", ["age", "city", "ill"], 1),
        (HEADER + ",Bern,\n" + BODY + "7,,\n,Kyiv,\n", ["age", "city", "ill"], 6),
        (HEADER + "unsure,Bern,maybe\n" + BODY, ["age", "city", "ill"], 4),
        ("a,a,,a_2\n1,2,3,4\n", ["a", "a_3", "column_3", "a_2"], 1),
        ("a,,,d\n1,2,3,4\n5,6,7,8\n", ["a", "column_2", "column_3", "d"], 2),
        ("yes,no\nno,no\n" * 5, ["column_1", "column_2"], 10),
        (",score\n0,0.5\n1,0.7\n", ["column_1", "score"], 2),
        ("0,1,2\n0.5,7,1\n0.1,9,0\n", ["0", "1", "2"], 2),
        ("shop,2023,2024\n7,5,1\n8,9,0\n", ["shop", "2023", "2024"], 2),
        ('"x" "y"\n"1" 5 6\n"2" 5 7\n', ["column_1", "x", "y"], 2),
        ('"x","y"\n"1",5,0\n"2",5,1\n', ["column_1", "x", "y"], 2),
        ('"x","y"\n"Fiat",5.5,0\n"Audi",5,1\n', ["column_1", "x", "y"], 2),
        ("  x   y\n 1.5\t2\n10.5  3 \n", ["x", "y"], 2),
        ("sep=:\na:b\n1:2\n", ["a", "b"], 1),
        ("score\n0.5\n0.7\n", ["score"], 2),
        ("score\n0,5\n0,75\n", ["score"], 2),
        ("risk score\n0.5\n0.7\n", ["risk score"], 2),
        ("0.5\n0.7\n", ["column_1"], 2),
        ("when\n2024-01-01 10:00\n2024-01-02 11:00\n", ["when"], 2),
        ("message\nsee you at 5\nwin 100 pounds now\nyes, please\n", ["message"], 3),
        ("text,spam\nwin a prize,spam\nsee you soon,ham\n", ["text", "spam"], 2),
        ("ham\tsee you soon\nspam\twin a prize\nham\tok\n", ["column_1", "column_2"], 3),
    ],
)
def test_the_header_is_found(text, names, height):
    table = read(text)
    assert (list(table.cells), len(table.cells)) == (names, height)


def test_expected_names_mark_the_header():
    assert list(read("2023,2024\n5,6\n", names=["2024", "2023"]).cells) == ["2023", "2024"]
    assert rows(read("Note\nyes, please\nno, thanks\n", names=["note"])) == [
        ["yes, please"],
        ["no, thanks"],
    ]


def test_the_owner_overrules_the_guesses():
    assert len(read(HEADER + BODY, layout=Layout(header_row=0)).cells) == 4
    assert list(read(HEADER + BODY, layout=Layout(header_row=2)).cells) == ROWS[0]
    assert rows(read("a:b\n1:2\n", layout=Layout(separator=":"))) == [["1", "2"]]


def test_the_layout_that_was_used_reads_the_same_table():
    table = read("Title\n" + (HEADER + BODY).replace(",", ";"))
    assert table.layout == Layout(separator=";", header_row=2, encoding="utf-8", form="text")
    assert rows(read("Title\n" + (HEADER + BODY).replace(",", ";"), layout=table.layout)) == ROWS


def test_quoted_line_breaks_keep_the_line_numbers():
    table = read('note,n\r\n"one\r\n""two"", three",1\r\nfour,2\r\n')
    assert rows(table) == [['one\n"two", three', "1"], ["four", "2"]]
    assert table.lines.tolist() == [2, 4]


def test_padding_and_outer_quotes_come_off():
    table = read('a, b, c\n\'x\', "y, z", ="007"\nit\'s, "w", 5\n')
    assert rows(table) == [["x", "y, z", "007"], ["it's", "w", "5"]]


def test_a_stray_quote_swallows_no_rows_of_an_unquoted_export():
    table = read('label\ttext\nham\t"so he said\nspam\twin\nham\ta 5" nail\n')
    assert table.cells["text"].tolist() == ['"so he said', "win", 'a 5" nail']


def test_a_short_row_is_kept_and_reported():
    table = read(HEADER + "60,Bern\n" + BODY)
    assert rows(table) == [["60", "Bern", ""], *ROWS]
    assert "fewer than 3 cells on line 2" in table.notes[0].text


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        (HEADER + BODY + "60,Bern, CH,no\n" + BODY, {}, "Line 5 has 4 cells"),
        ("id,score\n1,0,5\n2,0,7\n3,0,9\n", {}, "Line 2 has 3 cells"),
        (HEADER + '60,"Bern,no\n' + BODY, {}, "quotation mark on line 2"),
        ('"id","score"\n"a",0,5\n"b",0,7\n', {}, "Line 2 has 3 cells"),
        (HEADER, {}, "no rows"),
        (HEADER + BODY, {"header_row": 9}, "Line 9"),
        (HEADER + BODY, {"header_row": -1}, "--header-row"),
        (HEADER + BODY, {"separator": "ab"}, "--separator"),
        (HEADER + BODY, {"decimal": ";"}, "--decimal"),
        (HEADER + BODY, {"date_order": "ydm"}, "--date-order"),
    ],
)
def test_refusals_name_the_cause(text, layout, message):
    with pytest.raises(InputError) as refusal:
        read(text, layout=Layout(**layout))
    assert message in with_flag(refusal.value.notice)


def test_columns_are_found_by_loose_names():
    table = read(HEADER + BODY)
    assert table.column(" CITY").name == "city"
    with pytest.raises(InputError, match="closest names are “city”"):
        table.column("citty")


def test_rows_of_other_widths_keep_their_places_among_joined_lines():
    table = read('Title\n\nnote,n,m\n"a\nb",1\nc,2,3\n"d\n\ne",4,5,\nf,6\ng,7,8\nh,9,9\n')
    assert table.cells["n"].tolist() == ["1", "2", "4", "6", "7", "9"]
    assert table.lines.tolist() == [4, 6, 7, 10, 11, 12]


@pytest.mark.parametrize("separator", ",;\t")
def test_long_texts_of_many_lines_do_not_hide_the_separator(separator):
    text = "one line, of many; and so on\n" * 2000
    table = read(f"text{separator}y\n" + "".join(f'"{i} {text}"{separator}1\n' for i in range(25)))
    assert (table.cells.shape, table.lines[1]) == ((25, 2), 2003)


def test_a_row_may_not_be_endless(monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_ROW_BYTES", 100)
    with pytest.raises(InputError, match="A row is over the limit"):
        read(HEADER + BODY + "1," + "x" * 400 + ",no\n" + BODY)
    with pytest.raises(InputError, match="quotation mark on line 5"):
        read(HEADER + BODY + '1,"x,no\n' + BODY * 20)
    assert len(read("Title\n" + HEADER + BODY * 20 + "60,Bern\n" + BODY).cells) == 64
