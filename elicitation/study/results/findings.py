"""Everything that a page, the report or the command says about a study's result."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from elicitation.search.interviews import Worth
from elicitation.study.results import scenarios
from elicitation.study.results.held_out import CalibrationCurve, Trial, calibration_curve, try_rules
from elicitation.study.results.panel import Panel, panel_of
from elicitation.study.results.record import Scenario, Study
from elicitation.study.tasks.rules import Rule
from elicitation.study.tasks.task import Task
from elicitation.study.wording import Noun
from metrics.constraints import Constraints, Harm
from metrics.regret import Metric
from metrics.tally import Breach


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


@dataclass(frozen=True, eq=False)
class Findings:
    """`kind` is the task's name, and `details` what only that kind finds.

    `trial` is the study's rule on the held-out rows. `baselines` opens with what would be done by
    default, and `alternatives` are rules that lost on the tuning rows.
    """

    study: Study
    kind: str
    harms: dict[Harm, Noun]
    panel: Panel
    adopted: AdoptedMetric
    trial: Trial
    baselines: tuple[Trial, ...]
    alternatives: tuple[Trial, ...]
    held_out_rows: int
    calibration: CalibrationCurve
    details: Any

    @property
    def rule(self) -> Rule:
        return self.trial.rule

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.trial, *self.alternatives, *self.baselines

    def breaches(self, trial: Trial) -> list[Breach]:
        """The limits that a rule does not keep to on the held-out rows."""
        return trial.evaluation.tally.breaches(self.adopted.constraints)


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


@lru_cache(2)
def compute_findings(study: Study, task: Task) -> Findings | None:
    """The findings, or None until an interview is finished or a scenario adopted."""
    adopted = adopted_metric(study, task)
    if adopted is None:
        return None
    metric, rule = adopted.metric, chosen_rule(task, adopted)
    prevalence = adopted.scenario.prevalence if adopted.scenario else None
    assumed = task.assuming(prevalence)
    baselines = assumed.baselines(rule, metric)
    alternatives = assumed.alternatives(rule, metric, adopted.constraints)
    trial, *others = try_rules(task, {"This rule": rule} | baselines | alternatives, prevalence)
    return Findings(
        study=study,
        kind=task.name,
        harms=task.harms(study.wording),
        panel=panel_of(study, task),
        adopted=adopted,
        trial=trial,
        baselines=tuple(others[: len(baselines)]),
        alternatives=tuple(others[len(baselines) :]),
        held_out_rows=int((task.table.scored.held_out > 0).sum()),
        calibration=calibration_curve(task, rule),
        details=assumed.details(metric, rule, adopted.worths),
    )
