"""Another unit is refused with a remedy that works. Drift and small batches are decided."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import whichmetric

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def cases(rows, seed, drift=0):
    """`drift` is in standard deviations."""
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-2.5 + 1.2 * drift, 1.2, rows)).round(4)
    return pd.DataFrame(
        {
            "risk": risk,
            "loan": rng.lognormal(6 + 1.2 * drift, 1.2, rows).round(2),
            "bad": (rng.random(rows) < risk).astype(int),
            "day": np.arange(rows) + 5000 * seed,
        }
    )


def in_percent(frame, sign):
    return frame.assign(risk=(100 * frame.risk).round(2).astype(str) + sign)


OLD, NEW = cases(1500, seed=0), cases(200, seed=1)
OPTIONS = {"target": "bad", "time": "day", "miss_cost": "loan", "false_alarm_cost": 100}


@pytest.fixture(scope="module")
def rules():
    spelled = {"share": OLD, "%": in_percent(OLD, "%"), "of 100": in_percent(OLD, "")}
    return {name: whichmetric.fit(old, score="risk", **OPTIONS) for name, old in spelled.items()}


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize(
    ("rule", "wrong", "remedy", "mended"),
    [
        ("%", in_percent(NEW, ""), "give them their % signs", in_percent(NEW, "%")),
        ("%", in_percent(NEW, ""), "divide them by 100", NEW),
        ("share", in_percent(NEW, ""), "divide it by about 100", NEW),
        ("of 100", in_percent(NEW, "%"), "remove the % signs", in_percent(NEW, "")),
    ],
)
def test_a_score_in_another_unit_is_refused(rules, rule, wrong, remedy, mended, rows):
    with pytest.raises(whichmetric.InputError, match=f"“risk” in another unit\\?.*{remedy}"):
        rules[rule].predict(wrong.head(rows))
    expected = rules["share"].predict(NEW.head(rows)).flagged.tolist()
    assert rules[rule].predict(mended.head(rows)).flagged.tolist() == expected


@pytest.mark.parametrize(
    ("new", "remedy"),
    [
        (in_percent(NEW, "").assign(loan=NEW.loan * 100), "“loan”.*divide it by about 100\\."),
        (in_percent(NEW, "").assign(loan=NEW.loan / 1000), "“loan”.*multiply it by about 1,000"),
        (NEW, "“risk”.*multiply it by about 100\\."),
    ],
)
def test_a_whole_column_that_was_rescaled_is_refused(rules, new, remedy):
    with pytest.raises(whichmetric.InputError, match=remedy):
        rules["of 100"].predict(new)


def test_another_currency_is_refused_but_not_another_sign_for_the_same():
    rule = whichmetric.fit(OLD.assign(loan=OLD.loan.map("${}".format)), score="risk", **OPTIONS)
    assert rule.predict(NEW.assign(loan=NEW.loan.map("{} USD".format))).flagged.notna().all()
    with pytest.raises(whichmetric.InputError, match=r"in €, but the rule was made for \$"):
        rule.predict(NEW.assign(loan=NEW.loan.map("€{}".format)))


@pytest.mark.parametrize("rule", ["share", "%", "of 100"])
def test_drift_small_batches_and_the_ends_of_a_sorted_file_are_decided(rules, rule):
    batches = [cases(rows, 2, drift) for rows in (1, 6, 40, 500) for drift in (-2, 2)]
    for column in "risk", "loan":
        ordered = cases(1500, seed=3).sort_values(column)
        batches += [end for rows in (1, 10, 50) for end in (ordered[:rows], ordered[-rows:])]
    batches.append(NEW.assign(risk=expit(logit(NEW.risk) * 2), loan=0))
    for batch in batches:
        new = in_percent(batch, "") if rule == "of 100" else batch
        assert rules[rule].predict(new).flagged.notna().all()


def test_a_models_feature_may_run_on_but_not_change_its_unit():
    old = in_percent(OLD, "%").assign(serial=OLD.day + 0.5)
    rule = whichmetric.fit(old, "bad", time="day", cost_ratio=4, model="logistic")
    new = NEW.assign(serial=NEW.day * 10)
    assert rule.predict(new).flagged.notna().all()
    with pytest.raises(whichmetric.InputError, match="“risk” in another unit"):
        rule.predict(in_percent(new, ""))
