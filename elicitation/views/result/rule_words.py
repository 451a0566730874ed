"""A rule in words: in brief for a table's cell, and in full for a sentence.

`column_of` gives a column by its name, so that a threshold is spelled as that column's cells are.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import singledispatch

import numpy as np

from elicitation.study.rules.bands import Band, score_bands, shown_bands
from elicitation.study.rules.rules import (
    LeastCostRule,
    Rule,
    SameForAll,
    ThresholdRule,
    WeightedFitRule,
)
from elicitation.study.wording import Vocabulary, Wording
from elicitation.tables import Column, Kind, quoted, spelled
from elicitation.views.kit.markup import sentence_case, when
from elicitation.views.kit.words import joined
from metrics import FLAG_NOBODY
from metrics.decisions.decision import FLAG, PASS

ColumnOf = Callable[[str], Column] | None

REVIEWS_ARE_RIGHT = "This assumes that every review gets its case right."
_CHANCE = Column("chance", Kind.NUMBER, percent=True)


def assumptions(vocabulary: Vocabulary) -> list[str]:
    """What the figures take for granted about the decision's actions."""
    return [REVIEWS_ARE_RIGHT] if "review" in vocabulary.harms else []


def cut_spelled(value: float, score: str | None, column_of: ColumnOf = None) -> str:
    """With every digit. A threshold on no column of the owner's is on the model's probability.

    >>> cut_spelled(0.1255, None), cut_spelled(0.1255, "risk")
    ('12.55%', '0.1255')
    """
    if score is None:
        return spelled(value, _CHANCE)
    return spelled(value, column_of(score) if column_of else Column(score, Kind.NUMBER))


@singledispatch
def rule_in_brief(rule: Rule, wording: Wording, column_of: ColumnOf = None) -> str:
    raise NotImplementedError(rule.kind)


@singledispatch
def rule_in_full(rule: Rule, wording: Wording, column_of: ColumnOf = None) -> str:
    """
    >>> print(rule_in_full(ThresholdRule(0.125), Wording()))
    Flag each case when the model gives a chance of at least 12.5%.
    """
    raise NotImplementedError(rule.kind)


@rule_in_brief.register
def _cut_in_brief(rule: ThresholdRule, wording: Wording, column_of: ColumnOf = None) -> str:
    if math.isinf(rule.threshold):
        return f"{wording.actions.flagging} {'nobody' if rule.threshold > 0 else 'everybody'}"
    if answer := _yes_or_no(rule, column_of):
        return f"{rule.score} is {answer}"
    sign = "≥" if rule.flag_when == ">=" else "≤"
    return f"{rule.score or 'chance'} {sign} {cut_spelled(rule.shown, rule.score, column_of)}"


@rule_in_full.register
def _cut_in_full(rule: ThresholdRule, wording: Wording, column_of: ColumnOf = None) -> str:
    if math.isinf(rule.threshold):
        return f"{sentence_case(rule_in_brief(rule, wording))}, whatever the score."
    each = f"{sentence_case(wording.actions.flagging)} each {wording.case.one}"
    cut = cut_spelled(rule.shown, rule.score, column_of)
    if rule.score is None:
        return f"{each} when the model gives a chance of at least {cut}."
    if answer := _yes_or_no(rule, column_of):
        return f"{each} for which {quoted(rule.score)} says {answer}."
    side = "at least" if rule.flag_when == ">=" else "at most"
    return f"{each} with {quoted(rule.score)} of {side} {cut}."


def _yes_or_no(rule: ThresholdRule, column_of: ColumnOf) -> str:
    """The one answer that is flagged, where the score is a test with two."""
    if not (rule.score and column_of and column_of(rule.score).yes_no):
        return ""
    if rule.flag_when == ">=":
        return when(0 < rule.threshold <= 1, "yes")
    return when(0 <= rule.threshold < 1, "no")


@rule_in_brief.register
def _fit_in_brief(rule: WeightedFitRule, wording: Wording, column_of: ColumnOf = None) -> str:
    return f"weighted fit, δ = {rule.delta:.3g}"


@rule_in_full.register
def _fit_in_full(rule: WeightedFitRule, wording: Wording, column_of: ColumnOf = None) -> str:
    return (
        f"{sentence_case(wording.actions.flagging)} each {wording.case.one} that a linear model "
        f"picks out, once it is fitted with {rule.loss} loss and weights of {1 - rule.delta:.3g} "
        f"on positive cases and {rule.delta:.3g} on others."
    )


@rule_in_brief.register
def _same_in_brief(rule: SameForAll, wording: Wording, column_of: ColumnOf = None) -> str:
    return f"{_verbs(rule, wording)[rule.action]} everybody"


@rule_in_brief.register
def _costs_in_brief(rule: LeastCostRule, wording: Wording, column_of: ColumnOf = None) -> str:
    if rule.groups and rule.groups.how != "never":
        inferred = when(rule.infers_group, "inferred ")
        return f"by {rule.probabilities.score or 'chance'} and {inferred}{rule.groups.column}"
    if rule.decision.classes > 2:
        return "the likeliest class" if _costs_are_equal(rule) else "the cheapest class"
    if columns := rule.moved_by:
        return f"by {rule.probabilities.score or 'chance'} and {joined(columns)}"
    bands, verbs = shown_bands(rule), _verbs(rule, wording)
    optional = [each for each in bands if each.action not in (PASS, FLAG)]
    if not optional:
        return rule_in_brief(_as_threshold(rule, bands), wording, column_of)
    return joined([f"{verbs[each.action]} {band(rule, each, column_of)}" for each in optional])


@rule_in_full.register
def _costs_in_full(rule: LeastCostRule, wording: Wording, column_of: ColumnOf = None) -> str:
    case = wording.case.one
    if rule.groups and rule.groups.how != "never":
        return _by_group(rule, wording, column_of)
    if rule.decision.classes > 2:
        if _costs_are_equal(rule):
            return f"Give each {case} its likeliest class."
        return (
            f"Give each {case} the class that is expected to cost least. "
            "That is not always the likeliest one."
        )
    if columns := rule.moved_by:
        verbs, score = _verbs(rule, wording), rule.probabilities.score
        choices = joined([verbs[action] for action in rule.decision.by_probability], "or")
        return (
            f"{sentence_case(choices)} each {case} by its {quoted(score) if score else 'chance'} "
            f"and its {joined([quoted(name) for name in columns])}: whichever is expected to cost "
            "least."
        )
    bands = shown_bands(rule)
    fees = Vocabulary.of(wording, rule.decision).harms
    never = [
        f" No {fees[spec.name].one} is worth what it costs."
        for spec in rule.decision.specs
        if rule.decision.is_fee(spec.name) and not spec.counted_by
        if spec.cells[0][1] not in (each.action for each in bands)
    ]
    return _bands_in_full(rule, bands, wording, column_of) + "".join(never)


def _by_group(rule: LeastCostRule, wording: Wording, column_of: ColumnOf) -> str:
    """For a rule that reads or infers the group. Its thresholds are rounded."""
    assert rule.groups is not None
    column, case = quoted(rule.groups.column), wording.case.one
    if rule.infers_group or rule.moved_by or rule.decision.classes > 2:
        by = "how likely its other columns make each group of" if rule.infers_group else "its"
        return (
            f"Give each {case} the action that is expected to cost least, at prices that are "
            f"adjusted by {by} {column}."
        )

    def within(group: int | None) -> str:
        own = rule.for_group(group)
        edges = tuple(float(f"{each.low:.3g}") for each in score_bands(own, {})[1:])
        return rule_in_brief(replace(own, rounded=edges), wording, column_of)

    each = [f"{quoted(name)}: {within(group)}" for group, name in enumerate(rule.decision.groups)]
    flag = sentence_case(_verbs(rule, wording)[FLAG])
    return f"{flag} each {case} by its {column}. {'; '.join(each)}; any other: {within(None)}."


def _bands_in_full(
    rule: LeastCostRule, bands: list[Band], wording: Wording, column_of: ColumnOf
) -> str:
    """First the bands of the optional actions, and then what is left to pass and to flag."""
    optional = [each for each in bands if each.action not in (PASS, FLAG)]
    verbs, case, source = _verbs(rule, wording), wording.case.one, rule.probabilities
    if not optional:
        return rule_in_full(_as_threshold(rule, bands), wording, column_of)
    if len(bands) == 1:
        return f"{sentence_case(verbs[bands[0].action])} every {case}, whatever the score."

    score = quoted(source.score) if source.score else "a chance"
    sentences = [
        f"{verbs[each.action]} each {case} with {score} {band(rule, each, column_of)}"
        for each in optional
    ]
    lower, higher = ("more", "less") if source.reversed else ("less", "more")
    ends = (bands[0].action, bands[0].high, lower), (bands[-1].action, bands[-1].low, higher)
    rest = [
        f"{verbs[action]} it at {_edge_spelled(rule, edge, column_of)} or {side}"
        for action, edge, side in ends
        if action in (PASS, FLAG)
    ]
    return " ".join(f"{sentence_case(each)}." for each in (*sentences, ", and ".join(rest)) if each)


def band(rule: LeastCostRule, scores: Band, column_of: ColumnOf = None) -> str:
    """A band of rising scores on their own scale, such as "from 10% to 75%"."""
    _, low, high = scores
    reverse = rule.probabilities.reversed
    ends = [_edge_spelled(rule, edge, column_of) for edge in (low, high) if math.isfinite(edge)]
    if len(ends) == 2:
        return "from {} to {}".format(*(ends[::-1] if reverse else ends))
    if not ends:
        return "at any score"
    return f"{'above' if math.isfinite(low) != reverse else 'below'} {ends[0]}"


def _edge_spelled(rule: LeastCostRule, edge: float, column_of: ColumnOf) -> str:
    source = rule.probabilities
    return cut_spelled(0 - edge if source.reversed else edge, source.score, column_of)


def _as_threshold(rule: LeastCostRule, bands: list[Band]) -> ThresholdRule:
    """For a rule that only passes and flags."""
    source = rule.probabilities
    edge = bands[-1].low if bands[-1].action == FLAG else FLAG_NOBODY
    if not source.reversed:
        return ThresholdRule(edge, source.score)
    return ThresholdRule(edge if math.isinf(edge) else 0 - edge, source.score, "<=")


def _verbs(rule: Rule, wording: Wording) -> tuple[str, ...]:
    return Vocabulary.of(wording, rule.decision).actions


def _costs_are_equal(rule: LeastCostRule) -> bool:
    costs = [cost for _, cost in rule.costs]
    return bool(not rule.groups and costs[0] > 0 and np.allclose(costs, costs[0], atol=0))
