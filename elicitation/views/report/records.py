"""The record of a panel as two tables, for whoever wants to analyse it themselves."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from elicitation.search.interview import Picked, Reply, Stage, StatedLimit
from elicitation.search.questions import harms_of
from elicitation.study.panel.members import in_money
from elicitation.study.panel.panel import Member, Panel
from elicitation.study.wording import Vocabulary
from elicitation.tables import write_csv
from elicitation.views.interview import cards, limits, shortlist
from elicitation.views.panel import roster

_ANSWER_COLUMNS = (
    *("expert", "round", "step", "time", "seconds", "stage", "answer", "undone"),
    *("harm_1", "a_1", "b_1", "harm_2", "a_2", "b_2", "detail"),
)
_Row = dict[str, Any]


def answers_csv(panel: Panel) -> bytes:
    """A row for each answer, with how much of each of its two harms the systems A and B did."""
    rows = [row for member in panel.members for row in _answers(member, panel.vocabulary)]
    return write_csv(pd.DataFrame(rows, columns=_ANSWER_COLUMNS))


def _answers(member: Member, vocabulary: Vocabulary) -> Iterator[_Row]:
    log, times = member.expert.log, member.expert.times
    for place, step in enumerate(log.steps):
        if isinstance(step, Reply):
            yield {
                "expert": member.name,
                "round": member.expert.round,
                "step": place + 1,
                "time": _instant(times[place]),
                "seconds": round(times[place] - times[place - 1], 1) if place else None,
                "stage": str(step.turn.stage),
                "undone": _yes_or_no(place not in log.standing),
                **_exchange(step, vocabulary),
            }


def _exchange(reply: Reply, vocabulary: Vocabulary) -> _Row:
    question, choice = reply.turn.question, reply.choice
    if isinstance(choice, StatedLimit):
        return {"answer": "limit", "detail": limits.stated(question, choice, vocabulary)}
    if isinstance(choice, Picked):
        asked = shortlist.asked(reply.turn, vocabulary)
        return {"answer": shortlist.answered(choice, vocabulary), "detail": asked}
    answer: _Row = {"answer": {"first": "a", "second": "b"}.get(choice, str(choice))}
    if reply.turn.stage is Stage.CONFIRM:
        return answer | {"detail": cards.in_brief(question.rule, vocabulary)}
    a, b = harms_of(question.first), harms_of(question.second)
    for number, harm in enumerate(question.differing, 1):
        name = vocabulary.harms[harm].many
        answer |= {f"harm_{number}": name, f"a_{number}": a[harm], f"b_{number}": b[harm]}
    return answer


def experts_csv(panel: Panel) -> bytes:
    """A row for each interview. One that has several costs has the columns of each."""
    return write_csv(pd.DataFrame([_expert(panel, member) for member in panel.members]))


def _expert(panel: Panel, member: Member) -> _Row:
    expert = member.expert
    return {
        "expert": member.name,
        "round": expert.round,
        "state": roster.state([member]),
        "counts": _yes_or_no(member.counts),
        "answers": member.standing.answered,
        "confirmed": _yes_or_no(member.confirmed),
        "limits": roster.limits_of(panel, member),
        "warnings": "; ".join(member.flags),
        "consented": expert.consented and _instant(expert.consented),
        "consent": expert.consent,
        "comment": expert.comment,
        **(_cost_columns(panel, member) if member.finished else {}),
    }


def _cost_columns(panel: Panel, member: Member) -> _Row:
    """A cost that was never asked about is left empty."""
    relative_costs, vocabulary = member.elicited.relative_costs, panel.vocabulary
    row: _Row = {}
    for relative in relative_costs:
        harm, against = vocabulary.harms[relative.harm], vocabulary.harms[relative.against]
        name = "cost_ratio" if len(relative_costs) == 1 else f"{against.many} for one {harm.one}"
        if unit := vocabulary.known.get(relative.against):
            name, relative = f"cost of one {harm.one}", in_money(relative, unit)
        figures = [float(f"{each:.4g}") for each in (relative.ratio, *relative.interval)]
        cells = [*figures, relative.bound] if relative.asked else [None] * 4
        row |= dict(zip((name, f"{name}_low", f"{name}_high", f"{name}_bound"), cells, strict=True))
    return row


def _instant(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")


def _yes_or_no(truth: bool | None) -> str | None:
    return None if truth is None else "yes" if truth else "no"
