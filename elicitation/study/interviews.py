"""A study's interviews: the plan that each follows, and the figures of its last screen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from elicitation.errors import InputError
from elicitation.search.interview import Interview, InterviewLog, LimitQuestion, Plan
from elicitation.search.interview.plan import Preference
from elicitation.search.questions import System
from elicitation.study.findings.findings import expected_tally
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.record import Expert
from metrics import Boundary, Confusion, Constraints


def interview_of(task: Task, expert: Expert, earlier: InterviewLog | None = None) -> Interview:
    """`earlier` is the same person's log of the round before. Its limits are put to them again."""
    stated = (earlier.last_finished or earlier).limits if earlier else {}
    limits = tuple(replace(turn.question, earlier=limit) for limit, turn in stated.items())
    plan = plan_of(task, expert.seed, expert.plan == "thorough", limits)
    return _interview(task, plan, expert.log)


@per_task(2048)
def _interview(task: Task, plan: Plan, log: InterviewLog) -> Interview:
    """Kept for a while, with all that it has worked out, since every rerun of a page asks again."""
    return Interview(plan, log)


@per_task(1024)
def plan_of(
    task: Task, seed: int, thorough: bool = False, earlier_limits: tuple[LimitQuestion, ...] = ()
) -> Plan:
    if not task.has_signal:
        raise InputError("These scores carry no signal, so there is no trade-off to ask about.")
    return Plan(
        task.feasible,
        seed,
        thorough,
        task.summary.settings.search,
        task.constraints,
        aims=lambda limits: task.aims(task.held_to(limits)),
        rule_estimate=partial(_rule_estimate, task),
        earlier_limits=earlier_limits,
        known=task.known,
    )


def _rule_estimate(task: Task, preference: Preference, limits: Constraints) -> System:
    """What an expert is asked to sign: the estimate that Result gives for the same rule."""
    metric: Any = preference
    if isinstance(preference, Mapping):
        reference = task.decision.reference(task.known)
        unit = task.known[reference] if reference else 1
        metric = task.metric_of({harm: cost / unit for harm, cost in preference.items()})
    tally = expected_tally(task, metric, task.held_to(limits))
    if isinstance(task.feasible, Boundary):
        return Confusion(*map(float, tally.confusion))
    return {harm: float(tally.harm(harm)) for harm in task.decision.harms}


def verify(task: Task, experts: Iterable[Expert]) -> None:
    """Raise `ValueError` or `LookupError` if some interview cannot be one of this study's."""
    for expert in experts:
        if not expert.log.steps:
            continue
        interview = interview_of(task, expert)
        weighed = [
            (each.harm, each.against) for each in interview.conclude().elicited.relative_costs
        ]
        if finished := expert.log.last_finished:
            if [(each.harm, each.against) for each in finished.elicited.relative_costs] != weighed:
                raise ValueError("A conclusion is about other harms than this study's.")
            _ = finished.conflicts
