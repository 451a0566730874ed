"""Which of two outcome values is the positive one."""

import pandas as pd
import pytest

from elicitation.study.data.target import guess_positive, suggest_positive


def outcomes(commoner, rarer):
    return pd.Series([commoner, commoner, rarer], dtype="category", name="y")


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
def test_the_words_decide_however_common_each_is(positive, negative):
    assert suggest_positive(outcomes(positive, negative)) == positive
    assert suggest_positive(outcomes(negative, positive)) == positive


@pytest.mark.parametrize(
    "values", [("1", "2"), ("M", "F"), ("B", "M"), ("cat", "dog"), ("insured", "uninsured")]
)
def test_where_the_words_do_not_tell_nothing_is_suggested_and_a_guess_is_told(values):
    assert suggest_positive(outcomes(*values)) is None
    positive, warning = guess_positive(outcomes(*values))
    assert (positive, warning.setting) == (values[1], "positive")
    assert "only because it is the rarer" in warning.text
