"""The experts by name: what they said, where they differ, and how that is settled."""

from collections.abc import Iterator, Sequence

import numpy as np

from elicitation.search.interview import Stage
from elicitation.study.panel.members import Answers
from elicitation.study.panel.panel import Member, Panel, Settlement
from elicitation.study.record import OpenLink
from elicitation.views.interview import cards
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, heading, note, paragraph, table, tag, when
from elicitation.views.kit.numerals import amount, instant, percent
from elicitation.views.panel import roster, spread
from elicitation.views.panel.spread import COSTS_SHOWN, Cost
from elicitation.views.result.rule_words import in_words
from metrics import Constraints
from metrics.decisions.decision import Harm

FEW = 12
"""A panel of up to so many is drawn name by name."""
_NAMES_SAID, _TRANSCRIPTS, _COLUMNS = 3, 30, 3
SETTLEMENTS = {"median": "The median", "least_regret": "The least worst regret"}


def costs(panel: Panel) -> list[Cost]:
    """Return the costs that were asked about, the most disputed first."""
    return spread.costs_of(panel.spreads, panel.vocabulary) if panel.counted else []


def named(members: Sequence[Member]) -> str:
    names = [member.name for member in members]
    if len(names) > _NAMES_SAID + 1:
        names = [*names[:_NAMES_SAID], f"{len(names) - _NAMES_SAID} others"]
    return words.joined(names)


def basis(panel: Panel) -> str:
    """Whose answers the result rests on, and whose it does not."""
    counted = panel.counted
    if not counted:
        return why_empty(panel)
    if len(counted) == 1:
        (only,) = counted
        by = when(not only.expert.own, f" by {only.name}")
        said = f"From {spread.ANSWER.count(only.standing.answered)}{by}."
    elif panel.how == "median":
        said = f"The median of {len(counted)} experts."
    else:
        said = f"The compromise with the least worst regret among {len(counted)} experts."
    latest = max(panel.rounds)
    if len(counted) > 1 and latest > 1:
        said += f" {len(panel.rounds[latest])} of the {len(counted)} answered in round {latest}."
    refused = [member for member in counted if member.confirmed is False]
    said += when(refused, f" {named(refused)} would not sign what their own answers led to.")
    return said + when(panel.left_out, f" Left out by the owner: {named(panel.left_out)}.")


def why_empty(panel: Panel) -> str:
    if any(member.finished for member in panel.members):
        return "Every finished interview has been left out. Count one again on the Panel page."
    return "Nobody has finished an interview yet."


def headline(panel: Panel) -> str:
    """The spread in one sentence."""
    cost, *others = costs(panel)
    disputed, experts = panel.spreads[cost.place], len(panel.counted)
    if experts == 1:
        (only,) = panel.counted
        return words.elicited_costs(only.elicited.relative_costs, panel.vocabulary, most=1)[0]
    low, high = map(cost.number, cost.ends(disputed))
    between = high if low == high else f"{low} to {high}"
    said = f"one {cost.worse.one} is as bad as {words.counted(between, cost.milder)}"
    said = f"one {cost.worse.one} costs {between}" if cost.unit else said
    if others:
        return f"The {experts} experts differ most on this: {said}."
    return f"To the {experts} experts, {said}. The middle answer is {cost.number(disputed.median)}."


def picture(panel: Panel) -> Iterator[Block]:
    """The spread of the answers that count."""
    cost, *others = costs(panel)
    if others or len(panel.counted) > FEW:
        yield from spread.pictures(Answers(panel.vocabulary, {1: panel.spreads}))
    else:
        yield by_name(panel, cost)


def by_name(panel: Panel, cost: Cost) -> Block:
    """Each counted expert who was asked about one cost, from the lowest to the highest."""
    whole = panel.spreads[cost.place]
    theirs = ((m.name, cost.oriented(cost.of_member(m))) for m in panel.counted)
    ordered = sorted((e for e in theirs if e[1].asked or not whole.asked), key=lambda e: e[1].known)
    alt = f"{cost.in_brief(whole)}. The table of experts has each figure."
    drawn = charts.ranges(ordered, cost.oriented(whole.median), alt)
    key = "A dot is an answer, its bar how far off that may be, and the green line the middle."
    key += when(any(relative.bound for _, relative in ordered), " An arrow is open on one side.")
    return tag("section", tag("h3", cost.question), drawn, kind="cost") + aside(key)


def cohorts(panel: Panel) -> dict[str, OpenLink | None]:
    """Return each group that goes through rounds together: an open link, or None for invitees."""
    links = {f"Open link {n}": link for n, link in enumerate(panel.study.open_links, 1)}
    everyone = {"Invited by name": None, **links}
    return {name: link for name, link in everyone.items() if panel.cohort(link)}


def rounds(panel: Panel, link: OpenLink | None) -> list[Block]:
    """One cohort's rounds side by side, if it has had several."""
    answers = Answers.by_round(panel.vocabulary, panel.cohort(link))
    return list(spread.pictures(answers)) if len(answers.rounds) > 1 else []


def agreement(panel: Panel) -> Iterator[Block]:
    if len(panel.counted) < 2:
        return
    total, case = panel.vocabulary.total, panel.study.wording.case
    cases = f"{amount(total * panel.changed)} of every {case.count(total)}"
    said = "They agree, as far as their own uncertainty lets one tell."
    if panel.disagree:
        said = "They disagree, by more than their own uncertainty explains."
    said += f" The two who are farthest apart would decide {cases} differently."
    asked = [member.confirmed for member in panel.counted if member.confirmed is not None]
    said += when(asked, f" {sum(asked)} of {len(asked)} signed what their own answers lead to.")
    yield note(said, "warning" if panel.disagree else "good")


def limits(panel: Panel) -> Iterator[Block]:
    """The strictest of the experts' limits, and whether the result keeps to them."""

    def said(limit: Constraints) -> str:
        return words.joined(words.limit_clauses(limit, panel.vocabulary))

    each = words.joined([f"{said(limit)} ({named(who)})" for limit, who in panel.strictest.items()])
    if not panel.conflict:
        if each:
            yield note(f"The result keeps to every expert's limits. It must {each}.", "info")
    elif panel.constraints.bounds == panel.task.held_to(panel.limits).bounds:
        yield note(
            "The result keeps to the experts' limits only on average, so it may well break them on "
            f"new cases. They ask that it {each}. {panel.conflict.cause}"
        )
    else:
        own = when(panel.task.constraints, f", and also {said(panel.task.constraints)} (Set up)")
        yield note(
            f"The experts' limits conflict: no rule can be trusted to {each}{own}. So the result "
            "goes by their costs alone. Ask them to loosen a limit, or get a better model.",
            "error",
        )


def who_said_what(panel: Panel) -> Iterator[Block]:
    """Sum the panel up briefly enough for a report's first page, however large it is."""
    yield paragraph(headline(panel))
    if len(costs(panel)) == 1:
        yield from picture(panel)
    yield from agreement(panel)
    yield from limits(panel)


def record(panel: Panel) -> Iterator[Block]:
    """All that the experts said. Of a large panel, the single answers are left to a file."""
    if not panel.members:
        return
    shown = costs(panel)
    yield heading("The experts")
    columns = shown[: max(_COLUMNS // max(len(panel.rounds), 1), 1)]
    yield roster.roster(panel, columns, roster.rows_of(panel, columns))
    if len(panel.counted) > 1:
        if len(shown) > 1:
            yield from picture(panel)
        for name, link in (named_links := cohorts(panel)).items():
            if drawn := rounds(panel, link):
                yield from [aside(f"{name}:")] * (len(named_links) > 1) + drawn
        yield from compared(panel, shown)
    answered = [member for member in panel.members if member.expert.log.steps]
    if len(answered) > _TRANSCRIPTS:
        yield aside(f"Each answer of these {len(answered)} interviews is in the file answers.csv.")
        commented = (member for member in answered if member.expert.comment)
        yield from (paragraph(tag("b", f"{m.name}: "), m.expert.comment) for m in commented)
        return
    for member in answered:
        number = when(len(panel.people[member.person]) > 1, f", round {member.expert.round}")
        yield heading(f"{member.name}: the answers{number}")
        if member.finished:
            yield from consistency(panel, member)
        yield from transcript(panel, member)


def consistency(panel: Panel, member: Member) -> Iterator[Block]:
    log = member.standing
    checks, conflicts = len(log.replies(Stage.CHECK)), log.conflicts
    passed = f"{checks - len(log.failed_checks)} of {checks} unannounced checks agree with it."
    passed = passed if checks else "The interview had no checks."
    if not conflicts:
        yield note(f"The answers hang together: none goes against the result. {passed}", "good")
        return
    yield note(
        f"{len(conflicts)} of {log.answered} answers "
        f"{'goes' if len(conflicts) == 1 else 'go'} against the result. {passed} "
        + ("One slip does little harm." if len(conflicts) == 1 else "Treat the result with care.")
    )
    yield cards.answers(log, panel.vocabulary, conflicts)


def transcript(panel: Panel, member: Member) -> Iterator[Block]:
    expert = member.expert
    if member.finished:
        held = member.elicited
        said = words.elicited_costs(held.relative_costs, panel.vocabulary, bool(held.metric))
        own_limits = roster.limits_of(panel, member)
        yield paragraph(" ".join(said), when(own_limits, f" A rule must {own_limits}."))
    if expert.consented is not None:
        yield paragraph(tag("b", f"Agreed on {instant(expert.consented)}: "), expert.consent)
    if expert.comment:
        yield paragraph(tag("b", "Comment: "), expert.comment)
    if expert.log.steps:
        yield cards.answers(expert.log, panel.vocabulary)


def compared(panel: Panel, costs: Sequence[Cost]) -> Iterator[Block]:
    """Yield a table of both settlements, with each expert's regret or else the worst."""
    both = _both(panel)
    regrets = np.column_stack([panel.regrets(settlement) for settlement in both])
    rows = []
    for cost in costs[:COSTS_SHOWN]:
        settled = (cost.number(each.relative_costs[cost.place]) for each in both)
        rows.append([roster.column_name(panel, cost), *settled])
    rules = [in_words(each.rule, panel.vocabulary).brief for each in both]
    if len(costs) == 1 or rules[0] != rules[1]:
        rows.append(["Rule", *rules])
    marked = len(rows)
    rows.append(["Worst regret", *map(percent, regrets.max(axis=0))])
    rows.append(["Mean regret", *map(percent, regrets.mean(axis=0))])
    everyone = range(len(regrets))
    listed = everyone if len(regrets) <= FEW else set(regrets.argmax(axis=0).tolist())
    answers = {i: costs[0].oriented(costs[0].of_member(panel.counted[i])).known for i in listed}
    for i in sorted(listed, key=answers.__getitem__):
        rows.append([f"{panel.counted[i].name}: regret", *map(percent, regrets[i])])
    head = ["Two ways to settle it", *SETTLEMENTS.values()]
    yield table(head[0], head, rows, marked=marked)
    yield aside(
        "An expert's regret is how much more the errors cost, by that expert's own answers, than "
        "they would under the rule that they would choose alone."
        + when(len(listed) < len(regrets), f" Of the {len(regrets)}, only the worst off are named.")
    )


def trade_off(panel: Panel, cost: Cost) -> Block:
    """Chart each expert's own rule by a cost's two harms. Experts with one rule share a dot."""
    relative = cost.oriented(panel.spreads[cost.place].median)
    harms: tuple[Harm, Harm] = relative.against, relative.harm

    def point(settlement: Settlement) -> tuple[float, ...]:
        tally = settlement.tally.per(panel.vocabulary.total)
        return tuple(float(tally.harm(harm)) for harm in harms)

    def hover(who: str, place: tuple[float, ...]) -> str:
        sizes = zip(map(amount, place), (cost.milder, cost.worse), strict=True)
        return f"{who}: {words.joined([words.counted(*size) for size in sizes])}"

    sharing: dict[tuple[float, ...], list[Member]] = {}
    for member in panel.counted:
        sharing.setdefault(point(panel.alone(member)), []).append(member)
    told = [
        hover(first.name + when(others, f" and {len(others)} more"), place)
        for place, (first, *others) in sharing.items()
    ]
    xs, ys = np.transpose(list(sharing))
    traces = [charts.dots(xs, ys, "An expert alone", size=10, hover=told)]
    styles = (charts.GREEN, "diamond-open", 22), (charts.ORANGE, "square-open", 17)
    settled = dict(zip(SETTLEMENTS.values(), map(point, _both(panel)), strict=True))
    for (name, place), style in zip(settled.items(), styles, strict=True):
        traces.append(charts.dots(place[0], place[1], name, *style, hover=[hover(name, place)]))
    cases = panel.study.wording.case.count(panel.vocabulary.total)
    ends = [(-0.04 * top, 1.1 * top or 1) for top in np.max([*sharing, *settled.values()], axis=0)]
    across = charts.Axis(f"{words.heading_of(cost.milder.many)} in {cases}", ends[0])
    up = charts.Axis(words.heading_of(cost.worse.many), ends[1])
    said = [*told[:FEW], *(hover(*each) for each in settled.items())]
    alt = f"What each rule does in {cases}. {'. '.join(said)}."
    return charts.chart(alt, traces, across, up, height=360)


def _both(panel: Panel) -> tuple[Settlement, Settlement]:
    assert panel.median and panel.least_regret
    return panel.median, panel.least_regret
