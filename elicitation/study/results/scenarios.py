"""The questions of a review meeting, answered on the out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from elicitation.errors import InputError
from elicitation.study.models.dataset import Dataset
from elicitation.study.results.record import Constraints, Scenario
from elicitation.study.tasks.rules import GainRule, ThresholdRule, regret
from elicitation.study.tasks.tuning import TwoClassTuning
from metrics import Confusion, RatioMetric, named_metric

NAMED = {
    "accuracy": "Accuracy",
    "am": "Balanced accuracy (AM)",
    "f0.5": "F0.5",
    "f1": "F1",
    "f2": "F2",
    "jaccard": "Jaccard",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "npv": "Negative predictive value",
}
NEAR_BEST = 0.05


@dataclass(frozen=True, eq=False)
class Outcome:
    """A scenario's rule and its counts out of the scenario's volume.

    `price` is the regret against the best rule for the scenario's metric, so it is zero unless a
    limit binds or a cut was given.
    """

    scenario: Scenario
    rule: ThresholdRule | GainRule
    matrix: np.ndarray
    unlimited: np.ndarray
    price: float

    @property
    def confusion(self) -> Confusion:
        return Confusion.from_matrix(self.matrix)


def tuning_for(dataset: Dataset, scenario: Scenario) -> TwoClassTuning:
    tuning = dataset.tuning
    return tuning if dataset.scoring.many_classes else tuning.at(scenario.prevalence)


def counts(dataset: Dataset, scenario: Scenario, rule: ThresholdRule | GainRule) -> np.ndarray:
    """What any rule does at the scenario's prevalence, out of its volume."""
    matrix = tuning_for(dataset, scenario).matrix(rule)  # type: ignore[arg-type]
    return matrix * scenario.volume / matrix.sum()


def play(dataset: Dataset, scenario: Scenario) -> Outcome:
    tuning = tuning_for(dataset, scenario)
    tuning = tuning.only(scenario.score) if scenario.score else tuning
    best = tuning.best(scenario.metric)
    rule = scenario.cut or best
    if scenario.cut is None and scenario.limits != Constraints():
        rule = (
            best if _within(tuning.confusion(best), scenario.limits) else _limited(tuning, scenario)
        )
    matrix, unlimited = counts(dataset, scenario, rule), counts(dataset, scenario, best)
    return Outcome(
        scenario, rule, matrix, unlimited, float(regret(scenario.metric, matrix, unlimited))
    )


def cost_ratio(outcome: Outcome) -> float:
    """The cost ratio of a two-class scenario's metric, at its best rule."""
    ratio = outcome.scenario.metric.cost_ratio_at(Confusion.from_matrix(outcome.unlimited))
    return float(np.clip(np.nan_to_num(ratio, nan=1), 1e-4, 1e4))


def _within(c: Confusion, limits: Constraints) -> np.ndarray:
    kept, slack = np.ones(np.shape(c.tp), dtype=bool), 1e-12
    if limits.flagged_at_most is not None:
        kept &= c.flagged / c.total <= limits.flagged_at_most + slack
    if limits.recall_at_least is not None:
        kept &= c.recall >= limits.recall_at_least - slack
    if limits.precision_at_least is not None:
        kept &= c.precision >= limits.precision_at_least - slack
    return kept


def _limited(tuning: TwoClassTuning, scenario: Scenario) -> ThresholdRule:
    every = [cuts.confusions.at_prevalence(tuning.prevalence) for cuts in tuning.cuts.values()]
    options = []
    for cuts, confusions in zip(tuning.cuts.values(), every, strict=True):
        allowed = np.flatnonzero(_within(confusions, scenario.limits) & (confusions.flagged > 0))
        if len(allowed):
            values = np.nan_to_num(scenario.metric(confusions[allowed]), nan=-np.inf)
            options.append((values.max(), cuts.cut(cuts.thresholds[allowed[values.argmax()]])))
    if not options:
        raise InputError(
            _why_impossible(Confusion(*map(np.hstack, zip(*every, strict=True))), scenario.limits)
        )
    return max(options, key=lambda option: option[0])[1]


def _why_impossible(c: Confusion, limits: Constraints) -> str:
    c = c[c.flagged > 0].per(1)
    recall, most = limits.recall_at_least or 0, limits.flagged_at_most
    c, catching = c[c.recall >= recall - 1e-12], f" that catches {recall:.0%}" * (recall > 0)
    if most is not None and c.flagged.min() > most:
        return (
            f"No rule can keep to this. The most sparing rule{catching or ' that finds anything'} "
            f"flags {1000 * c.flagged.min():,.1f} cases in 1,000. Loosen a limit, or get a better "
            "model."
        )
    return (
        f"No rule can keep to this. The best precision of a rule{catching} is "
        f"{c.precision.max():.1%}. Loosen a limit, or get a better model."
    )


@dataclass(frozen=True, eq=False)
class Robustness:
    """One rule's regret, by prevalence (rows) and true cost ratio (columns).

    `near_best` is the run of cost ratios, around the one that the rule suits, in which its regret
    at the scenario's prevalence stays within `NEAR_BEST`.
    """

    ratios: np.ndarray
    prevalences: np.ndarray
    regrets: np.ndarray
    near_best: tuple[float, float] | None


def robustness(tuning: TwoClassTuning, rule: ThresholdRule, ratio: float) -> Robustness:
    """Regret against the rule that would have been chosen, had the truth been known."""
    ratios = np.clip(ratio, 1e-4, 1e4) * np.geomspace(1 / 10, 10, 81)
    odds = tuning.prevalence / (1 - tuning.prevalence) * np.geomspace(1 / 4, 4, 9)
    # Only the product of ratio and odds matters, so all prevalences share one range of ratios.
    effective = np.outer(odds / odds[4], ratios)
    kept, best = tuning.confusion(rule), tuning.only(rule.score).best_for_ratios(effective)
    cost, least = effective * kept.fn + kept.fp, effective * best.fn + best.fp
    floor = 5e-5 * (effective * kept.positives + kept.negatives)
    regrets = np.maximum(cost - least, 0) / np.maximum(least, floor)
    near, centre, run = regrets[4] <= NEAR_BEST, len(ratios) // 2, None
    centre = centre if near[centre] else int(regrets[4].argmin())
    if near[centre]:
        same_run = np.flatnonzero(near & (np.cumsum(~near) == np.cumsum(~near)[centre]))
        run = float(ratios[same_run[0]]), float(ratios[same_run[-1]])
    return Robustness(ratios, odds / (1 + odds), regrets, run)


@dataclass(frozen=True)
class Rival:
    """A named metric's best rule, and how that does under the study's metric."""

    name: str
    metric: RatioMetric
    rule: ThresholdRule
    confusion: Confusion
    acts_like: float
    regret: float


def rivals(tuning: TwoClassTuning, metric: RatioMetric) -> list[Rival]:
    best, found = tuning.matrix(tuning.best(metric)), []
    for key, name in NAMED.items():
        named = named_metric(key)
        rule = tuning.best(named)
        confusion, matrix = tuning.confusion(rule), tuning.matrix(rule)
        acts_like = max(named.cost_ratio_at(confusion), 0)
        found.append(
            Rival(name, named, rule, confusion, acts_like, float(regret(metric, matrix, best)))
        )
    return found


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit (Vickers and Elkin, 2006) at each cost ratio. Flagging nobody has none."""

    ratios: np.ndarray
    model: np.ndarray
    everybody: np.ndarray

    @property
    def useful(self) -> tuple[float, float] | None:
        """The cost ratios between which the model beats both trivial rules."""
        better = self.ratios[self.model > np.maximum(self.everybody, 0) + 1e-4]
        return (float(better[0]), float(better[-1])) if len(better) else None


def decision_curve(tuning: TwoClassTuning, ratios: np.ndarray | None = None) -> DecisionCurve:
    """TP/n − FP/n × p/(1 − p) at the threshold probability p = 1/(1 + ratio)."""
    share = tuning.prevalence
    if ratios is None:
        ratios = np.geomspace(1 / 20, max(50, 10 * (1 - share) / share), 120)
    rates = tuning.best_for_ratios(ratios).per(1)
    return DecisionCurve(ratios, rates.tp - rates.fp / ratios, share - (1 - share) / ratios)


def winners(tuning: TwoClassTuning) -> list[tuple[str | None, float, float]]:
    """Which of several score columns is best, over which run of cost ratios."""
    ratios = np.geomspace(1e-3, 1e3, 601)
    every = [tuning.only(score).best_for_ratios(ratios) for score in tuning.cuts]
    costs = np.array([ratios * c.fn + c.fp for c in every])
    alone = (costs <= costs.min(axis=0) * (1 + 1e-9)).sum(axis=0) == 1
    best = np.where(alone, costs.argmin(axis=0), -1)
    runs = np.split(np.arange(len(ratios)), np.flatnonzero(np.diff(best)) + 1)
    names = list(tuning.cuts)
    return [(names[best[r[0]]], ratios[r[0]], ratios[r[-1]]) for r in runs if best[r[0]] >= 0]
