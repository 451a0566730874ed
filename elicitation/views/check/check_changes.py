"""What a rule did when it was signed, beside what it does now."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from elicitation.deploy.check.verdict import Check
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.kit.markup import table, tag
from elicitation.views.kit.numerals import about, percent
from elicitation.views.kit.words import joined
from metrics.binary.confusion import share
from metrics.decisions.decision import GAP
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
    added = {(cause.what, cause.label): cause.added for cause in check.causes}
    signed, now = check.signed and check.signed.tally, check.now.tally
    measures = _measures(check, check.deployment.wording)
    return [
        Change(key, label, figure(signed) if signed else None, figure(now), added.get(cause))  # type: ignore[arg-type]
        for key, label, figure, cause in measures
    ]


_Measure = tuple[str, str, Callable[[Tally], str], tuple[str, int | None]]


def _measures(check: Check, wording: Wording) -> Iterator[_Measure]:
    deployment, cases = check.deployment, wording.case.many
    counted_by = deployment.decision.amounts
    if GAP in deployment.decision.harms:
        favourable = quoted(deployment.vocabulary.actions[deployment.decision.favourable])
        label = f"Share of {cases} that would also need {favourable} for the groups to be level"
        yield "gap", label, lambda t: percent(float(t.harm(GAP) / t.total)), ("gap", None)
    if len(deployment.classes) > 2:
        yield from _of_classes(deployment.classes, wording)
        return

    def rate(name: str) -> Callable[[Tally], str]:
        return lambda tally: percent(float(getattr(tally.confusion, name)))

    def optional(tally: Tally) -> str:
        return percent(float(tally.counts[:, 2:].sum() / tally.total))

    def mean_amounts(tally: Tally) -> str:
        means = (share(tally.harm(harm), tally.harm(counted_by[harm])) for harm in counted_by)
        return joined([about(float(mean)) for mean in means])

    common = f"Share of {cases} that {wording.condition}"
    yield "prevalence", common, rate("prevalence"), ("prevalence", None)
    yield "recall", "Share of those that are caught", rate("recall"), ("errors", 1)
    alarms = "Share of the others that are wrongly flagged"
    yield "false_alarms", alarms, rate("false_alarm_rate"), ("errors", 0)
    if len(deployment.actions) > 2:
        names = joined([quoted(name) for name in deployment.vocabulary.actions[2:]], "or")
        yield "reviews", f"Share of {cases} sent to {names}", optional, ("reviews", None)
    if deployment.amounts:
        nouns = deployment.vocabulary.harms
        each = [
            f"{quoted(deployment.amounts[harm])} in one {nouns[counted_by[harm]].one}"
            for harm in counted_by
        ]
        yield "amounts", f"Average {joined(each)}", mean_amounts, ("amounts", None)


def _of_classes(classes: tuple[str, ...], wording: Wording) -> Iterator[_Measure]:
    names = [quoted(name) for name in wording.class_names(classes)]

    def mix(tally: Tally) -> str:
        return ", ".join(percent(float(size / tally.total)) for size in tally.class_sizes)

    def found(label: int) -> Callable[[Tally], str]:
        return lambda t: percent(float(share(t.counts[label, label], t.class_sizes[label])))

    yield "prevalence", f"Shares of {joined(names)}", mix, ("prevalence", None)
    for label, name in enumerate(names):
        said = f"Share of {name} {wording.case.many} that get that class"
        yield f"recall of {classes[label]}", said, found(label), ("errors", label)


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
