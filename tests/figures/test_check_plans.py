"""Later checks of a rule whose action is a number.

Of every ten days, two sell 20 under the forecast, five sell it, and three sell 10 over. At 4 to 1
the plan is the forecast plus 10, so a day costs (2 × 30 + 5 × 10) / 10 = 11.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import whichmetric
from elicitation.storage.formats.files import dump_deployment
from tests.figures.test_check_decisions import page_of


def days(count, more=0):
    forecast = 100 + 50 * (np.arange(count) // 10 % 4)
    errors = np.resize([-20, -20, 0, 0, 0, 0, 0, 10, 10, 10], count)
    sold = forecast + errors + more
    return pd.DataFrame({"day": range(count), "forecast": forecast, "sold": sold})


OPTIONS = {"quantity": True, "time": "day", "cost_ratio": 4}


@pytest.fixture(scope="module")
def rule():
    return whichmetric.fit(days(1600), "sold", score="forecast", **OPTIONS)


def test_the_same_days_hold_though_some_are_pending(rule):
    said = rule.check(pd.concat([days(400), days(200).assign(sold="pending")])).summary
    assert (said["holds"], said["cost"], said["signed_cost"]) == (True, approx(11), approx(11))


def test_more_demand_fails_and_the_shortfall_gets_the_blame(rule, tmp_path):
    """With 15 more sold, ten days are 5 × 5 + 3 × 15 = 70 short and 2 × 15 = 30 over."""
    checked = rule.check(days(400, more=15))
    assert (checked.holds, checked.summary["cost"]) == (False, approx(31))
    causes = checked.summary["causes"]
    assert (causes["miss"], causes["false_alarm"]) == approx((28 / 11, -8 / 11))
    assert "decision" not in page_of(checked, tmp_path).text


def test_outcomes_of_the_quiet_days_alone_get_no_verdict(rule):
    frame = days(800)
    checked = rule.check(frame.assign(sold=frame.sold.where(frame.forecast < 200)))
    assert checked.holds is None
    assert "“plan”" not in str(checked)


def test_the_plans_that_were_made_need_no_model(tmp_path):
    fitted = whichmetric.fit(days(400), "sold", **OPTIONS)
    planned = fitted.predict(days(200))
    expected = np.maximum(4 * (planned.sold - planned.planned), planned.planned - planned.sold)
    assert fitted.check(days(200)).summary["cost"] == approx(expected.mean())
    unhashed = replace(fitted.deployment, model_sha256=None)
    (tmp_path / "metric.json").write_bytes(dump_deployment(unhashed))
    (tmp_path / "model.joblib").write_bytes(b"damaged")
    assert whichmetric.load(tmp_path).check(planned).summary["cost"] == approx(expected.mean())
