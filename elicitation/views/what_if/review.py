"""The questions that a review meeting asks about a rule."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from elicitation.study.findings.accuracy import DecisionCurve
from elicitation.study.findings.margins import REACH, Margin
from elicitation.study.rules.sensitivity import NEAR_BEST, Robustness
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, note, paragraph, sentence_case, table, when
from elicitation.views.kit.numerals import about, percent, typed

_WORST_SHOWN, _MOST_MARGINS = 0.6, 12
_WAYS = {
    "never": (charts.BLUE, "solid"),
    "inferred": (charts.PINK, "dot"),
    "read": (charts.ORANGE, "dash"),
}
_NEAR = percent(NEAR_BEST)
_AMONG_ALLOWED = " It is compared only with rules that keep to the same limits."


def robustness(found: Robustness, limited: bool, wording: Wording) -> Iterator[Block]:
    """How a threshold fares at other cost ratios and prevalences."""
    ends = found.ratios[0], found.ratios[-1]
    said = f"This rule is more than {_NEAR} from the best cost at every ratio shown."
    if found.near_best:
        low, high = found.near_best
        said = (
            f"This rule stays within {_NEAR} of the best cost at {about(low)} to {about(high)} "
            f"{wording.false_alarm.many} for one {wording.miss.one}"
            f"{when(low == ends[0] or high == ends[1], ', and perhaps beyond')}."
        )
    traces = [charts.area([*ends, *ends[::-1]], [0, 0, NEAR_BEST, NEAR_BEST], "", charts.GREEN)]
    styles = {4: (charts.GREEN, "solid"), 2: (charts.BLUE, "dot"), 6: (charts.ORANGE, "dash")}
    for row, style in styles.items():
        name = f"Prevalence {percent(found.prevalences[row])}" + when(row == 4, " (as now)")
        traces.append(charts.line(found.ratios, found.regrets[row], name, *style))
    yield paragraph(said + when(limited, _AMONG_ALLOWED))
    yield charts.chart(
        f"Regret by true cost ratio and prevalence. {said}",
        traces,
        charts.Axis("The true cost ratio", ends, type="log"),
        charts.Axis("Extra cost over the best rule", (-0.01, _WORST_SHOWN), tickformat="%"),
    )
    yield aside("Each line keeps this rule while the truth turns out otherwise. Low is good.")


def margins(found: Sequence[Margin], limited: bool, vocabulary: Vocabulary) -> Iterator[Block]:
    """How far each of several costs may be off."""

    def name(margin: Margin) -> str:
        return words.one(margin.harm, vocabulary)

    tight = [margin for margin in found if margin.matters]
    anywhere = f"anything from nothing to {REACH} times as much"
    if not tight:
        said = f"This rule stays within {_NEAR} of the best if any one cost is {anywhere}."
        yield paragraph(said + when(limited, _AMONG_ALLOWED))
        return
    yield paragraph(
        f"Be surest of what {name(tight[0])} costs. You gave {typed(tight[0].cost)}, and this rule "
        f"stays within {_NEAR} of the best cost while the truth is {_allowed(tight[0])}."
    )
    shown = found if len(found) <= _MOST_MARGINS else tight[:_MOST_MARGINS]
    rows = ([sentence_case(name(each)), typed(each.cost), _allowed(each)] for each in shown)
    yield table("Margins", ["The cost of", "You gave", "It may truly be"], rows, marked=0)
    wider, free = min(len(tight), len(found)) - len(shown), len(found) - len(tight)
    yield aside(
        f"Each cost is moved alone, up to {REACH} times what you gave."
        + when(wider > 0, f" Another {wider} of the {len(found)} costs have more room than these.")
        + when(free and shown is not found, f" {free} of the {len(found)} could be {anywhere}.")
        + when(limited, _AMONG_ALLOWED)
    )


def _allowed(margin: Margin) -> str:
    """Return the range, rounded inwards but never past the cost itself."""

    def inwards(end: float, rounding: Callable[[float], int], nearer: Callable[..., float]) -> str:
        return typed(nearer(float(about(end, 2, rounding).replace(",", "")), margin.cost))

    low = inwards(margin.low, math.ceil, min)
    if margin.high is None:
        return f"{low} or more" if margin.low else "anything"
    return f"{low} to {inwards(margin.high, math.floor, max)}"


def decision_curve(
    curve: DecisionCurve, wording: Wording, total: int, mark: float | None = None
) -> Iterator[Block]:
    """`mark` is the threshold probability that the rule's costs come to."""
    said = "At no threshold does the model do better than acting on everybody or nobody."
    last = curve.thresholds[-1]
    if curve.useful:
        low, high = curve.useful
        said = (
            "The model beats both acting on everybody and acting on nobody, at any threshold "
            f"probability from {percent(low)} to {percent(high)}."
        )
        last = min(last, 1.25 * max(high, mark or 0, curve.prevalence))
    if mark is not None:
        said += f" These costs say to act from {percent(mark)}."
    top, shown = total * curve.prevalence, curve.thresholds <= last
    heights, at = (-0.15 * top, 1.05 * top), curve.thresholds[shown]
    everybody = total * curve.everybody[shown]
    traces = [
        charts.line(at, total * curve.model[shown], "The model"),
        charts.line(at, everybody, "Act on everybody", charts.ORANGE, "dash"),
        charts.line([0, last], [0, 0], "Act on nobody", charts.GREY, "dot"),
    ]
    if mark is not None:
        place = [np.clip(mark, 0, last)] * 2
        traces.append(charts.line(place, heights, "These costs", charts.GREEN, width=1.5))
    yield paragraph(said)
    yield charts.chart(
        f"Decision curve. {said}",
        traces,
        charts.Axis("Threshold probability", (0, last), tickformat="%"),
        charts.Axis(f"Net benefit per {wording.case.count(total)}", heights),
    )
    yield aside(
        "Higher is better. Net benefit is the true positives, less the false positives weighed by "
        "the threshold's odds: at 20%, four false positives cancel one true positive."
    )


def frontiers(found: dict[str, np.ndarray], goal: float, vocabulary: Vocabulary) -> Iterator[Block]:
    """Show what a higher impact ratio costs. The table gives the price of reaching the `goal`."""
    ways = {way: name for way, name in words.WAYS_WITH_GROUPS.items() if way in found}

    def row(way: str) -> list[str]:
        ratios, costs = found[way]
        enough = costs[ratios >= goal - 1e-9]
        cost = f"+{percent(enough.min())}" if len(enough) else "out of reach"
        return [ways[way], cost, f"{ratios.max():.2f}"]

    def trace(way: str) -> charts.Trace:
        ratios, costs = _undominated(found[way])
        return charts.line(ratios, costs, ways[way], *_WAYS[way])

    traces = list(map(trace, ways))
    lowest, (ours, extra) = found["never"][0, 0], found["scenario"][:, 0]
    traces.append(charts.dots(ours, extra, "This scenario", charts.GREEN))
    action = vocabulary.actions[vocabulary.decision.favourable]
    said = (
        f"With no limit between groups, the least favoured gets “{action}” {lowest:.2f} times as "
        f"often as the most favoured. This scenario reaches {ours:.2f}."
    )
    highest = max(_undominated(points)[1].max() for points in found.values())
    across = charts.Axis("Impact ratio", (min(lowest, ours, goal) - 0.02, 1))
    up = charts.Axis("Extra cost", (0, 1.05 * highest or 0.01), tickformat="%")
    yield paragraph(said)
    yield charts.chart(f"Extra cost against the impact ratio. {said}", traces, across, up, 320)
    head = ["The way", f"Extra cost at {typed(goal)}", "Highest ratio"]
    yield table("What each way costs", head, map(row, ways))
    inferring = when("inferred" in found, " or infers")
    yield note(f"A rule that reads{inferring} the group {words.OFTEN_FORBIDDEN}.")
    yield aside("The lines meet each ratio on these rows. To be sure of it costs more.")


def _undominated(points: np.ndarray) -> np.ndarray:
    """Sort rules by impact ratio, and drop those for which a fairer one is also cheaper.

    >>> _undominated(np.array([[0.7, 0.9, 0.8], [0, 0.2, 0.3]])).tolist()
    [[0.7, 0.9], [0.0, 0.2]]
    """
    points = points[:, np.argsort(points[0])]
    least_from_here_on = np.minimum.accumulate(points[1, ::-1])[::-1]
    return points[:, points[1] <= least_from_here_on]
