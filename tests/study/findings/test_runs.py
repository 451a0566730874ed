"""Rows in time order that come in runs, against populations whose truth is known.

The mean of an AR(1) series with correlation ρ has (1 + ρ) / (1 − ρ) times the variance.
"""

import numpy as np
import pandas as pd
import pytest

import whichmetric
from benchmarks.coverage import daily_cases, daily_demand, in_runs, of_cases, of_demand
from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from elicitation.deploy.deployment import RISK
from elicitation.errors import InputError
from elicitation.study.kinds import task_for
from metrics import Constraints, LinearMetric
from metrics.decisions.confidence import design_effect
from tests.studies import scored

DAY = np.arange(2000)


def effects(correlation, repeats=1, **options):
    rng, order = np.random.default_rng(0), DAY.repeat(repeats)
    series = (in_runs(correlation, len(DAY), rng).repeat(repeats) for _ in range(200))
    return np.array([design_effect([x - x.mean()], order, **options) for x in series])


def task_of(frame, **settings):
    return task_for(scored(frame, "y", scores=("score",), **settings))


@pytest.mark.parametrize(("correlation", "true"), [(0.5, 3), (0.8, 9)])
def test_the_design_effect_is_the_closed_form_with_students_allowance(correlation, true):
    assert effects(correlation).mean() == pytest.approx(true * (2.064 / 1.96) ** 2, rel=0.08)


def test_independent_rows_and_a_weekly_pattern_have_none():
    assert (effects(0) == 1).mean() >= 0.98
    assert design_effect([np.sin(2 * np.pi * DAY / 7)], DAY) == 1


def test_rows_of_one_day_count_once_whether_or_not_they_are_a_named_group():
    assert effects(0, repeats=5).mean() == pytest.approx(5 * (2.064 / 1.96) ** 2, rel=0.08)
    assert (effects(0, repeats=5, units=DAY.repeat(5)) == 1).mean() >= 0.98


@pytest.mark.parametrize(
    ("drawn", "days", "judged", "settings"),
    [
        (daily_demand, 365, of_demand, {"quantity": True, "time": "day"}),
        (daily_cases, 3200, of_cases, {}),
    ],
)
def test_intervals_cover_and_limits_hold(drawn, days, judged, settings):
    """Taken as independent, these rows give intervals that cover in about 50% and 80%."""
    frames = (drawn(0.8, np.random.default_rng(seed), days) for seed in range(12))
    covered, held = zip(*(judged(task_of(frame, **settings)) for frame in frames), strict=True)
    assert np.mean(covered) >= 0.89 and np.nansum(held) >= 10


def test_only_an_order_in_time_counts():
    days = daily_demand(0.8, np.random.default_rng(0), 100)
    cases, shuffled = daily_cases(0.8, np.random.default_rng(0), 100), DAY[:100] * 37 % 100

    def order(frame, **settings):
        found = task_of(frame, **settings).table.scored.order
        return found if found is None else found.tolist()

    assert order(days, quantity=True) == order(cases) == list(range(100))
    assert order(cases[::-1]) == list(range(100))[::-1]
    assert order(pd.concat([cases, cases])) == 2 * list(range(100))
    assert order(cases.iloc[shuffled], time="day") == shuffled.tolist()
    assert order(cases.iloc[shuffled]) is None, "These dates may be birthdays."
    assert order(days.sort_values("y"), quantity=True) is None


def test_a_refusal_counts_rows():
    days = daily_demand(0.9, np.random.default_rng(0), 100)
    with pytest.raises(InputError, match=r"at least \d{3} cases, but the rule is chosen on 75\."):
        whichmetric.fit(
            days, "y", quantity=True, score="score", time="day", cost_ratio=1, at_most="short=5%"
        )


def test_a_run_of_busy_days_fails_no_check_but_a_lasting_change_does():
    rng, options = np.random.default_rng(0), {"quantity": True, "score": "score", "cost_ratio": 4}
    failed = []
    for _ in range(4):
        rule = whichmetric.fit(daily_demand(0.8, rng, 2000), "y", at_most="short=10%", **options)
        for later in (daily_demand(0.8, rng, 120) for _ in range(15)):
            table = read_outcomes(rule.deployment, later)
            failed.append(Check(rule.deployment, lambda: None, table).holds is False)
    assert np.mean(failed) <= RISK
    assert rule.check(later.assign(y=later.y + 45)).holds is False
    assert rule.check(later.assign(y=later.y + 60 * (later.day >= 60))).holds is False


def test_copies_of_a_row_do_not_narrow_the_range_of_the_threshold():
    once = daily_cases(0, np.random.default_rng(0), 600).assign(day=DAY[:600])
    widths, metric = [], LinearMetric.from_costs(2, 1)
    for frame, settings in [
        (once, "split_by"),
        *((once.loc[DAY[:600].repeat(9)], x) for x in ("split_by", "time")),
    ]:
        task = task_of(frame, **{settings: "day"})
        widths.append(
            np.ptp(task.details(metric, task.best_rule(metric), (), Constraints()).threshold_range)
        )
    assert widths[1:] == pytest.approx([widths[0]] * 2, rel=0.4)
