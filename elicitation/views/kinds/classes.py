"""Many classes: a matrix of costs, and a matrix of what was taken for what."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from elicitation.study.findings.evaluation import Figure, Share
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kit import words
from elicitation.views.kit.markup import Block, Tile, aside, heading, ranged, table, tag, tiles
from elicitation.views.kit.numerals import about, amount, percent, typed
from metrics.binary.confusion import Amount, share
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally

LESSON = "reweighting"


def matrix_table(
    name: str, classes: Sequence[str], matrix: Any, cell: Callable[[Any], str] = amount
) -> Block:
    head = [name, *(f"Taken for {quoted(label)}" for label in classes)]
    rows = ([f"Truly {quoted(c)}", *map(cell, row)] for c, row in zip(classes, matrix, strict=True))
    return table(name, head, rows)


def costs(findings: Findings) -> list[str]:
    if relative_costs := findings.adopted.relative_costs:
        return words.costs_in_words(relative_costs, findings.harms, most=2)
    priced = _prices(findings)
    worst, mildest = max(priced, key=priced.__getitem__), min(priced.values())
    if priced[worst] == mildest:
        return ["Every mistake costs the same."]
    return [
        f"No mistake is worse than one {findings.harms[worst].one}. "
        f"It costs {typed(priced[worst])}, and the mildest costs {typed(mildest)}."
    ]


def cost_unit(findings: Findings) -> str:
    return "The cost is in the units of the table of costs."


def the_rule(findings: Findings) -> Iterator[Block]:
    """The costs are all that there is to the rule, so they stand beside it."""
    if not words.is_costs(findings.adopted.metric):
        return
    names, priced, relative_costs = (
        findings.study.class_names,
        _prices(findings),
        findings.adopted.relative_costs,
    )
    asked = {each.harm: each for each in relative_costs if each.asked}
    units = {each.against for each in relative_costs}

    def cell(harm: Harm) -> str:
        if harm not in priced:
            return "0"
        if not relative_costs or harm in units:
            return typed(priced[harm])
        if harm not in asked:
            return tag("span", ranged(about(priced[harm], 1), "not asked"), kind="guess")
        figure, _, ends = words.ratio_figure(asked[harm]).partition(" (")
        return ranged(figure, ends.removesuffix(")")) if ends else figure

    cells = [[(true, taken) for taken in range(len(names))] for true in range(len(names))]
    yield matrix_table("Cost of an error", names, cells, cell)
    if relative_costs:
        guesses = (
            " A cost that was not asked about is guessed from the others in its row and column."
        )
        unit = "Each cost is measured against a mistake that costs 1."
        yield aside(unit + guesses * (len(asked) < len(relative_costs) or len(units) > 1))


def _prices(findings: Findings) -> dict[Harm, float]:
    """What each mistake costs beyond the right answer."""
    return findings.adopted.metric.harm_costs()


def errors(findings: Findings) -> dict[str, Figure]:
    """Of the costliest kind, where there are costs, and of all kinds together."""
    every = {"mistakes in all": lambda t: t.total - np.trace(t.counts, axis1=-2, axis2=-1)}
    if not words.is_costs(findings.adopted.metric):
        return dict(every)
    priced = _prices(findings)
    worst = max(priced, key=priced.__getitem__)
    return {findings.harms[worst].many: lambda tally: tally.harm(worst), **every}


def counts(findings: Findings) -> dict[str, Figure]:
    def found(label: int) -> Figure:
        return Share(lambda tally: _recall(tally, label))

    each = {f"{quoted(name)} found": found(i) for i, name in enumerate(findings.study.class_names)}
    return {"Mistakes in all": errors(findings)["mistakes in all"]} | each


def _recall(tally: Tally, label: int) -> Amount:
    return share(tally.counts[..., label, label], tally.class_sizes[..., label])


def told(findings: Findings) -> list[str]:
    tally: Tally = findings.trial.evaluation.tally
    each = zip(findings.study.class_names, np.diag(tally.counts), tally.class_sizes, strict=True)
    found = [f"{amount(right)} of {amount(size)} {quoted(name)}" for name, right, size in each]
    where = "Over all the rows" if findings.judgement.repeats else "Held out"
    return [f"{where}, it finds {words.joined(found)}."]


def firmness(findings: Findings) -> Iterator[str]:
    relative_costs = findings.adopted.relative_costs
    if guessed := sum(not each.asked for each in relative_costs):
        yield (
            f"{guessed} of the {len(findings.harms)} costs {'was' if guessed == 1 else 'were'} not "
            "asked about. The interview asks first about those that would move the rule most."
        )


def in_depth(findings: Findings) -> Iterator[Block]:
    yield heading("What is taken for what")
    for trial in findings.trials[:2]:
        yield matrix_table(
            trial.name,
            findings.study.class_names,
            trial.evaluation.tally.per(findings.total).counts,
        )
    yield aside(f"Each table is out of {findings.total:,}.")


def outcome(found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
    counts, cases = found.tally.counts, vocabulary.wording.case.count(found.cases)
    mistakes = amount(counts.sum() - counts.trace()), "mistakes", f"in {cases}"
    yield tiles([mistakes, value])
    head = [f"Out of {cases}", *(f"Taken for {quoted(name)}" for name in vocabulary.classes)]
    named = zip(vocabulary.classes, counts, strict=True)
    rows = ([f"Truly {quoted(name)}", *map(amount, row)] for name, row in named)
    yield table(head[0], head, rows)


def scenario_columns(vocabulary: Vocabulary) -> dict[str, Callable[[Tally], str]]:
    def found(label: int) -> Callable[[Tally], str]:
        return lambda tally: percent(_recall(tally, label))

    return {f"{quoted(name)} found": found(label) for label, name in enumerate(vocabulary.classes)}
