"""The figures of a diagnostic study: sensitivity and its kin, the AUC, and the decision curve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from elicitation.study.findings.findings import Findings
from elicitation.study.findings.intervals import (
    LEVEL,
    UNDEFINED,
    Ranged,
    bootstrap,
    cases_implied,
    wilson,
)
from elicitation.study.rules.rows import KnownRows
from metrics.binary.boundary import Sweep
from metrics.binary.confusion import Amount, share
from metrics.decisions.confidence import variance_of_sum
from metrics.decisions.tally import Tally


@dataclass(frozen=True)
class Accuracy:
    """An action, read as a test for one class. `given` is the share of all cases that get it."""

    given: Ranged
    sensitivity: Ranged
    specificity: Ranged
    ppv: Ranged
    npv: Ranged


def accuracy_of(findings: Findings, label: int, action: int | None = None) -> Accuracy:
    """By default the action is the one that names the class."""
    true, actions = np.indices(findings.task.decision.shape)
    member, given = true == label, actions == (label if action is None else action)
    return Accuracy(
        given=_proportion(findings, given, among=true >= 0),
        sensitivity=_proportion(findings, given, among=member),
        specificity=_proportion(findings, ~given, among=~member),
        ppv=_proportion(findings, member, among=given),
        npv=_proportion(findings, ~member, among=~given),
    )


def net_benefit(findings: Findings, cost_ratio: float) -> Ranged:
    """Return the true positives less the false positives over the cost ratio, for one case."""

    def benefit(tally: Tally) -> Amount:
        rates = tally.confusion.per(1)
        return rates.tp - rates.fp / cost_ratio

    return bootstrap(benefit, findings.trial.evaluation)


def _proportion(findings: Findings, cells: np.ndarray, among: np.ndarray) -> Ranged:
    """Return the share of some cells of the tally among others, with Wilson's interval.

    Both are masks of `[true class, action]`. Rows that are weighted, rescaled or not independent
    count as no more cases than the spread of their resamples implies.
    """
    evaluation, judgement = findings.trial.evaluation, findings.judgement

    def share_in(tally: Tally) -> Amount:
        return share(*(tally.counts[..., mask].sum(axis=-1) for mask in (cells & among, among)))

    value = float(share_in(evaluation.tally))
    if np.isnan(value):
        return UNDEFINED
    to_cases = np.nan_to_num(share(judgement.cases_by_class, evaluation.tally.class_sizes))
    cases = (evaluation.tally.counts * to_cases[:, None])[among].sum() * judgement.efficiency
    rows = judgement.rows
    if not rows.counts or rows.units is not None or rows.prevalence or evaluation.in_runs:
        cases = min(cases, cases_implied(value, share_in(evaluation.samples)))
    return wilson(value, cases)


def auc_of(findings: Findings, label: int) -> Ranged:
    """Return the AUC of the scores that the rule reads, for one class against the others."""
    rows, columns = findings.judgement.rows, findings.rule.score_columns
    if rows.decision.labels:  # The class is that of the cases with any label.
        return auc(findings.judgement.given, rows.y == label, rows)
    if rows.probabilities is not None:
        return auc(rows.probabilities[:, label], rows.y == label, rows)
    name = columns[label if len(columns) > 1 else 0]
    scores = rows.rising_scores(name, name in findings.study.summary.settings.reverse)
    return auc(scores, rows.y == label, rows)


def auc(scores: np.ndarray, member: np.ndarray, rows: KnownRows) -> Ranged:
    """Return the AUC with DeLong's interval, on the logit scale. It allows for groups and runs."""
    _, rank = np.unique(scores, return_inverse=True)
    inside, outside = (np.bincount(rank, rows.weights * each) for each in (member, ~member))
    if not (inside.any() and outside.any()):
        return UNDEFINED
    # Each row's placement: the share of the other class that it is on the right side of.
    below = (outside.cumsum() - outside / 2) / outside.sum()
    above = 1 - (inside.cumsum() - inside / 2) / inside.sum()
    value = float(np.clip(inside @ below / inside.sum(), 0, 1))
    placements = np.where(member, below[rank], above[rank])
    influence = (placements - value) / np.where(member, inside.sum(), outside.sum())
    cases = rows.weights if rows.counts else 1.0
    variance = variance_of_sum(rows.weights * influence, cases, rows.units, rows.order)
    if not 1e-9 < value < 1 - 1e-9:  # A flawless ranking has no spread to go by.
        return wilson(value, min(member.sum(), (~member).sum()))
    reach = ndtri((1 + LEVEL) / 2) * np.sqrt(variance) / (value * (1 - value))
    return Ranged.around(value, expit(logit(value) - reach), expit(logit(value) + reach))


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit for a case at each threshold probability, after Vickers and Elkin (2006)."""

    thresholds: np.ndarray
    model: np.ndarray
    everybody: np.ndarray
    prevalence: float

    @property
    def useful(self) -> tuple[float, float] | None:
        """The unbroken run of thresholds, around its best, at which the model is worth using."""
        advantage = self.model - np.maximum(self.everybody, 0)
        better, best = advantage > 1e-12, advantage.argmax()
        if not better[best]:
            return None
        run_number = np.cumsum(~better)
        run = self.thresholds[better & (run_number == run_number[best])]
        return float(run[0]), float(run[-1])


def decision_curve(
    probabilities: ArrayLike, outcomes: ArrayLike, weights: np.ndarray | None = None
) -> DecisionCurve:
    """Return TP/n − FP/n × t/(1 − t), where the cases with a probability of at least t are flagged.

    The thresholds t are the whole percents, with finer steps for a rare outcome. None is chosen by
    the outcomes, so probabilities that mislead show as harm.

    >>> curve = decision_curve([0.1, 0.6, 0.6, 0.9], [0, 0, 1, 1])
    >>> curve.model[[49, 74]].tolist(), curve.everybody[[49, 74]].tolist()  # At 50% and 75%
    ([0.25, 0.25], [0.0, -1.0])
    """
    prevalence = float(np.average(np.asarray(outcomes), weights=weights))
    scales = [10**digits for digits in range(2, 7) if digits == 2 or prevalence < 50 / 10**digits]
    at = np.unique(np.divide.outer(np.arange(1, 100), scales))
    rates = Sweep.from_scores(outcomes, probabilities, weights).at(at).per(1)
    odds = at / (1 - at)
    model, everybody = rates.tp - rates.fp * odds, prevalence - (1 - prevalence) * odds
    return DecisionCurve(at, model, everybody, prevalence)
