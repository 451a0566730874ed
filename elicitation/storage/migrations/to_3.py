"""From version 2 of each document to version 3.

Versions 1 and 2 worked an interview's result out from its log at every visit. Each end of an
interview is given its conclusion here, once, by the present estimator.
"""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import permutations
from typing import Any

from elicitation.errors import InputError
from elicitation.search.interview import Interview, InterviewLog, Reply, Request, Stage, Step
from elicitation.storage.formats.base import SCHEMAS, as_json
from elicitation.storage.formats.scores import scored_table
from elicitation.storage.formats.study import StoredStudy, dump_step, load_step
from elicitation.study.findings.findings import adopted_metric, chosen_rule
from elicitation.study.interviews import plan_of
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import AdoptedRule
from elicitation.study.wording import Wording

Json = dict[str, Any]

_ACTIONS = ["pass", "flag", "review"]
_HARMS = [  # The harm of each action, its amount, and its cells as [true class, action, share].
    ("miss", "missed_amount", [[1, 0, 1]]),
    ("false_alarm", "false_alarm_amount", [[0, 1, 1]]),
    ("review", "review_amount", [[0, 2, 1], [1, 2, 1]]),
]


def metric_file_to_3(old: Json) -> Json:
    target, classes = old["target"], old["classes"]
    positive = classes[1:] if len(classes) == 2 else []
    size = 3 if "review" in dict(old["rule"].get("costs", ())) else 2
    return old | {
        "version": 3,
        "rule": _rule_to_3(old["rule"]),
        "actions": _ACTIONS[:size] if positive else classes,
        "inputs": list(map(_column_to_3, old["inputs"])),
        "figures": old["figures"] and _without(old["figures"], "limit_noise"),
        "settings": old["settings"] or _least_settings(target, positive),
        "wording": old["wording"] or asdict(Wording.guess(target, target, positive)),
    }


def sign_off_to_3(old: Json) -> Json:
    return old | {"deployment": metric_file_to_3(old["deployment"])}


def export_to_3(old: Json, files: Mapping[str, bytes]) -> Json:
    signed = [each | {"sign_off": sign_off_to_3(each["sign_off"])} for each in old["signed"]]
    return old | {"study": study_to_3(old["study"], files), "signed": signed}


def study_to_3(old: Json, files: Mapping[str, bytes]) -> Json:
    """`files` hold the study's table and scores."""
    summary = _summary_to_3(old["summary"])
    task = task_for(scored_table(SCHEMAS[DataSummary].of(summary).value(), files.__getitem__))
    new = old | {
        "summary": summary,
        "options": _without(old["options"], "cut", "revealed"),
        "experts": [_expert_to_3(expert, old["summary"], task) for expert in old["experts"]],
        "adopted_rule": None,
    }
    study = StoredStudy.of(new).value()
    with suppress(InputError):  # Result explains a scenario that no rule can meet.
        if study.adopted_scenario and (held := adopted_metric(study, task)):
            rule = AdoptedRule(held.metric, held.constraints, chosen_rule(task, held))
            new["adopted_rule"] = as_json(AdoptedRule, rule)
    return new


def _expert_to_3(old: Json, summary: Json, task: Task) -> Json:
    log = log_to_3(old, summary, task) if old["log"] else []
    return old | {"log": log, "plan": "thorough" if old["plan"] == "thorough" else "short"}


def _summary_to_3(old: Json) -> Json:
    roles = [role | {"column": _column_to_3(role["column"])} for role in old["roles"]]
    warnings = [
        each | {"setting": "weights_are"} if each["setting"] == "counts" else each
        for each in old["warnings"]
    ]
    return _without(old, "trade_offs") | {"roles": roles, "warnings": warnings}


def _column_to_3(old: Json) -> Json:
    """Version 1 read “<0.01” as a gap and divided a percentage by 100, and its models still do."""
    is_of_version_1 = old.get("first_release", False)
    habits = dict.fromkeys(("limits_are_gaps", "divides_percent"), is_of_version_1)
    return _without(old, "first_release") | habits


def _rule_to_3(old: Json) -> Json:
    if old["kind"] == "gains":
        return _gain_rule_to_3(old)
    if old["kind"] == "costs":
        return _cost_rule_to_3(old)
    threshold = old.get("threshold")
    is_long = isinstance(threshold, float) and 0 < threshold < 1 and len(repr(threshold)) > 14
    return old | {"rounded": float(f"{threshold:.4g}")} if is_long else old


def _gain_rule_to_3(old: Json) -> Json:
    gains, classes = old["matrix"], list(range(len(old["matrix"])))
    pairs = list(permutations(classes, 2))
    specs = [{"name": pair, "cells": [[*pair, 1]]} for pair in pairs]
    decision = {"classes": len(gains), "actions": classes, "specs": specs, "preference": classes}
    return {
        "kind": "least_cost",
        "decision": decision,
        "costs": [[(i, j), gains[i][i] - gains[i][j]] for i, j in pairs],
        "amounts": [],
        "probabilities": _without(old, "kind", "matrix"),
    }


def _cost_rule_to_3(old: Json) -> Json:
    costs, amounts, specs = dict(old["costs"]), dict(old["amounts"]), []
    size = 3 if "review" in costs else 2
    for harm, amount, cells in _HARMS[:size]:
        specs.append({"name": harm, "cells": cells})
        if amount in amounts:
            specs.append({"name": amount, "cells": cells, "counted_by": harm})
    if costs.get("review") == 0:
        # A free review never took a certain case. No probability counts as 0 any more, so it takes
        # a tiny cost to keep that so, and a larger one where amounts multiply the other costs.
        costs["review"] = (1e-7 if amounts else 4e-12) * max(costs.values())
    decision = {"classes": 2, "actions": _ACTIONS[:size], "preference": [1, 0, 2][:size]}
    scores = [old["score"]] if old["score"] else []
    return {
        "kind": "least_cost",
        "decision": decision | {"specs": specs},
        "costs": list(costs.items()),
        "amounts": old["amounts"],
        "probabilities": {"scores": scores, "reversed": old["reversed"], "curve": old["curve"]},
    }


def _least_settings(target: str, positive: list[str]) -> Json:
    """All that a `metric.json` of version 1 tells of how its study was set up."""
    return {
        "target": target,
        "positive": [value for values in positive for value in values.split(" or ")],
        **dict.fromkeys(("scores", "reverse", "ignore"), ()),
        **dict.fromkeys(("split_by", "time", "weight", "counts", "prevalence")),
        **{"model": "auto", "method": "plugin", "search": "bisection", "seed": 0},
    }


def _without(old: Json, *keys: str) -> Json:
    return {key: value for key, value in old.items() if key not in keys}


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
