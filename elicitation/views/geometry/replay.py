"""An interview drawn on its boundary, answer by answer."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from elicitation.search.interview import Interview, Narrowing, Stage
from elicitation.search.questions import Choice, Question
from elicitation.study.wording import Wording
from elicitation.views.geometry.picture import angles, corners, picture, points, words_of
from elicitation.views.kit.markup import paragraph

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
