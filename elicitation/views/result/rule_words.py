"""A rule in words: in brief for a table's cell, and in full for a sentence.

`column_of` gives a column by its name, so that a cut is spelled as that column's cells are.
"""

import math
from collections.abc import Callable
from functools import singledispatch

import numpy as np

from elicitation.study.rules.bands import edges
from elicitation.study.rules.rules import CostRule, GainRule, Rule, ThresholdRule, WeightedFitRule
from elicitation.study.wording import Wording
from elicitation.tables import Column, Kind, quoted, spelled
from elicitation.views.kit.markup import sentence_case, when
from elicitation.views.kit.words import joined

ColumnOf = Callable[[str], Column] | None

REVIEWS_ARE_RIGHT = "This assumes that every review gets its case right."
_CHANCE = Column("chance", Kind.NUMBER, percent=True)


def cut_spelled(value: float, score: str | None, column_of: ColumnOf = None) -> str:
    """With every digit. A cut on no column of the owner's is on the model's chance.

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
def _gains_in_brief(rule: GainRule, wording: Wording, column_of: ColumnOf = None) -> str:
    return "the likeliest class" if _is_likeliest(rule) else "the cheapest class"


@rule_in_full.register
def _gains_in_full(rule: GainRule, wording: Wording, column_of: ColumnOf = None) -> str:
    if _is_likeliest(rule):
        return f"Give each {wording.case.one} its likeliest class."
    return (
        f"Give each {wording.case.one} the class that is expected to cost least. "
        "That is not always the likeliest one."
    )


def _is_likeliest(rule: GainRule) -> bool:
    gains = np.array(rule.matrix)
    costs = (np.diag(gains)[:, None] - gains)[~np.eye(len(gains), dtype=bool)]
    return bool(costs[0] > 0 and np.allclose(costs, costs[0], atol=0))


@rule_in_brief.register
def _costs_in_brief(rule: CostRule, wording: Wording, column_of: ColumnOf = None) -> str:
    if columns := rule.moved_by:
        return f"by {rule.score or 'chance'} and {joined(columns)}"
    low, high = _edges(rule)
    if low >= high:
        return rule_in_brief(_as_cut(rule, high), wording, column_of)
    return f"{wording.actions.reviewing} {band(rule, low, high, column_of)}"


@rule_in_full.register
def _costs_in_full(rule: CostRule, wording: Wording, column_of: ColumnOf = None) -> str:
    """
    >>> print(rule_in_full(CostRule((("miss", 10), ("false_alarm", 4), ("review", 1))), Wording()))
    Review each case with a chance from 10% to 75%. Pass it at 10% or less, and flag it at 75% or more.
    """  # noqa: E501
    actions, case = wording.actions, wording.case.one
    score = quoted(rule.score) if rule.score else "chance"
    if columns := rule.moved_by:
        verbs = [actions.passing, *[actions.reviewing] * rule.reviews, actions.flagging]
        return (
            f"{sentence_case(joined(verbs, 'or'))} each {case} by its {score} and its "
            f"{joined([quoted(name) for name in columns])}: whichever is expected to cost least."
        )
    low, high = _edges(rule)
    if low >= high:
        alone = when(rule.reviews, f" No {wording.review.one} is worth what it costs.")
        return rule_in_full(_as_cut(rule, high), wording, column_of) + alone
    if math.isinf(low) and math.isinf(high):
        return f"{sentence_case(actions.reviewing)} every {case}, whatever the score."
    sides = ("more", "less") if rule.reversed else ("less", "more")
    outside = [
        f"{verb} it at {edge_spelled(rule, edge, column_of)} or {side}"
        for verb, edge, side in zip(
            (actions.passing, actions.flagging), (low, high), sides, strict=True
        )
        if math.isfinite(edge)
    ]
    return (
        f"{sentence_case(actions.reviewing)} each {case} with {when(not rule.score, 'a ')}{score} "
        f"{band(rule, low, high, column_of)}. {sentence_case(', and '.join(outside))}."
    )


def band(rule: CostRule, low: float, high: float, column_of: ColumnOf = None) -> str:
    """The scores between two edges on the inner scale, such as "from 10% to 75%"."""
    ends = [edge_spelled(rule, edge, column_of) for edge in (low, high) if math.isfinite(edge)]
    if len(ends) == 2:
        return "from {} to {}".format(*(ends[::-1] if rule.reversed else ends))
    if not ends:
        return "at any score"
    return f"{'above' if math.isfinite(low) != rule.reversed else 'below'} {ends[0]}"


def edge_spelled(rule: CostRule, edge: float, column_of: ColumnOf = None) -> str:
    return cut_spelled(0 - edge if rule.reversed else edge, rule.score, column_of)


def _edges(rule: CostRule) -> tuple[float, float]:
    """A rule that was read from a file has no rows to be rounded by, so it keeps its digits."""
    low, high = rule.rounded or (float(f"{edge:.12g}") for edge in edges(rule, {}))
    return low, high


def _as_cut(rule: CostRule, edge: float) -> ThresholdRule:
    if not rule.reversed:
        return ThresholdRule(edge, rule.score)
    return ThresholdRule(edge if math.isinf(edge) else 0 - edge, rule.score, "<=")
