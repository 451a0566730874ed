"""SHIM: use views/result/groups.py."""

from typing import Any

from elicitation.study.wording import Vocabulary
from elicitation.views.result import groups as new


def _vocabulary(comparison: Any, wording: Any, names: Any) -> Vocabulary:
    return Vocabulary.of(wording, comparison.groups[0].cases.decision, names)


def action_names(wording: Any, actions: Any, classes: int) -> Any:
    verbs = wording.actions
    flags = (verbs.passing, verbs.flagging, verbs.reviewing)[: len(actions)]
    return wording.class_names(actions) if classes > 2 else flags


def groups(comparison: Any, wording: Any, names: Any) -> Any:
    return new.groups(comparison, _vocabulary(comparison, wording, names))


def verdict(comparison: Any, wording: Any, names: Any) -> Any:
    return new.verdict(comparison, _vocabulary(comparison, wording, names))
