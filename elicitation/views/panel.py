"""The experts: how each one's answers hang together, and how they differ from each other."""

from collections.abc import Iterator

import numpy as np

from elicitation.search.interviews import Stage
from elicitation.study.results.panel import Member, Panel
from elicitation.study.results.record import Study
from elicitation.views import cards, charts, words
from elicitation.views.boundary_chart import BoundaryChart
from elicitation.views.markup import (
    Block,
    aside,
    heading,
    note,
    paragraph,
    ranged,
    table,
    tag,
    when,
)
from elicitation.views.words import about, percent
from metrics import Confusion

SETTLEMENTS = {"median": "The median", "least_regret": "The least worst regret"}
_HEIGHT = 360


def consistency(study: Study, member: Member) -> Iterator[Block]:
    interview = member.interview
    checks, conflicts = len(interview.replies(Stage.CHECK)), interview.conflicts
    passed = (
        f"{checks - len(interview.failed_checks)} of {checks} unannounced checks agree with it."
    )
    passed = passed if checks else "The interview ended before its checks."
    if not conflicts:
        yield note(f"The answers hang together: none goes against the result. {passed}", "good")
        return
    yield note(
        f"{len(conflicts)} of {len(interview.replies())} answers "
        f"{'goes' if len(conflicts) == 1 else 'go'} against the result. {passed} "
        + ("One slip does little harm." if len(conflicts) == 1 else "Treat the result with care.")
    )
    yield cards.answers(interview, study.leg_wordings, conflicts)


def roster(study: Study, panel: Panel) -> Block:
    def row(member: Member) -> list[str]:
        sitting, interview = member.sitting, member.interview
        done = len(interview.replies())
        state = f"{done} of about {interview.expected} answered" if sitting.steps else "not started"
        state = ("finished" if member.finished else state) + when(sitting.revoked, ", link revoked")
        state += when(sitting.left_out, ", left out by the owner")
        ratios = ["–"] * len(study.scoring.legs)
        if member.finished:
            ratios = [
                ranged(about(e.cost_ratio), words.span(*e.interval)) for e in interview.estimates
            ]
        return [sitting.name, state, *ratios, "; ".join(member.flags) or "none"]

    head = ["Expert", "State", *ratio_names(study), "Flags"]
    return table("The experts", head, map(row, panel.members), kind="words")


def ratio_names(study: Study) -> list[str]:
    scoring = study.scoring
    if not scoring.many_classes:
        return ["Cost ratio"]
    return [f"Cost of missing “{scoring.classes[leg.label]}”" for leg in scoring.legs]


def ratios_chart(study: Study, panel: Panel, leg: int) -> Block:
    """Each finished expert's ratio and range, beside the two settlements."""
    members = [member for member in panel.members if member.finished]
    members.sort(key=lambda member: member.interview.estimates[leg].cost_ratio)
    estimates, traces = [member.interview.estimates[leg] for member in members], []
    for row, (member, estimate) in enumerate(zip(members, estimates, strict=True)):
        colour, symbol = (charts.BLUE, "circle") if member.counts else (charts.GREY, "x")
        hover = [f"{about(estimate.cost_ratio)} ({words.span(*estimate.interval)})"]
        traces.append(charts.line(estimate.interval, [row, row], colour=colour, width=4))
        traces.append(charts.dots(estimate.cost_ratio, row, "", colour, symbol, hover=hover))
    rows = (-0.6, len(members) - 0.4)
    if panel.median and panel.least_regret and len(panel.counted) > 1:
        for name, settlement, style in (
            (SETTLEMENTS["median"], panel.median, (charts.GREEN, "dash")),
            (SETTLEMENTS["least_regret"], panel.least_regret, (charts.ORANGE, "dot")),
        ):
            traces.append(charts.line([settlement.ratios[leg]] * 2, rows, name, *style))
    ends = np.array([estimate.interval for estimate in estimates])
    names = [charts.literal(member.sitting.name[:24]) for member in members]
    return charts.chart(
        "Each expert's cost ratio with its range. The table of experts has the same figures.",
        traces,
        charts.axis(ratio_names(study)[leg], (ends.min() / 1.6, ends.max() * 1.6), type="log"),
        charts.axis("", rows, tickvals=list(range(len(names))), ticktext=names, showgrid=False),
        height=max(_HEIGHT, 130 + 26 * len(members)),
    )


def on_the_boundary(study: Study, panel: Panel, leg: int) -> Block:
    """Each counted expert's best rule. Experts who share one share its mark."""
    boundary = study.scoring.legs[leg].boundary
    names: dict[Confusion, list[str]] = {}
    picture = BoundaryChart({None: boundary}, study.leg_wordings[leg])
    for member in panel.counted:
        estimate = member.interview.estimates[leg]
        point = boundary.best(estimate.metric).confusion
        names.setdefault(point, []).append(member.sitting.name)
        picture.level_line("", estimate.cost_ratio, point, faint=True)
    for point, sharing in names.items():
        picture.mark(
            sharing[0][:24] + when(len(sharing) > 1, f" and {len(sharing) - 1} more"), point
        )
    return picture.draw(zoom=True, height=_HEIGHT)


def disagreement(study: Study, panel: Panel) -> Iterator[Block]:
    if panel.median is None or panel.least_regret is None or len(panel.counted) < 2:
        return
    changed = f"{words.amount(1000 * panel.changed)} of every {study.wording.case.count(1000)}"
    yield heading("Do the experts agree?")
    yield note(
        (
            "They disagree: their differences are larger than their own uncertainty."
            if panel.disagree
            else "They agree, as far as their own uncertainty lets one tell."
        )
        + f" The two who are farthest apart would decide {changed} differently.",
        "warning" if panel.disagree else "good",
    )
    both = panel.median, panel.least_regret
    rows = [
        [name, *(about(settlement.ratios[leg]) for settlement in both)]
        for leg, name in enumerate(ratio_names(study))
    ]
    rows.append(["Worst regret", *(percent(max(settlement.regrets)) for settlement in both)])
    for i, member in enumerate(panel.counted):
        regrets = (percent(settlement.regrets[i]) for settlement in both)
        rows.append([f"{member.sitting.name}: regret", *regrets])
    head = ["Two ways to settle it", *SETTLEMENTS.values()]
    yield table(head[0], head, rows, marked=len(study.scoring.legs))
    yield aside(
        "An expert's regret is how much more the errors cost, by that expert's own metric, than "
        "they would under the rule that they would choose alone."
    )


def transcript(study: Study, member: Member) -> Iterator[Block]:
    if member.finished:
        for pair in zip(member.interview.estimates, study.leg_wordings, strict=True):
            yield paragraph(words.verdict(*pair))
    if member.sitting.comment:
        yield paragraph(tag("b", "Comment: "), member.sitting.comment)
    if member.sitting.steps:
        yield cards.answers(member.interview, study.leg_wordings)
