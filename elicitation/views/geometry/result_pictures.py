"""The picture that a result opens on: the linked picture, or a chart of many costs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from elicitation.search.interview import RelativeCost
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.placement import Placement
from elicitation.study.rules.rules import ThresholdRule
from elicitation.tables import quoted
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, lead, tag, when
from elicitation.views.kit.strips import Axis
from elicitation.views.result.headline import in_a_sentence, out_of
from metrics.binary.sweep import Sweep
from metrics.decisions.decision import Harm

_MOST_COSTS = 8


def has_many_costs(findings: Findings) -> bool:
    relative_costs = findings.adopted.relative_costs
    return len(relative_costs) > 1 and any(each.asked for each in relative_costs)


def the_picture(findings: Findings) -> Iterator[Markup]:
    if isinstance(findings.details, Placement):
        yield linked_picture(findings).draw()
    elif has_many_costs(findings):
        yield from _chart_of_costs(findings)


def linked_picture(findings: Findings) -> LinkedPicture:
    """Draw it on the rows that every other figure of the result rests on."""
    place: Placement = findings.details
    rule, judgement, relative_costs = (
        place.rule,
        findings.judgement,
        findings.adopted.relative_costs,
    )
    rising = judgement.rows.rising_scores(rule.score, rule.flag_when == "<=")
    sweep = Sweep.from_scores(judgement.rows.y, rising, judgement.weights)
    expected, counted = findings.expected.confusion, sweep.at(rule.rising).per(findings.total)
    rows = "all {:,} rows" if judgement.repeats else "{:,} held-out rows"
    caption = f"Out of {out_of(findings)}, from {rows.format(judgement.row_count)}."
    if not isinstance(findings.rule, ThresholdRule):
        caption += " This rule is a weighted fit, and the threshold is the plug-in classifier's."
    elif not np.allclose(list(expected), list(counted)):
        caption += " This rule's counts allow for its having been chosen on them."
    usual, other_scores = findings.usual, set(place.tuning.cuts) - {rule.score}
    return LinkedPicture(
        Scores.of(place.tuning, rule.score, findings.study.summary.column, sweep),
        rule.rising,
        place.cost_ratio,
        findings.study.wording,
        caption,
        findings.total,
        classifier=_how_it_was_made(findings),
        follows=place.is_best,
        interval=relative_costs[0].interval if relative_costs else None,
        trade_off="the angle of the tangent",
        marks={in_a_sentence(findings, usual): usual.rival.evaluation.tally.confusion},
        others={quoted(str(s)): place.tuning.boundary(s) for s in sorted(other_scores, key=str)},
        expected=expected,
        limits=findings.adopted.constraints,
        margin=findings.safety_margin,
    )


def _how_it_was_made(findings: Findings) -> str:
    scenario = findings.adopted.scenario
    if not isinstance(findings.rule, ThresholdRule):
        return "weighted fit"
    if findings.details.is_best:
        return "plug-in classifier"
    return "moved by hand" if scenario and scenario.cut else "moved by a limit"


def _chart_of_costs(findings: Findings) -> Iterator[Markup]:
    """A line for each cost that was asked about, the highest first, on one logarithmic scale."""
    harms, amounts = findings.harms, findings.expected.decision.amounts
    costs = in_money([each for each in findings.adopted.relative_costs if each.asked], amounts)
    unit = costs[0].against
    shown = sorted(costs, key=lambda cost: -cost.known)[:_MOST_COSTS]
    ends = [end for cost in shown for end in ((cost.known,) if cost.bound else cost.interval)]
    axis, cells = Axis.around(ends), []
    for cost in shown:
        apart = when(cost.harm in amounts.values(), ", apart from the amount")
        figure, _, span = words.ratio_figure(cost).partition(" (")
        cells += [
            tag("span", f"One {harms[cost.harm].one}{apart}"),
            tag("span", tag("b", figure), " ", tag("small", when(span, f"({span}"))),
            _bar(axis, cost),
        ]
    yield lead(f"What each costs, in {harms[unit].many.removeprefix('of ')}")
    yield tag("div", *cells, axis.ticks(), kind="cost-chart")
    if len(costs) > len(shown):
        yield aside(f"These are the highest of the {len(costs)} costs that were asked about.")


def in_money(costs: Sequence[RelativeCost], amounts: Collection[Harm]) -> Sequence[RelativeCost]:
    """Return the costs against a unit of money, if one of them prices an amount.

    A converted range allows for both ranges at once, so it is never too narrow.

    >>> euro = RelativeCost("euro", "alarm", 0.01, (0.005, 0.02))
    >>> review = RelativeCost("review", "alarm", 2, (1, 3))
    >>> [(cost.harm, cost.ratio, cost.interval) for cost in in_money([euro, review], ["euro"])]
    [('alarm', 100.0, (50.0, 200.0)), ('review', 200.0, (50.0, 600.0))]
    """
    money = next((cost for cost in costs if cost.harm in amounts and not cost.bound), None)
    if money is None:
        return costs
    low, high = money.interval
    others = [
        replace(
            cost,
            against=money.harm,
            ratio=cost.ratio / money.ratio,
            interval=(cost.interval[0] / high, cost.interval[1] / low),
        )
        for cost in costs
        if cost is not money
    ]
    return [money.turned(), *others]


def _bar(axis: Axis, cost: RelativeCost) -> Markup:
    """Where only one end of a range is known, the bar runs off the other side."""
    low = 0 if cost.bound == "at most" else axis.place(cost.interval[0])
    high = 1 if cost.bound == "at least" else axis.place(cost.interval[1])
    bar = tag("u", style=f"left:{low:.1%};width:{high - low:.1%}")
    return tag("div", bar, tag("i", style=axis.at(cost.known)), kind="cost-bar")
