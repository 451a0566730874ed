"""Several costs for two classes, and thresholds that move with the amount at stake."""

import math
from collections.abc import Iterator
from operator import methodcaller

import numpy as np

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.bands import Band, MovingBands
from elicitation.study.rules.rules import LeastCostRule
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kinds import by_harm
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, sentence_case, table
from elicitation.views.kit.numerals import about, amount, typed
from elicitation.views.result.rule_words import assumptions, band
from metrics.decisions.decision import FLAG, GAP

LESSON = "costs"
_COLOURS = charts.BLUE, charts.ORANGE, charts.GREY, charts.GREEN
outcome, scenario_columns = by_harm.outcome, by_harm.scenario_columns


def costs(findings: Findings) -> list[str]:
    adopted, harms = findings.adopted, findings.harms
    if adopted.relative_costs:
        return words.costs_in_words(adopted.relative_costs, harms, most=len(harms))
    given = words.costs(adopted.metric, findings.study.wording, harms)
    return [f"{sentence_case(words.joined(given))}."]


def cost_unit(findings: Findings) -> str:
    if relative_costs := findings.adopted.relative_costs:
        return f"The cost is counted in {findings.harms[relative_costs[0].against].many}."
    return "The cost is in the units in which the costs were given."


def the_rule(findings: Findings) -> Iterator[Block]:
    rule, vocabulary = _rule(findings), findings.vocabulary
    if findings.details:
        yield from thresholds_by_amount(rule, findings.details, vocabulary)
    yield from map(aside, assumptions(vocabulary))


def thresholds_by_amount(
    rule: LeastCostRule, bands: MovingBands, vocabulary: Vocabulary
) -> Iterator[Block]:
    """A chart and a table of what is done at each score, for a rule that amounts move."""
    yield _chart(rule, bands, vocabulary)
    head = [
        f"{'If' if not place else 'and'} {quoted(name)} is"
        for place, name in enumerate(rule.moved_by)
    ]
    head += [sentence_case(vocabulary.actions[each]) for each in rule.decision.by_probability]
    rows = ([*sizes, *runs] for sizes, runs in _examples(rule, bands, vocabulary))
    yield table("The cuts at some amounts", head, rows, kind="words")
    score = rule.probabilities.score
    yield aside(
        f"The table goes by {quoted(score) if score else 'the chance'}, and its cuts are rounded."
    )


def _examples(
    rule: LeastCostRule, bands: MovingBands, vocabulary: Vocabulary
) -> Iterator[tuple[list[str], list[str]]]:
    """Some cases' amounts, and at those the scores that get each action."""
    for amounts, found in bands.examples:
        rounded = [Band(each.action, *(float(f"{end:.3g}") for end in each[1:])) for each in found]
        runs = {each.action: band(rule, each, vocabulary.column_of) for each in rounded}
        sizes = [typed(amounts[name]) for name in rule.moved_by]
        yield sizes, [runs.get(action, "never") for action in rule.decision.by_probability]


def _chart(rule: LeastCostRule, bands: MovingBands, vocabulary: Vocabulary) -> Block:
    x, traces = bands.sizes, []
    around, bottom = np.append(x, x[::-1]), np.zeros(len(x))
    for action in rule.decision.by_probability:
        widths = [sum(b.high - b.low for b in each if b.action == action) for each in bands.along]
        top, verb = bottom + widths, sentence_case(vocabulary.actions[action])
        colour = _COLOURS[action % len(_COLOURS)]
        traces.append(charts.area(around, np.append(bottom, top[::-1]), verb, colour, 0.3))
        if action != FLAG:
            traces.append(charts.line(x, top, colour=colour))
        bottom = top
    return charts.chart(
        f"What is done at each chance and each {quoted(bands.column)}. The table has examples.",
        traces,
        charts.axis(quoted(bands.column), (x[0], x[-1]), tickformat=",~r"),
        charts.axis("Chance", (0, 1), tickformat=".0%"),
        height=300,
    )


def errors(findings: Findings) -> dict[str, Figure]:
    harms = findings.harms.items()
    return {noun.many: methodcaller("harm", harm) for harm, noun in harms}


def counts(findings: Findings) -> dict[str, Figure]:
    return {words.heading_of(name): figure for name, figure in errors(findings).items()}


def told(findings: Findings) -> list[str]:
    rule, bands, tally = _rule(findings), findings.details, findings.trial.evaluation.tally
    vocabulary, lines = findings.vocabulary, []
    verbs = [vocabulary.actions[action] for action in rule.decision.by_probability]
    for sizes, runs in _examples(rule, bands, vocabulary) if bands else ():
        given = [
            f"{quoted(name)} is {size}" for name, size in zip(rule.moved_by, sizes, strict=True)
        ]
        done = [f"{verb} {run}" for verb, run in zip(verbs, runs, strict=True) if run != "never"]
        lines.append(f"If {words.joined(given)}: {words.joined(done)}.")
    harms = [words.counted(amount(tally.harm(h)), noun) for h, noun in findings.harms.items()]
    where = "Over all the rows" if findings.judgement.repeats else "Held out"
    return [*lines, f"{where}: {words.joined(harms)}.", *assumptions(vocabulary)]


def firmness(findings: Findings) -> Iterator[str]:
    guessed = [
        findings.harms[each.harm].one for each in findings.adopted.relative_costs if not each.asked
    ]
    if guessed:
        yield (
            f"No question was about the cost of one {words.joined(guessed, 'or one')}, "
            "so the rule goes by a guess there."
        )


def in_depth(findings: Findings) -> Iterator[Block]:
    """The prices that the rule goes by, from which anyone can work it out."""
    rule, metric = _rule(findings), findings.adopted.metric
    vocabulary, prices = findings.vocabulary, dict(rule.costs)
    tables = rule.decision.prices(prices, rule.shifts)
    units = ["", *(f" × {quoted(column)}" for column in rule.amount_columns.values())]
    if rule.reads_group or rule.infers_group:
        of = "chance of " * rule.infers_group
        units += [f" × [{of}{quoted(name)}]" for name in rule.decision.groups]

    def expected_cost(action: int) -> str:
        if_negative, if_positive = tables[:, :, action].T
        always = np.minimum(if_negative, if_positive)
        parts = {
            "": always,
            "chance × ": if_positive - always,
            "(1 − chance) × ": if_negative - always,
        }
        return (
            " + ".join(
                f"{factor}{_sum(part, units)}" for factor, part in parts.items() if part.any()
            )
            or "0"
        )

    yield heading("How the rule weighs a case")
    yield paragraph(f"Each {findings.study.wording.case.one} gets the action that costs least.")
    head = ["Action", "Its expected cost"]
    rows = (
        (sentence_case(vocabulary.actions[a]), expected_cost(a))
        for a in rule.decision.by_probability
    )
    yield table(head[1], head, rows, kind="words")
    if rule.probabilities.curve:
        score = quoted(rule.score_columns[0])
        yield aside(f"The chance is read from {score}, by a smooth calibration.")
    costs = {harm: cost for harm, cost in metric.harm_costs().items() if harm != GAP}
    if rule.groups or not all(math.isclose(prices[harm], cost) for harm, cost in costs.items()):
        yield aside(
            "Some of these prices are raised, just so far that the rule keeps to its limits."
        )


def _sum(prices: np.ndarray, units: list[str]) -> str:
    terms = [f"{about(price, 4)}{unit}" for price, unit in zip(prices, units, strict=True) if price]
    return f"({' + '.join(terms)})" if len(terms) > 1 else terms[0]


def _rule(findings: Findings) -> LeastCostRule:
    assert isinstance(findings.rule, LeastCostRule)
    return findings.rule
