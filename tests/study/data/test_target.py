"""Which of two outcome values is the positive one."""

import pandas as pd
import pytest

from elicitation.study.data.target import guess_positive, number_classes, suggest_positive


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
    y, _, _ = number_classes(pd.Series(values, dtype="category", name="y"), [positive])
    assert y.tolist() == expected
