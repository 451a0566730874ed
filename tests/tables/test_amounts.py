"""Scores and amounts: how they are read and written."""

import numpy as np
import pandas as pd
import pytest

from elicitation.tables import (
    Column,
    Kind,
    at_limits,
    parse,
    quantities,
    read_table,
    spelled,
    unreadable,
)

INF, NAN = float("inf"), float("nan")
SPELLINGS = [
    {},
    {"decimal": ","},
    {"percent": True},
    {"percent": True, "decimal": ","},
    {"currency": "$"},
    {"currency": "€", "decimal": ","},
    {"currency": "kr."},
    {"unit": "mg/dL"},
]


def number(**spelling):
    return Column("x", Kind.NUMBER, **spelling)


def only_column(cells):
    table = read_table("\n".join(["x;y", *(f"{cell};a" for cell in cells)]).encode())
    return table, table.cells["x"], table.column("x")


@pytest.mark.parametrize(
    ("cells", "column", "expected"),
    [
        (["31.4%", "57.7 %", "-0.1%", "(5%)"], number(), [0.314, 0.577, -0.001, -0.05]),
        (["Inf", "-inf", "+Infinity", "−Inf", None], number(), [INF, -INF, INF, -INF, NAN]),
        (["1,234.5", "1,23,456", "1,5", "soon", "NA"], number(), [1234.5, 123456] + [NAN] * 3),
        (["1.234,5", "1 000", "1.5", "3-"], number(decimal=","), [1234.5, 1000, NAN, -3]),
        (["($1,200.50)", "$-5", "-$5"], number(currency="$"), [-1200.5, -5, -5]),
        (["<=2", "≥ 3", "0.6666666666666666"], number(), [2, 3, 2 / 3]),
        ([None, None], number(), [NAN, NAN]),
        (
            ["TRUE", "no", "Pos", "0", "maybe"],
            Column("x", Kind.CATEGORY, yes_no=True),
            [1, 0, 1, 0, NAN],
        ),
    ],
)
def test_values(cells, column, expected):
    np.testing.assert_array_equal(quantities(pd.Series(cells, dtype="str"), column), expected)


def test_a_limit_ranks_just_past_its_number():
    rising = ["<-1", "-1", "<0", "0", ">0", "0.0099", "< 0.01", "0.01", "1", ">1", "1.0001"]
    assert (np.diff(quantities(pd.Series(rising), number())) > 0).all()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelled_number_is_read_back_exactly(spelling):
    rng = np.random.default_rng(0)
    values = rng.normal(size=200) * 10.0 ** rng.integers(-25, 25, 200)
    values = np.r_[values, rng.random(100).round(3), 0, 1, 100, INF, -INF]
    cells = pd.Series([spelled(value, number(**spelling)) for value in values])
    np.testing.assert_array_equal(quantities(cells, number(**spelling)), values)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("{}.5%", "31.4%"), ("{},5 %", "31,4%"), ("£{}.5", "£0.314"), ("{},5 kg", "0,314 kg")],
)
def test_a_number_is_spelled_as_its_column_is(cell, expected):
    _, _, column = only_column([cell.format(i) for i in range(20)])
    assert spelled(0.314, column) == expected


def test_limits_and_infinities_raise_no_doubt_and_are_told_of():
    table, cells, column = only_column(["<0.01", ">1", "Inf", *(i / 16 for i in range(1, 16))])
    assert (column.kind, column.doubt) == (Kind.NUMBER, None)
    assert at_limits(cells, column).tolist() == [True] * 2 + [False] * 16
    assert not np.isnan(quantities(cells, column)).any()
    infinite, limits = map(str, table.notes)
    assert "1 of 18, such as “Inf” on line 4" in infinite
    assert "2 of 18, such as “<0.01” on line 2" in limits


def test_an_unreadable_cell_is_told_from_a_gap():
    cells = pd.Series(["1", None, "n/a", "-", "soon", "Inf"])
    assert unreadable(cells, number()).tolist() == [False] * 4 + [True, False]


def test_only_a_column_of_yes_and_no_is_read_as_one_and_zero():
    _, cells, column = only_column(["TRUE", "false", "True", "NA"])
    np.testing.assert_array_equal(quantities(cells, column), [1, 0, 1, NAN])
    _, cells, column = only_column(["N", "S", "E", "W"])
    assert unreadable(cells, column).all()


def test_a_column_may_say_that_its_percents_are_divided():
    cells = pd.Series(["57.7%", "0.5"])
    assert quantities(cells, number(divides_percent=True)).tolist() == [57.7 / 100, 0.5]
    assert 57.7 / 100 != 0.577


def test_a_column_may_say_that_its_limits_are_gaps():
    cells = pd.Series(["<0.01", "0.5"])
    np.testing.assert_array_equal(parse(cells, number(limits_are_gaps=True)), [NAN, 0.5])
    np.testing.assert_array_equal(parse(cells, number()), [0.01, 0.5])
