"""The committee's figures against scikit-learn and SciPy, on generated patients."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import bootstrap
from sklearn import metrics

from elicitation.deploy.deployment import reliance
from elicitation.study.findings.accuracy import accuracy_of, auc, auc_of
from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rows import KnownRows
from elicitation.study.wording import Wording
from elicitation.views.report import committee
from metrics import LinearMetric
from metrics.decisions.decision import PASS_OR_FLAG
from tests.figures.reading import Page
from tests.studies import fitted, patients, task_on

FOUR = LinearMetric.from_costs(4, 1)


def findings_on(task):
    return compute_findings(Study(Wording(), task.summary, adopted=Scenario("Four", FOUR)), task)


def weighted(**settings):
    frame = patients(4000)
    frame["stake"] = np.random.default_rng(0).lognormal(size=len(frame)).round(2)
    return task_on(frame, scores=("risk",), weight="stake", **settings)


@pytest.mark.parametrize("task", [fitted, weighted, lambda: weighted(prevalence=0.02)])
def test_the_figures(task):
    findings = findings_on(task())
    found, judgement = accuracy_of(findings, 1), findings.judgement
    y, decided, by = (
        judgement.rows.y,
        findings.trial.decisions,
        {"sample_weight": judgement.weights},
    )
    (npv, ppv), (specificity, sensitivity), *_ = metrics.precision_recall_fscore_support(
        y, decided, **by
    )
    ours = found.sensitivity, found.specificity, found.ppv, found.npv, auc_of(findings, 1)
    area = metrics.roc_auc_score(y, judgement.rows.scores.get("risk", judgement.given), **by)
    assert [each.value for each in ours] == approx([sensitivity, specificity, ppv, npv, area])


def test_the_intervals_of_weighted_rows():
    findings = findings_on(weighted())
    found, rows, decided = (
        accuracy_of(findings, 1),
        findings.judgement.rows,
        findings.trial.decisions,
    )

    def ppv(y, decided, weights, axis):
        return (weights * y * decided).sum(axis) / (weights * decided).sum(axis)

    data = rows.y, decided, rows.weights
    theirs = bootstrap(data, ppv, paired=True, method="percentile", n_resamples=2000, rng=0)
    assert found.ppv[1:] == approx(tuple(theirs.confidence_interval), abs=0.015)


def test_the_auc_has_delongs_interval_by_every_pair_of_tied_scores():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=60)
    scores = rng.normal(y).round()
    wins = (np.sign(np.subtract.outer(scores[y == 1], scores[y == 0])) + 1) / 2
    area = wins.mean()
    variance = sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))
    reach = 1.959964 * np.sqrt(variance) / (area * (1 - area))
    found = auc(scores, y == 1, KnownRows(y=y, weights=np.ones(60), decision=PASS_OR_FLAG))
    assert tuple(found) == approx((area, expit(logit(area) - reach), expit(logit(area) + reach)))


def test_rows_of_one_unit_are_not_new_cases():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    scores = rng.normal(y)
    once = auc(scores, y == 1, KnownRows(y=y, weights=np.ones(300), decision=PASS_OR_FLAG))
    y, scores, units = (np.tile(each, 3) for each in (y, scores, np.arange(300)))
    thrice = KnownRows(y=y, weights=np.full(900, 1 / 3), decision=PASS_OR_FLAG, units=units)
    assert auc(scores, y == 1, thrice) == approx(once)


def test_the_aucs_interval_covers_the_truth():
    """Two normal classes one deviation apart have an AUC of Φ(1/√2) = 0.760."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [150, 50])
    rows = KnownRows(y=y, weights=np.ones(200), decision=PASS_OR_FLAG)
    found = [auc(rng.normal(y), y == 1, rows) for _ in range(1000)]
    assert np.mean([each.low < 0.7602 < each.high for each in found]) == approx(0.95, abs=0.02)


def test_the_columns_are_ranked_as_the_outcome_was_made():
    task = fitted()
    changed = reliance(task, task.best_rule(FOUR))
    assert list(changed) == ["marker", "age", "ward"]
    assert 0 < changed["ward"] < changed["marker"] < 0.5


def test_the_report_counts_the_columns_that_it_does_not_show():
    shares = {f"x{n}": 0.48 / n for n in range(1, 14)}
    blocks = committee.reliance(shares)
    page = Page("".join(blocks))
    assert page.row("x4", ["Decisions changed"]) == [0.12]
    assert page.says("The other # of # matter less") == [3, 13]
