"""What a rule did when it was signed, beside what it does now."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from elicitation.deploy.check.verdict import Check
from elicitation.deploy.deployment import Deployment
from elicitation.study.findings.evaluation import tally_of
from elicitation.tables import quoted
from elicitation.views.kit.markup import table, tag
from elicitation.views.kit.numerals import about, amount, percent
from elicitation.views.kit.words import heading_of, joined
from metrics.binary.confusion import share
from metrics.decisions.decision import FLAG, GAP
from metrics.decisions.tally import Tally

Figures = Iterator[tuple[str, str, str]]
"""Each figure's key among a check's causes, its label, and its value in words."""


class Change(NamedTuple):
    """A figure as it was signed and as it is now, with its effect on the cost. Some are blank."""

    label: str
    signed: str
    now: str
    effect: str

    def __str__(self) -> str:
        figures = f"{self.signed} when signed, {self.now} now" if self.signed else self.now
        return f"{self.label}: {figures}{self.effect and f' ({self.effect} on the cost)'}."


def signed_percent(change: float) -> str:
    """
    >>> signed_percent(0.234), signed_percent(-0.004), signed_percent(-0.5), signed_percent(12.34)
    ('+23%', '0%', '−50%', '+1,200%')
    """
    points = round(100 * change)
    return f"{'+' * (points > 0)}{'−' * (points < 0)}{about(abs(points))}%"


def changes(check: Check, of_actions: bool) -> list[Change]:
    """Compare the shares of the actions, which need no outcomes, or else what makes up the cost."""
    figures, now, deployment = _causes, check.now.tally, check.deployment
    if of_actions:
        figures, now = _actions, tally_of(check.later.rows, check.later.actions)
    signed = figures(deployment, check.signed.tally) if check.signed else ()
    before = {key: value for key, _, value in signed}
    effects = {key: signed_percent(added) for key, added in check.causes.items() if not of_actions}
    return [
        Change(label, before.get(key, ""), value, effects.get(key, ""))
        for key, label, value in figures(deployment, now)
    ]


def _share(part: float, whole: float) -> str:
    return percent(float(share(part, whole)))


def _actions(deployment: Deployment, tally: Tally) -> Figures:
    for name, count in zip(deployment.vocabulary.actions, tally.counts.sum(axis=0), strict=True):
        label = f"Share of {deployment.wording.case.many} that get {quoted(name)}"
        if len(deployment.actions) > 1:
            yield name, label, _share(count, tally.total)


def _causes(deployment: Deployment, tally: Tally) -> Figures:
    decision, words, counts = deployment.decision, deployment.vocabulary, tally.counts
    actions, cases = list(map(quoted, words.actions)), words.wording.case.many
    if GAP in decision.harms:
        level = f"would also need {actions[decision.favourable]} for the groups to be level"
        yield "gap", f"Share of {cases} that {level}", _share(tally.harm(GAP), tally.total)
    if decision.classes > 2:
        names = list(map(quoted, words.classes))
        mix = ", ".join(_share(size, tally.total) for size in tally.class_sizes)
        yield "prevalence", f"Shares of {joined(names)}", mix
        for true, (name, got) in enumerate(zip(names, counts, strict=True)):
            usual = (
                (deployment.figures.tally if deployment.figures else tally).counts[true].argmax()
            )
            best = actions.index(name) if name in actions else usual
            right = f"Share of {name} {cases} that get {actions[best]}"
            yield f"recall of {deployment.classes[true]}", right, _share(got[best], got.sum())
    if decision.classes == 2:
        negatives, positives = tally.class_sizes
        common = f"Share of {cases} that {words.wording.condition}"
        yield "prevalence", common, _share(positives, tally.total)
        yield "recall", "Share of those that are caught", percent(float(tally.confusion.recall))
        alarms = f"Share of the others that needlessly get {actions[FLAG]}"
        yield "false_alarms", alarms, _share(counts[0, FLAG], negatives)
        if len(actions) > 2:
            further = f"Share of {cases} sent to {joined(actions[2:], 'or')}"
            yield "reviews", further, _share(counts[:, 2:].sum(), tally.total)
    means = {}
    for harm, counted_by in decision.amounts.items():
        if column := deployment.amounts.get(harm):
            mean = share(tally.harm(harm), tally.harm(counted_by))
            means[f"{quoted(column)} in one {words.harms[counted_by].one}"] = about(float(mean))
        else:
            label = f"{words.harms[harm].heading} in {words.wording.case.count(words.total)}"
            yield str(harm), label, amount(float(tally.per(words.total).harm(harm)))
    if means:
        yield "amounts", f"Average {joined(list(means))}", joined(list(means.values()))


def actions_table(check: Check) -> Markup:
    """Each action's share of all the cases and, for two classes, the share that were positive."""
    words, rows = check.deployment.vocabulary, []
    head = ["Decision", "Share of all", "Outcomes known"]
    head += [f"Share that {words.wording.condition}"] * (len(words.classes) == 2)

    def event_rate(tally: Tally, action: int) -> str:
        return _share(tally.counts[-1, action], tally.counts[:, action].sum())

    shares_of = changes(check, of_actions=True)
    for action in words.decision.by_probability:
        each, given = check.coverage[action], shares_of[action]
        signed = event_rate(check.signed.tally, action) if check.signed else ""
        now = event_rate(check.tally, action) if each.is_representative else "unknown"
        shares, rates = (" → ".join(filter(None, pair)) for pair in (given[1:3], (signed, now)))
        row = [
            heading_of(words.actions[action]),
            shares,
            f"{each.known:,} of {each.cases:,}",
            rates,
        ]
        rows.append(row[: len(head)])
    return table("Each decision", head, rows)


def changes_table(check: Check) -> Markup:
    found = changes(check, of_actions=False)
    if check.signed is None:
        return table("What the rule does", ["", "Now"], [[c.label, c.now] for c in found])
    if not (check.causes and math.isfinite(check.rise)):
        return table("What changed", ["", "Signed", "Now"], [change[:3] for change in found])
    total = tag("b", "All together"), "", "", tag("b", signed_percent(check.rise))
    return table("What changed", ["", "Signed", "Now", "Effect on the cost"], [*found, total])
