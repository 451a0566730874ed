"""A picture is an element that holds its data, which a script draws. One replays an interview."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from elicitation.search.interview import Interview, Narrowing, Stage
from elicitation.search.questions import Choice, Question
from elicitation.study.wording import Wording
from elicitation.views.kit.markup import paragraph, sentence_case, tag
from metrics import Boundary, Confusion

_MOST_CORNERS = 500
SOURCES = [
    Path(__file__).with_name(f"{name}.js")
    for name in ("elements", "plot", "feasible", "linked", "player", "replay")
]


def bundle(name: str, sources: Iterable[Path]) -> str:
    """Join scripts into one that keeps its names to itself, and runs once for each page."""
    code = "\n".join(source.read_text("utf-8") for source in sources)
    return f"window.{name} ??= (() => {{\n{code}\nreturn true\n}})()"


SCRIPT = bundle("whichmetricPictures", SOURCES)


def picture(kind: str, data: dict[str, Any], *fallback: str) -> Markup:
    """`kind` names the function that draws `data`. `fallback` is shown where no script runs."""
    packed = htmlsafe_json_dumps(data, json.dumps, separators=(",", ":"), allow_nan=False)
    return tag("div", *fallback, kind="picture", data_picture=kind, data_json=str(packed))


def points(rules: Confusion, total: float) -> list[Any]:
    """A rule as the point [TP, TN] out of `total` cases, or an array of rules as a list of them."""
    scaled = rules.per(total)
    return np.stack([scaled.tp, scaled.tn], axis=-1).round(10).tolist()


def corners(boundary: Boundary, total: float) -> list[Any]:
    """A boundary's corners as points. Of a smooth one, no more are kept than the eye can use."""
    kept = np.unique(np.linspace(0, len(boundary) - 1, _MOST_CORNERS).round().astype(int))
    return points(boundary.upper[kept], total)


def angles(ratios: tuple[float, float]) -> list[float]:
    """Convert a range of cost ratios to angles. The higher ratio is the lower angle."""
    return [math.atan2(1, ratio) for ratio in reversed(ratios)]


def words_of(wording: Wording) -> dict[str, Any]:
    return {
        "miss": asdict(wording.miss),
        "alarm": asdict(wording.false_alarm),
        "positives": sentence_case(f"{wording.case.many} that {wording.condition}"),
    }


_CHOICES = {Choice.FIRST: "A", Choice.SECOND: "B", Choice.EQUAL: "same", Choice.NEITHER: "neither"}
_OPENING = (
    "The range starts wide, at the angles that are plausible on these data. Each answer makes one "
    "side of it less likely, so a slip can be outvoted."
)
_CHECK = "This pair only checks the earlier answers, so the range stays."


def replay(interview: Interview, wording: Wording, live: bool = False) -> Markup:
    """Draw the search from its start or, if `live`, at the question that is being asked."""
    data = replay_data(interview, wording)
    questions, turn = data["run"]["questions"], interview.turn
    if live and turn and turn.stage is not Stage.PRACTICE and isinstance(turn.question, Question):
        left = angles(interview.elicited.relative_costs[0].interval)
        questions.append(_pair(turn.question, interview.plan.total) | {"range": left})
    data["step"] = len(questions) if live else 0
    return picture("replay", data, paragraph("The search on the boundary, answer by answer."))


def replay_data(interview: Interview, wording: Wording) -> dict[str, Any]:
    boundary, total, answers = interview.plan.boundary, interview.plan.total, interview.replay()
    assert boundary is not None
    start = answers[0].before if answers else interview.elicited.relative_costs[0].interval
    run = run_of(start, answers, total) | {"opening": _OPENING}
    return {"boundary": corners(boundary, total), "words": words_of(wording), "run": run}


def run_of(start: tuple[float, float], answers: Iterable[Narrowing], total: int) -> dict[str, Any]:
    """`start` is the range of the cost ratio before the first of the answers."""
    questions = [
        _pair(each, total)
        | {"choice": _CHOICES[each.choice], "range": angles(each.after)}
        | ({"note": _CHECK} if each.stage is Stage.CHECK and each.before == each.after else {})
        for each in answers
    ]
    return {"start": angles(start), "questions": questions}


def _pair(pair: Question | Narrowing, total: int) -> dict[str, Any]:
    return {"a": points(pair.first, total), "b": points(pair.second, total)}
