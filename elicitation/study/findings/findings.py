"""Everything that a page, the report or the command says about a study's result."""

from dataclasses import dataclass
from typing import Any

from elicitation.search.interview import Worth
from elicitation.study.findings import scenarios
from elicitation.study.findings.comparisons import Comparison, compare
from elicitation.study.findings.held_out import Judgement, Trial, judge
from elicitation.study.kinds.task import Task
from elicitation.study.panel.panel import Panel, panel_of
from elicitation.study.record import Scenario, Study
from elicitation.study.remembered import per_task
from elicitation.study.rules.rules import Rule, ThresholdRule
from elicitation.study.wording import Noun
from metrics.binary.confusion import Amount
from metrics.decisions.limits import Constraints, Harm
from metrics.decisions.regret import Metric, shortfall, value
from metrics.decisions.tally import Breach, Tally, excess

THIS_RULE, TODAY = "This rule", "Today's rule"


@dataclass(frozen=True)
class AdoptedMetric:
    """The metric and the limits that the study stands by: a scenario's, or else the panel's.

    `worths` are the panel's costs with their ranges, so a scenario has none.
    """

    metric: Metric
    constraints: Constraints
    worths: tuple[Worth, ...] = ()
    scenario: Scenario | None = None

    @property
    def in_money(self) -> bool:
        return self.scenario is not None and self.scenario.form == "money"

    def cost(self, tally: Tally) -> Amount:
        """What the mean case costs: in money all that is spent, and otherwise only the errors."""
        return 0 - value(self.metric, tally) if self.in_money else shortfall(self.metric, tally)


@dataclass(frozen=True, eq=False)
class Findings:
    """`kind` is the task's name, and `details` what only that kind finds.

    The study's rule is compared with the one in use `today`, with `baselines`, which open with
    what would be done by default, and with `alternatives`, which lost on the tuning rows.
    """

    study: Study
    kind: str
    harms: dict[Harm, Noun]
    panel: Panel
    adopted: AdoptedMetric
    judgement: Judgement
    today: Comparison | None
    baselines: tuple[Comparison, ...]
    alternatives: tuple[Comparison, ...]
    details: Any

    @property
    def trial(self) -> Trial:
        """The study's rule, on rows that had no part in making it."""
        return self.judgement.trials[0]

    @property
    def rule(self) -> Rule:
        return self.trial.rule

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return *([self.today] if self.today else []), *self.alternatives, *self.baselines

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.trial, *(each.rival for each in self.comparisons)

    @property
    def usual(self) -> Comparison | None:
        """Today's rule or else the default, but only among rules that keep to the limits."""
        rivals = (self.today, *self.baselines)
        return next((each for each in rivals if each and not each.breaks_limits), None)

    def breaches(self, trial: Trial) -> list[Breach]:
        """The limits that a rule does not keep to on unseen rows."""
        return trial.evaluation.tally.breaches(self.adopted.constraints)

    def is_clear(self, broken: Breach) -> bool:
        """Whether the study's rule breaks a limit by more than chance would."""

        def overshoot(tally: Tally) -> Amount:
            return excess(broken.what, *tally.shares(self.adopted.constraints)[broken.what])

        return self.trial.evaluation.interval(overshoot)[0] > 0


def elicited_metric(study: Study, task: Task) -> AdoptedMetric | None:
    """What the experts' answers come to, or None if no interview counts yet."""
    panel = panel_of(study, task)
    settlement = panel.settled("least_regret" if study.adopted == "least_regret" else "median")
    if settlement is None:
        return None
    return AdoptedMetric(settlement.metric, panel.constraints, settlement.worths)


def adopted_metric(study: Study, task: Task) -> AdoptedMetric | None:
    if scenario := study.adopted_scenario:
        constraints = scenarios.constraints_of(task, scenario)
        return AdoptedMetric(task.suited(scenario.metric), constraints, scenario=scenario)
    return elicited_metric(study, task)


def chosen_rule(task: Task, adopted: AdoptedMetric) -> Rule:
    scenario = adopted.scenario
    if scenario and (scenario.cut or scenario.score or scenario.prevalence):
        return scenarios.run_scenario(task, scenario).rule
    return task.final_rule(adopted.metric, adopted.constraints)


def todays_rule(study: Study) -> ThresholdRule | None:
    """The owner's present cut, on their first column of scores or else on the model's chance."""
    cut, summary = study.options.current_cut, study.summary
    if cut is None or not summary.sources:
        return None
    score = summary.sources[0].name
    return ThresholdRule(cut, score, "<=" if score in summary.settings.reverse else ">=")


@per_task(2)
def compute_findings(study: Study, task: Task) -> Findings | None:
    """The findings, or None until an interview is finished or a scenario adopted."""
    adopted = adopted_metric(study, task)
    if adopted is None:
        return None
    metric, limits, rule = adopted.metric, adopted.constraints, chosen_rule(task, adopted)
    prevalence = adopted.scenario.prevalence if adopted.scenario else None
    assumed, today = task.assuming(prevalence), todays_rule(study)

    def rules_of(each: Task) -> dict[str, Rule]:
        own = {THIS_RULE: rule if each is task else chosen_rule(each, adopted)}
        each = each.assuming(prevalence)
        rivals = each.baselines(rule, metric) | each.alternatives(rule, metric, limits)
        return own | ({TODAY: today} if today else {}) | rivals

    judgement = judge(task, rules_of, prevalence)
    ours, *rivals = judgement.trials
    against = {}
    for rival in rivals:
        breaks_limits = bool(assumed.tally(rival.rule).breaches(limits))
        against[rival.name] = compare(ours, rival, adopted.cost, breaks_limits)
    return Findings(
        study=study,
        kind=task.name,
        harms=task.harms(study.wording),
        panel=panel_of(study, task),
        adopted=adopted,
        judgement=judgement,
        today=against.pop(TODAY, None),
        baselines=tuple(against.pop(name) for name in assumed.baselines(rule, metric)),
        alternatives=tuple(against.values()),
        details=assumed.details(metric, rule, adopted.worths, limits),
    )
