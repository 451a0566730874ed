"""What the What if page finds about a scenario, on the tuning rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from elicitation.errors import InputError
from elicitation.study.findings.decision_curve import DecisionCurve, decision_curve
from elicitation.study.findings.findings import elicited_metric
from elicitation.study.findings.scenarios import Outcome, cases_of, run_scenario, task_under
from elicitation.study.kinds.flag import FlagTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario, Study
from elicitation.study.remembered import per_task
from elicitation.study.rules.choose_threshold import Tuning, rebased
from elicitation.study.rules.rules import Rule, ThresholdRule
from metrics import RatioMetric
from metrics.decisions.regret import value
from metrics.decisions.tally import Tally

EXPERTS, THIS = "The experts' rule", "This scenario"


@dataclass(frozen=True, eq=False)
class Entry:
    """A named rule, counted and valued as some one scenario has it, so that a table has one unit.

    `changed` is how many of the cases it decides otherwise than that scenario does.
    """

    name: str
    rule: Rule | None
    tally: Tally
    value: float
    changed: float = 0.0
    scenario: Scenario | None = None
    adopted: bool = False


@dataclass(frozen=True, eq=False)
class Lineup:
    """Rules side by side, out of the cases of the `yardstick` and by its metric."""

    yardstick: Scenario
    cases: int
    entries: tuple[Entry, ...]


def experts_scenario(study: Study, task: Task) -> Scenario | None:
    """What the interviews come to, as a scenario to start from."""
    found = elicited_metric(study, task)
    if found is None:
        return None
    form = task.forms[0] if found.metric.is_linear else None
    return Scenario(EXPERTS, found.metric, found.constraints, form=form)


def entry(task: Task, outcome: Outcome, name: str, rule: Rule) -> Entry:
    """Another rule, under the outcome's own assumptions."""
    scenario = outcome.scenario
    assumed = task.assuming(scenario.prevalence, *rule.score_columns[:1])
    tally = assumed.tally(rule).per(outcome.cases)
    changed = outcome.cases * task.assuming(scenario.prevalence).changed(outcome.rule, rule)
    return Entry(name, rule, tally, _valued(task, scenario, tally), changed)


def experts_entry(task: Task, outcome: Outcome, experts: Scenario) -> Entry | None:
    """Their rule at the outcome's prevalence, if their limits can be kept there."""
    try:
        theirs = run_scenario(task, replace(experts, prevalence=outcome.scenario.prevalence))
    except InputError:
        return None
    return entry(task, outcome, EXPERTS, theirs.rule)


def beside_simpler(task: Task, outcome: Outcome) -> Lineup:
    """The scenario, what would be done by default, and the best that needs no model at all."""
    scenario = outcome.scenario
    baselines = task_under(task, scenario).baselines(outcome.rule, scenario.metric)
    named = (THIS, outcome.rule), next(iter(baselines.items()))
    blind = []
    for action in range(len(task.summary.classes)):
        sums = np.zeros_like(outcome.tally.sums)
        sums[..., action] = outcome.tally.sums.sum(axis=-1)
        tally = replace(outcome.tally, sums=sums)
        blind.append(Entry("No model", None, tally, _valued(task, scenario, tally)))
    best = max(blind, key=lambda each: np.nan_to_num(each.value, nan=-np.inf))
    return Lineup(scenario, outcome.cases, (*(entry(task, outcome, *each) for each in named), best))


def side_by_side(study: Study, task: Task, yardstick: Scenario | None = None) -> Lineup | None:
    """The saved scenarios and the experts' rule. By default they are judged as the result is."""
    if not study.scenarios and not study.adopted_scenario:
        return None
    experts, adopted = experts_scenario(study, task), study.adopted_scenario
    listed: Sequence[Scenario] = list(
        dict.fromkeys(filter(None, (experts, *study.scenarios, adopted)))
    )
    judge = yardstick or adopted or listed[0]

    def saved(scenario: Scenario) -> Entry:
        outcome = run_scenario(task, scenario)
        tally, exported = outcome.tally.per(cases_of(task, judge)), scenario == (adopted or experts)
        worth = _valued(task, judge, tally)
        return Entry(scenario.name, outcome.rule, tally, worth, scenario=scenario, adopted=exported)

    return Lineup(judge, cases_of(task, judge), tuple(map(saved, listed)))


def _valued(task: Task, scenario: Scenario, tally: Tally) -> float:
    return float(value(task.suited(scenario.metric), tally))


def tuning_under(task: Task, scenario: Scenario) -> Tuning:
    """The cuts of a task whose assumptions include "cut"."""
    return cast(FlagTask, task_under(task, scenario)).tuning


def cost_ratio(outcome: Outcome) -> float | None:
    """The scenario's metric as one number, at its best rule, if it is one of a single cut."""
    metric = outcome.scenario.metric
    if not isinstance(metric, RatioMetric) or not isinstance(outcome.rule, ThresholdRule):
        return None
    return max(float(np.nan_to_num(metric.cost_ratio_at(outcome.unlimited.confusion))), 0)


def curve_of(task: Task, outcome: Outcome) -> DecisionCurve:
    """For two classes, on the scores that the scenario's rule goes by."""
    return _curve(task, outcome.rule.score_columns, outcome.scenario.prevalence)


@per_task(8)
def _curve(task: Task, scores: tuple[str, ...], prevalence: float | None) -> DecisionCurve:
    scored = task.table.scored
    rows = task.rows(scored.at_prevalence(scored.tuning, task.summary.settings.prevalence))
    any_cut = ThresholdRule(0, next(iter(scores), None))
    chances, outcomes = task.assuming(None, *scores).confidence(any_cut, rows)
    if prevalence is None:
        return decision_curve(chances, outcomes, rows.weights)
    own = float(np.average(outcomes, weights=rows.weights))
    weights = scored.at_prevalence(scored.tuning, prevalence)[scored.tuning > 0]
    return decision_curve(rebased(chances, own, prevalence), outcomes, weights)
