"""What the What if page finds about a scenario, on the tuning rows."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from elicitation.errors import InputError
from elicitation.study.findings import findings
from elicitation.study.findings.accuracy import DecisionCurve, decision_curve
from elicitation.study.findings.fairness import impact_ratio
from elicitation.study.findings.scenarios import Outcome, run_scenario, task_under
from elicitation.study.kinds.flag import FlagTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.choose_threshold import ThresholdChooser, rebased
from elicitation.study.rules.rules import Rule, ThresholdRule
from metrics import CostMetric, RatioMetric
from metrics.decisions.decision import GAP
from metrics.decisions.limits import GroupsInRule
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally

EXPERTS, STATED = "The experts' rule", "The rule for the stated costs"


@dataclass(frozen=True, eq=False)
class Entry:
    """A named rule and its tally. The scenario decides `changed` of the cases otherwise."""

    name: str
    rule: Rule
    tally: Tally
    changed: float = 0.0


@dataclass(frozen=True, eq=False)
class SavedScenarios:
    """Scenarios to judge by the metric of the `yardstick`, and out of its number of cases."""

    outcomes: tuple[Outcome, ...]
    adopted: Scenario | None
    yardstick: Outcome


def experts_scenario(study: Study, task: Task) -> Scenario | None:
    """Return the interviews' result, or the owner's stated costs, as a scenario to start from."""
    found = findings.elicited_metric(study, task)
    if found is None:
        return None
    form = "money" if found.in_money and "money" in task.forms else task.forms[0]
    name, metric = STATED if found.is_stated else EXPERTS, found.metric
    return Scenario(name, metric, found.constraints, form=form if metric.is_linear else None)


def expected_if_adopted(study: Study, task: Task, outcome: Outcome) -> Tally | None:
    """Return Result's estimate, out of the outcome's cases, if Result is about the same rule.

    Other rules get none, since choosing among them by it would spoil it.
    """
    adopted = findings.adopted_metric(study, task)
    if adopted is None or adopted.prevalence != outcome.scenario.prevalence:
        return None
    rule = findings.rule_of(study, task, adopted)
    if rule.score_columns != outcome.rule.score_columns or task.changed(rule, outcome.rule):
        return None
    return findings.expected_of(task, adopted, rule).per(outcome.cases)


def _entry(task: Task, outcome: Outcome, name: str, rule: Rule) -> Entry:
    """Count another rule under the outcome's assumptions."""
    assumed = task.assuming(outcome.scenario.prevalence, *rule.score_columns[:1])
    changed = task.assuming(outcome.scenario.prevalence).changed(outcome.rule, rule)
    return Entry(name, rule, assumed.tally(rule).per(outcome.cases), outcome.cases * changed)


def experts_entry(task: Task, outcome: Outcome, experts: Scenario) -> Entry | None:
    """Return the experts' rule at the outcome's prevalence, if their limits can be kept there."""
    try:
        theirs = run_scenario(task, replace(experts, prevalence=outcome.scenario.prevalence))
    except InputError:
        return None
    return _entry(task, outcome, experts.name, theirs.rule)


def baselines_of(task: Task, outcome: Outcome) -> list[Entry]:
    """Return the default rule, and then each single action for all cases."""
    rules = task_under(task, outcome.scenario).baselines(outcome.rule, outcome.scenario.metric)
    return [_entry(task, outcome, name, rule) for name, rule in rules.items()]


def saved_scenarios(
    study: Study, task: Task, yardstick: Scenario | None = None
) -> SavedScenarios | None:
    """Return the saved scenarios with the experts' own. By default the adopted one judges them."""
    if not study.scenarios and not study.adopted_scenario:
        return None
    experts, adopted = experts_scenario(study, task), study.adopted_scenario
    listed = list(dict.fromkeys(filter(None, (experts, *study.scenarios, adopted))))
    outcomes = tuple(run_scenario(task, scenario) for scenario in listed)
    judge = run_scenario(task, yardstick or adopted or listed[0])
    return SavedScenarios(outcomes, adopted or experts, judge)


def ways_with_groups(task: Task) -> tuple[GroupsInRule, ...]:
    """Return the ways in which this study's rule can use its groups. Inferring needs a model."""
    return ("never", "inferred", "read") if task.summary.model else ("never", "read")


def frontiers(task: Task, outcome: Outcome) -> dict[str, np.ndarray]:
    """Return impact ratios, and under them their regrets against the rule with no such limit.

    Each way of using the groups has its best rules, and "scenario" has the scenario's own.
    """
    assumed, found = task_under(task, outcome.scenario), {"scenario": [outcome.tally]}
    metric = assumed.own_metric(outcome.scenario.metric)
    for way in ways_with_groups(task):
        found[way] = [tally for *_, tally in assumed.frontier(metric, outcome.constraints, way)]
    if isinstance(metric, CostMetric):  # The gap is what is bought, so it is no part of the price.
        metric = replace(metric, costs={h: cost for h, cost in metric.costs.items() if h != GAP})

    def frontier(stack: Tally) -> np.ndarray:
        ratios = np.nan_to_num(impact_ratio(stack), nan=1)
        return np.array([ratios, regret(metric, stack, found["never"][0])])

    return {way: frontier(Tally.stack(tallies)) for way, tallies in found.items()}


def tuning_under(task: Task, scenario: Scenario) -> ThresholdChooser:
    """Return the thresholds of a task whose assumptions include "cut"."""
    return cast(FlagTask, task_under(task, scenario)).tuning


def cost_ratio(outcome: Outcome) -> float | None:
    """Return the metric's cost ratio at its best rule, if the rule is a single threshold."""
    metric = outcome.scenario.metric
    if not isinstance(metric, RatioMetric) or not isinstance(outcome.rule, ThresholdRule):
        return None
    return max(float(np.nan_to_num(metric.cost_ratio_at(outcome.unlimited.confusion))), 0)


def curve_of(task: Task, outcome: Outcome) -> DecisionCurve:
    """Return the decision curve of the scores that a rule for two classes reads."""
    scored, prevalence = task.table.scored, outcome.scenario.prevalence
    scores = outcome.rule.score_columns
    rows = task.rows(scored.at_prevalence(scored.tuning, task.summary.settings.prevalence))
    any_cut = ThresholdRule(0, next(iter(scores), None))
    probabilities, outcomes = task.assuming(None, *scores).calibration_rows(any_cut, rows) or (
        (),
        (),
    )
    if prevalence is None:
        return decision_curve(probabilities, outcomes, rows.weights)
    own = float(np.average(outcomes, weights=rows.weights))
    weights = scored.at_prevalence(scored.tuning, prevalence)[scored.tuning > 0]
    return decision_curve(rebased(np.asarray(probabilities), own, prevalence), outcomes, weights)
