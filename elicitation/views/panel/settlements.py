"""The two ways to settle a panel, side by side, and what each expert would do alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from elicitation.study.panel.panel import Member, Panel, Settlement
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, table, when
from elicitation.views.kit.numerals import estimate, percent
from elicitation.views.panel import roster
from elicitation.views.panel.spread import COSTS_SHOWN, Cost
from elicitation.views.result.rule_words import in_words
from metrics.decisions.decision import Harm

SETTLEMENTS = {"median": "The median", "least_regret": "The least worst regret"}
_NAMED = 12


def compared(panel: Panel, costs: Sequence[Cost]) -> Iterator[Markup]:
    """Experts are in the order of their answers. Of a large panel, only the worst off are named."""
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
    named = everyone if len(regrets) <= _NAMED else set(regrets.argmax(axis=0).tolist())
    answers = {i: costs[0].oriented(costs[0].of_member(panel.counted[i])).known for i in named}
    for i in sorted(named, key=answers.__getitem__):
        rows.append([f"{panel.counted[i].name}: regret", *map(percent, regrets[i])])
    head = ["Two ways to settle it", *SETTLEMENTS.values()]
    yield table(head[0], head, rows, marked=marked)
    yield aside(
        "An expert's regret is how much more the errors cost, by that expert's own answers, than "
        "they would under the rule that they would choose alone."
        + when(len(named) < len(regrets), f" Of the {len(regrets)}, only the worst off are named.")
    )


def trade_off(panel: Panel, cost: Cost) -> Block:
    """What each expert's own rule does of a cost's two harms. Those who share one share its dot."""
    relative = cost.oriented(panel.spreads[cost.place].median)
    harms: tuple[Harm, Harm] = relative.against, relative.harm

    def point(settlement: Settlement) -> tuple[float, ...]:
        tally = settlement.tally.per(panel.vocabulary.total)
        return tuple(float(tally.harm(harm)) for harm in harms)

    def hover(who: str, place: tuple[float, ...]) -> str:
        sizes = zip(map(estimate, place), (cost.milder, cost.worse), strict=True)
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
    across = charts.axis(f"{words.heading_of(cost.milder.many)} in {cases}", ends[0])
    up = charts.axis(words.heading_of(cost.worse.many), ends[1])
    said = [*told[:_NAMED], *(hover(*each) for each in settled.items())]
    alt = f"What each rule does in {cases}. {'. '.join(said)}."
    return charts.chart(alt, traces, across, up, height=360)


def _both(panel: Panel) -> tuple[Settlement, Settlement]:
    assert panel.median and panel.least_regret
    return panel.median, panel.least_regret
