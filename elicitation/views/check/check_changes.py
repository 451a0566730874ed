"""What a rule did when it was signed, beside what it does now."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from elicitation.deploy.check.verdict import Check
from elicitation.deploy.deployment import Deployment
from elicitation.tables import quoted
from elicitation.views.kit.markup import table, tag
from elicitation.views.kit.numerals import about, percent
from elicitation.views.kit.words import joined
from metrics.binary.confusion import share
from metrics.decisions.decision import FLAG, GAP
from metrics.decisions.tally import Tally


@dataclass(frozen=True)
class Change:
    """A figure as signed and now. `added` is its part of the rise, and `key` its JSON name."""

    key: str
    label: str
    signed: str | None
    now: str
    added: float | None

    @property
    def sentence(self) -> str:
        if self.signed is None:
            return f"{self.label}: {self.now}."
        effect = "" if self.added is None else f" ({signed_percent(self.added)} on the cost)"
        return f"{self.label}: {self.signed} when signed, {self.now} now{effect}."


def signed_percent(change: float) -> str:
    """
    >>> signed_percent(0.234), signed_percent(-0.004), signed_percent(-0.5), signed_percent(12.34)
    ('+23%', '0%', '−50%', '+1,200%')
    """
    points = round(100 * change)
    return f"{'+' * (points > 0)}{'−' * (points < 0)}{about(abs(points))}%"


def changes(check: Check) -> list[Change]:
    """Where outcomes are assumed, only the shares of the actions have really been seen."""
    if check.assumed:
        cases, names = check.deployment.wording.case.many, check.deployment.vocabulary.actions
        return [
            Change(name, f"Share of {cases} that get {quoted(name)}", signed, now, None)
            for name, (signed, now) in zip(names, _shares_of_actions(check), strict=True)
        ]
    now = _figures(check.deployment, check.now.tally)
    signed = _figures(check.deployment, check.signed.tally) if check.signed else {}
    return [
        Change(key, label, signed[cause][2] if signed else None, figure, check.causes.get(cause))
        for cause, (key, label, figure) in now.items()
    ]


def _figures(deployment: Deployment, tally: Tally) -> dict[str | int, tuple[str, str, str]]:
    """For each cause of a change in cost: its key in JSON, its label, and its figure."""
    decision, vocabulary, cases = (
        deployment.decision,
        deployment.vocabulary,
        deployment.wording.case.many,
    )
    actions, counts = list(map(quoted, vocabulary.actions)), tally.counts
    found: dict[str | int, tuple[str, str, str]] = {}

    def add(
        key: str, label: str, part: Any, whole: Any = tally.total, of: int | None = None
    ) -> None:
        shares = ", ".join(map(percent, np.atleast_1d(share(part, whole)).tolist()))
        found[key if of is None else of] = key, f"Share of {label}", shares

    if GAP in decision.harms:
        level = f"{actions[decision.favourable]} for the groups to be level"
        add("gap", f"{cases} that would also need {level}", tally.harm(GAP))
    if decision.classes > 2:
        names = list(map(quoted, vocabulary.classes))
        add("prevalence", f"{cases} that are {joined(names)}", tally.class_sizes)
        for true, name in enumerate(names):
            best = int(decision.tables.sum(axis=(0, 1))[true].argmin())
            given = "that class" if actions[best] == name else actions[best]
            key, got = f"recall of {deployment.classes[true]}", counts[true]
            add(key, f"{name} {cases} that get {given}", got[best], got.sum(), true)
        return found
    negatives, positives = tally.class_sizes
    add("prevalence", f"{cases} that {deployment.wording.condition}", positives)
    add("recall", "those that are caught", tally.confusion.tp, positives, of=1)
    add(
        "false_alarms",
        f"the others that needlessly get {actions[FLAG]}",
        counts[0, FLAG],
        negatives,
        of=0,
    )
    if len(actions) > 2:
        add("reviews", f"{cases} sent to {joined(actions[2:], 'or')}", counts[:, 2:].sum())
    if decision.amounts:
        nouns, columns = vocabulary.harms, deployment.amounts
        each = [f"{quoted(columns[a])} in one {nouns[b].one}" for a, b in decision.amounts.items()]
        means = [about(float(share(*map(tally.harm, pair)))) for pair in decision.amounts.items()]
        found["amounts"] = "amounts", f"Average {joined(each)}", joined(means)
    return found


def _shares_of_actions(check: Check) -> Iterator[tuple[str | None, str]]:
    """Each action's share of all the cases, as signed and now."""
    later, signed = check.later, check.signed and check.signed.tally.per(1)
    for action in range(len(check.coverage)):
        now = np.average(later.actions == action, weights=later.rows.weights)
        yield percent(signed.counts[:, action].sum()) if signed else None, percent(float(now))


def actions_table(check: Check) -> Markup:
    """Each action's share of all the cases, and what came true where that can be told."""
    vocabulary, rows = check.deployment.vocabulary, []
    two_classes = len(vocabulary.classes) == 2

    def event_rate(tally: Tally, action: int) -> str:
        cases = tally.counts[:, action]
        return percent(float(share(cases[1 if two_classes else action], cases.sum())))

    for each, given in zip(check.coverage, _shares_of_actions(check), strict=True):
        signed = event_rate(check.signed.tally, each.action) if check.signed else None
        now = event_rate(check.tally, each.action) if each.is_representative else "unknown"
        shares, rates = (" → ".join(filter(None, pair)) for pair in (given, (signed, now)))
        known = f"{each.known:,} of {each.cases:,}"
        rows.append([vocabulary.actions[each.action], shares, known, rates])
    came_true = vocabulary.wording.condition if two_classes else "are of that class"
    head = ["Decision", "Share of all", "Outcomes known", f"Share that {came_true}"]
    return table("Each decision", head, rows)


def changes_table(check: Check) -> Markup:
    found = changes(check)
    if check.signed is None:
        return table("What the rule does", ["", "Now"], [[c.label, c.now] for c in found])
    head, rows = ["", "Signed", "Now"], [[c.label, c.signed or "", c.now] for c in found]
    if check.causes and math.isfinite(check.rise):
        head.append("Effect on the cost")
        rows = [[*row, signed_percent(c.added or 0)] for row, c in zip(rows, found, strict=True)]
        rows.append([tag("b", "All together"), "", "", tag("b", signed_percent(check.rise))])
    return table("What changed", head, rows)
