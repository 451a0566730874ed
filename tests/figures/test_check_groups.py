"""Later checks of limits between groups, for a rule that never sees the group."""

import pandas as pd
import pytest
from pytest import approx

import whichmetric
from elicitation.storage.formats.files import dump_deployment
from tests.figures import patients
from tests.figures.test_check import later
from tests.figures.test_check_decisions import OWN
from tests.figures.test_check_missing_outcomes import without_flagged


def two_groups(women, men=None):
    men = later(516, 48, 524, 912) if men is None else men
    return pd.concat([women.assign(sex="female"), men.assign(sex="male")], ignore_index=True)


def fit(**options):
    study = two_groups(patients.one_by_one(), patients.one_by_one())
    return whichmetric.fit(study, "ill", cost_ratio=7, fair_by="sex", **OWN, **options)


@pytest.fixture(scope="module")
def rule(tmp_path_factory):
    folder, fitted = tmp_path_factory.mktemp("rule"), fit(impact_ratio_at_least=0.8)
    (folder / "metric.json").write_bytes(dump_deployment(fitted.deployment))
    return whichmetric.load(folder)


@pytest.mark.parametrize(("passed", "broken"), [(960, False), (730, False), (690, True)])
def test_an_impact_ratio_is_broken_beyond_chance(rule, passed, broken):
    """Of 2,000 men 960 pass, so 768 women should, give or take 1.96 × 28."""
    said = rule.check(two_groups(later(516, 48, 1484 - passed, passed - 48))).summary
    assert said["limits"] == [
        {"what": "impact_ratio", "limit": 0.8, "found": approx(passed / 960), "broken": broken}
    ]
    assert said["holds"] is not broken


def test_an_impact_ratio_needs_no_outcomes(rule):
    frame = two_groups(without_flagged(516, 48, 794, 642), without_flagged(516, 48, 524, 912))
    checked = rule.check(frame)
    assert (checked.holds, checked.summary["limits"][0]["found"]) == (False, approx(690 / 960))


def test_without_the_groups_there_is_no_verdict(rule):
    frame = two_groups(later(516, 48, 524, 912))
    for other in (frame.drop(columns="sex"), frame.replace({"female": "F"})):
        said = rule.check(other).summary
        assert (said["holds"], said["limits"][0]["found"]) == (None, None)
        assert "none has “female”" in said["sentence"]


def test_a_gap_in_recall_needs_outcomes_for_every_action():
    rule = fit(recall_gap_at_most=0.1)
    (limit,) = rule.check(two_groups(later(414, 150, 524, 912))).summary["limits"]
    assert (limit["found"], limit["broken"]) == (approx(102 / 564), True)
    unseen = two_groups(without_flagged(414, 150, 524, 912), without_flagged(516, 48, 524, 912))
    (limit,) = rule.check(unseen).summary["limits"]
    assert (limit["found"], limit["broken"]) == (None, False)


def test_the_group_is_an_input_only_of_a_rule_that_reads_it():
    rule = fit(impact_ratio_at_least=0.8, groups_in_rule="read")
    frame = two_groups(later(516, 48, 524, 912))
    assert rule.check(frame).holds is True
    assert rule.deployment.rule.reads_group == ("sex" in [c.name for c in rule.deployment.inputs])


def test_an_audit_leaves_each_group_its_own_share_of_actions(rule):
    frame = two_groups(later(516, 48, 794, 642))
    audited = (frame.risk < 0.1) | (frame.index % 3 == 0)
    said = rule.check(frame.assign(ill=frame.ill.where(audited))).summary
    assert said["actions"]["flag"]["outcomes"] == "sample"
    assert said["limits"][0]["found"] == approx(690 / 960)
