"""The table of experts: one row for each person, which can be searched and sorted."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from elicitation.study.panel.panel import Member, Panel
from elicitation.views.kit import words
from elicitation.views.kit.markup import table, when
from elicitation.views.panel.spread import Cost

_SIGNED = {True: "yes", False: "no", None: "not asked"}


class Row(NamedTuple):
    """`member` is the person's last finished interview or, until there is one, their latest."""

    cells: list[str]
    member: Member
    ratio: float | None


ORDERS: dict[str, Callable[[Row], Any]] = {
    "Order of arrival": lambda row: row.member.person,
    "Name": lambda row: row.member.name.casefold(),
    "Highest answer first": lambda row: -(row.ratio or 0),
    "Lowest answer first": lambda row: (row.ratio is None, row.ratio),
    "Most warnings first": lambda row: -len(row.member.flags),
    "Unfinished first": lambda row: row.cells[1].startswith("finished"),
}


def rows_of(panel: Panel, costs: Sequence[Cost]) -> list[Row]:
    """Return a row for each person, with each of these costs by round. The first cost sorts."""
    rounds, has_limits = _rounds(panel), _has_limits(panel)

    def row(theirs: list[Member]) -> Row:
        finished = {member.expert.round: member for member in theirs if member.finished}
        member = finished[max(finished)] if finished else theirs[-1]
        figures = [
            cost.figure(cost.of_member(finished[n])) if n in finished else "–"
            for cost in costs
            for n in rounds
        ]
        cells = [member.name, state(theirs), *figures]
        if has_limits:
            limits = {n: limits_of(panel, member) or "none" for n, member in finished.items()}
            cells += [limits.get(n, "–") for n in rounds]
        cells += [_SIGNED[member.confirmed] if finished else "–", "; ".join(member.flags) or "none"]
        first = costs[0].oriented(costs[0].of_member(member)) if finished and costs else None
        return Row(cells, member, first.known if first and first.asked else None)

    return [row(theirs) for theirs in panel.people.values()]


def found(rows: Sequence[Row], sought: str, order: str) -> list[Row]:
    """Return the rows that hold every word that is sought, in a cell or in the comment."""

    def matches(row: Row) -> bool:
        text = " ".join([*row.cells, row.member.expert.comment]).casefold()
        return all(word in text for word in sought.casefold().split())

    return sorted(filter(matches, rows), key=ORDERS[order])


def roster(panel: Panel, costs: Sequence[Cost], rows: Sequence[Row]) -> Markup:
    rounds = _rounds(panel)
    names = [column_name(panel, cost) for cost in costs] + ["Limits"] * _has_limits(panel)
    by_round = [name + when(len(rounds) > 1, f", round {n}") for name in names for n in rounds]
    head = ["Expert", "State", *by_round, "Signed", "Warnings"]
    return table("The experts", head, (row.cells for row in rows), kind="words")


def column_name(panel: Panel, cost: Cost) -> str:
    is_the_ratio = len(panel.vocabulary.harms) == 2 and not (cost.is_turned or cost.unit)
    return "Cost ratio" if is_the_ratio else cost.label


def state(theirs: Sequence[Member]) -> str:
    """Say how far a person has come. `theirs` are their interviews, from first to latest."""
    latest = theirs[-1]
    expert = latest.expert
    if latest.finished:
        said = "finished" + when(not expert.log.finished, ", and answering more")
    else:
        said = f"{expert.log.answered} answered so far" if expert.log.steps else "not started"
    said += when(len(theirs) > 1, f" in round {expert.round}")
    said += when(any(member.expert.comment for member in theirs), ", commented")
    return said + when(expert.revoked, ", link revoked") + when(expert.left_out, ", left out")


def limits_of(panel: Panel, member: Member) -> str:
    if not member.finished:
        return ""
    return "; ".join(words.limit_clauses(member.elicited.constraints, panel.vocabulary))


def _rounds(panel: Panel) -> list[int]:
    return sorted({member.expert.round for member in panel.members if member.finished})


def _has_limits(panel: Panel) -> bool:
    return any(member.finished and member.elicited.constraints for member in panel.members)
