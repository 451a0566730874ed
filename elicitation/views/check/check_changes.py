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
from metrics.decisions.costs import COUNTED_BY
from metrics.decisions.tally import Tally


@dataclass(frozen=True)
class Change:
    """One thing, then and now. `added` is its part of the rise in cost, and `key` its JSON name."""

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


def changes(check: Check, wording: Wording) -> list[Change]:
    added = {(cause.what, cause.label): cause.added for cause in check.causes}
    signed, now = check.signed and check.signed.tally, check.now.tally
    return [
        Change(key, label, figure(signed) if signed else None, figure(now), added.get(cause))  # type: ignore[arg-type]
        for key, label, figure, cause in _measures(check, wording)
    ]


_Measure = tuple[str, str, Callable[[Tally], str], tuple[str, int | None]]


def _measures(check: Check, wording: Wording) -> Iterator[_Measure]:
    deployment, cases = check.deployment, wording.case.many
    if len(deployment.classes) > 2:
        yield from _of_classes(deployment.classes, wording)
        return

    def rate(name: str) -> Callable[[Tally], str]:
        return lambda tally: percent(float(getattr(tally.confusion, name)))

    def reviewed(tally: Tally) -> str:
        return percent(float(share(tally.harm("review"), tally.total)))

    def mean_amounts(tally: Tally) -> str:
        means = (share(tally.harm(harm), tally.harm(COUNTED_BY[harm])) for harm in tally.amounts)
        return joined([about(float(mean)) for mean in means])

    common = f"Share of {cases} that {wording.condition}"
    yield "prevalence", common, rate("prevalence"), ("prevalence", None)
    yield "recall", "Share of those that are caught", rate("recall"), ("errors", 1)
    alarms = "Share of the others that are wrongly flagged"
    yield "false_alarms", alarms, rate("false_alarm_rate"), ("errors", 0)
    if len(deployment.actions) > 2:
        yield (
            "reviews",
            f"Share of {cases} sent for {wording.review.one}",
            reviewed,
            ("reviews", None),
        )
    if deployment.amounts:
        nouns = deployment.harms
        each = [
            f"{quoted(deployment.amounts[str(harm)])} in one {nouns[COUNTED_BY[harm]].one}"
            for harm in check.now.tally.amounts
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


def changes_table(check: Check, wording: Wording) -> Markup:
    found = changes(check, wording)
    if check.signed is None:
        return table("What the rule does", ["", "Now"], [[c.label, c.now] for c in found])
    head, rows = ["", "Signed", "Now"], [[c.label, c.signed or "", c.now] for c in found]
    if check.causes and math.isfinite(check.rise):
        head.append("Effect on the cost")
        rows = [[*row, signed_percent(c.added or 0)] for row, c in zip(rows, found, strict=True)]
        rows.append([tag("b", "All together"), "", "", tag("b", signed_percent(check.rise))])
    return table("What changed", head, rows)
