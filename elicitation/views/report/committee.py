"""The figures that a committee asks for, each with what it means."""

from collections.abc import Iterator

import numpy as np

from elicitation.deploy.deployment import MOST_COLUMNS_SHUFFLED
from elicitation.study.findings.accuracy import accuracy_of, auc_of, decision_curve, net_benefit
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.intervals import LEVEL, Ranged
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kit import words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, table, tag, when
from elicitation.views.kit.numerals import about, percent, with_range
from elicitation.views.result.rule_words import never_worth_taking
from elicitation.views.what_if import review
from metrics.decisions.decision import PASS_OR_FLAG

_MOST_COLUMNS_SHOWN = 10
_INTERVALS = f"In brackets are {percent(LEVEL)} intervals: Wilson's, and DeLong's for the AUC."


def _shares(*figures: Ranged) -> list[str]:
    return [with_range(figure, percent) for figure in figures]


def _auc(findings: Findings, label: int) -> str:
    found = auc_of(findings, label)
    return with_range(found, lambda area: f"{area:.{3 if found.high > 0.99 else 2}f}")


def _has_own_actions(vocabulary: Vocabulary) -> bool:
    """Whether there is more to do with a case than to flag it or not, or to name its class."""
    decision = vocabulary.decision
    if decision.classes > 2:
        return vocabulary.actions != vocabulary.classes
    return decision.classes == 2 and decision.actions != PASS_OR_FLAG.actions


def by_action(findings: Findings) -> Iterator[Block]:
    """Yield each action's share of the cases, and how many of those are in each class."""
    vocabulary, condition = findings.vocabulary, findings.study.wording.condition
    if not _has_own_actions(vocabulary):
        return
    is_binary = vocabulary.decision.classes == 2
    head = [f"Of these, truly {quoted(name)}" for name in vocabulary.classes]
    if is_binary:
        head = [f"Event rate: the share that {condition}", f"Its share of all that {condition}"]
    head = ["Action", f"Share of {vocabulary.wording.case.many}", *head]

    def row(action: int) -> list[str]:
        labels = [1] if is_binary else range(len(vocabulary.classes))
        first, *_ = found = [accuracy_of(findings, label, action) for label in labels]
        rest = (first.ppv, first.sensitivity) if is_binary else [each.ppv for each in found]
        cells = _shares(first.given, *rest) if first.given.value else ["0%", *"–" * len(rest)]
        return [words.heading_of(vocabulary.actions[action]), *cells]

    yield heading("Who gets each action")
    yield table("Who gets each action", head, map(row, vocabulary.decision.by_probability))


def shares_in_words(findings: Findings) -> list[str]:
    """Return the gist of `by_action` as plain text."""
    counts, vocabulary, said = findings.expected.counts, findings.vocabulary, []
    if not _has_own_actions(vocabulary):
        return []
    wording = vocabulary.wording
    for action in vocabulary.decision.by_probability:
        if given := counts[:, action].sum():
            name, part = quoted(vocabulary.actions[action]), percent(given / findings.total)
            rate = f", of which {percent(counts[1, action] / given)} {wording.condition}"
            rate = when(len(counts) == 2, rate)
            said.append(f"The action {name} goes to {part} of {wording.case.many}{rate}.")
    return said


def unused_actions(findings: Findings) -> list[str]:
    """Name the actions that the rule gives to none of the study's cases."""
    given = (findings.expected.counts + findings.task.tally(findings.rule).counts).sum(axis=0)
    unused = np.flatnonzero(given == 0).tolist()
    return [never_worth_taking(unused, findings.vocabulary, " on these data")] if unused else []


def accuracy(findings: Findings) -> Iterator[Block]:
    """Yield the report's section on how good the scores are. A quantity has none."""
    if (classes := findings.vocabulary.decision.classes) > 1:
        yield heading("How accurate is it?")
        yield from _of_two_classes(findings) if classes == 2 else _by_class(findings)


def _of_two_classes(findings: Findings) -> Iterator[Block]:
    """Yield the AUC and the decision curve and, if the rule only flags, a test's usual figures."""
    judgement, wording = findings.judgement, findings.study.wording
    ratio = findings.task.cost_ratio(findings.adopted.metric, findings.details)
    threshold, rows = 1 / (1 + ratio) if ratio else None, []
    if findings.vocabulary.decision.actions == PASS_OR_FLAG.actions:
        found = accuracy_of(findings, 1)
        with np.errstate(divide="ignore"):
            needed = (1 / np.array(found.ppv))[[0, 2, 1]]
        figures = _shares(found.sensitivity, found.specificity, found.ppv, found.npv)
        figures.append(with_range(needed, lambda number: about(number, 3 if number < 2 else 2)))
        meanings = {
            "Sensitivity": f"Of those that {wording.condition}, the share found",
            "Specificity": "Of the others, the share rightly cleared",
            "PPV": f"Of those flagged, the share that {wording.condition}",
            "NPV": "Of those cleared, the share that should be",
            "Number needed to flag": "How many are flagged for each one found",
        }
        rows = list(zip(meanings, figures, meanings.values(), strict=True))
    if ratio and threshold:
        benefit = with_range(net_benefit(findings, ratio).times(findings.total))
        meaning = (
            f"Found per {words.out_of(findings)}, less the {findings.harms['false_alarm'].many} at "
            f"what they cost. The threshold probability is {percent(threshold, 3)}"
        )
        rows.append(("Net benefit", benefit, meaning))
    ranking = "How often the scores rank a positive case above a negative one"
    rows.append(("AUC", _auc(findings, 1), ranking))
    yield table("Accuracy", ["Figure", "Value", "What it means"], rows, kind="words")
    yield aside(_INTERVALS + when(ratio, " That of net benefit is found by resampling."))
    curve = decision_curve(judgement.given, judgement.came_true, judgement.weights)
    yield heading("Are the scores worth using?")
    yield from review.decision_curve(curve, wording, findings.total, threshold)


def _by_class(findings: Findings) -> Iterator[Block]:
    actions = findings.vocabulary.actions

    def row(label: int, name: str) -> list[str]:
        shares = ["–"] * 4
        if name in actions:
            found = accuracy_of(findings, label, actions.index(name))
            shares = _shares(found.sensitivity, found.specificity, found.ppv, found.npv)
        return [quoted(name), *shares, _auc(findings, label)]

    rows = (row(*each) for each in enumerate(findings.vocabulary.classes))
    yield table("Accuracy", ["Class", "Sensitivity", "Specificity", "PPV", "NPV", "AUC"], rows)
    yield aside(
        "Each class is set against all the others. Sensitivity is the share of it that is found, "
        "and specificity that of the others which are not taken for it. PPV and NPV are how often "
        f"“it is” and “it is not” are right. AUC is how often it outranks another. {_INTERVALS}"
    )


def reliance(changed: dict[str, float]) -> Iterator[Block]:
    """Show the share of a model's decisions that each column changes when it is shuffled."""
    yield heading("Which columns does it lean on?")
    shown = [each for each in changed.items() if each[1] >= 5e-4][:_MOST_COLUMNS_SHOWN]
    if not shown:
        too_many = f"This is worked out only for up to {MOST_COLUMNS_SHUFFLED} columns."
        yield paragraph("No one column moves its decisions." if changed else too_many)
        return
    rows = (
        [name, percent(part), tag("i", kind="bar", style=f"width:{part / shown[0][1]:.0%}")]
        for name, part in shown
    )
    yield table("Columns", ["Column", "Decisions changed", ""], rows, kind="words bars")
    rest = len(changed) - len(shown)
    yield aside(
        "Each column was shuffled in turn, to see how many decisions change. That shows what the "
        "rule uses, and not what causes the outcome. Columns that say the same share the count."
        + when(rest, f" The other {rest:,} of {len(changed):,} matter less.")
    )
