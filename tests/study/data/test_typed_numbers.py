import numpy as np
import pytest

from elicitation.errors import InputError
from elicitation.study.data.typed_numbers import Number, Threshold

PER_THOUSAND = Number("reviews", "Review at most, of 1,000", most=1, out_of=1000)
PERCENT = Number("recall", "Find at least, %", most=1, out_of=100)
FRACTION = Number("prevalence", "The prevalence", most=1, out_of=1)


@pytest.mark.parametrize("share", [PER_THOUSAND, PERCENT, FRACTION])
@pytest.mark.parametrize("text", ["15%", "15 %", "15,0%", "3 in 20", "150 of 1,000", "15/100"])
def test_a_share_with_its_unit_means_the_same_in_every_field(share, text):
    assert share.read(text) == 0.15


def test_a_bare_number_is_in_the_unit_of_its_field():
    assert [PER_THOUSAND.read("40"), PERCENT.read("4"), FRACTION.read("0.04")] == [0.04] * 3
    assert PER_THOUSAND.spelled(PER_THOUSAND.read("4%")) == "40"
    assert (PERCENT.read("0"), PERCENT.read(" ")) == (0, None)


@pytest.mark.parametrize(
    ("number", "text", "message"),
    [
        (PER_THOUSAND, "0.15", "Is that 15% or 0.15 in 1,000"),
        (PERCENT, "0.95", "Is that 95% or 0.95%"),
        (PERCENT, "150", "at most 100"),
        (PERCENT, "1 in 0", "Give a share"),
        (PERCENT, "many", "Give a number"),
        (Number("cost", "Cost"), "35%", "no share"),
        (Number("cost", "Cost"), "-1", "at least 0"),
        (Number("seed", "Seed", whole=True), "1.5", "whole number"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_asked_about(number, text, message):
    with pytest.raises(InputError, match=message):
        number.read(text)


@pytest.mark.parametrize("share", [PER_THOUSAND, PERCENT, FRACTION])
@pytest.mark.parametrize("value", [0, 0.00015, 0.007, 0.07, 0.995, 1])
def test_a_share_is_spelled_so_that_it_reads_back(share, value):
    assert share.read(share.spelled(value)) == value


def on(low, high, **options):
    return Threshold("cut", "The cut", scores=np.linspace(low, high, 101), **options)


@pytest.mark.parametrize(
    ("threshold", "text", "value"),
    [
        (on(0, 1), "10%", 0.1),
        (on(0, 0.3), "0.5", 0.5),
        (on(0, 100), "10%", 10),
        (on(0, 100), "0.5%", 0.5),
        (on(2, 60), "10", 10),
        (on(0, 4), "0.5", 0.5),
        (on(-5, 5), "-0.5", -0.5),
        (on(0, 2.5, percent=True), "150%", 1.5),
        (on(0, 1, percent=True, out_of=100), "10", 0.1),
        (Threshold("cut", "The cut"), "30%", 0.3),
    ],
)
def test_a_threshold_is_in_the_unit_of_the_scores(threshold, text, value):
    assert threshold.read(text) == value
    assert threshold.read(threshold.spelled(value)) == value


@pytest.mark.parametrize(
    ("threshold", "text"),
    [(on(0, 1), "10"), (on(0, 100), "0.1"), (on(300, 850), "10%"), (on(0, 4), "10%")],
)
def test_a_threshold_in_another_unit_is_asked_about(threshold, text):
    with pytest.raises(InputError, match="The scores run from"):
        threshold.read(text)
