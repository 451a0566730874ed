"""Limits in a study's settings, and the groups that a rule must treat alike."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whichmetric
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from metrics import Constraints
from tests.studies import grades, patients, scored


def applicants(rows=3000):
    """Half are women, whose `height` is lower by 2: their log odds are −2 × height."""
    rng = np.random.default_rng(0)
    woman, debt = rng.random(rows) < 0.5, rng.normal(size=rows)
    height = rng.normal(size=rows) + np.where(woman, -1, 1)
    risk = expit(-1 + 1.5 * debt - 0.7 * height)
    columns = {"sex": np.where(woman, "f", "m"), "height": height, "debt": debt, "risk": risk}
    return pd.DataFrame(columns).assign(ill=rng.random(rows) < risk).round(4)


def test_small_groups_and_blanks_are_named_and_belong_to_no_group():
    frame = applicants(400)
    frame.loc[:9, "sex"], frame.loc[10:14, "sex"] = "g", None
    found = scored(frame, scores=("risk",), fair_by="SEX")
    assert found.summary.groups == ("f", "m")
    assert found.scored.member.tolist() == frame.sex.map({"f": 0, "m": 1}).fillna(-1).tolist()
    small, blank = ((found.scored.tuning[rows] > 0).sum() for rows in (slice(10), slice(10, 15)))
    assert f"“g” ({small}), no group ({blank}) in “sex”" in found.summary.warnings[-1].text
    assert found.scored.inferred is None


def test_the_groups_are_no_feature_and_are_inferred_as_bayes_rule_has_it():
    frame = applicants()
    found = scored(frame, fair_by="sex", ignore=("risk",), model="logistic")
    assert [column.name for column in found.summary.features] == ["height", "debt"]
    assert np.abs(found.scored.inferred[:, 0] - expit(-2 * frame.height)).mean() < 0.02


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fair_by": "height"}, "at most 12 can be treated alike"),
        ({"fair_by": "one"}, "Two groups in “one” need 30 cases"),
        ({"fair_by": "ill"}, "two roles"),
        ({"impact_ratio_at_least": 0.8}, "no column of groups"),
        ({"fair_by": "sex", "groups_in_rule": "inferred"}, "your own scores have none"),
        ({"fair_by": "sex", "favourable": "review"}, "no action “review”"),
        ({"fair_by": "sex", "impact_ratio_at_least": 80}, "0.1 for 10%"),
        ({"confidence": 1}, "or the word average"),
    ],
)
def test_groups_and_limits_that_cannot_be_used(settings, words):
    with pytest.raises(InputError, match=words):
        scored(applicants(400).assign(one="a"), scores=("risk",), **settings)


def test_many_classes_need_the_favourable_one_named():
    frame = grades().assign(sex=lambda frame: np.where(frame.index % 2, "f", "m"))
    with pytest.raises(InputError, match="Which class do people want"):
        scored(frame, "grade", fair_by="sex")
    last = max(frame.grade)
    found = scored(frame, "grade", fair_by="sex", favourable=str(last).upper(), model="logistic")
    assert found.summary.classes[found.summary.favourable] == str(last)


def test_limits_are_read_as_shares():
    options = {"recall_at_least": "95%", "flag_at_most": "1 in 4", "confidence": "average"}
    assert Settings.of("y", options).constraints == Constraints(0.25, 0.95, confidence=None)


def test_a_limit_is_the_same_as_an_option_as_constraints_and_from_a_file(tmp_path):
    def fit(**options):
        return whichmetric.fit(patients(2000), "ill", score="risk", **options)

    sure = fit(cost_ratio=1, recall_at_least=0.9)
    assert sure.constraints == Constraints(recall_at_least=0.9, confidence=0.95)
    assert "To be 95% sure of finding 90%" in str(sure)
    average = fit(cost_ratio=1, recall_at_least="90%", confidence=None)
    assert average.summary["threshold"] > sure.summary["threshold"]
    on_average = Constraints(recall_at_least=0.9, confidence=None)
    assert fit(cost_ratio=1, constraints=on_average).summary == average.summary
    average.save(tmp_path)
    assert fit(metric=tmp_path).constraints == on_average
    assert fit(metric=tmp_path, confidence=0.95).constraints == sure.constraints
    assert fit(metric=tmp_path, recall_at_least=0.8).constraints.recall_at_least == 0.8


def test_no_study_is_made_with_limits_that_no_rule_can_keep(tmp_path):
    limits = {"recall_at_least": 0.9, "flag_at_most": 0.05}
    with pytest.raises(InputError, match="No rule"):
        whichmetric.create_study(patients(), "ill", score="risk", db=tmp_path / "db", **limits)


@pytest.mark.parametrize("way", ["never", "inferred", "read"])
def test_fit_keeps_to_four_fifths_on_new_cases(way):
    frame = applicants(24_000).drop(columns="risk")
    past, new = frame[:4000], frame[4000:]
    fair = {"fair_by": "sex", "impact_ratio_at_least": "80%", "groups_in_rule": way}
    result = whichmetric.fit(past, "ill", cost_ratio=2, model="logistic", **fair)
    passed = 1 - result.predict(new).groupby("sex").flagged.mean()
    assert passed.min() / passed.max() >= 0.8
