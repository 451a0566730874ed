"""What only the report says, of the patients of patients.py. A miss costs 7 false alarms.

The rule flags the top three risks: on the 500 it finds 129, misses 12, raises 131 false alarms and
clears 228. Today's cut of 0.8 flags the top one: 52, 89, 8 and 351.
"""

import math

import pytest
from pytest import approx
from scipy.stats import bootstrap, mannwhitneyu
from sklearn.metrics import roc_auc_score

from tests.figures import intervals, patients, surfaces
from tests.figures.reading import figures

OWN_SCORES = "--target", "ill", "--score", "risk", "--time", "seen"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    options = *OWN_SCORES, "--cost-ratio", 7, "--current-cut", 0.8
    return surfaces.fit(patients.one_by_one(), tmp_path_factory.mktemp("today"), *options).report


def test_what_to_expect(report):
    expected = report.says("Out of every # cases, expect about: # missed cases likely # to #")
    assert expected[:2] == [1000, 24]
    assert expected[2:] == intervals.of_count(12, 500)
    assert report.says("# false alarms likely") == [262]


def test_what_changes_from_today(report):
    columns, corner = ["Today", "This rule", "Change"], "In 1,000"
    assert report.row("Missed", columns, corner) == [178, 24, -154]
    assert report.row("False alarms", columns, corner) == [16, 262, 246]
    # The two rules differ on 123 well patients, so the change is twice a binomial count.
    ends = figures(report.cell("False alarms", "Change"))[1:]
    assert ends == intervals.of_count(123, 500)
    assert report.says("costs # less than today's rule") == [1 - 215 / (7 * 89 + 8)]
    change = "today's rule (risk ≥ #), expect # fewer missed cases and # more false alarms in #"
    assert report.says(change) == [0.8, 154, 246, 1000]


@pytest.mark.parametrize(
    ("figure", "count", "cases"),
    [("Sensitivity", 129, 141), ("Specificity", 228, 359), ("PPV", 129, 260), ("NPV", 228, 240)],
)
def test_shares(report, figure, count, cases):
    expected = [count / cases, *intervals.of_share(count, cases)]
    assert figures(report.cell(figure, "Value")) == expected
    assert report.says("In brackets are # intervals") == [0.95]


def test_the_number_needed_to_flag(report):
    low, high = intervals.of_share(129, 260)
    assert figures(report.cell("Number needed", "Value")) == [260 / 129, 1 / high, 1 / low]


def test_net_benefit(report):
    value, *ends = figures(report.cell("Net benefit", "Value"))
    assert value == 2 * (129 - 131 / 7)
    assert ends == intervals.of_cost([(1, 129), (-1 / 7, 131)], 500)
    assert report.says("threshold probability is #") == [1 / 8]
    # At the top risk 52 are ill and 8 well, which is worth flagging up to a chance of 52/60.
    assert report.says("threshold probability from # to #")[1] == 0.86


def test_the_auc(report):
    held_out = patients.one_by_one().query("seen > '2024-04'")
    ill, well = (held_out.risk[held_out.ill == outcome] for outcome in ("yes", "no"))

    def area(ill, well, axis):
        return mannwhitneyu(ill, well, axis=axis).statistic / (141 * 359)

    resampled = bootstrap((ill, well), area, n_resamples=2000, method="percentile", rng=0)
    value, *ends = figures(report.cell("AUC", "Value"))
    assert value == roc_auc_score(held_out.ill == "yes", held_out.risk)
    assert ends == [approx(end, abs=0.009) for end in resampled.confidence_interval]


def test_what_could_go_wrong(report):
    assert report.says("like these, of which # are “yes”") == [141 / 500]
    assert "No groups were compared" in report.text


def test_groups(tmp_path):
    """At a ratio of 1.25 the top two risks are flagged. The day shift sees the clearest cases."""
    frame = patients.one_by_one()
    frame["shift"] = frame.risk.map({0.04: "day", 0.3: "night", 0.6: "night", 0.9: "day"})
    options = *OWN_SCORES, "--cost-ratio", 1.25, "--compare", "shift"
    report = surfaces.fit(frame, tmp_path, *options).report
    assert report.row("day", ["Share found", "Impact ratio"]) == [52 / 64, 1]
    assert report.row("night", ["Share found", "Impact ratio"]) == [39 / 77, (130 / 200) / 0.8]
    assert report.interval("night", "Share found") == intervals.of_share(39, 77)
    # The shares passed are 130 of 200 and 240 of 300. Katz's interval is within 0.005 of Zou's.
    reach = 1.96 * (1 / 130 - 1 / 200 + 1 / 240 - 1 / 300) ** 0.5
    ends = [approx(0.65 / 0.8 * math.exp(side * reach), abs=0.01) for side in (-1, 1)]
    assert [float(end) for end in report.interval("night", "Impact ratio")] == ends
    risks = report.text.partition("What could go wrong")[2].partition("Approved by")[0]
    assert "49% in “night”, but 19% in “day”" in risks


def test_chances_that_the_outcomes_contradict(tmp_path):
    frame = patients.one_by_one()
    frame["risk"] /= 2
    report = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--probabilities", "--cost-ratio", 7).report
    assert "contradict" in report.text.partition("Approved by")[0]
