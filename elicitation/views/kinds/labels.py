"""Several labels and one action: what each label leads to by itself, and each label's misses."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from elicitation.study.data.actions import label_of
from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.intervals import bootstrap
from elicitation.study.kinds.task import Task
from elicitation.study.rules.bands import Band
from elicitation.study.rules.rows import Rows
from elicitation.study.rules.rules import LeastCostRule, Rule
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kinds import stakes
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, table
from elicitation.views.kit.numerals import amount, with_range

_PROBABILITIES = np.unique(np.divide.outer(np.arange(1001), 10.0 ** np.arange(3, 8)))
"""The probabilities that a threshold is rounded to. Each has at most three digits."""
_Alone = dict[str, list[Band]]
_ADD_UP = "Labels add up, so a case that may have several gets a stronger action sooner."


class View(stakes.View):
    def rule_picture(self, rule: Rule, task: Task, vocabulary: Vocabulary) -> Iterator[Block]:
        assert isinstance(rule, LeastCostRule)
        if alone := _each_alone(rule, task):
            examples = _examples(rule, alone, vocabulary)
            yield paragraph(f"Where only one label is suspected, go by its row. {_ADD_UP}")
            yield stakes.bands_table("Each label by itself", ["Label"], examples, vocabulary)
            yield _chart(alone, vocabulary)

    def rule_lines(self, findings: Findings) -> list[str]:
        rule, vocabulary = findings.rule, findings.vocabulary
        assert isinstance(rule, LeastCostRule)
        lines = [
            f"If only {label} is suspected: {stakes.runs_in_words(runs, vocabulary)}."
            for (label,), runs in _examples(rule, _each_alone(rule, findings.task), vocabulary)
        ]
        return [*lines, _ADD_UP]

    def effects(self, findings: Findings) -> Iterator[Block]:
        vocabulary, total = findings.vocabulary, findings.total
        trials = findings.trial, findings.baselines[0].rival

        def row(harm: str) -> list[str]:
            cases = findings.expected.sums[1 + list(vocabulary.decision.amounts).index(harm)].sum()
            missed = (bootstrap(lambda t: t.per(total).harm(harm), x.evaluation) for x in trials)
            return [quoted(label_of(harm)), amount(cases), *map(with_range, missed)]

        head = ["Label", "Cases with it", "Missed by this rule"]
        head.append(f"Missed by the {trials[1].name.lower()}")
        yield from super().effects(findings)
        yield heading(f"Each label's misses in {words.out_of(findings)}")
        yield table("Each label's misses", head, map(row, vocabulary.decision.labels))
        yield aside("An action that prevents half of a case's harm counts as half a miss.")

    def errors(self, findings: Findings) -> dict[str, Figure]:
        """Leave out each label's misses, which `effects` puts in a table of their own."""
        labels = {findings.harms[harm].many for harm in findings.vocabulary.decision.labels}
        return {name: each for name, each in super().errors(findings).items() if name not in labels}

    def counts(self, findings: Findings) -> dict[str, Figure]:
        return {words.heading_of(name): each for name, each in self.errors(findings).items()}


def _each_alone(rule: LeastCostRule, task: Task) -> _Alone:
    """Return each label's bands of probability, for a case of median amounts and no other label."""
    if rule.reads_group or rule.infers_group:
        return {}
    on_probabilities = replace(rule, probabilities=replace(rule.probabilities, scores=()))
    labels, columns, found = rule.decision.labels, task.table.scored.amounts, {}
    amounts = {h: np.full_like(_PROBABILITIES, np.median(columns[c])) for h, c in rule.amounts}
    for harm, only in zip(labels, np.eye(len(labels)), strict=True):
        actions = on_probabilities.decide(Rows({}, np.outer(_PROBABILITIES, only), amounts))
        firsts, rank = np.flatnonzero(np.diff(actions)) + 1, np.argsort(rule.decision.preference)
        is_the_lowers = rank[actions[firsts - 1]] < rank[actions[firsts]]  # It wins a tie.
        edges = pairwise([0.0, *_PROBABILITIES[firsts - is_the_lowers].tolist(), 1.0])
        found[quoted(label_of(harm))] = [Band(int(actions[i]), *next(edges)) for i in (0, *firsts)]
    return found


def _examples(rule: LeastCostRule, alone: _Alone, vocabulary: Vocabulary) -> list[stakes.Example]:
    """Return the bands in words, on the scale of each label's own scores."""
    examples = []
    for (label, bands), source in zip(alone.items(), rule.probabilities.labels, strict=False):
        edges = [source.curve.cut_for(band.low) if source.curve else band.low for band in bands[1:]]
        ends = pairwise([-np.inf, *edges, np.inf])
        on_scores = [Band(each.action, *next(ends)) for each in bands]
        on_scores = [band for band in on_scores if band.low < band.high]
        examples.append(([label], stakes.rounded_runs(on_scores, source, vocabulary)))
    return examples


def _chart(alone: _Alone, vocabulary: Vocabulary) -> Block:
    traces, strength = [], vocabulary.decision.by_probability.index
    bars = [(band, row) for row, bands in enumerate(reversed(alone.values())) for band in bands]
    named = set()
    for (action, low, high), row in sorted(bars, key=lambda bar: strength(bar[0].action)):
        name = "" if action in named else words.heading_of(vocabulary.actions[action])
        corners = [low, high, high, low], row + np.array([-0.35, -0.35, 0.35, 0.35])
        traces.append(charts.area(*corners, name, stakes.COLOURS[action], 0.6))
        named.add(action)
    rows, labels = range(len(alone)), [label[:24] for label in reversed(alone)]
    up = charts.Axis("", (-0.5, len(alone) - 0.5), tickvals=rows, ticktext=labels, showgrid=False)
    across = charts.Axis("Probability of the label", (0, 1), tickformat="%")
    alt = "What each label leads to by itself. The table has the figures."
    return charts.chart(alt, traces, across, up, height=100 + 32 * len(alone))
