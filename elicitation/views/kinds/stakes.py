"""Pass, flag or refer: several costs, and cuts that move with the amount at stake."""

import math
from collections.abc import Iterator
from operator import methodcaller

import numpy as np

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.bands import Bands
from elicitation.study.rules.rules import CostRule
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.kinds import by_harm
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, sentence_case, table
from elicitation.views.kit.numerals import about, amount, typed
from elicitation.views.result.rule_words import REVIEWS_ARE_RIGHT, band
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, CostMetric
from metrics.decisions.costs import COUNTED_BY

LESSON = "costs"
outcome, scenario_columns = by_harm.outcome, by_harm.scenario_columns


def costs(findings: Findings) -> list[str]:
    adopted, harms = findings.adopted, findings.harms
    if adopted.worths:
        return words.worths(adopted.worths, harms, most=len(harms))
    given = words.costs(adopted.metric, findings.study.wording, harms)
    return [f"{sentence_case(words.joined(given))}."]


def cost_unit(findings: Findings) -> str:
    if worths := findings.adopted.worths:
        return f"The cost is counted in {findings.harms[worths[0].against].many}."
    return "The cost is in the units in which the costs were given."


def the_rule(findings: Findings) -> Iterator[Block]:
    rule, wording, bands = _rule(findings), findings.study.wording, findings.details
    if bands:
        yield _chart(rule, bands, wording)
        score = quoted(rule.score) if rule.score else "the chance"
        head = [f"If {quoted(bands.column)} is", *map(sentence_case, _verbs(rule, wording))]
        yield table("The cuts at some amounts", head, _examples(findings), kind="words")
        others = "".join(
            f" Here {quoted(name)} is taken as {amount(usual)}, its middle value."
            for name, usual in bands.others.items()
        )
        yield aside(f"The table goes by {score}, and its cuts are rounded.{others}")
    if rule.reviews:
        yield aside(REVIEWS_ARE_RIGHT)


def _verbs(rule: CostRule, wording: Wording) -> list[str]:
    actions = wording.actions
    return [actions.passing, *[actions.reviewing] * rule.reviews, actions.flagging]


def _examples(findings: Findings) -> Iterator[list[str]]:
    """For each amount, the scores that get each action."""
    rule, column_of = _rule(findings), findings.study.summary.column
    for size, (low, high) in findings.details.examples.items():
        runs = [(FLAG_EVERYBODY, low), *[(low, high)] * rule.reviews, (high, FLAG_NOBODY)]
        yield [typed(size), *(band(rule, a, b, column_of) if a < b else "never" for a, b in runs)]


def _chart(rule: CostRule, bands: Bands, wording: Wording) -> Block:
    x, (low, high) = bands.amounts, bands.chances
    actions = wording.actions
    regions = [(actions.passing, 0 * x, low, charts.BLUE)]
    if rule.reviews:
        regions.append((actions.reviewing, low, high, charts.GREY))
    regions.append((actions.flagging, high, 0 * x + 1, charts.ORANGE))
    around = np.append(x, x[::-1])
    traces = [
        charts.area(around, np.append(bottom, top[::-1]), sentence_case(verb), colour, 0.3)
        for verb, bottom, top, colour in regions
    ]
    traces += [charts.line(x, low, colour=charts.BLUE), charts.line(x, high, colour=charts.ORANGE)]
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
    verbs, lines = _verbs(rule, findings.study.wording), []
    for size, *runs in _examples(findings) if bands else ():
        done = [f"{verb} {run}" for verb, run in zip(verbs, runs, strict=True) if run != "never"]
        lines.append(f"If {quoted(bands.column)} is {size}: {words.joined(done)}.")
    harms = [words.counted(amount(tally.harm(h)), noun) for h, noun in findings.harms.items()]
    where = "Over all the rows" if findings.judgement.repeats else "Held out"
    return [*lines, f"{where}: {words.joined(harms)}.", *[REVIEWS_ARE_RIGHT] * rule.reviews]


def firmness(findings: Findings) -> Iterator[str]:
    guessed = [findings.harms[each.harm].one for each in findings.adopted.worths if not each.asked]
    if guessed:
        yield (
            f"No question was about the cost of one {words.joined(guessed, 'or one')}, "
            "so the rule goes by a guess there."
        )


def in_depth(findings: Findings) -> Iterator[Block]:
    """The prices that the rule goes by, from which anyone can work it out."""
    rule, metric = _rule(findings), findings.adopted.metric
    assert isinstance(metric, CostMetric)
    price = dict(rule.costs)

    def of(counted: str) -> str:
        parts = [about(price[counted], 4)] if price.get(counted) else []
        for harm, column in rule.amounts:
            if COUNTED_BY[harm] == counted and price.get(harm):
                parts.append(f"{about(price[harm], 4)} × {quoted(column)}")
        return f"({' + '.join(parts)})" if len(parts) > 1 else "".join(parts) or "0"

    sums = [f"chance × {of('miss')}", *[of("review")] * rule.reviews]
    sums.append(f"(1 − chance) × {of('false_alarm')}")
    verbs = map(sentence_case, _verbs(rule, findings.study.wording))
    yield heading("How the rule weighs a case")
    yield paragraph(f"Each {findings.study.wording.case.one} gets the action that costs least.")
    head = ["Action", "Its expected cost"]
    yield table(head[1], head, zip(verbs, sums, strict=True), kind="words")
    if rule.curve:
        yield aside(f"The chance is read from {quoted(str(rule.score))}, by a smooth calibration.")
    if not all(math.isclose(price[str(harm)], cost) for harm, cost in metric.costs.items()):
        yield aside(
            "Some of these prices are raised, just so far that the rule keeps to its limits."
        )


def _rule(findings: Findings) -> CostRule:
    assert isinstance(findings.rule, CostRule)
    return findings.rule
