"""Everything that a page, the report or the command says about a study's result."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from elicitation.search.interview import RelativeCost
from elicitation.study.findings import scenarios
from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.held_out import Judgement, Trial, estimate, judge
from elicitation.study.findings.intervals import Ranged, bootstrap
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.panel.panel import Panel, panel_of
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rules import Rule, ThresholdRule
from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Noun, Vocabulary
from metrics.binary.confusion import Amount
from metrics.decisions.decision import Harm
from metrics.decisions.limits import Constraints, Limit
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

THIS_RULE, TODAY = "This rule", "Today's rule"
_ROUNDING = 1e-12

Standing = Literal["better", "worse", "tied", "cannot tell"]


@dataclass(frozen=True)
class AdoptedMetric:
    """The metric and the limits that a study goes by: a scenario's, the owner's or the panel's.

    `relative_costs` are the costs that experts were asked for, with their ranges.
    """

    metric: Metric
    constraints: Constraints
    relative_costs: tuple[RelativeCost, ...] = ()
    scenario: Scenario | None = None
    in_money: bool = False

    @property
    def is_stated(self) -> bool:
        """Whether the owner gave every cost when the study was set up."""
        return not (self.scenario or self.relative_costs)

    @property
    def prevalence(self) -> float | None:
        return self.scenario.prevalence if self.scenario else None

    def cost(self, tally: Tally) -> Amount:
        """Return the mean cost of a case: in money all that is spent, and otherwise the errors'."""
        return 0 - self.metric.of_tally(tally) if self.in_money else self.metric.shortfall(tally)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The study's rule against a `rival`, on the same rows and the same resamples of them.

    `saving` is the mean for a case. `share` is that as a part of the rival's cost, or None if the
    rival costs nothing. A rival that `breaks_limits` could not have been chosen.
    """

    rival: Trial
    saving: Ranged
    share: float | None
    standing: Standing
    breaks_limits: bool


@dataclass(frozen=True, eq=False)
class Findings:
    """A study's result.

    The study's rule is compared with the one in use `today`, with `baselines`, of which the first
    is the default, and with `alternatives`, which lost on the tuning rows. `details` is what only
    this kind of task finds.
    """

    study: Study
    task: Task
    adopted: AdoptedMetric
    judgement: Judgement
    today: Comparison | None
    baselines: tuple[Comparison, ...]
    alternatives: tuple[Comparison, ...]
    safety_margin: SafetyMargin | None
    details: Any

    @property
    def vocabulary(self) -> Vocabulary:
        return self.task.vocabulary(self.study.wording)

    @property
    def harms(self) -> dict[Harm, Noun]:
        return self.vocabulary.harms

    @property
    def total(self) -> int:
        """The number of cases that every count is shown out of."""
        return self.task.total

    @property
    def panel(self) -> Panel:
        return panel_of(self.study, self.task)

    @property
    def trial(self) -> Trial:
        return self.judgement.trials[0]

    @property
    def rule(self) -> Rule:
        return self.trial.rule

    @property
    def expected(self) -> Tally:
        """What the rule is expected to do on `total` new cases."""
        return self.trial.evaluation.tally.per(self.total)

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return *([self.today] if self.today else []), *self.alternatives, *self.baselines

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.trial, *(each.rival for each in self.comparisons)

    @property
    def usual(self) -> Comparison:
        """What the rule replaces: today's rule, or else the default."""
        return self.today or self.baselines[0]

    @property
    def doing_nothing(self) -> Comparison | None:
        """The baseline that gives every case the mildest action. Only two classes have one."""
        idle = (each for each in self.baselines[::-1] if not each.rival.decisions.any())
        return next(idle, None) if self.task.decision.classes == 2 else None

    def breaches(self) -> list[Limit]:
        """Return the limits that the rule is expected to break on new cases."""
        return self.adopted.constraints.broken_by(self.expected)


@per_task(64)
def expected_tally(task: Task, metric: Metric, constraints: Constraints) -> Tally:
    """Return what `Findings.expected` will be if this metric and these limits are adopted.

    Nothing is resampled, so it is quick enough for an expert's click. Raises `InputError` if no
    rule keeps to the limits.
    """
    adopted = AdoptedMetric(metric, constraints)
    return expected_of(task, adopted, chosen_rule(task, adopted))


@per_task(64)
def expected_of(task: Task, adopted: AdoptedMetric, rule: Rule) -> Tally:
    tally = estimate(task, rule, lambda each: chosen_rule(each, adopted))
    return tally.at_prevalence(adopted.prevalence).per(task.total)


def elicited_metric(study: Study, task: Task) -> AdoptedMetric | None:
    """Return the metric of the owner's costs and the experts' answers, or None if it lacks some."""
    if task.stated_metric:
        return AdoptedMetric(task.stated_metric, task.constraints, in_money=task.in_money)
    panel = panel_of(study, task)
    settled = panel.least_regret if panel.how == "least_regret" else panel.median
    if settled is None:
        return None
    in_money = task.in_money and settled.metric.is_linear
    return AdoptedMetric(settled.metric, panel.constraints, settled.relative_costs, None, in_money)


def adopted_metric(study: Study, task: Task) -> AdoptedMetric | None:
    scenario = study.adopted_scenario
    if scenario is None:
        return elicited_metric(study, task)
    metric, limits = task.own_metric(scenario.metric), scenarios.constraints_of(task, scenario)
    return AdoptedMetric(metric, limits, (), scenario, scenario.is_in_money(task.in_money))


@per_task(16)
def chosen_rule(task: Task, adopted: AdoptedMetric) -> Rule:
    scenario = adopted.scenario
    if scenario and (scenario.cut or scenario.score or scenario.prevalence):
        return scenarios.run_scenario(task, scenario).rule
    return task.final_rule(adopted.metric, adopted.constraints)


def rule_of(study: Study, task: Task, adopted: AdoptedMetric) -> Rule:
    """Return the study's rule: the one that was stored on adoption, if there is one."""
    return study.rule_for(adopted.metric, adopted.constraints) or chosen_rule(task, adopted)


def todays_rule(study: Study) -> ThresholdRule | None:
    """Return today's threshold, on the owner's first column of scores or else on the model's."""
    cut, summary = study.options.current_cut, study.summary
    if cut is None or not summary.sources:
        return None
    score = summary.sources[0].name
    return ThresholdRule(cut, score, "<=" if score in summary.settings.reverse else ">=")


@per_task(2)
def compute_findings(study: Study, task: Task) -> Findings | None:
    """Return the findings, or None while the study has no metric."""
    adopted = adopted_metric(study, task)
    if adopted is None:
        return None
    metric, limits, rule = adopted.metric, adopted.constraints, rule_of(study, task, adopted)
    prevalence = adopted.prevalence
    assumed, today = task.assuming(prevalence), todays_rule(study)

    def rules_of(each: Task) -> dict[str, Rule]:
        own = {THIS_RULE: rule if each is task else chosen_rule(each, adopted)}
        each = each.assuming(prevalence)
        rivals = each.baselines(rule, metric) | each.alternatives(rule, metric, limits)
        return own | ({TODAY: today} if today else {}) | rivals

    judgement = judge(task, rules_of(task), rules_of, prevalence)
    ours, *rivals = judgement.trials
    against = {}
    for rival in rivals:
        breaks_limits = not limits.kept_by(assumed.tally(rival.rule))
        against[rival.name] = _compare(ours, rival, adopted.cost, breaks_limits)
    scenario = adopted.scenario or Scenario("", metric, limits)
    return Findings(
        study,
        task,
        adopted,
        judgement,
        today=against.pop(TODAY, None),
        baselines=tuple(against.pop(name) for name in assumed.baselines(rule, metric)),
        alternatives=tuple(against.values()),
        safety_margin=scenarios.safety_margin_of(task, scenario),
        details=assumed.details(metric, rule, adopted.relative_costs, limits),
    )


def difference(one: Trial, other: Trial, figure: Figure) -> Ranged:
    """Return how much larger a figure is under one rule than under the other."""
    return bootstrap(lambda a, b: figure(a) - figure(b), one.evaluation, other.evaluation)


def _compare(ours: Trial, rival: Trial, cost: Figure, breaks_limits: bool) -> Comparison:
    saving = difference(rival, ours, cost)
    theirs = float(cost(rival.evaluation.tally))
    share = saving.value / theirs if theirs > 0 and math.isfinite(saving.value) else None
    standing: Standing = "cannot tell"
    if ours.evaluation is rival.evaluation:
        standing = "tied"
    elif saving.low > _ROUNDING:
        standing = "better"
    elif saving.high < -_ROUNDING:
        standing = "worse"
    return Comparison(rival, saving, share, standing, breaks_limits)
