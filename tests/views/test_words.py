"""Costs and limits in sentences."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elicitation.search.interview import RelativeCost
from elicitation.study.record import Scenario
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.kit import words
from elicitation.views.what_if.what_if import scenario_in_brief
from metrics import Constraints, CostMetric, GainMetric
from metrics.decisions.decision import PASS_OR_FLAG

WORDS = Vocabulary.of(Wording())


def numbers(text):
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.?\d*", text)]


@given(st.floats(1e-6, 1e6), st.floats(1.001, 30), st.floats(0.9, 30))
def test_a_range_holds_its_figure_and_the_interval(ratio, below, above):
    found = RelativeCost("miss", "false_alarm", ratio, (ratio / below, ratio * above))
    for text in (words.cost_in_words(found, WORDS), words.ratio_figure(found)):
        figure, low, high = numbers(text)
        assert low <= figure <= high
    assert low <= ratio / below * (1 + 1e-8)
    assert high >= ratio * above * (1 - 1e-8)


@pytest.mark.parametrize(
    ("ratio", "interval", "bound", "sentence", "figure"),
    [
        (1300, (696, 9e3), "at least", "miss is as bad as at least 690 false", "at least 690"),
        (0.001, (1e-4, 0.02), "at most", "false alarm is as bad as at least 50 m", "at most 0.02"),
        (3, (0.25, 900), "at least", "false alarm is as bad as at most 4 m", "at least 0.25"),
        (0.5, (1e-3, 2.01), "at most", "miss is as bad as at most 2.1 false", "at most 2.1"),
        (6.3, (4.9, 8.2), None, "about 6 false alarms (4 to 9)", "6 (4 to 9)"),
        (12.04, (11.9, 12.1), None, "about 12 false alarms (11 to 13)", "12 (11 to 13)"),
    ],
)
def test_no_more_is_said_than_is_known(ratio, interval, bound, sentence, figure):
    found = RelativeCost("miss", "false_alarm", ratio, interval, bound)
    assert sentence in words.cost_in_words(found, WORDS)
    assert words.ratio_figure(found) == figure


def test_a_narrow_breach_gets_the_digits_that_show_it():
    (floor,) = Constraints(recall_at_least=0.95).limits(PASS_OR_FLAG)
    assert numbers(words.broken_limit(floor, 0.9497, Vocabulary.of(Wording()))) == [95, 94.97]


def test_limits_are_out_of_what_the_study_counts_in():
    limits = Constraints(flagged_at_most=0.004, harms_at_most={"miss": 0.0002})
    assert words.limit_clauses(limits, replace(WORDS, total=10_000)) == [
        "flag at most 40 in 10,000 cases",
        "lead to at most 2 misses in 10,000 cases",
    ]


def test_a_cost_that_was_weighed_against_a_known_one_is_in_money():
    found = RelativeCost("miss", "false_alarm", 0.2, (0.125, 0.25))
    said = words.cost_in_words(found, replace(WORDS, known={"false_alarm": 400}))
    assert said == "One miss costs about 80 (50 to 100)."


def test_an_estimated_cost_is_rounded_and_a_typed_one_is_not():
    metric = CostMetric({"miss": 0.11310265512345, "false_alarm": 1234.56})
    assert numbers(scenario_in_brief(Scenario("", metric), WORDS)) == [
        0.113,
        1234.56,
    ]


def test_a_saved_matrix_is_described_by_its_costs():
    costs = [[0, 1, 2], [3, 0, 1], [12.5, 5, 0]]
    said = scenario_in_brief(Scenario("", GainMetric.from_costs(costs)), WORDS)
    assert said.endswith("0, 1, 2 / 3, 0, 1 / 12.5, 5, 0")
