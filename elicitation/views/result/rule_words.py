"""A rule in words: in brief for a table's cell, and in full for a sentence."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from elicitation.study.findings.findings import Comparison, Findings
from elicitation.study.kinds.labels import ThresholdForEachLabel
from elicitation.study.rules.bands import Band, score_bands, shown_bands
from elicitation.study.rules.quantity import PlanRule
from elicitation.study.rules.rules import (
    LeastCostRule,
    Rule,
    SameForAll,
    ThresholdRule,
    WeightedFitRule,
)
from elicitation.study.wording import Vocabulary
from elicitation.tables import Column, Kind, quoted, spelled
from elicitation.views.kit.markup import sentence_case, when
from elicitation.views.kit.numerals import price, typed
from elicitation.views.kit.words import joined
from metrics import FLAG_NOBODY
from metrics.decisions.decision import FLAG, PASS, PASS_OR_FLAG, Decision

ColumnOf = Callable[[str], Column] | None
"""Gives a column by its name, so that a threshold is spelled as that column's cells are."""

_PROBABILITY = Column("probability", Kind.NUMBER, percent=True)
_BANDS = {  # By whether a band holds its start and its end. None is a side with no edge.
    (True, True): "from {start} to {end}",
    (True, False): "from {start} to below {end}",
    (False, True): "above {start} and up to {end}",
    (False, False): "above {start} and below {end}",
    (True, None): "at {start} or more",
    (False, None): "above {start}",
    (None, True): "at {end} or less",
    (None, False): "below {end}",
    (None, None): "at any score",
}


class RuleWords(NamedTuple):
    brief: str
    full: str


def has_flags(decision: Decision) -> bool:
    """Whether cases are passed or flagged. Other actions have names that need not be verbs."""
    return decision.actions[:2] == PASS_OR_FLAG.actions


def threshold_spelled(value: float, score: str | None, column_of: ColumnOf = None) -> str:
    """Spell a threshold with every digit. Without a `score`, it is on the model's probability.

    >>> threshold_spelled(0.1255, None), threshold_spelled(0.1255, "risk")
    ('12.55%', '0.1255')
    """
    if score is None:
        return spelled(value, _PROBABILITY)
    return spelled(value, column_of(score) if column_of else Column(score, Kind.NUMBER))


@singledispatch
def in_words(rule: Rule, vocabulary: Vocabulary) -> RuleWords:
    """Describe a rule. One that is only ever a baseline goes by its name, and has no words."""
    return RuleWords("", "")


@in_words.register
def _threshold(rule: ThresholdRule, vocabulary: Vocabulary) -> RuleWords:
    verb, score, column_of = vocabulary.actions[FLAG], rule.score, vocabulary.column_of
    if math.isinf(rule.threshold):
        brief = f"{verb} {'nobody' if rule.threshold > 0 else 'everybody'}"
        return RuleWords(brief, f"{sentence_case(brief)}, whatever the score.")
    each = f"{sentence_case(verb)} each {vocabulary.wording.case.one}"
    shown, is_rising = threshold_spelled(rule.shown, score, column_of), rule.flag_when == ">="
    sign, side, answer = ("≥", "at least", "yes") if is_rising else ("≤", "at most", "no")
    brief = f"{score or 'probability'} {sign} {shown}"
    if score is None:
        return RuleWords(brief, f"{each} when the model gives a probability of at least {shown}.")
    parts_the_answers = 0 < rule.threshold <= 1 if is_rising else 0 <= rule.threshold < 1
    if column_of and column_of(score).yes_no and parts_the_answers:
        return RuleWords(f"{score} is {answer}", f"{each} for which {quoted(score)} says {answer}.")
    return RuleWords(brief, f"{each} with {quoted(score)} of {side} {shown}.")


@in_words.register
def _weighted_fit(rule: WeightedFitRule, vocabulary: Vocabulary) -> RuleWords:
    return RuleWords(
        f"weighted fit, δ = {rule.delta:.3g}",
        f"{sentence_case(vocabulary.actions[FLAG])} each {vocabulary.wording.case.one} that a "
        f"linear model picks out, once it is fitted with {rule.loss} loss and weights of "
        f"{1 - rule.delta:.3g} on positive cases and {rule.delta:.3g} on others.",
    )


@in_words.register
def _plan(rule: PlanRule, vocabulary: Vocabulary) -> RuleWords:
    constant, root, share, error = rule.coefficients
    added = {
        "{}%": 100 * (share - 1),
        "{} times its square root": root,
        "{} times its expected error": error,
        "{}": constant,
    }
    shown = {form: float(f"{size:.12g}") for form, size in added.items() if size}
    parts = (
        f"{'plus' if x > 0 else 'less'} {form.format(price(abs(x)))}" for form, x in shown.items()
    )
    brief = f"the forecast {', '.join(parts)}".strip() if share else price(constant)
    source = f"The forecast is {quoted(rule.score) if rule.score else 'that of the model'}"
    ends = ["rounded to a whole number"] * rule.whole + ["never below zero"] * rule.never_negative
    finish = when(ends, f", and the plan is {joined(ends)}")
    rough = any(price(size) != typed(size) for size in shown.values())
    exact = when(rough, " The files that apply the rule have its numbers with all their digits.")
    verb = sentence_case(vocabulary.actions[0])
    return RuleWords(brief, f"{verb} {brief}. {source}{finish}.{exact}")


@in_words.register
def _for_each_label(rule: ThresholdForEachLabel, vocabulary: Vocabulary) -> RuleWords:
    return RuleWords(f"{vocabulary.actions[rule.action]} if any is reached", "")


@in_words.register
def _least_cost(rule: LeastCostRule, vocabulary: Vocabulary) -> RuleWords:
    if is_on_one_score(rule):
        return _on_one_score(rule, vocabulary)
    case, score = vocabulary.wording.case.one, rule.probabilities.score
    if rule.reads_group or rule.infers_group:
        return _by_group(rule, vocabulary)
    if vocabulary.actions == vocabulary.classes:
        costs = [cost for _, cost in rule.costs]
        if not rule.groups and costs[0] > 0 and np.allclose(costs, costs[0], atol=0):
            return RuleWords("the likeliest class", f"Give each {case} its likeliest class.")
        said = "the class that is expected to cost least. That is not always the likeliest one"
        return RuleWords("the cheapest class", f"Give each {case} {said}.")
    by = [f"its {quoted(score) if score else 'probability'}"]
    brief = f"by {score or 'probability'} and {joined(rule.moved_by)}"
    if rule.decision.labels or rule.decision.classes > 2:
        by = [f"how likely each {'label' if rule.decision.labels else 'class'} is"]
        brief = "the cheapest action"
    by += [f"its {quoted(name)}" for name in rule.moved_by]
    choices = joined([vocabulary.actions[each] for each in rule.decision.by_probability], "or")
    full = f"For each {case}, go by {joined(by)}: {choices}, whichever is expected to cost least."
    return RuleWords(brief, full)


def is_on_one_score(rule: LeastCostRule) -> bool:
    """Whether the rule comes down to fixed thresholds on one score."""
    moves = rule.moved_by or rule.reads_group or rule.infers_group or rule.decision.labels
    return rule.decision.classes == 2 and not moves


def _by_group(rule: LeastCostRule, vocabulary: Vocabulary) -> RuleWords:
    """Describe a rule that reads or infers the group. Its thresholds are rounded."""
    assert rule.groups is not None
    column, case = quoted(rule.groups.column), vocabulary.wording.case.one
    group = when(rule.infers_group, "inferred ") + rule.groups.column
    brief = f"by {rule.probabilities.score or 'probability'} and {group}"
    if rule.infers_group or not is_on_one_score(rule.for_group(None)):
        by = "how likely its other columns make each group of" if rule.infers_group else "its"
        said = f"that is expected to cost least, at prices that are adjusted by {by} {column}"
        return RuleWords(brief, f"Give each {case} the action {said}.")

    def within(group: int | None) -> str:
        own = rule.for_group(group)
        edges = tuple(float(f"{each.low:.3g}") for each in score_bands(own, {})[1:])
        return in_words(replace(own, rounded=edges), vocabulary).brief

    each = [f"{quoted(name)}: {within(group)}" for group, name in enumerate(rule.decision.groups)]
    opening = f"{sentence_case(vocabulary.actions[FLAG])} each {case} by its {column}."
    return RuleWords(brief, f"{opening} {'; '.join(each)}; any other: {within(None)}.")


def _on_one_score(rule: LeastCostRule, vocabulary: Vocabulary) -> RuleWords:
    bands, source, decision = shown_bands(rule), rule.probabilities, rule.decision
    taken, case = {band.action for band in bands}, vocabulary.wording.case.one
    if has_flags(decision) and taken <= {PASS, FLAG}:
        edge = bands[-1].low if FLAG in taken else FLAG_NOBODY
        edge = 0 - edge if source.reversed and math.isfinite(edge) else edge
        rule_of_two = ThresholdRule(edge, source.score, "<=" if source.reversed else ">=")
        (brief, full), taken = in_words(rule_of_two, vocabulary), {PASS, FLAG}
    else:
        runs = bands_in_words(bands, source.score, source.reversed, vocabulary)
        said = [f"{vocabulary.actions[action]} {run}" for action, run in runs.items()]
        score = quoted(source.score) if source.score else "the model's probability"
        brief = joined(said[1:-1] or said[-1:])
        full = f"For each {case}, go by {score}: {joined(said)}."
    unused = [action for action in decision.by_probability if action not in taken]
    return RuleWords(brief, f"{full} {never_worth_taking(unused, vocabulary)}".strip())


def never_worth_taking(actions: Sequence[int], vocabulary: Vocabulary, where: str = "") -> str:
    names = joined([quoted(vocabulary.actions[action]) for action in actions])
    subject = f"The actions {names} are" if len(actions) > 1 else f"The action {names} is"
    return when(actions, f"{subject} never worth taking{where}.")


def bands_in_words(
    bands: Sequence[Band], score: str | None, reverse: bool, vocabulary: Vocabulary
) -> dict[int, str]:
    """Return each action's band on the scores' own scale, such as "above 8% and below 35%".

    A score that lies right on an edge is named in one band only: that of the action it gets.
    """
    rank, said = vocabulary.decision.preference.index, {}

    def spell(edge: float) -> str:
        return threshold_spelled(0 - edge if reverse else edge, score, vocabulary.column_of)

    for place, (action, low, high) in enumerate(bands):
        below, above = (low, place - 1), (high, place + 1)
        (start, has_start), (end, has_end) = (
            (spell(edge), rank(action) < rank(bands[other].action))
            if math.isfinite(edge)
            else ("", None)
            for edge, other in ((above, below) if reverse else (below, above))
        )
        said[action] = _BANDS[has_start, has_end].format(start=start, end=end)
    return said


def rule_name(name: str, rule: Rule, vocabulary: Vocabulary) -> str:
    """Return a baseline's name in the study's own words. `name` is its key in the summary."""
    column_of, action = vocabulary.column_of, rule.action if isinstance(rule, SameForAll) else None
    if isinstance(rule, ThresholdRule) and name.startswith("Flag "):
        if has_flags(vocabulary.decision):
            return sentence_case(in_words(rule, vocabulary).brief)
        action = PASS if rule.threshold > 0 else FLAG
    if action is not None:
        verb = vocabulary.actions[action]
        is_a_verb = has_flags(vocabulary.decision)
        return f"{sentence_case(verb)} everybody" if is_a_verb else f"{quoted(verb)} for all"
    if isinstance(rule, ThresholdRule) and name == "Cut at 0.5":
        if rule.score and column_of and column_of(rule.score).yes_no:
            return "Test as it stands"
        name = f"Cut at {threshold_spelled(rule.threshold, rule.score, column_of)}"
    return re.sub(r"^(Best (?:single )?)cut", r"\1threshold", re.sub("^Cut ", "Threshold ", name))


def in_a_sentence(findings: Findings, against: Comparison) -> str:
    """Return a rival's name as it reads in the middle of a sentence."""
    name = rule_name(against.rival.name, against.rival.rule, findings.vocabulary)
    lowered = name[:1].lower() + name[1:]
    if name.startswith("“") or against is findings.today:
        return lowered
    return f"“{lowered}”" if name.endswith(("everybody", "nobody")) else f"the {lowered}"
