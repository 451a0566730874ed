"""Everything that a page, the report or the command says about a study's result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from elicitation.search.questions import Estimate
from elicitation.study.models.dataset import Dataset
from elicitation.study.results import scenarios
from elicitation.study.results.evaluation import Trial, calibration_curve, try_rules
from elicitation.study.results.panel import Panel, panel_of
from elicitation.study.results.record import Constraints, Scenario, Study
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import Rule, ThresholdRule, as_matrix, regret
from elicitation.study.tasks.tuning import TwoClassTuning
from metrics import Boundary, Confusion, LinearMetric, RatioMetric


@dataclass(frozen=True)
class AdoptedMetric:
    """The metric that the study stands by, and where it came from.

    `estimates` has one for each boundary, and none if the owner adopted a scenario. For several
    experts, an estimate's interval runs from the lowest expert to the highest.
    """

    metric: Metric
    panel: Panel
    estimates: tuple[Estimate, ...] = ()
    scenario: Scenario | None = None


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a two-class rule lies, on the out-of-fold scores."""

    boundaries: dict[str | None, Boundary]
    score: str | None
    point: Confusion
    cost_ratio: float
    nearest: tuple[scenarios.Rival, ...]
    winners: tuple[tuple[str | None, float, float], ...]
    lost_to_answers: float | None
    lost_to_data: float


@dataclass(frozen=True, eq=False)
class Findings:
    """`trials` opens with the study's rule, then the default one, then any trivial ones."""

    study: Study
    decision: AdoptedMetric
    trials: tuple[Trial, ...]
    calibration: tuple[np.ndarray, np.ndarray]
    placement: Placement | None

    @property
    def rule(self) -> Rule:
        return self.trials[0].rule


def elicited(study: Study, dataset: Dataset) -> AdoptedMetric | None:
    """What the experts' answers come to, or None if no interview counts yet."""
    panel = panel_of(study, dataset)
    settlement = panel.least_regret if study.adopted == "least_regret" else panel.median
    if settlement is None:
        return None
    each = [member.interview.estimates for member in panel.counted]
    if len(each) == 1:
        return AdoptedMetric(settlement.metric, panel, each[0])
    spreads = np.array([[estimate.cost_ratio for estimate in row] for row in each]).T.tolist()
    estimates = tuple(
        Estimate(LinearMetric.from_costs(ratio, 1), ratio, (min(spread), max(spread)))
        for ratio, spread in zip(settlement.ratios, spreads, strict=True)
    )
    return AdoptedMetric(settlement.metric, panel, estimates)


@lru_cache(2)
def find(study: Study, dataset: Dataset) -> Findings | None:
    """The findings, or None until an interview is finished or a scenario adopted."""
    scenario, tuning, prevalence = study.adopted, dataset.tuning, study.scoring.settings.prevalence
    if isinstance(scenario, Scenario):
        decision = AdoptedMetric(scenario.metric, panel_of(study, dataset), scenario=scenario)
        tuning, prevalence = (
            scenarios.tuning_for(dataset, scenario),
            scenario.prevalence or prevalence,
        )
        plain = (
            not (scenario.cut or scenario.score or scenario.prevalence)
            and scenario.limits == Constraints()
        )
        rule = (
            dataset.best_rule(scenario.metric) if plain else scenarios.play(dataset, scenario).rule
        )
    elif found := elicited(study, dataset):
        decision, rule = found, dataset.best_rule(found.metric)
    else:
        return None

    rules, placement = {"This rule": rule}, None
    if isinstance(decision.metric, RatioMetric):
        cut = rule if isinstance(rule, ThresholdRule) else tuning.best(decision.metric)
        default, (nobody, everybody) = tuning.default(cut.score), tuning.trivial(cut.score)
        name = "Cut at 0.5" if default.threshold == 0.5 else "Cut at even odds"
        rules |= {name: default, "Flag nobody": nobody, "Flag everybody": everybody}
        placement = _place(dataset, tuning, decision, decision.metric, cut)
    else:
        rules["Likeliest class"] = tuning.default()
    trials = try_rules(dataset, decision.metric, rules, prevalence)
    return Findings(study, decision, trials, calibration_curve(dataset, rule), placement)


def _place(
    dataset: Dataset,
    tuning: TwoClassTuning,
    decision: AdoptedMetric,
    metric: RatioMetric,
    cut: ThresholdRule,
) -> Placement:
    point = tuning.confusion(cut)
    best = tuning.confusion(tuning.best(metric))
    ratio = max(metric.cost_ratio_at(best), 0)
    lost_to_answers = None
    if decision.estimates:
        ends = (LinearMetric.from_costs(end, 1) for end in decision.estimates[0].interval)
        losses = (regret(m, as_matrix(point), tuning.matrix(tuning.best(m))) for m in ends)
        lost_to_answers = float(max(losses))
    return Placement(
        {score: tuning.boundary(score) for score in tuning.cuts},
        cut.score,
        point,
        ratio,
        tuple(
            sorted(scenarios.rivals(tuning, metric), key=_distance(tuning, cut, metric, ratio))[:2]
        ),
        tuple(scenarios.winners(tuning)) if len(tuning.cuts) > 1 else (),
        lost_to_answers,
        _lost_to_data(dataset, tuning, cut, metric),
    )


def _distance(
    tuning: TwoClassTuning, cut: ThresholdRule, metric: RatioMetric, ratio: float
) -> Callable[[scenarios.Rival], float]:
    """How unlike a named metric is: at its best rule or, if the trade-off shifts, all along."""
    corners = tuning.boundary(cut.score).upper
    recalls = np.array([0.2, 0.4, 0.6, 0.8, 0.95])
    alarms = np.interp(recalls, corners.recall, corners.false_alarm_rate) + 0.01
    places = Confusion(recalls, alarms, 1 - recalls, 1 - alarms).at_prevalence(tuning.prevalence)

    def profile(of: RatioMetric) -> list[float]:
        return [of.cost_ratio_at(places[i]) for i in range(len(recalls))]

    def distance(rival: scenarios.Rival) -> float:
        pair = (
            [ratio, rival.acts_like]
            if metric.is_linear
            else [profile(metric), profile(rival.metric)]
        )
        ours, theirs = np.log(np.clip(pair, 1e-4, 1e4))
        return round(float(np.mean(np.abs(ours - theirs))), 6)

    return distance


def _lost_to_data(
    dataset: Dataset, tuning: TwoClassTuning, cut: ThresholdRule, metric: RatioMetric
) -> float:
    """The regret, at worst in nine of ten resamples, of tuning a cut on only this many cases."""
    every, scores = tuning.cuts[cut.score].confusions, dataset.scores
    every = every[np.unique(np.linspace(0, len(every.tp) - 1, 300).astype(int))]
    negatives, positives = dataset.worth(scores.tuning > 0, scores.tuning[scores.tuning > 0])
    rng = np.random.default_rng(0)
    recall, alarms = (
        rng.multinomial(max(round(n), 1), np.diff(rate, prepend=0).clip(0), 200).cumsum(1)
        / max(round(n), 1)
        for n, rate in ((positives, every.recall), (negatives, every.false_alarm_rate))
    )
    resampled = Confusion(recall, alarms, 1 - recall, 1 - alarms).at_prevalence(tuning.prevalence)
    truth = every.at_prevalence(tuning.prevalence)
    chosen, best = (np.nan_to_num(metric(c), nan=-np.inf).argmax(-1) for c in (resampled, truth))
    losses = regret(metric, as_matrix(truth[chosen]), as_matrix(truth[best]))
    return float(np.quantile(np.nan_to_num(losses), 0.9))
