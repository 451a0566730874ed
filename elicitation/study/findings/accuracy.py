"""The figures of a diagnostic study, with 95% intervals: sensitivity, specificity and their kin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from elicitation.study.findings.comparisons import Ranged
from elicitation.study.findings.fairness import wilson
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.rows import KnownRows
from metrics.binary.confusion import Amount, Confusion, share
from metrics.decisions.tally import Tally

LEVEL = 0.95
_UNDEFINED = Ranged(np.nan, np.nan, np.nan)

Fraction = Callable[[Confusion], tuple[Amount, Amount]]


@dataclass(frozen=True)
class Accuracy:
    """How well the rule tells the class `label` from all others. A review counts as right."""

    label: int
    sensitivity: Ranged
    specificity: Ranged
    ppv: Ranged
    npv: Ranged
    auc: Ranged

    @property
    def number_needed(self) -> Ranged:
        """How many are flagged for each one that is found."""
        with np.errstate(divide="ignore"):
            value, high, low = (1 / np.array(self.ppv)).tolist()
        return Ranged(value, low, high)


def accuracies(findings: Findings) -> tuple[Accuracy, ...]:
    """Of the positive class or, where there are more than two, of each."""
    rows = findings.judgement.rows
    classes = rows.shape[0]
    return tuple(
        Accuracy(
            label,
            sensitivity=_proportion(findings, label, lambda c: (c.tp, c.positives)),
            specificity=_proportion(findings, label, lambda c: (c.tn, c.negatives)),
            ppv=_proportion(findings, label, lambda c: (c.tp, c.flagged)),
            npv=_proportion(findings, label, lambda c: (c.tn, c.tn + c.fn)),
            auc=auc(_scores(findings, label), rows.y == label, rows),
        )
        for label in (range(classes) if classes > 2 else [1])
    )


def net_benefit(findings: Findings, cost_ratio: float) -> Ranged:
    """For each case: those found, less the false alarms at what they are worth in misses."""

    def benefit(tally: Tally) -> Amount:
        rates = tally.confusion.per(1)
        return rates.tp - rates.fp / cost_ratio

    return Ranged.of(findings.trial.evaluation, benefit, LEVEL)


def _against_the_rest(tally: Tally, label: int) -> Confusion:
    if tally.counts.shape[-2] == 2:
        return tally.confusion
    found, size = tally.counts[..., label, label], tally.class_sizes[..., label]
    false_alarms = tally.counts[..., label].sum(axis=-1) - found
    return Confusion(found, false_alarms, size - found, tally.total - size - false_alarms)


def _proportion(findings: Findings, label: int, fraction: Fraction) -> Ranged:
    """With Wilson's interval, on as many separate cases as the share rests on.

    Rows that are weighted, rescaled or not independent are worth no more cases than the spread of
    their resamples implies.
    """
    evaluation, judgement = findings.trial.evaluation, findings.judgement

    def parts(tally: Tally) -> tuple[Amount, Amount]:
        return fraction(_against_the_rest(tally, label))

    value = float(share(*parts(evaluation.tally)))
    if np.isnan(value):
        return _UNDEFINED
    to_cases = np.nan_to_num(share(judgement.cases_by_class, evaluation.tally.class_sizes))
    _, cases = parts(Tally.of_counts(evaluation.tally.counts * to_cases[:, None]))
    settings = findings.study.summary.settings
    if not settings.counts or settings.split_by or judgement.rows.prevalence:
        spread = np.nanvar(share(*parts(evaluation.samples)))
        cases = min(cases, value * (1 - value) / spread) if spread > 1e-12 else cases
    rate = wilson(value, cases, LEVEL)
    return Ranged.around(value, rate.low, rate.high)


def _scores(findings: Findings, label: int) -> np.ndarray:
    """What ranks the judged rows for a class."""
    rows, columns = findings.judgement.rows, findings.rule.score_columns
    if rows.chances is not None:
        return rows.chances[:, label]
    name = columns[label if len(columns) > 1 else 0]
    return rows.rising_scores(name, name in findings.study.summary.settings.reverse)


def auc(scores: np.ndarray, member: np.ndarray, rows: KnownRows) -> Ranged:
    """With DeLong's standard error, on the scale of log odds. Rows of one unit err together."""
    _, rank = np.unique(scores, return_inverse=True)
    inside, outside = (np.bincount(rank, rows.weights * each) for each in (member, ~member))
    if not (inside.any() and outside.any()):
        return _UNDEFINED
    # Each row's placement: the share of the other class that it is on the right side of.
    below = (outside.cumsum() - outside / 2) / outside.sum()
    above = 1 - (inside.cumsum() - inside / 2) / inside.sum()
    value = float(np.clip(inside @ below / inside.sum(), 0, 1))
    placements = np.where(member, below[rank], above[rank])
    influence = (placements - value) / np.where(member, inside.sum(), outside.sum())
    if rows.units is not None:
        _, unit = np.unique(rows.units, return_inverse=True)
        variance = (np.bincount(unit, rows.weights * influence) ** 2).sum()
    else:
        variance = (rows.weights if rows.counts else rows.weights**2) @ influence**2
    if not 1e-9 < value < 1 - 1e-9:  # A flawless ranking has no spread to go by.
        rate = wilson(value, min(member.sum(), (~member).sum()), LEVEL)
        return Ranged.around(value, rate.low, rate.high)
    reach = ndtri((1 + LEVEL) / 2) * np.sqrt(variance) / (value * (1 - value))
    return Ranged.around(value, expit(logit(value) - reach), expit(logit(value) + reach))
