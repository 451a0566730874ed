"""What a scenario comes to, on the tuning rows."""

from dataclasses import dataclass

from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario
from elicitation.study.remembered import per_task
from elicitation.study.rules.rules import Rule
from metrics import Constraints
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally


@dataclass(frozen=True, eq=False)
class Outcome:
    """A scenario's rule and what it does, out of the scenario's cases.

    `unlimited` is what the best rule for its metric would do, with no limit and no given cut.
    `price` is the regret against that. `constraints` are the scenario's and the study's.
    """

    scenario: Scenario
    rule: Rule
    tally: Tally
    unlimited: Tally
    price: float
    constraints: Constraints


def task_under(task: Task, scenario: Scenario) -> Task:
    return task.assuming(scenario.prevalence, scenario.score)


def constraints_of(task: Task, scenario: Scenario) -> Constraints:
    """A scenario's own limits and the study's, of which it can replace the cap on a harm."""
    replaced = dict(scenario.constraints.harms_at_most)
    kept = tuple(cap for cap in task.constraints.harms_at_most if cap[0] not in replaced)
    return scenario.constraints & Constraints(harms_at_most=kept)


@per_task(128)
def run_scenario(task: Task, scenario: Scenario) -> Outcome:
    assumed = task_under(task, scenario)
    best = assumed.best_rule(scenario.metric)
    constraints = constraints_of(task, scenario)
    rule = scenario.cut or (
        assumed.best_rule(scenario.metric, constraints) if constraints else best
    )
    tally, unlimited = (assumed.tally(each).per(scenario.cases) for each in (rule, best))
    price = float(regret(assumed.suited(scenario.metric), tally, unlimited))
    return Outcome(scenario, rule, tally, unlimited, price, constraints)
