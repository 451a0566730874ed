"""The questions that a review meeting asks about a two-class rule."""

from collections.abc import Iterator

import numpy as np

from elicitation.study.models.dataset import Dataset
from elicitation.study.results import fairness, scenarios
from elicitation.study.tasks.rules import ThresholdRule, as_matrix
from elicitation.study.tasks.tuning import TwoClassTuning
from elicitation.study.wording import Wording
from elicitation.views import charts, words
from elicitation.views.markup import Block, aside, paragraph, ranged, table, when
from elicitation.views.what_if import worth
from elicitation.views.words import about, amount, percent
from metrics import RatioMetric

_WORST_SHOWN = 0.6


def robustness(
    tuning: TwoClassTuning, rule: ThresholdRule, ratio: float, wording: Wording
) -> Iterator[Block]:
    found = scenarios.robustness(tuning, rule, ratio)
    near, costs = (
        percent(scenarios.NEAR_BEST),
        f"{wording.false_alarm.many} for one {wording.miss.one}",
    )
    if found.near_best:
        low, high = found.near_best
        run = f"{about(low)} to {about(high)}"
        said = f"This rule stays within {near} of the best cost at {run} {costs}"
        said += (
            when(low == found.ratios[0] or high == found.ratios[-1], ", and perhaps beyond") + "."
        )
    else:
        said = f"This rule is more than {near} from the best cost at every ratio shown."
    ends = found.ratios[0], found.ratios[-1]
    traces = [
        charts.area([*ends, *ends[::-1]], [0, 0, *[scenarios.NEAR_BEST] * 2], "", charts.GREEN)
    ]
    for row, colour, dash in (
        (4, charts.GREEN, "solid"),
        (2, charts.BLUE, "dot"),
        (6, charts.ORANGE, "dash"),
    ):
        name = f"Prevalence {percent(found.prevalences[row])}" + when(row == 4, " (as now)")
        traces.append(charts.line(found.ratios, found.regrets[row], name, colour, dash))
    yield paragraph(said)
    yield charts.chart(
        f"Regret by true cost ratio and prevalence. {said}",
        traces,
        charts.axis("The true cost ratio", ends, type="log"),
        charts.axis("Extra cost over the best rule", (-0.01, _WORST_SHOWN), tickformat=".0%"),
    )
    yield aside("Each line keeps this rule while the truth turns out otherwise. Low is good.")


def rivals(
    tuning: TwoClassTuning, metric: RatioMetric, whose: str, volume: int, wording: Wording
) -> Iterator[Block]:
    def row(rival: scenarios.Rival) -> list[str]:
        c = rival.confusion.per(volume)
        judged = ranged(worth(metric, as_matrix(c)), f"+{percent(rival.regret)}")
        rule = words.rule_in_brief(rival.rule)
        return [rival.name, rule, about(rival.acts_like), amount(c.fn), amount(c.fp), judged]

    found = sorted(scenarios.rivals(tuning, metric), key=lambda rival: rival.regret)
    errors = wording.miss.heading, wording.false_alarm.heading
    last = f"{'Cost' if words.is_costs(metric) else 'Value'} by {whose} metric"
    head = ["Had we used", "Its rule", "Acts like a cost ratio of", *errors, last]
    yield paragraph(
        f"By {whose} metric, the best of the named ones to have used is {found[0].name}."
    )
    yield table("Named metrics", head, map(row, found), marked=0)
    yield aside(
        f"Counts are out of {wording.case.count(volume)}. In brackets is the regret: how much more "
        f"the errors weigh than under the rule for {whose} metric. A rule that beats that one here "
        "is likely to have been lucky on these rows."
    )


def decision_curve(tuning: TwoClassTuning, ratio: float, wording: Wording) -> Iterator[Block]:
    curve = scenarios.decision_curve(tuning)
    ends, top = (curve.ratios[0], curve.ratios[-1]), 1000 * tuning.prevalence
    said = "The model does no better than flagging everybody or nobody, at any cost ratio."
    if curve.useful:
        said = (
            "The model beats both flagging everybody and flagging nobody at cost ratios from "
            f"{about(curve.useful[0])} to {about(curve.useful[1])}"
            + when(curve.useful[0] == ends[0] or curve.useful[1] == ends[1], ", and perhaps beyond")
            + f". This scenario's is {about(ratio)}."
        )
    heights = (-0.15 * top, 1.05 * top)
    traces = [
        charts.line(curve.ratios, 1000 * curve.model, "The model"),
        charts.line(curve.ratios, 1000 * curve.everybody, "Flag everybody", charts.ORANGE, "dash"),
        charts.line(ends, [0, 0], "Flag nobody", charts.GREY, "dot"),
        charts.line([np.clip(ratio, *ends)] * 2, heights, "This scenario", charts.GREEN, width=1.5),
    ]
    yield paragraph(said)
    yield charts.chart(
        f"Decision curve. {said}",
        traces,
        charts.axis("Cost ratio", ends, type="log"),
        charts.axis(f"Net benefit per {wording.case.count(1000)}", heights),
    )
    yield aside(
        f"Net benefit is the number found, less the {wording.false_alarm.many} divided by the cost "
        "ratio. A ratio of r is a threshold probability of 1 / (1 + r)."
    )


def by_group(
    dataset: Dataset, column: str, rule: ThresholdRule, wording: Wording
) -> Iterator[Block]:
    def rate(share: fairness.Rate | None) -> str:
        if share is None:
            return "–"
        return ranged(percent(share.value), f"{percent(share.low)} to {percent(share.high)}")

    def row(group: fairness.Group) -> list[str]:
        c, name = group.confusion, group.name + when(group.small, " (small)")
        counts = map(amount, (c.total, c.positives, c.fn, c.fp))
        return [name, *counts, rate(group.caught), rate(group.false_alarms)]

    errors = wording.miss.heading, wording.false_alarm.heading
    head = [
        column,
        wording.case.heading,
        "Positive",
        *errors,
        "Share found",
        "Share of others flagged",
    ]
    yield table("Groups", head, map(row, fairness.by_group(dataset, column, rule)))
    yield aside(
        "These are the file's own rows, with 90% intervals. Where two intervals do not overlap, "
        f"the rule treats the groups differently. A small group has fewer than {fairness.SMALL} "
        "cases of one outcome, so its rates say little."
    )
