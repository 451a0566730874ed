"""The interviews of versions 1 and 2, as version 3 stores them.

Those versions worked a result out from the log at every visit. Each end of an interview is given
its conclusion here, once, by the present estimator.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from elicitation.search.interview import Interview, InterviewLog, Reply, Request, Stage, Step
from elicitation.storage.formats.steps import dump_step, load_step
from elicitation.study.interviews import plan_of
from elicitation.study.kinds.task import Task

Json = dict[str, Any]

_NEIGHBOURS = {"stricter": "with_less", "looser": "with_more"}
_VERDICTS = {"stricter": "less_harm", "looser": "more_harm"}
_FIXED_CHECKS, _FIXED_MORE, _FIXED_SHIFT = 3, 4, 8


def log_to_3(expert: Json, summary: Json, task: Task) -> list[Any]:
    """An expert's steps, each in its old place. `expert` and `summary` are of version 2."""
    interview = Interview(plan_of(task, expert["seed"], expert["plan"] == "thorough"))
    for old in expert["log"]:
        step = old if isinstance(old, str) else _reply_to_3(old, summary)
        interview = interview.with_step(load_step(json.dumps(step)))
        is_fixed = expert["plan"] == "fixed" and not interview.finished
        if is_fixed and _is_over(interview.log.standing_steps, len(summary["trade_offs"])):
            interview = _concluded(interview)
    return [json.loads(dump_step(step)) for step in interview.log.steps]


def _reply_to_3(old: Json, summary: Json) -> Json:
    stage, question, choice = old["turn"]["stage"], old["turn"]["question"], old["choice"]
    if stage == "confirm":
        question = {_NEIGHBOURS.get(key, key): value for key, value in question.items()}
        choice = _VERDICTS.get(choice, choice)
    elif stage == "limit":
        kept = "harm", "shown", "out_of"
        question = {"options": [{key: each[key] for key in kept} for each in question["options"]]}
    elif "total" not in question:
        question = question | {"total": sum(question["first"].values())}
        if (classes := len(summary["classes"])) > 2:
            leg = summary["trade_offs"][old["turn"]["leg"]]
            question |= {key: _as_harms(question[key], leg, classes) for key in ("first", "second")}
    return {"turn": {"stage": stage, "question": question}, "choice": choice}


def _as_harms(counts: Json, leg: Json, classes: int) -> list[Any]:
    """Version 1 weighed each class against a reference class, on a boundary of their own."""
    label, reference = leg["label"], leg["reference"]
    sizes = {(label, reference): counts["fn"], (reference, label): counts["fp"]}
    harms = [(true, chosen) for true in range(classes) for chosen in range(classes)]
    return [[harm, sizes.get(harm, 0)] for harm in harms if harm[0] != harm[1]]


def _is_over(steps: Sequence[Step], legs: int) -> bool:
    """Whether an interview of version 1 ended here. It had no last screen.

    It ended after three checks and any further questions that were asked for, or on request.
    """
    checks, owed, stopped, shifting = _FIXED_CHECKS, 0, False, False
    for step in steps:
        if step is Request.SHIFT:
            checks, owed, shifting = 0, _FIXED_SHIFT, True
        elif step is Request.MORE and (shifting or not stopped):
            owed += math.ceil(_FIXED_MORE / legs) * legs
        elif isinstance(step, Reply) and step.turn.stage is Stage.CHECK:
            checks -= 1
        elif isinstance(step, Reply):
            owed = max(owed - 1, 0)
        stopped = step is Request.FINISH
    return stopped or (checks <= 0 and owed == 0)


def _concluded(interview: Interview) -> Interview:
    """The same interview, with the conclusion on its last standing reply."""
    steps = list(interview.log.steps)
    for place in reversed(interview.log.standing):
        if isinstance(last := steps[place], Reply):
            steps[place] = replace(last, conclusion=interview.conclude())
            break
    return Interview(interview.plan, InterviewLog(tuple(steps)))
