"""Whether a rule treats groups alike."""

from collections.abc import Iterator, Sequence

from elicitation.study.findings.fairness import SMALL, Gap, Group, GroupComparison, Rate
from elicitation.study.findings.intervals import LEVEL
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.kit.markup import Block, aside, paragraph, ranged, table, tag, when
from elicitation.views.kit.numerals import amount, percent
from metrics.decisions.costs import FLAG, PASS, REVIEW

FOUR_FIFTHS = 0.8
"""An impact ratio below this is commonly taken as a reason to look closer."""


def action_names(wording: Wording, actions: Sequence[str], classes: int) -> tuple[str, ...]:
    """A task's actions in the domain's words."""
    if classes > 2:
        return wording.class_names(actions)
    verbs = wording.actions
    return (verbs.passing, verbs.flagging, verbs.reviewing)[: len(actions)]


def groups(
    comparison: GroupComparison, wording: Wording, actions: Sequence[str]
) -> Iterator[Block]:
    """The answer in a sentence, each group's errors, and then who gets the favourable decision."""
    names = action_names(wording, actions, len(comparison.groups[0].mistaken))
    yield paragraph(verdict(comparison, wording, names))
    yield tag("div", _errors(comparison, wording, names), kind="stacked")
    if comparison.groups[0].impact:
        yield paragraph(impact_in_words(comparison, names))
        yield decisions_table(comparison, names)
    yield aside(_small_print(comparison, wording, names))


def verdict(comparison: GroupComparison, wording: Wording, names: Sequence[str]) -> str:
    column, gaps = quoted(comparison.grouping.column), comparison.clear_gaps
    if len(comparison.groups) < 2:
        return f"All these {wording.case.many} fall in one group of {column}."
    if not gaps:
        return f"The rule's mistakes differ by {column} no more than luck could explain."
    said = " ".join(_gap(gap, wording, names) for gap in gaps[:2])
    return f"The rule's mistakes differ by {column}. {said}"


def _gap(gap: Gap, wording: Wording, names: Sequence[str]) -> str:
    rates = (group.mistaken[gap.true_class] for group in (gap.worse, gap.better))
    worse, better = (percent(rate.value) for rate in rates if rate)
    ends = f"{worse} in {quoted(gap.worse.name)}, but {better} in {quoted(gap.better.name)}"
    if len(gap.worse.mistaken) > 2:
        return f"Of the {quoted(names[gap.true_class])} {wording.case.many}, it mistakes {ends}."
    if gap.true_class:
        return f"Of those that {wording.condition}, it misses {ends}."
    return f"Of those that should be left alone, it would {names[FLAG]} {ends}."


def _errors(comparison: GroupComparison, wording: Wording, names: Sequence[str]) -> Block:
    many_classes = len(comparison.groups[0].mistaken) > 2

    def row(group: Group) -> list[str]:
        cases, start = group.cases, [_name(group), amount(group.cases.sum())]
        if many_classes:
            return [*start, *map(_found, group.mistaken)]
        counts = map(amount, (cases[1].sum(), cases[1, PASS], cases[0, FLAG]))
        return [*start, *counts, _found(group.mistaken[1]), _share(group.mistaken[0])]

    errors = wording.miss.heading, wording.false_alarm.heading
    head = ["Positive", *errors, "Share found", "Share of others flagged"]
    if many_classes:
        head = [f"{quoted(name)} found" for name in names]
    head = [comparison.grouping.column, wording.case.heading, *head]
    return table("Mistakes by group", head, map(row, comparison.groups))


def impact_in_words(comparison: GroupComparison, names: Sequence[str]) -> str:
    least, decision = comparison.least_favoured, quoted(names[comparison.favourable or 0])
    if least is None or least.impact is None:
        return f"The groups are too small to tell who gets {decision} least often."
    impact = least.impact
    if impact.value == 1:
        return f"The groups get {decision} equally often."
    said = (
        f"The group {quoted(least.name)} gets {decision} least often: {impact.value:.2f} times as "
        "often as the most favoured."
    )
    if impact.high < FOUR_FIFTHS:
        return f"{said} That is below {FOUR_FIFTHS}, the usual reason to look closer."
    doubt = f" The data cannot tell whether that is below {FOUR_FIFTHS}, the usual mark."
    return said + when(impact.low < FOUR_FIFTHS, doubt)


def decisions_table(comparison: GroupComparison, names: Sequence[str]) -> Block:
    shown = [comparison.favourable or 0]
    if len(names) > len(comparison.groups[0].mistaken):
        shown = [PASS, REVIEW, FLAG]

    def row(group: Group) -> list[str]:
        ratio = group.impact
        assert ratio is not None
        impact = f"{ratio.value:.2f}"
        if ratio.low < ratio.high:
            impact = ranged(impact, f"{ratio.low:.2f} to {ratio.high:.2f}")
        return [_name(group), *(_share(group.given[action]) for action in shown), impact]

    given = (f"Share given {quoted(names[action])}" for action in shown)
    head = [comparison.grouping.column, *given, "Impact ratio"]
    return table("Decisions by group", head, map(row, comparison.groups))


def _small_print(comparison: GroupComparison, wording: Wording, names: Sequence[str]) -> str:
    cases = sum(group.cases.sum() for group in comparison.groups)
    small = f" A small group has fewer than {SMALL} of some outcome, so its shares say little."
    return (
        f"Of {wording.case.count(cases)}, with {percent(LEVEL)} intervals in brackets."
        + when(comparison.weighted, " Counts are rows, and shares follow the weights.")
        + when(any(group.small for group in comparison.groups), small)
        + when(len(names) > len(comparison.groups[0].mistaken), " A reviewed case counts as found.")
    )


def _name(group: Group) -> str:
    return group.name + when(group.small, " (small)")


def _share(rate: Rate | None) -> str:
    if rate is None:
        return "–"
    value, low, high = map(percent, rate.ranged())
    return ranged(value, f"{low} to {high}")


def _found(mistaken: Rate | None) -> str:
    if mistaken is None:
        return "–"
    return _share(Rate(1 - mistaken.value, mistaken.cases))
