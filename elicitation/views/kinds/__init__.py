"""What is drawn differently for each kind of decision: one file for each, named as its task is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from operator import methodcaller

from elicitation.search.interview import RelativeCost
from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.kinds.task import Task
from elicitation.study.panel.members import in_money
from elicitation.study.rules.rules import Rule
from elicitation.study.wording import Vocabulary
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, Tile, aside, lead, sentence_case, tiles, when
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.report import committee
from elicitation.views.result.rule_words import has_flags
from metrics.binary.confusion import Amount
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally

_MOST_CHARTED = 8


@dataclass(frozen=True)
class Share:
    """Marks a figure that is shown as a percentage, and not as a count."""

    figure: Figure

    def __call__(self, tally: Tally) -> Amount:
        return self.figure(tally)


def spelling(figure: Figure) -> Callable[[float], str]:
    return percent if isinstance(figure, Share) else amount


class TaskView:
    """Each kind's file has a subclass named `View`. The defaults go harm by harm."""

    LESSON = "costs"
    """The name of the lesson that explains the kind's rule."""
    MOST_COSTS_SAID = 40

    def costs(self, findings: Findings) -> list[str]:
        """State the adopted costs in a sentence or a few."""
        adopted, vocabulary = findings.adopted, findings.vocabulary
        if not adopted.relative_costs:
            return [f"{sentence_case(words.given_costs(adopted.metric, vocabulary))}."]
        shifts, most = not adopted.metric.is_linear, self.MOST_COSTS_SAID
        said = words.elicited_costs(adopted.relative_costs, vocabulary, shifts, most)
        stated = words.given_costs(vocabulary.known, vocabulary)
        return [*said, f"The owner stated that {stated}."] if stated else said

    def cost_unit(self, findings: Findings) -> str:
        """Say what a cost is measured in."""
        if findings.adopted.in_money:
            return "The cost is all that is spent, in the money in which the costs were given."
        if costs := findings.adopted.relative_costs:
            return f"The cost is counted in {findings.harms[costs[0].against].many}."
        return "The cost is in the units in which the costs were given."

    def cost_chart(self, findings: Findings) -> Iterator[Block]:
        """Where experts gave several costs, chart them in place of the sentences, highest first."""
        vocabulary, every = findings.vocabulary, findings.adopted.relative_costs
        costs = [each for each in every if each.asked]
        if len(every) < 2 or not costs:
            return
        guessed, most = {each.harm for each in every if not each.asked}, _MOST_CHARTED
        if unit := vocabulary.known.get(costs[0].against):
            known = ((harm, cost) for harm, cost in vocabulary.known.items() if cost)
            costs = [in_money(replace(each, asked=True), unit) for each in every if each.price]
            costs += [RelativeCost(harm, harm, x, (x, x), asked=False) for harm, x in known]
            name, most = "money", len(costs)
        else:
            costs = against_an_amount(costs, vocabulary)
            name = vocabulary.harms[costs[0].against].many.removeprefix("of ")

        def label(harm: Harm) -> str:
            said = words.one(harm, vocabulary) + words.apart_from_amount([harm], vocabulary)
            return sentence_case(said) + when(harm in guessed, " (a guess)")

        shown = sorted(costs, key=lambda cost: -cost.known)[:most]
        yield lead(f"What each costs, in {name}")
        yield charts.cost_chart([(label(cost.harm), cost) for cost in shown])
        if len(costs) > most:
            yield aside(f"These are the highest of the {len(costs)} costs that were asked about.")

    def picture(self, findings: Findings) -> Iterator[Block]:
        """Draw the picture that Result opens on."""
        yield from ()

    def the_rule(self, findings: Findings) -> Iterator[Block]:
        """Yield what must stand under the rule's sentence for it to be understood."""
        yield from ()

    def rule_picture(self, rule: Rule, task: Task, vocabulary: Vocabulary) -> Iterator[Block]:
        """Draw any rule of this kind, for Result and for What if."""
        yield from ()

    def effects(self, findings: Findings) -> Iterator[Block]:
        """Yield what the rule does that the table of rules leaves out."""
        return committee.by_action(findings)

    def errors(self, findings: Findings) -> dict[str, Figure]:
        """Return the few counts that sum up the harm that a rule does, by their plural names."""
        return {noun.many: methodcaller("harm", harm) for harm, noun in findings.harms.items()}

    def columns(self, vocabulary: Vocabulary) -> dict[str, Figure]:
        """Return the columns of a table of rules, by their headings."""
        harms = vocabulary.harms.items()
        return {words.heading_of(noun.many): methodcaller("harm", harm) for harm, noun in harms}

    def counts(self, findings: Findings) -> dict[str, Figure]:
        """Return the columns of Result's table of rules, which has room for more."""
        return self.columns(findings.vocabulary)

    def plain_text(self, findings: Findings) -> list[str]:
        """Return what the command adds, in plain text, to the rule and its comparison."""
        tally, harms = findings.trial.evaluation.tally, findings.harms.items()
        done = [words.counted(amount(tally.harm(harm)), noun) for harm, noun in harms]
        return [f"{self.where(findings)}: {words.joined(done)}."]

    def where(self, findings: Findings) -> str:
        return "Over all the rows" if findings.judgement.repeats else "Held out"

    def firmness(self, findings: Findings) -> Iterator[str]:
        """Say what could move the rule."""
        costs = findings.adopted.relative_costs
        if guessed := [findings.harms[each.harm].one for each in costs if not each.asked]:
            which = words.joined(guessed, "or one")
            yield f"No question was about the cost of one {which}, so the rule goes by a guess."

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        """Explain the metric and the rule to a reader who wants the mathematics."""
        yield from ()

    def outcome(self, found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
        """Show what a scenario's rule does, beside the tile of its `value`."""
        tally, cases = found.tally, f"of {vocabulary.wording.case.count(found.cases)}"
        small_print, flags = {"review": cases}, []
        if has_flags(vocabulary.decision):
            caught, flagged = tally.counts[1, 1], tally.counts[:, 1].sum()
            right = when(flagged, f"{percent(caught / (flagged or 1))} of flags are right")
            small_print["miss"] = f"{percent(tally.confusion.recall)} are found"
            small_print["false_alarm"] = right
            flags = [(amount(flagged), "flagged", cases)]
        sizes = {harm: amount(tally.harm(harm)) for harm in vocabulary.harms}
        done = [
            (shown, vocabulary.harms[harm].after(shown == "1"), small_print.get(str(harm), ""))
            for harm, shown in sizes.items()
        ]
        yield tiles([*done, *flags, value])


def view_for(kind: str) -> TaskView:
    return import_module(f"{__name__}.{kind}").View()


def view_of(findings: Findings) -> TaskView:
    return view_for(findings.task.name)


def against_an_amount(costs: list[RelativeCost], vocabulary: Vocabulary) -> list[RelativeCost]:
    """Return the costs in units of an amount, such as euros lost, if one of them prices an amount.

    A converted range allows for both ranges at once, so it is never too narrow.
    """
    amounts = set(vocabulary.decision.amounts) - set(vocabulary.decision.labels)
    money = next((cost for cost in costs if cost.harm in amounts and not cost.bound), None)
    if money is None:
        return costs

    def converted(cost: RelativeCost) -> RelativeCost:
        interval = cost.interval[0] / money.interval[1], cost.interval[1] / money.interval[0]
        return replace(cost, against=money.harm, ratio=cost.ratio / money.ratio, interval=interval)

    return [money.turned(), *(converted(cost) for cost in costs if cost is not money)]
