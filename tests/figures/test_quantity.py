"""A quantity, from the table to the files, against figures that were worked out by hand.

Forecasts of 100 and 200 are each off by −20%, −10%, 0, 10% and 20%, once in every ten days. At a
cost ratio of 3 the best plan is the 75% quantile, which is the forecast plus 10%. In ten days that
is 10 + 20 short, on 2 days, and (30% + 20% + 10%) × 300 = 180 too many. The forecast itself is 90
short, on 4 days, and 90 too many. So the cost falls from 360 to 270.
"""

import re
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest
from sklearn.dummy import DummyRegressor

import whichmetric
from elicitation import SimulatedExpert
from elicitation.errors import InputError
from elicitation.search.interview.simulated import Interviewee, finish
from elicitation.study.data.settings import Settings
from elicitation.study.examples import bakery
from elicitation.study.findings.intervals import bootstrap
from elicitation.study.interviews import interview_of
from elicitation.study.kinds import task_for
from elicitation.study.models.forecast import forecaster
from elicitation.study.models.scoring import score_table
from elicitation.study.record import Expert
from elicitation.study.rules.rows import Rows
from elicitation.tables import table_from_frame
from metrics import Constraints, QuantityMetric

DAY = np.arange(200)
FORECAST = np.where(DAY % 2, 200, 100)
DAYS = pd.DataFrame({"day": DAY, "f": FORECAST, "y": FORECAST * (8 + DAY % 5) // 10})


def fit(frame=DAYS, **options):
    usual = {"quantity": True, "score": "f", "time": "day", "cost_ratio": 3}
    return whichmetric.fit(frame, "y", **usual | options)


def task_of(frame, **options):
    settings = Settings.of("y", {"quantity": True, "score": "f", **options})
    return task_for(score_table(table_from_frame(frame), settings))


def drawn(rows, unit=1.0):
    rng = np.random.default_rng(0)
    forecast = rng.uniform(50, 150, rows) * unit
    return pd.DataFrame({"f": forecast, "y": forecast * rng.normal(1, 0.2, rows)})


def test_the_result_is_the_one_worked_out_by_hand(tmp_path):
    result = fit()
    said = str(result)
    assert (
        "One unit short is as bad as about 3 units left over, so plan the forecast plus 10%."
        in said
    )
    assert (
        "In 50 held-out rows: 150 units short, 900 units left over and 10 cases that ran short."
        in said
    )
    assert "costs 25% less than the forecast itself" in said and "quantile loss at 0.75" in said
    result.save(tmp_path)
    metric = whichmetric.load_metric(tmp_path)
    assert metric == QuantityMetric(3) and metric.quantile == 0.75
    new = pd.DataFrame({"f": [100, 15, None, -4]})
    with pytest.warns(UserWarning, match="“f”"):
        planned = whichmetric.load(tmp_path).predict(new)["planned"]
    assert planned.tolist() == [110, 17, pd.NA, 0]

    page = (tmp_path / "report.html").read_text().partition("<body")[2].partition("<script")[0]
    text = re.sub(r"<[^>]+>", " ", page)
    assert (
        "600 fewer units short, 900 more units left over and 20 fewer cases that ran short" in text
    )
    assert "2,700" in text and "3,600" in text
    assert not re.search(r"(?i)false alarm|\bmiss|flag|threshold|positive|calibrat|\bclass", text)


def test_the_interval_of_the_days_short_is_the_exact_binomial_one():
    evaluation = fit().findings.trial.evaluation
    _, *ends = bootstrap(lambda tally: tally.per(1).harm("ran_short"), evaluation)
    assert ends == pytest.approx(binomtest(10, 50).proportion_ci(), abs=0.012)


def test_the_scorer_prices_each_unit():
    always_ten = DummyRegressor(strategy="constant", constant=10).fit([[0]], [0])
    assert QuantityMetric(4, 2).scorer()(always_ten, [[0], [0]], [13, 9]) == pytest.approx(-7)


@pytest.mark.parametrize("ratio", [0.25, 1, 4, 19])
def test_no_other_margin_costs_less(ratio):
    task, metric = task_of(drawn(800)), QuantityMetric(ratio)
    y, f = task.sample.truth[:, 0], task.sample.scores["f"]
    best = max(metric(y, f * factor) for factor in np.linspace(0.5, 1.5, 201))
    assert metric(y, task.best_rule(metric).planned(task.sample)) >= 1.003 * best


def test_a_floor_is_the_binomial_order_statistic():
    task = task_of(drawn(400), at_most="short=5%")
    allowed = np.flatnonzero(binom.cdf(range(300), 300, 0.05) <= 0.05).max()
    rule, rows = task.best_rule(QuantityMetric(1), task.constraints), task.sample
    needed = np.sort(rows.truth[:, 0] / rows.scores["f"])[-allowed - 1]
    assert rule.coefficients == (0, 0, np.ceil(100 * needed) / 100, 0)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e6])
def test_an_interview_finds_the_ratio_in_any_unit(unit):
    task, expert = task_of(drawn(1000, unit)), SimulatedExpert({"miss": 4.4, "false_alarm": 1})
    interview = finish(interview_of(task, Expert("simulated", 0)), expert)
    (cost,) = interview.elicited.relative_costs
    assert 3 <= cost.ratio <= 6 and cost.interval[0] <= 4.4 <= cost.interval[1]
    plans = [task.model.as_is.with_coefficients([0, 0, x, 0]) for x in np.linspace(0.3, 1.8, 151)]
    reached = [plan.tally(task.sample).per(task.total) for plan in plans]
    for reply in interview.log.replies():
        for shown in reply.turn.systems:
            better = (t for t in reached if t.harm("miss") <= 1.05 * shown["miss"])
            assert next(better).harm("false_alarm") <= 1.05 * shown["false_alarm"]


def test_an_expert_can_set_a_floor():
    floor = Constraints(harms_at_most=(("ran_short", 0.05),))
    expert = Interviewee(SimulatedExpert({"miss": 2.2, "false_alarm": 1}), floor)
    interview = finish(interview_of(task_of(drawn(2000)), Expert("simulated", 0)), expert)
    assert interview.elicited.constraints.bounds == {"ran_short": 0.05}


def test_a_fitted_model_plans_alike_without_whichmetric(tmp_path):
    days = bakery(240).drop(columns="forecast")
    result = whichmetric.fit(days, "demand", quantity=True, time="date", cost_ratio=4)
    result.save(tmp_path)
    planned = result.predict(days)["planned"]
    assert 0.65 < (planned >= days.demand)[180:].mean() < 0.95
    days.to_csv(tmp_path / "days.csv")
    code = (
        "import sys, joblib, pandas; sys.modules.update(elicitation=None, metrics=None); "
        "print(joblib.load('model.joblib').predict(pandas.read_csv('days.csv')).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.strip() == str(planned.astype(float).tolist())


def test_a_model_that_has_seen_no_whole_year_plans_for_the_next_season():
    """The month once passed for a trend, so that after New Year every day ran short."""
    days, enough = bakery().drop(columns="forecast").rename(columns={"demand": "y"}), []
    days["week"] = pd.to_datetime(days.date).dt.isocalendar().week
    for start in (137, 640, 1130):
        task = task_of(days[start : start + 240], score=())
        assert task.summary.split == "The latest quarter by “date” is held out."
        later = days[start + 180 : start + 330]
        rule, model = task.best_rule(QuantityMetric(4)), forecaster(task.refits)
        enough.append(np.mean(rule.planned(Rows(probabilities=model.transform(later))) >= later.y))
    assert enough == pytest.approx([0.8] * 3, abs=0.15)


@pytest.mark.parametrize("ratio", [1, 4])
def test_where_half_are_zero_no_line_that_stops_at_zero_is_much_better(ratio):
    """An order of about 100 comes with probability p. The forecast is right on average."""
    rng, metric = np.random.default_rng(0), QuantityMetric(ratio)
    p = rng.random(3000)
    y = (rng.random(3000) < p) * rng.gamma(8, 12.5, 3000)
    rule = task_of(pd.DataFrame({"f": 100 * p, "y": y})).best_rule(metric)
    lines = product(np.linspace(-0.5, 0.9, 15), np.geomspace(50, 500, 12))
    best = max(metric(y, (slope * (p - start)).clip(0)) for start, slope in lines)
    plans = rule.planned(Rows({"f": np.append(100 * p, 1000)}))
    assert metric(y, plans[:-1]) >= 1.03 * best and plans.argmax() == 3000


def test_only_what_was_never_negative_or_fractional_is_kept_so():
    low = Rows({"f": np.array([-30.25])})
    plans = [
        task_of(frame).best_rule(QuantityMetric(1)).planned(low).item()
        for frame in (DAYS, DAYS - 100, DAYS - 100.5)
    ]
    assert plans == [0, -30, -30.25]


@pytest.mark.parametrize(
    ("frame", "options", "said"),
    [
        (DAYS.assign(y=[*DAYS.y[:-1], "sold out"]), {}, "“sold out” on line 200, which is not a"),
        (DAYS.assign(y=[">90", *DAYS.y[1:]]), {}, "“>90” on line 1, which is not a number"),
        (DAYS.assign(y=7), {}, "is 7 in every row"),
        (DAYS.head(12), {}, "too few rows: 12 can be used"),
        (DAYS.head(40), {"at_most": "short=5%"}, "takes at least 59 cases"),
        (DAYS, {"at_most": "short=0"}, "No number of cases is enough"),
        (DAYS, {"at_most": "flag=5%"}, "does not apply to a quantity"),
        (DAYS, {"compare": "f"}, "not compared for a quantity"),
        (DAYS, {"recall_at_least": 0.9}, "does not apply to a quantity"),
        (DAYS, {"cost_ratio": None, "metric": "f1"}, "not for a quantity"),
        (DAYS.assign(y=DAY), {"quantity": False}, "say that it is a quantity"),
    ],
)
def test_bad_input_gets_a_clear_error(frame, options, said):
    with pytest.raises(InputError, match=said):
        fit(frame, **options)


def test_a_model_follows_the_trend_in_the_time_column():
    """A day's number looks like an identifier. Without it, the last days would all run short."""
    rising = pd.DataFrame({"day": DAY, "y": 100 + 2 * DAY + DAY % 3})
    task = task_of(rising, score=(), time="day")
    rows = task.rows(task.table.scored.held_out)
    assert task.best_rule(QuantityMetric(1)).planned(rows) == pytest.approx(rising.y[150:], abs=5)


def test_a_pending_outcome_is_left_out_and_a_wild_one_spoils_no_question():
    task = task_of(DAYS.assign(y=[10**7, *DAYS.y[1:-1], "pending"]), time="day")
    assert task.summary.rows_dropped == 1
    assert task.boundary.lot <= 10 and interview_of(task, Expert("simulated", 0)).turn


def test_a_flawless_forecast_leaves_nothing_to_ask():
    assert not task_of(DAYS.assign(y=DAYS.f)).can_ask
