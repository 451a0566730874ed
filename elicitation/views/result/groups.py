"""Whether a rule treats groups alike."""

from collections.abc import Iterator
from dataclasses import replace

from elicitation.study.findings.fairness import SMALL, Gap, Group, GroupComparison, Rate
from elicitation.study.findings.intervals import LEVEL
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kit.markup import Block, aside, paragraph, table, tag, when
from elicitation.views.kit.numerals import amount, percent, with_range
from elicitation.views.kit.words import joined
from elicitation.views.result.rule_words import has_flags
from metrics.decisions.decision import FLAG

FOUR_FIFTHS = 0.8
"""An impact ratio below this is commonly taken as a reason to look closer."""


def groups(comparison: GroupComparison, vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield the answer in a sentence, each group's errors, and who gets the favourable action."""
    yield paragraph(verdict(comparison, vocabulary))
    yield tag("div", _errors_table(comparison, vocabulary), kind="stacked")
    if comparison.groups[0].impact:
        yield paragraph(impact_in_words(comparison, vocabulary))
        yield decisions_table(comparison, vocabulary)
    yield aside(_small_print(comparison, vocabulary))


def verdict(comparison: GroupComparison, vocabulary: Vocabulary) -> str:
    column, gaps = quoted(comparison.grouping.column), comparison.clear_gaps
    if len(comparison.groups) < 2:
        return f"All these {vocabulary.wording.case.many} fall in one group of {column}."
    if not gaps:
        return f"The rule's mistakes differ by {column} no more than luck could explain."
    said = " ".join(_gap(gap, vocabulary) for gap in gaps[:2])
    return f"The rule's mistakes differ by {column}. {said}"


def concerns(comparison: GroupComparison, vocabulary: Vocabulary) -> Iterator[str]:
    """Yield what a committee must be told about these groups, if anything."""
    if comparison.clear_gaps:
        yield verdict(comparison, vocabulary)
    least = comparison.least_favoured
    if least and least.impact and least.impact.value < FOUR_FIFTHS:
        yield f"By {quoted(comparison.grouping.column)}: {impact_in_words(comparison, vocabulary)}"


def _gap(gap: Gap, vocabulary: Vocabulary) -> str:
    wording = vocabulary.wording
    rates = (group.mistaken[gap.true_class] for group in (gap.worse, gap.better))
    worse, better = (percent(rate.value) for rate in rates if rate)
    ends = f"{worse} in {quoted(gap.worse.name)}, but {better} in {quoted(gap.better.name)}"
    if vocabulary.decision.classes > 2:
        name = quoted(vocabulary.classes[gap.true_class])
        return f"Of the {name} {wording.case.many}, it mistakes {ends}."
    if gap.true_class:
        return f"Of those that {wording.condition}, it misses {ends}."
    action = vocabulary.actions[FLAG]
    does = action if has_flags(vocabulary.decision) else f"give {quoted(action)} to"
    return f"Of those that should be left alone, it would {does} {ends}."


def _errors_table(comparison: GroupComparison, vocabulary: Vocabulary) -> Block:
    wording, many_classes = vocabulary.wording, vocabulary.decision.classes > 2

    def row(group: Group) -> list[str]:
        start = [_name(group), amount(group.cases.total)]
        if many_classes:
            return [*start, *map(_found, group.mistaken)]
        cases = group.cases.confusion
        counts = map(amount, (cases.positives, cases.fn, cases.fp))
        return [*start, *counts, _found(group.mistaken[1]), _share(group.mistaken[0])]

    head = [f"{quoted(name)} found" for name in vocabulary.classes]
    if not many_classes:
        given, alarms = "flagged", wording.false_alarm.heading
        if not has_flags(vocabulary.decision):
            given = f"given {quoted(vocabulary.actions[FLAG])}"
            alarms = f"Others {given}"
        head = ["Positive", wording.miss.heading, alarms, "Share found", f"Share of others {given}"]
    head = [comparison.grouping.column, wording.case.heading, *head]
    return table("Mistakes by group", head, map(row, comparison.groups))


def impact_in_words(comparison: GroupComparison, vocabulary: Vocabulary) -> str:
    least = comparison.least_favoured
    action = quoted(vocabulary.actions[comparison.favourable or 0])
    if least is None or least.impact is None:
        return f"The groups are too small to tell who gets {action} least often."
    impact = least.impact
    if impact.value == 1:
        return f"The groups get {action} equally often."
    said = (
        f"The group {quoted(least.name)} gets {action} least often: {impact.value:.2f} times as "
        "often as the most favoured."
    )
    if impact.high < FOUR_FIFTHS:
        return f"{said} That is below {FOUR_FIFTHS}, the usual reason to look closer."
    doubt = f" The data cannot tell whether that is below {FOUR_FIFTHS}, the usual mark."
    return said + when(impact.low < FOUR_FIFTHS, doubt)


def decisions_table(comparison: GroupComparison, vocabulary: Vocabulary) -> Block:
    """Return each group's share of the favourable action or, with optional ones, of each."""
    decision = vocabulary.decision
    shown: tuple[int, ...] = (comparison.favourable or 0,)
    if len(decision.actions) != decision.classes:
        shown = decision.by_probability

    def row(group: Group) -> list[str]:
        assert group.impact is not None
        impact = with_range(group.impact, "{:.2f}".format)
        return [_name(group), *(_share(group.given[action]) for action in shown), impact]

    given = (f"Share given {quoted(vocabulary.actions[action])}" for action in shown)
    head = [comparison.grouping.column, *given, "Impact ratio"]
    return table("Decisions by group", head, map(row, comparison.groups))


def _small_print(comparison: GroupComparison, vocabulary: Vocabulary) -> str:
    cases = vocabulary.wording.case.count(sum(group.cases.total for group in comparison.groups))
    small = f" A small group has fewer than {SMALL} of some outcome, so its shares say little."
    optional = vocabulary.actions[vocabulary.decision.classes :]
    others = joined([quoted(name) for name in optional], "or")
    found = f" A case that gets {others} counts as found."
    if vocabulary.decision.classes == 2 and not has_flags(vocabulary.decision):
        others = found = " A positive case counts as found as far as its action prevents the harm."
    return (
        f"Of {cases}, with {percent(LEVEL)} intervals in brackets."
        + when(comparison.weighted, " Counts are rows, and shares follow the weights.")
        + when(any(group.small for group in comparison.groups), small)
        + when(others, found)
    )


def _name(group: Group) -> str:
    return group.name + when(group.small, " (small)")


def _share(rate: Rate | None) -> str:
    return with_range(rate.ranged(), percent) if rate else "–"


def _found(mistaken: Rate | None) -> str:
    return _share(mistaken and replace(mistaken, value=1 - mistaken.value))
