"""Which of the outcome's values are classes, and which is the positive one."""

import numpy as np
import pandas as pd
import pytest

import whichmetric
from elicitation.errors import InputError
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import read_outcomes, told_by_words
from elicitation.tables import read_table
from tests.studies import csv


def table_of(values, **columns):
    frame = pd.DataFrame({"y": values * 20})
    frame = frame.assign(x=np.arange(len(frame)) % 7 / 10, **columns)
    return read_table(csv(frame))


def outcomes(values, **settings):
    return read_outcomes(table_of(values), Settings.of("y", settings))


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("abnormal", "normal"),
        ("Yes", "No"),
        ("TRUE", "FALSE"),
        ("1", "-1"),
        ("Y", "N"),
        ("fraud", "Not Fraud"),
        ("readmitted", "not_readmitted"),
        ("smoker", "non-smoker"),
        ("not ok", "ok"),
        ("unhealthy", "healthy"),
        ("invalid", "valid"),
        ("detected", "undetected"),
        ("malignant", "benign"),
        ("spam", "wanted"),
        ("intrusion", "normal"),
    ],
)
def test_the_words_decide(positive, negative):
    assert told_by_words(positive, negative) == positive
    assert told_by_words(negative, positive) == positive


@pytest.mark.parametrize(
    "values", [("1", "2"), ("M", "F"), ("B", "M"), ("cat", "dog"), ("insured", "uninsured")]
)
def test_where_the_words_do_not_tell_the_positive_is_asked_for(values):
    with pytest.raises(InputError, match="Which is the value to find") as refusal:
        outcomes([*values, values[0]])
    assert refusal.value.setting == "positive"
    assert outcomes([*values], positive=values[0]).classes == values[::-1]


@pytest.mark.parametrize(
    ("values", "positive", "expected"),
    [
        ([">50K", ">50K.", "<=50K", "<=50K."], ">50K", [1, 1, 0, 0]),
        (["cancer", "ｃａｎｃｅｒ", "benign"], "Cancer", [1, 1, 0]),
        (["not paid", "not_paid", "paid"], "not paid", [1, 1, 0]),
        (["A", "A+", "A-", "B"], "A", [1, 0, 0, 0]),
        (["1", "-1", "10"], "1.0", [1, 0, 0]),
        (["a_b", "a b"], "a b", [0, 1]),
    ],
)
def test_a_positive_that_is_spelled_otherwise_does_not_pass_for_a_negative(
    values, positive, expected
):
    assert outcomes(values, positive=positive).y.tolist() == expected * 20


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        (["yes", "no", "Pending", "TBD"], {"positive": "yes"}, [1, 0, -1, -1]),
        (["yes", "no", "open"], {}, [1, 0, -1]),
        (["1", "0", "pending"], {}, [1, 0, -1]),
        (["1", "0", "unknown"], {}, [1, 0, -1]),
        (["yes", "no", "withdrawn", "pending"], {"ignore_outcome": "Withdrawn"}, [1, 0, -1, -1]),
        ([1, 0, 9], {"ignore_outcome": 9}, [1, 0, -1]),
        (["yes", "no", "pending"], {"positive": "yes", "keep_outcome": "pending"}, [1, 0, 0]),
        (["won", "lost", "pending"], {"positive": "pending"}, [0, 0, 1]),
        (["+", "-", "pending"], {}, [1, 0, -1]),
        (["+", "++", "-"], {"positive": ["+", "++"]}, [1, 1, 0]),
        (["closed", "open"], {"positive": "closed"}, [1, 0]),
        (["EU", "NA", "SA"], {"positive": "EU"}, [1, -1, 0]),
        (["EU", "NA", "SA"], {"positive": "NA"}, [0, 1, 0]),
        (["EU", "NA", "SA", ""], {"keep_outcome": "NA"}, [0, 1, 2, -1]),
    ],
)
def test_an_unknown_outcome_is_left_out_unless_it_is_named(values, settings, expected):
    assert outcomes(values, **settings).y.tolist() == expected * 20


def test_pending_rows_are_not_taken_for_the_missing_class():
    with pytest.raises(InputError, match="“pending” is read as not known") as refusal:
        outcomes(["yes", "pending"])
    assert refusal.value.setting == "keep_outcome"


def test_the_note_on_rows_that_are_left_out_quotes_their_cells():
    cases = examine(table_of(["yes", "no", "NA", "pending", "NA", ""]), Settings("y", ("yes",)))
    assert cases.warnings[0].text.startswith(
        "Left out 80 rows with no outcome in “y” (“NA”, “pending”, on lines 4, 5, 6, 7, 10 and"
    )


def test_only_a_whole_set_of_score_columns_makes_a_class_of_an_unknown_value():
    table = table_of(["EU", "NA", "SA"], p_EU=0.2, p_NA=0.3, p_SA=0.5)
    cases = examine(table, Settings("y", scores=("p_SA", "p_NA", "p_EU")))
    assert (cases.classes, cases.y.tolist()) == (("EU", "NA", "SA"), [0, 1, 2] * 20)
    table = table_of(["yes", "no", "pending"], pending_score=0.2)
    assert len(examine(table, Settings("y", scores=("pending_score",))).y) == 40


@pytest.mark.parametrize("probabilities", [False, True])
def test_a_class_with_a_score_column_and_no_rows_is_fitted_and_predicted(probabilities, tmp_path):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1] * 4, 200)
    frame = pd.DataFrame(chances, columns=[f"{name}_score" for name in "abcd"])
    frame["y"] = np.array(list("acd"))[chances[:, [0, 2, 3]].argmax(axis=1)]
    result = whichmetric.fit(
        frame, "y", score=frame.columns[:4], probabilities=probabilities, metric="accuracy"
    )
    assert result.summary["classes"] == {"b": 0} | frame.y.value_counts().to_dict()
    assert "No row has “b” in “y”" in result.summary["warnings"][0]
    result.save(tmp_path)
    predicted = whichmetric.load(tmp_path).predict(frame).predicted
    if probabilities:
        assert predicted.tolist() == ["abcd"[i] for i in chances.argmax(axis=1)]
    else:
        assert (predicted == frame.y).mean() > 0.9
