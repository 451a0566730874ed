"""What a rule did when it was signed, beside what it does now."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.deploy.check.verdict import Check
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.kit.markup import table, tag
from elicitation.views.kit.numerals import about, percent
from elicitation.views.kit.words import joined
from metrics.binary.confusion import share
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
    added = {(cause.what, cause.label): cause.added for cause in check.causes}
    signed, now = check.signed and check.signed.tally, check.now.tally
    measures = _of_actions(check) if check.assumed else _measures(check, check.deployment.wording)
    return [
        Change(key, label, figure(signed) if signed else None, figure(now), added.get(cause))  # type: ignore[arg-type]
        for key, label, figure, cause in measures
    ]


_Measure = tuple[str, str, Callable[[Tally], str], tuple[str, int | None]]


def _of_actions(check: Check) -> Iterator[_Measure]:
    def given(action: int) -> Callable[[Tally], str]:
        return lambda tally: percent(float(tally.counts[:, action].sum() / tally.total))

    for action, name in enumerate(check.deployment.vocabulary.actions):
        label = f"Share of {check.deployment.wording.case.many} that get {quoted(name)}"
        yield name, label, given(action), ("action", action)


def _measures(check: Check, wording: Wording) -> Iterator[_Measure]:
    deployment, cases = check.deployment, wording.case.many
    counted_by = deployment.decision.amounts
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


def actions_table(check: Check) -> Markup:
    """Each action's share of all the cases, and what came true where that can be told."""
    two_classes = len(check.deployment.classes) == 2
    tallies = [figures.tally for figures in (check.signed, check.now) if figures]
    rows = []
    for each, name in zip(check.coverage, check.deployment.vocabulary.actions, strict=True):
        columns = [tally.counts[:, each.action] / tally.total for tally in tallies]
        given = [percent(column.sum()) for column in columns]
        rates = [
            percent(float(share(c[1 if two_classes else each.action], c.sum()))) for c in columns
        ]
        rates[-1] = rates[-1] if each.is_representative else "unknown"
        known = f"{each.known:,} of {each.cases:,}"
        rows.append([name, " → ".join(given), known, " → ".join(rates)])
    came_true = check.deployment.wording.condition if two_classes else "are of that class"
    then = ", signed → now" if check.signed else ""
    head = ["Decision", f"Share of all{then}", "Outcomes known", f"Share that {came_true}{then}"]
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
