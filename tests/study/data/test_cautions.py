"""Warnings about the rows and columns, before anything is fitted."""

import numpy as np
import pandas as pd
import pytest

from elicitation.errors import InputError
from elicitation.study.data import cautions
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings
from elicitation.tables import parse, read_table
from tests.studies import csv, patients

PEOPLE = np.random.default_rng(0).permutation(600) // 3


def warnings_of(frame, **settings):
    table = read_table(csv(frame))
    cases = examine(table, Settings("ill", **settings))
    features = pd.DataFrame({c.name: parse(table.cells[c.name], c) for c in cases.features})
    return " ".join(map(str, cautions.about_cases(table, cases, features)))


@pytest.mark.parametrize("scores", [(), ("risk",)])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("person_id", PEOPLE),
        ("ACCT", 700_000_001 + 7919 * PEOPLE),
        ("member", [f"M-{person:04}" for person in PEOPLE]),
    ],
)
def test_an_identifier_that_repeats_is_warned_of(name, values, scores):
    frame = patients().assign(**{name: values})
    expected = (
        f"“{name}” looks like an identifier, but its values repeat (200 different ones in 600"
    )
    assert expected in warnings_of(frame, scores=scores)
    assert "identifier" not in warnings_of(frame, scores=scores, split_by=name)


def test_measurements_that_repeat_are_not_identifiers():
    assert warnings_of(patients().assign(income=20_000 + 250 * PEOPLE)) == ""


def test_rows_and_counted_cases_are_each_called_what_they_are():
    counts = pd.DataFrame({"s": [1, 1, 2, 2], "ill": [0, 1, 0, 1], "n": [900, 10, 60, 30]})
    said = warnings_of(counts, scores=("s",), weight="n")
    assert "Only 40 of the 1,000 cases counted in “n” have “1”" in said
    weighted = pd.concat([counts] * 10).assign(n=1234.5)
    assert "Only 20 of the 40 rows have" in warnings_of(weighted, scores=("s",), weight="n")
    with pytest.raises(InputError, match="too few cases counted in “n”: 12 can be used"):
        warnings_of(counts.assign(n=3), scores=("s",), weight="n")
