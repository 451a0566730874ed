"""Flag or not: one cost ratio, one threshold, and the boundary that it lies on."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import Placement
from elicitation.tables import quoted
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.kinds import TaskView
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, table, when
from elicitation.views.kit.numerals import about, amount, extra
from elicitation.views.result.rule_words import in_a_sentence, threshold_spelled
from metrics import LinearMetric, RatioMetric, Weights
from metrics.binary.boundary import Sweep

_NOT_WORTH_IT = 0.01


class View(TaskView):
    LESSON = "feasible"

    def costs(self, findings: Findings) -> list[str]:
        if findings.adopted.relative_costs or findings.adopted.in_money:
            return super().costs(findings)
        said = words.trade_off(findings.details.cost_ratio, findings.study.wording)
        return [f"{words.heading_of(said)}."]

    def cost_unit(self, findings: Findings) -> str:
        if findings.adopted.in_money:
            return super().cost_unit(findings)
        w, wording = cast(RatioMetric, findings.adopted.metric).numerator, findings.study.wording
        return (
            f"The cost counts {about(w.tp - w.fn, 3)} for each {wording.miss.one} and "
            f"{about(w.tn - w.fp, 3)} for each {wording.false_alarm.one}."
        )

    def picture(self, findings: Findings) -> Iterator[Block]:
        yield linked_picture(findings).draw()

    def the_rule(self, findings: Findings) -> Iterator[Block]:
        yield from map(aside, _threshold_range(findings))

    def counts(self, findings: Findings) -> dict[str, Figure]:
        right = {"Found": lambda t: t.confusion.tp, "Rightly cleared": lambda t: t.confusion.tn}
        return super().counts(findings) | right

    def plain_text(self, findings: Findings) -> list[str]:
        tp, fp, fn, tn = map(amount, findings.trial.evaluation.tally.confusion)
        counted = f"{tp} found, {fn} missed, {fp} false alarms, {tn} rightly cleared"
        return [*_threshold_range(findings), f"{self.where(findings)}: {counted}."]

    def firmness(self, findings: Findings) -> Iterator[str]:
        """Say whether more answers or more data would help more."""
        to_data, to_answers = findings.details.sampling_regret, findings.details.elicitation_regret
        if max(to_data, to_answers or 0) < _NOT_WORTH_IT:
            answers = when(to_answers is not None, " or more answers")
            yield f"The threshold is firm: more rows{answers} would hardly move it."
        elif to_answers is not None:
            more = "Settling the differences" if findings.panel.disagree else "More answers"
            yield f"{more if to_answers > to_data else 'More rows'} would help most."
        if to_answers and to_answers >= _NOT_WORTH_IT:
            yield (
                "If the true trade-off lies at one end of its range, the errors could cost up to "
                f"{extra(to_answers)} they need to."
            )
        if to_data >= _NOT_WORTH_IT:
            yield (
                "A threshold that is chosen on this many rows can be a little off, and cost up to "
                f"{extra(to_data)} the best one."
            )

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        first, second = findings.details.nearest
        yield heading("The metric")
        yield paragraph(
            "The shaded area of the picture is the feasible set: all that a rule on these scores "
            "can do. Up and to the right is better, and the best rule is where the metric's "
            "tangent touches the boundary. This rule may lie a little inside, because it keeps to "
            "any limits and does not chase the luck of these rows."
        )
        yield paragraph(_geometry(findings))
        yield paragraph(
            f"The nearest named metric is {first.name}, which on these data acts like a cost ratio "
            f"of {about(first.acts_like)}. Next is {second.name}, at {about(second.acts_like)}."
        )
        if winners := findings.details.winners:
            rows = ([quoted(str(name)), _ratios(low, high)] for name, low, high in winners)
            yield heading("Which scores lead")
            yield table("Leading scores", ["Scores", "Ahead at cost ratios"], rows, kind="words")
            yield aside("This is on the rows that chose the rule. A narrow lead there may be luck.")


def linked_picture(findings: Findings) -> LinkedPicture:
    """Return the picture, on the rows that every other figure of the result rests on."""
    place: Placement = findings.details
    rule, rows, adopted = place.rule, findings.judgement.rows, findings.adopted
    rising = rows.rising_scores(rule.score, rule.flag_when == "<=")
    sweep = Sweep.from_scores(rows.y, rising, findings.judgement.weights)
    expected, counted = findings.expected.confusion, sweep.at(rule.rising).per(findings.total)
    which = "all {:,} rows" if findings.judgement.repeats else "{:,} held-out rows"
    caption = f"Out of {words.out_of(findings)}, from {which.format(len(rows.y))}."
    moved = "moved by hand" if adopted.scenario and adopted.scenario.cut else "moved by a limit"
    classifier = "plug-in classifier" if place.is_best else moved
    if not isinstance(findings.rule, ThresholdRule):
        caption += " This rule is a weighted fit, and the threshold is the plug-in classifier's."
        classifier = "weighted fit"
    elif not np.allclose(list(expected), list(counted)):
        caption += " This rule's counts allow for its having been chosen on them."
    usual, other_scores = findings.usual, set(place.tuning.by_score) - {rule.score}
    return LinkedPicture(
        Scores.of(place.tuning, rule.score, findings.study.summary.column, sweep),
        rule.rising,
        place.cost_ratio,
        findings.study.wording,
        caption,
        findings.total,
        classifier=classifier,
        follows=place.is_best,
        interval=adopted.relative_costs[0].interval if adopted.relative_costs else None,
        trade_off="the angle of the tangent",
        marks={in_a_sentence(findings, usual): usual.rival.evaluation.tally.confusion},
        others={quoted(str(s)): place.tuning.boundary(s) for s in sorted(other_scores, key=str)},
        expected=expected,
        limits=adopted.constraints,
        margin=findings.safety_margin,
    )


def _threshold_range(findings: Findings) -> Iterator[str]:
    ends, score = findings.details.threshold_range, findings.details.rule.score
    column_of = findings.study.summary.column
    if ends and ends[0] < ends[1] and not (score and column_of(score).yes_no):
        low, high = (threshold_spelled(end, score, column_of) for end in numerals.outwards(*ends))
        yield f"Other rows like these could put the threshold anywhere from {low} to {high}."


def _ratios(low: float, high: float) -> str:
    if low <= 1.001e-3:
        return "all" if high >= 999 else f"up to {about(high)}"
    return f"from {about(low)} up" if high >= 999 else f"{about(low)} to {about(high)}"


def _geometry(findings: Findings) -> str:
    ratio, costs = findings.details.cost_ratio, findings.adopted.relative_costs
    if costs and costs[0].bound:
        return (
            f"The cost ratio is {words.figure(costs[0])}: these data allow no question beyond "
            f"that. The rule is made with a guess of {about(ratio)}."
        )
    line = LinearMetric.from_costs(min(ratio, 1e9), 1)
    said = (
        f"cost ratio is {about(ratio, 2 if costs else 3)}. That is weights of "
        f"{line.weights[0]:.3f} on cases found and {line.weights[1]:.3f} on cases rightly cleared, "
        f"or an angle of {math.degrees(line.angle):.1f}°: one number, written three ways."
    )
    metric = cast(RatioMetric, findings.adopted.metric)
    if metric.is_linear:
        return f"The {said}"
    return (
        f"One cost ratio is not enough: what one {findings.study.wording.miss.one} costs shifts "
        f"along the boundary. The metric is {formula(metric)}. At its best rule the {said}"
    )


def formula(metric: RatioMetric) -> str:
    """
    >>> from metrics import named_metric
    >>> formula(named_metric("f1"))
    '(2·TP) / (2·TP + FP + FN)'
    """

    def side(weights: Weights) -> str:
        names = ("·TP", "·FP", "·FN", "·TN", "")
        least = 1e-5 * max(map(abs, weights))  # A search writes an endless ratio as a large one.
        terms = [f" {w:.3g}{n}" for w, n in zip(weights, names, strict=True) if abs(w) > least]
        return " +".join(terms).replace("+ -", "- ").replace(" 1·", " ").strip() or "0"

    above, below = side(metric.numerator), side(metric.denominator)
    text = above if below == "1" else f"({above}) / ({below})"
    return text + when(metric.balanced, ", with the classes weighted equally")
