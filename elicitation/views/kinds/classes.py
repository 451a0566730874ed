"""Many classes: a table of costs, and a table of what each class gets."""

from collections.abc import Callable, Iterator
from typing import Any

from elicitation.study.findings.evaluation import Figure, mistakes
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kinds import Share, TaskView
from elicitation.views.kit import words
from elicitation.views.kit.markup import (
    Block,
    Tile,
    aside,
    heading,
    ranged,
    table,
    tag,
    tiles,
    when,
)
from elicitation.views.kit.numerals import about, amount, typed
from elicitation.views.report import committee
from metrics.binary.confusion import Amount, share
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally


class View(TaskView):
    LESSON = "reweighting"
    MOST_COSTS_SAID = 2

    def costs(self, findings: Findings) -> list[str]:
        if findings.adopted.relative_costs:
            return super().costs(findings)
        priced = _mistakes(findings)
        if len(set(priced.values())) < 2:
            return ["Every mistake costs the same."]
        worst = max(priced, key=priced.__getitem__)
        beyond = when(findings.vocabulary.decision.gains, " more than the best action")
        return [
            f"No mistake is worse than one {findings.harms[worst].one}. It costs "
            f"{typed(priced[worst])}{beyond}, and the mildest costs {typed(min(priced.values()))}."
        ]

    def the_rule(self, findings: Findings) -> Iterator[Block]:
        """Show the table of costs, since the rule is nothing more than those."""
        metric, vocabulary = findings.adopted.metric, findings.vocabulary
        if not words.is_costs(metric):
            return
        prices = vocabulary.decision.net_prices(metric.harm_costs())[0]
        relative = {each.harm: each for each in findings.adopted.relative_costs}

        def cell(place: tuple[int, int]) -> str:
            if (cost := relative.get(place)) is None:
                return typed(prices[place])
            if not cost.asked:
                return tag("span", ranged(about(prices[place], 1), "not asked"), kind="guess")
            figure, ends = words.figure(cost), words.ends(cost)
            return ranged(figure, ends) if ends else figure

        places = [[(true, a) for a in range(prices.shape[1])] for true in range(len(prices))]
        name = "Cost of each action" if vocabulary.decision.gains else "Cost of an error"
        yield _matrix(name, vocabulary, places, cell)
        if relative:
            said = "Each cost is measured against a mistake that costs 1."
            if not all(each.asked for each in relative.values()):
                said += " One that was not asked about is guessed from its row and column."
            yield aside(said)
        yield from map(aside, committee.unused_actions(findings))

    def errors(self, findings: Findings) -> dict[str, Figure]:
        """Count the costliest kind, where there are costs, all kinds together, and any fees."""
        decision, each = findings.vocabulary.decision, super().errors(findings)
        priced = _mistakes(findings) if words.is_costs(findings.adopted.metric) else {}
        worst = sorted(priced, key=lambda harm: -priced[harm])[:1]
        names = [findings.harms[h].many for h in (*worst, *filter(decision.is_fee, decision.harms))]
        return {name: each[name] for name in names} | {"mistakes in all": _in_all}

    def columns(self, vocabulary: Vocabulary) -> dict[str, Figure]:
        def found(label: int, action: int) -> Share:
            return Share(lambda t: share(t.counts[..., label, action], t.class_sizes[..., label]))

        def given(action: int) -> Figure:
            return lambda tally: tally.counts[..., action].sum(axis=-1)

        columns: dict[str, Figure] = {"Mistakes in all": _in_all}
        for action, name in enumerate(vocabulary.actions):
            if name in vocabulary.classes:
                columns[f"{quoted(name)} found"] = found(vocabulary.classes.index(name), action)
            else:
                columns[f"Given {quoted(name)}"] = given(action)
        return columns

    def plain_text(self, findings: Findings) -> list[str]:
        tally, vocabulary = findings.trial.evaluation.tally, findings.vocabulary
        found = [
            f"{amount(row[vocabulary.actions.index(name)])} of {amount(row.sum())} {quoted(name)}"
            for name, row in zip(vocabulary.classes, tally.counts, strict=True)
            if name in vocabulary.actions
        ]
        said = [f"{self.where(findings)}, it finds {words.joined(found)}."] if found else []
        return [*said, *committee.shares_in_words(findings), *committee.unused_actions(findings)]

    def firmness(self, findings: Findings) -> Iterator[str]:
        if guessed := sum(not each.asked for each in findings.adopted.relative_costs):
            some = (
                f"{guessed} of the {len(findings.harms)} costs {'were' if guessed > 1 else 'was'}"
            )
            yield f"{some} not asked about. The interview asks first about those that matter most."

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        yield heading("What is taken for what")
        for trial in findings.trials[:2]:
            counts = trial.evaluation.tally.per(findings.total).counts
            yield _matrix(trial.name, findings.vocabulary, counts)
        yield aside(f"Each table is out of {findings.total:,}.")

    def outcome(self, found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
        cases = vocabulary.wording.case.count(found.cases)
        yield tiles([(amount(_in_all(found.tally)), "mistakes", f"in {cases}"), value])
        yield _matrix(f"Out of {cases}", vocabulary, found.tally.counts)


def _matrix(name: str, names: Vocabulary, matrix: Any, cell: Callable[..., str] = amount) -> Block:
    head = [f"{'Taken for' if a in names.classes else 'Given'} {quoted(a)}" for a in names.actions]
    rows = zip(names.classes, matrix, strict=True)
    return table(name, [name, *head], ([f"Truly {quoted(c)}", *map(cell, row)] for c, row in rows))


def _in_all(tally: Tally) -> Amount:
    return mistakes(tally).sum(axis=-1)


def _mistakes(findings: Findings) -> dict[Harm, float]:
    """Return what each mistake costs beyond the right answer."""
    costs = findings.adopted.metric.harm_costs().items()
    return {harm: cost for harm, cost in costs if isinstance(harm, tuple)}
