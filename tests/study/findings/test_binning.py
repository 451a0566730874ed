"""The groups that a column makes."""

from collections import Counter

import pandas as pd
import pytest

from elicitation.errors import InputError
from elicitation.study.findings.binning import grouped
from elicitation.study.findings.fairness import read_grouping
from elicitation.study.record import Grouping
from elicitation.tables import Column, Kind
from tests.studies import own_scores


def sizes(values, kind=Kind.NUMBER, edges=()):
    groups = grouped(pd.Series(map(str, values)), Column("x", kind), edges)
    return [(name, Counter(groups)[name]) for name in groups.categories]


def test_quartiles():
    names = "under 25", "25 to under 50", "50 to under 75", "75 or more"
    assert sizes(range(100)) == [(name, 25) for name in names]


def test_the_owners_edges_belong_to_the_bin_above():
    found = sizes(range(100), edges=(18, 65))
    assert found == [("under 18", 18), ("18 to under 65", 47), ("65 or more", 35)]


def test_a_value_that_fills_half_the_rows_stands_alone():
    assert sizes([0] * 60 + list(range(1, 41))) == [("0", 60), ("1 or more", 40)]


def test_a_few_values_each_make_a_group():
    assert sizes([2024, 2023, 2024, ""]) == [("2023", 1), ("2024", 2), ("(missing)", 1)]


def test_the_rarest_of_many_categories_are_pooled():
    found = sizes([f"bay {n}" for n in [*range(70), *range(59)]], Kind.CATEGORY)
    assert found == [*((f"bay {n}", 2) for n in range(59)), ("(the 11 rarest together)", 11)]


def test_edges_as_the_command_takes_them():
    assert read_grouping(own_scores().summary, "AGE=65,40") == Grouping("age", (40, 65))


@pytest.mark.parametrize(
    ("text", "cause"), [("ward=1,2", "no bins"), ("age=young", "young"), ("height", "“height”")]
)
def test_edges_that_make_no_bins(text, cause):
    with pytest.raises(InputError, match=cause):
        read_grouping(own_scores().summary, text)
