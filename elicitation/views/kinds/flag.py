"""Flag or not: one cost ratio, one threshold, and the boundary that it lies on."""

import math
from collections.abc import Iterator

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.placement import Placement
from elicitation.tables import quoted
from elicitation.views.kinds import by_harm
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import (
    Block,
    aside,
    heading,
    paragraph,
    sentence_case,
    table,
    when,
)
from elicitation.views.kit.numerals import about, amount
from elicitation.views.result.rule_words import cut_spelled
from metrics import LinearMetric, RatioMetric

LESSON = "feasible"
outcome, scenario_columns = by_harm.outcome, by_harm.scenario_columns
_NOT_WORTH_IT = 0.01


def costs(findings: Findings) -> list[str]:
    adopted, wording = findings.adopted, findings.study.wording
    if adopted.relative_costs:
        return words.costs_in_words(
            adopted.relative_costs, findings.harms, shifts=not adopted.metric.is_linear
        )
    said = words.trade_off(findings.details.cost_ratio, wording)
    if adopted.in_money:
        said = words.joined(words.costs(adopted.metric, wording, findings.harms))
    return [f"{sentence_case(said)}."]


def cost_unit(findings: Findings) -> str:
    w, wording = _metric(findings).numerator, findings.study.wording
    if findings.adopted.in_money:
        return "The cost is all that is spent, in the money in which the costs were given."
    return (
        f"The cost counts {about(w.tp - w.fn, 3)} for each {wording.miss.one} and "
        f"{about(w.tn - w.fp, 3)} for each {wording.false_alarm.one}."
    )


def the_rule(findings: Findings) -> Iterator[Block]:
    yield from map(aside, _cut_range(findings))


def _cut_range(findings: Findings) -> Iterator[str]:
    place: Placement = findings.details
    column_of = findings.study.summary.column
    score = place.rule.score
    is_a_test = score and column_of(score).yes_no
    if place.cut_range and place.cut_range[0] < place.cut_range[1] and not is_a_test:
        low, high = (cut_spelled(x, score, column_of) for x in numerals.outwards(*place.cut_range))
        yield f"Other rows like these could put the cut anywhere from {low} to {high}."


def errors(findings: Findings) -> dict[str, Figure]:
    wording = findings.study.wording
    return {
        wording.miss.many: lambda tally: tally.confusion.fn,
        wording.false_alarm.many: lambda tally: tally.confusion.fp,
    }


def counts(findings: Findings) -> dict[str, Figure]:
    return {sentence_case(name): figure for name, figure in errors(findings).items()} | {
        "Found": lambda tally: tally.confusion.tp,
        "Rightly cleared": lambda tally: tally.confusion.tn,
    }


def told(findings: Findings) -> list[str]:
    tp, fp, fn, tn = map(amount, findings.trial.evaluation.tally.confusion)
    where = "Over all the rows" if findings.judgement.repeats else "Held out"
    counted = f"{where}: {tp} found, {fn} missed, {fp} false alarms, {tn} rightly cleared."
    return [*_cut_range(findings), counted]


def firmness(findings: Findings) -> Iterator[str]:
    """Whether more answers or more data would help more."""
    place: Placement = findings.details
    to_data, to_answers = place.lost_to_data, place.lost_to_answers
    if max(to_data, to_answers or 0) < _NOT_WORTH_IT:
        answers = when(to_answers is not None, " or more answers")
        yield f"The cut is firm: more rows{answers} would hardly move it."
    elif to_answers is not None:
        answers = "Settling the experts' differences" if findings.panel.disagree else "More answers"
        yield f"{answers if to_answers > to_data else 'More rows'} would help most."
    if to_answers and to_answers >= _NOT_WORTH_IT:
        yield (
            "If the true trade-off lies at one end of its range, the errors could cost up to "
            f"{numerals.extra(to_answers)} they need to."
        )
    if to_data >= _NOT_WORTH_IT:
        yield (
            "A cut that is chosen on this many rows can be a little off, and cost up to "
            f"{numerals.extra(to_data)} the best one."
        )


def in_depth(findings: Findings) -> Iterator[Block]:
    place: Placement = findings.details
    yield heading("The metric")
    yield paragraph(
        "The shaded area of the picture is the feasible set: all that a rule on these scores can "
        "do. Up and to the right is better, and the best rule is where the metric's tangent "
        "touches the boundary. This rule may lie a little inside, because it keeps to any limits "
        "and does not chase the luck of these rows."
    )
    yield paragraph(_geometry(findings))
    first, second = place.nearest
    yield paragraph(
        f"The nearest named metric is {first.name}, which on these data acts like a cost ratio of "
        f"{about(first.acts_like)}. Next is {second.name}, at {about(second.acts_like)}."
    )
    if place.winners:
        yield heading("Which scores lead")
        rows = ([quoted(str(name)), _ratios(low, high)] for name, low, high in place.winners)
        yield table("Leading scores", ["Scores", "Ahead at cost ratios"], rows, kind="words")
        yield aside("This is on the rows that chose the rule. A narrow lead there may be luck.")


def _metric(findings: Findings) -> RatioMetric:
    assert isinstance(findings.adopted.metric, RatioMetric)
    return findings.adopted.metric


def _ratios(low: float, high: float) -> str:
    if low <= 1.001e-3:
        return "all" if high >= 999 else f"up to {about(high)}"
    return f"from {about(low)} up" if high >= 999 else f"{about(low)} to {about(high)}"


def _geometry(findings: Findings) -> str:
    metric, ratio, relative_costs = (
        _metric(findings),
        findings.details.cost_ratio,
        findings.adopted.relative_costs,
    )
    if relative_costs and relative_costs[0].bound:
        return (
            f"The cost ratio is {words.ratio_figure(relative_costs[0])}: these data allow no "
            f"question beyond that. The rule is made with a guess of {about(ratio)}."
        )
    line = LinearMetric.from_costs(min(ratio, 1e9), 1)
    said = (
        f"cost ratio is {about(ratio, 2 if relative_costs else 3)}. That is weights of "
        f"{line.weights[0]:.3f} on cases found and {line.weights[1]:.3f} on cases rightly cleared, "
        f"or an angle of {math.degrees(line.angle):.1f}°: one number, written three ways."
    )
    if metric.is_linear:
        return f"The {said}"
    return (
        f"One cost ratio is not enough: what one {findings.study.wording.miss.one} is worth shifts "
        f"along the boundary. The metric is "
        f"{words.formula(metric)}. At its best rule the {said}"
    )
