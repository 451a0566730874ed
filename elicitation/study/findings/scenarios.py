"""What a scenario comes to, on the tuning rows."""

from dataclasses import dataclass, replace

from elicitation.study.kinds.task import Task, per_task
from elicitation.study.record import Scenario
from elicitation.study.rules.rules import Rule
from elicitation.study.rules.safety import SafetyMargin
from metrics import Constraints
from metrics.decisions.regret import Metric, regret
from metrics.decisions.tally import Tally


@dataclass(frozen=True, eq=False)
class Outcome:
    """A scenario's rule and its tally, out of so many `cases`. `kind` is the task's name.

    `unlimited` is the tally of the best rule for its metric, with no limit and no given threshold.
    `metric` is in the form that the task takes, and `constraints` include the study's own.
    """

    scenario: Scenario
    kind: str
    metric: Metric
    cases: int
    rule: Rule
    tally: Tally
    unlimited: Tally
    constraints: Constraints

    @property
    def price(self) -> float:
        """The regret against the best rule with no limit."""
        return float(regret(self.metric, self.tally, self.unlimited))


def task_under(task: Task, scenario: Scenario) -> Task:
    return task.assuming(scenario.prevalence, scenario.score)


def constraints_of(task: Task, scenario: Scenario) -> Constraints:
    """Return the scenario's limits, with those of the study that it does not replace."""
    own, of_study = scenario.constraints, task.constraints
    if not own:
        return of_study
    way = (own if own.is_between_groups else of_study).groups_in_rule
    return replace(own.with_bounds(of_study.bounds | own.bounds), groups_in_rule=way)


@per_task(16)
def safety_margin_of(task: Task, scenario: Scenario) -> SafetyMargin | None:
    """Return what it costs to be sure of the limits, unless the threshold was chosen by hand."""
    if scenario.cut:
        return None
    return task_under(task, scenario).safety_margin(scenario.metric, constraints_of(task, scenario))


@per_task(128)
def run_scenario(task: Task, scenario: Scenario) -> Outcome:
    assumed = task_under(task, scenario)
    best = assumed.best_rule(scenario.metric)
    constraints = constraints_of(task, scenario)
    rule = scenario.cut or assumed.best_rule(scenario.metric, constraints)
    cases = scenario.volume or task.total
    tally, unlimited = (assumed.tally(each).per(cases) for each in (rule, best))
    metric = assumed.own_metric(scenario.metric)
    return Outcome(scenario, task.name, metric, cases, rule, tally, unlimited, constraints)
