"""Two classes, with more actions than to pass and to flag, or with amounts at stake."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from elicitation.study.data.actions import label_of
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.kinds.task import Task
from elicitation.study.rules.bands import Band, MovingBands, probability_bands
from elicitation.study.rules.rows import Probabilities
from elicitation.study.rules.rules import LeastCostRule, Rule
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kinds import TaskView
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, Tile, aside, heading, paragraph, table, when
from elicitation.views.kit.numerals import about, percent, typed
from elicitation.views.report import committee
from elicitation.views.result.rule_words import bands_in_words, has_flags, is_on_one_score
from metrics.binary.confusion import share
from metrics.decisions.decision import FLAG, GAP

COLOURS = charts.BLUE, charts.ORANGE, charts.GREY, charts.GREEN, charts.PINK, charts.YELLOW


class View(TaskView):
    def the_rule(self, findings: Findings) -> Iterator[Block]:
        rule, vocabulary = cast(LeastCostRule, findings.rule), findings.vocabulary
        yield from self.rule_picture(rule, findings.task, vocabulary)
        prices, costs = dict(rule.costs), findings.adopted.metric.harm_costs()
        if rule.groups or not all(math.isclose(prices[h], costs[h]) for h in set(costs) - {GAP}):
            yield aside("Some prices are raised, just so far that the rule keeps to its limits.")
        yield from map(aside, self._caveats(findings))

    def rule_picture(self, rule: Rule, task: Task, vocabulary: Vocabulary) -> Iterator[Block]:
        assert isinstance(rule, LeastCostRule)
        if bands := task.moving_bands(rule):
            examples = _examples(rule, bands, vocabulary)
            head = [f"{'and' if i else 'If'} {quoted(c)} is" for i, c in enumerate(rule.moved_by)]
            yield _bands_by_amount(rule, bands, vocabulary)
            yield bands_table("The thresholds at some amounts", head, examples, vocabulary)
            by = quoted(rule.score_columns[0]) if rule.score_columns else "the probability"
            yield aside(f"The table goes by {by}, and its thresholds are rounded.")
        elif is_on_one_score(rule):
            yield _cost_lines(rule, vocabulary)

    def _caveats(self, findings: Findings) -> list[str]:
        is_said = is_on_one_score(cast(LeastCostRule, findings.rule))
        unused = [] if is_said else committee.unused_actions(findings)
        return [*unused, *assumptions(findings.vocabulary)]

    def plain_text(self, findings: Findings) -> list[str]:
        said = *self.rule_lines(findings), *committee.shares_in_words(findings)
        return [*said, *super().plain_text(findings), *self._caveats(findings)]

    def rule_lines(self, findings: Findings) -> list[str]:
        """Return the table of `rule_picture` as sentences."""
        rule, vocabulary, lines = cast(LeastCostRule, findings.rule), findings.vocabulary, []
        for sizes, runs in _examples(rule, findings.details, vocabulary):
            given = [f"{quoted(c)} is {size}" for c, size in zip(rule.moved_by, sizes, strict=True)]
            lines.append(f"If {words.joined(given)}: {runs_in_words(runs, vocabulary)}.")
        return lines

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        """Give the prices that the rule goes by, from which anyone can work it out."""
        rule, vocabulary = cast(LeastCostRule, findings.rule), findings.vocabulary
        rows = (
            (words.heading_of(vocabulary.actions[action]), _expected_cost(rule, action))
            for action in rule.decision.by_probability
        )
        yield heading("How the rule weighs a case")
        yield paragraph(f"Each {vocabulary.wording.case.one} gets the action that costs least.")
        cost = "Its expected cost" + when(rule.decision.gains, ", before what the case gains")
        yield table("Expected costs", ["Action", cost], rows, kind="words")
        if rule.probabilities.curve and rule.score_columns:
            scores = words.joined([quoted(name) for name in rule.score_columns])
            yield aside(f"The probability is read from {scores}, by a smooth calibration.")

    def outcome(self, found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
        yield from super().outcome(found, vocabulary, value)
        if not has_flags(vocabulary.decision):
            given = found.tally.counts.sum(axis=0)
            shares = np.c_[given / found.cases, share(found.tally.counts[1], given)]
            rows = (
                [words.heading_of(vocabulary.actions[a]), *map(percent, shares[a])]
                for a in vocabulary.decision.by_probability
            )
            yield table("Who gets each action", ["Action", "Share", "Event rate"], rows)
        yield from map(aside, assumptions(vocabulary))


def assumptions(vocabulary: Vocabulary) -> list[str]:
    """Say what the figures take for granted about the decision's actions."""
    decision = vocabulary.decision
    stops = 1 - decision.table("miss")[0, 1]
    if has_flags(decision) and np.all(stops[1:] == 1):
        return ["This assumes that every review gets its case right."] if len(stops) > 2 else []
    by_label = [decision.table(harm)[:, 1].sum(axis=0) for harm in decision.labels]
    if not stops.any() or not all(np.allclose(1 - stops, missed) for missed in by_label):
        return []  # A table of costs has its own shares for each label.
    each = [
        f"{quoted(vocabulary.actions[action])} prevents {percent(stops[action], 4)}"
        for action in decision.by_probability
        if stops[action]
    ]
    return [f"This assumes that, of the harm that a case would do, {words.joined(each)}."]


Example = tuple[list[str], dict[int, str]]
"""The cells that describe some cases, and the scores at which those cases get each action."""


def bands_table(name: str, head: list[str], examples: list[Example], names: Vocabulary) -> Block:
    actions = names.decision.by_probability
    head = [*head, *(words.heading_of(names.actions[action]) for action in actions)]
    rows = ([*cells, *(runs.get(each, "never") for each in actions)] for cells, runs in examples)
    return table(name, head, rows, kind="words")


def runs_in_words(runs: dict[int, str], vocabulary: Vocabulary) -> str:
    return words.joined([f"{vocabulary.actions[action]} {run}" for action, run in runs.items()])


def rounded_runs(bands: list[Band], source: Probabilities, names: Vocabulary) -> dict[int, str]:
    rounded = [Band(each.action, *(float(f"{end:.3g}") for end in each[1:])) for each in bands]
    return bands_in_words(rounded, source.score, source.reversed, names)


def _examples(rule: LeastCostRule, bands: MovingBands | None, names: Vocabulary) -> list[Example]:
    source, columns = rule.probabilities, rule.moved_by
    return [
        ([typed(amounts[column]) for column in columns], rounded_runs(found, source, names))
        for amounts, found in (bands.examples if bands else ())
    ]


def _cost_lines(rule: LeastCostRule, vocabulary: Vocabulary) -> Block:
    """Chart each action's expected cost. The rule follows the lowest line, which is shaded."""
    prices = rule.decision.prices(dict(rule.costs), rule.shifts)[0]
    bands, traces, heights = probability_bands(rule, {}), [], [0.0]
    for action, *ends in bands:
        heights += (costs := np.interp(ends, [0, 1], prices[:, action]).tolist())
        traces.append(charts.area(ends + ends[::-1], [*costs, 0, 0], "", COLOURS[action], 0.3))
    for action in rule.decision.by_probability:
        dash = "solid" if action in (band.action for band in bands) else "dash"
        name = words.heading_of(vocabulary.actions[action])
        traces.append(charts.line([0, 1], prices[:, action], name, COLOURS[action], dash))
    said = [f"{vocabulary.actions[a]} from {percent(x)} to {percent(y)}" for a, x, y in bands]
    right = min(1.6 * bands[-1].low, 1) or 1
    return charts.chart(
        f"The expected cost of each action. By probability, the lowest is: {words.joined(said)}.",
        traces,
        charts.Axis("Probability. The lowest line wins", (0, right), tickformat="%"),
        charts.Axis(
            "Expected cost of a case" + when(rule.decision.gains, ", before gains"),
            (min(heights), 1.7 * max(heights) or 1),
        ),
        height=300,
    )


def _bands_by_amount(rule: LeastCostRule, bands: MovingBands, vocabulary: Vocabulary) -> Block:
    x, traces = bands.sizes, []
    around, bottom = np.append(x, x[::-1]), np.zeros(len(x))
    for action in rule.decision.by_probability:
        widths = [sum(b.high - b.low for b in each if b.action == action) for each in bands.along]
        top, verb = bottom + widths, words.heading_of(vocabulary.actions[action])
        traces.append(charts.area(around, np.append(bottom, top[::-1]), verb, COLOURS[action], 0.3))
        if action != FLAG:
            traces.append(charts.line(x, top, colour=COLOURS[action]))
        bottom = top
    column = quoted(bands.column)
    alt = f"What is done at each probability and each {column}. The table has examples."
    up = charts.Axis("Probability", (0, 1), tickformat="%")
    return charts.chart(alt, traces, charts.Axis(column, (x[0], x[-1])), up, height=300)


def _expected_cost(rule: LeastCostRule, action: int) -> str:
    """Return an action's expected cost as a formula in the probability and the amounts."""
    decision = rule.decision
    if_negative, if_positive = decision.prices(dict(rule.costs), rule.shifts)[:, :, action].T
    always = np.minimum(if_negative, if_positive)
    columns = dict(rule.amounts)
    units = ["", *(f" × {quoted(columns.get(harm, ''))}" for harm in decision.amounts)]
    is_label = np.array([False, *(harm in decision.labels for harm in decision.amounts)])
    of_labels = if_positive[: len(units)][is_label]
    if_positive[: len(units)][is_label] = 0
    if rule.reads_group or rule.infers_group:
        of = "probability of " * rule.infers_group
        units += [f" × [{of}{quoted(name)}]" for name in decision.groups]
    p = "P(any label)" if decision.labels else "probability"
    parts = {"": always, f"{p} × ": if_positive - always, f"(1 − {p}) × ": if_negative - always}
    terms = []
    for factor, prices in parts.items():
        each = [f"{about(x, 4)}{unit}" for x, unit in zip(prices, units, strict=True) if x]
        terms += [factor + (f"({' + '.join(each)})" if each[1:] else each[0])] if each else []
    labels = zip(map(label_of, decision.labels), of_labels, strict=True)
    terms += [f"P({quoted(label)}) × {about(price, 4)}" for label, price in labels if price]
    return " + ".join(terms) or "0"
