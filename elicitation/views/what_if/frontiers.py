"""What a higher impact ratio costs, for each way in which a rule can use the groups."""

from collections.abc import Iterator, Mapping

import numpy as np

from elicitation.study.findings.what_if import Frontier
from elicitation.study.wording import Vocabulary
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, note, paragraph, table, when
from elicitation.views.kit.numerals import percent, typed
from metrics.decisions.limits import GroupsInRule

_STYLES = {
    "never": (charts.BLUE, "solid"),
    "inferred": (charts.PINK, "dot"),
    "read": (charts.ORANGE, "dash"),
}


def frontiers(
    found: Mapping[GroupsInRule, Frontier], ours: Frontier, goal: float, vocabulary: Vocabulary
) -> Iterator[Block]:
    """`ours` is the scenario's own rule, and `goal` the impact ratio that the table prices."""

    def row(way: GroupsInRule) -> list[str]:
        extra = found[way].extra_cost_at(goal)
        cost = "out of reach" if extra is None else f"+{percent(extra)}"
        return [words.WAYS_WITH_GROUPS[way], cost, f"{found[way].ratios.max():.2f}"]

    traces = [
        charts.line(each.ratios, each.extra_costs, words.WAYS_WITH_GROUPS[way], *_STYLES[way])
        for way, each in found.items()
    ]
    traces.append(charts.dots(ours.ratios, ours.extra_costs, "This scenario", charts.GREEN))
    action = vocabulary.actions[vocabulary.decision.favourable]
    lowest = found["never"].ratios[0]
    highest = max(np.max(each.extra_costs) for each in (*found.values(), ours))
    said = (
        f"With no limit between groups, the least favoured gets “{action}” {lowest:.2f} times as "
        f"often as the most favoured. This scenario reaches {ours.ratios[0]:.2f}."
    )
    yield paragraph(said)
    yield charts.chart(
        f"Extra cost against the impact ratio. {said}",
        traces,
        charts.axis("Impact ratio", (min(lowest, ours.ratios[0]) - 0.02, 1.02)),
        charts.axis("Extra cost", (0, 1.05 * highest or 0.01), tickformat=".0%"),
        height=320,
    )
    head = ["The way", f"Extra cost at {typed(goal)}", "Highest ratio"]
    yield table("What each way costs", head, map(row, found))
    inferring = when("inferred" in found, " or infers")
    yield note(f"A rule that reads{inferring} the group {words.OFTEN_FORBIDDEN}.")
    yield aside(
        "The lines meet each ratio on these rows. To be sure of it on new cases costs more."
    )
