"""A question as two cards, and the answers that were given to such questions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.search.cost_pairs import nested_harms
from elicitation.search.gap import Gap
from elicitation.search.interview import (
    Interview,
    InterviewLog,
    Picked,
    Reply,
    Stage,
    StatedLimit,
    Verdict,
)
from elicitation.search.questions import Choice, Question, System, harms_of
from elicitation.study.wording import Vocabulary, Wording
from elicitation.tables import quoted
from elicitation.views.interview import limits, shortlist, terms
from elicitation.views.interview.pictures import Pictures
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, note, paragraph, table, tag, when
from metrics import Confusion
from metrics.decisions.decision import FLAG, GAP, Harm
from metrics.quantity import RAN_SHORT

CHOICES = {Choice.FIRST: "I prefer A", Choice.EQUAL: "About the same", Choice.SECOND: "I prefer B"}
NEITHER = "Neither is acceptable"
_CHOSEN: dict[object, str] = {
    Choice.FIRST: "A",
    Choice.SECOND: "B",
    Choice.EQUAL: "About the same",
    Choice.NEITHER: "Not acceptable",
    Verdict.SIGN: "Would sign",
}
GAP_NEIGHBOURS = {Verdict.LESS_HARM: "a narrower gap", Verdict.MORE_HARM: "a wider gap"}
_SAME_SPELLED_OUT = 2


def cards(interview: Interview, question: Question, vocabulary: Vocabulary) -> Markup:
    """What differs between two systems, large, and under it what is the same."""
    plan, harms = interview.plan, question.differing
    pictures = Pictures(harms, vocabulary, plan.scale, *interview.shown)
    groups = GapWords(plan.gap, vocabulary, question) if plan.gap and GAP in harms else None
    said = groups.difference() if groups else difference(question, vocabulary)

    def card(label: str, system: System) -> Markup:
        sizes, rows = harms_of(system), []
        for harm, look in pictures.looks.items():
            if groups and harm == GAP:
                rows += groups.rows(sizes, look)
            else:
                rows.append(tag("p", terms.counted(harm, sizes[harm], vocabulary), kind=look))
                rows.append(pictures.picture(harm, sizes[harm], look))
        if isinstance(system, Confusion):
            rows.append(aside(f"{system.tp:,} found · {system.tn:,} rightly cleared"))
        elif RAN_SHORT in system:
            rows.append(aside(terms.counted(RAN_SHORT, system[RAN_SHORT], vocabulary)))
        return tag("section", tag("h2", label), *rows, kind="card", aria_label=label)

    key = tag("small", pictures.key, aria_hidden="true")
    both = card("System A", question.first), card("System B", question.second)
    return (
        paragraph(_setting(question, vocabulary.wording), " ", key)
        + tag("div", *both, kind="cards")
        + tag("p", said, kind="difference")
        + _the_same(question, vocabulary)
    )


@dataclass(frozen=True)
class GapWords:
    """A gap on a card, as rates of the favourable action. The groups behind are told together."""

    gap: Gap
    vocabulary: Vocabulary
    question: Question

    def rows(self, system: Mapping[Harm, float], look: str) -> list[Markup]:
        """The impact ratio, and under it a bar for each rate and the size of the gap."""
        ratio = tag("b", self._ratio(system))
        bars = []
        for name, rate in zip(self._names, self._rates(system), strict=True):
            bar = tag("div", tag("i", style=f"--filled:{rate:.2%}"), kind="gauge")
            bars += [tag("small", f"{name}: {100 * rate:.0f} in 100"), bar]
        size = tag("small", terms.counted(GAP, system[GAP], self.vocabulary))
        leading, rest = self._names
        said = tag("p", f"Will {self._verb} {rest} ", ratio, f" as often as {leading}", kind=look)
        return [said, tag("div", *bars, size, kind=f"rates {look}")]

    def difference(self) -> str:
        """How system A differs from system B."""
        question = self.question
        (other,) = (harm for harm in question.differing if harm != GAP)
        change = words.change(question.excess[other], self.vocabulary.harms[other])
        ours, theirs = self._ratio(question.first), self._ratio(question.second)
        return (
            f"A has {change}, {'but' if question.is_trade_off else 'and'} it will {self._verb} "
            f"{self._names[1]} {ours} as often as {self._names[0]}, against B's {theirs}."
        )

    @property
    def _verb(self) -> str:
        return self.vocabulary.actions[self.vocabulary.decision.favourable]

    @property
    def _names(self) -> tuple[str, str]:
        groups = list(map(quoted, self.vocabulary.decision.groups))
        leading = groups.pop(self.gap.leading)
        return leading, groups[0] if len(groups) == 1 else "the other groups"

    def _rates(self, system: Mapping[Harm, float]) -> tuple[float, float]:
        return self.gap.rates(system, self.question.total)

    def _ratio(self, system: Mapping[Harm, float]) -> str:
        """With a decimal where the two systems would otherwise be hard to tell apart."""
        systems = system, self.question.first, self.question.second
        ratio, first, second = (self.gap.ratio(each, self.question.total) for each in systems)
        return f"{ratio:.0%}" if abs(first - second) >= 0.03 else f"{ratio:.1%}"


def difference(question: Question, vocabulary: Vocabulary) -> str:
    """How system A differs from system B.

    >>> question = Question(Confusion(9, 40, 1, 50), Confusion(8, 14, 2, 76))
    >>> difference(question, Vocabulary.of(Wording()))
    'A has 1 fewer miss, but 26 more false alarms.'
    """
    parts = (words.change(more, vocabulary.harms[harm]) for harm, more in question.excess.items())
    return f"A has {(', but ' if question.is_trade_off else ' and ').join(parts)}."


def listing(summary: str, system: Mapping[Harm, float], vocabulary: Vocabulary) -> Markup:
    """The harms that a system does, largest first, shown on request."""
    harms = sorted(filter(system.get, system), key=lambda harm: -system[harm])
    if not harms:
        return Markup()
    items = (tag("li", terms.counted(harm, system[harm], vocabulary)) for harm in harms)
    return tag("details", tag("summary", summary), tag("ul", *items), kind="same")


def how_counted(harms: Collection[Harm], vocabulary: Vocabulary) -> list[str]:
    """What must be known of the actions, to weigh these harms."""
    decision, nouns, said = vocabulary.decision, vocabulary.harms, []
    if decision.classes != 2 or "miss" not in nouns:
        return []
    missed = decision.table("miss")[0, 1]
    if (missed % 1).any() and {"miss", *decision.labels} & {*harms}:
        said.append("Harm that an action partly prevents is counted in part.")
    for action in range(FLAG + 1, len(missed)):
        if (fee := decision.fee_of(action)) and fee in harms and not missed[action]:
            said.append(f"Assume that every {nouns[fee].one} ends rightly.")
    for part, whole in nested_harms(decision):
        if part in harms and whole in harms:
            said.append(f"The {nouns[whole].many} include the {nouns[part].many}.")
    return said


def _setting(question: Question, wording: Wording) -> str:
    if not isinstance(question.first, Confusion):
        return f"Both systems decide on the same {wording.case.count(question.total)}."
    system = question.first
    return f"Out of {wording.case.count(system.total)}, {system.positives:,} {wording.condition}."


def _the_same(question: Question, vocabulary: Vocabulary) -> Markup:
    """The other harms, but for those that cost nothing, and any known cost of these two."""
    sizes, nouns, known = harms_of(question.first), vocabulary.harms, vocabulary.known
    rest = {h: n for h, n in sizes.items() if h not in question.differing and known.get(h) != 0}
    said = [
        f"Each {nouns[harm].one} costs {numerals.price(known[harm])}."
        for harm in question.differing
        if harm in known and (known[harm] != 1 or harm not in terms.sums(vocabulary))
    ]
    if rest.pop(GAP, None) is not None:
        said.append("The gap between the groups is the same in both.")
    said += how_counted(question.differing, vocabulary)
    if len(rest) > _SAME_SPELLED_OUT:
        same = listing("All else is the same in both.", rest, vocabulary)
    else:
        counts = Markup(" and ").join(terms.counted(*each, vocabulary) for each in rest.items())
        same = tag("p", "The same in both: ", counts, ".", kind="same") if rest else Markup()
    return same + when(said, tag("p", " ".join(said), kind="same"))


def specimen(wording: Wording) -> Markup:
    """How the words will read, on made-up counts."""
    question = Question(Confusion(47, 40, 3, 910), Confusion(46, 14, 4, 936))
    reads = f"{_setting(question, wording)} {difference(question, Vocabulary.of(wording))}"
    return note(f"With made-up numbers, it will read: “{reads}”", "info")


def practice_lesson(reply: Reply) -> str:
    """Why a practice answer was not the expected one."""
    better = _CHOSEN[reply.turn.better_system]
    return (
        f"In the last pair, {better} had less of both things, so it was the better system for "
        "anyone. Both numbers count something unwanted: lower is better."
    )


def answers(
    log: InterviewLog, vocabulary: Vocabulary, replies: Sequence[Reply] | None = None
) -> Markup:
    """Each question and its answer, or only those of `replies`."""
    numbers = {id(reply): str(number) for number, reply in enumerate(log.replies(), 1)}

    def row(reply: Reply) -> list[str]:
        stage, question, choice = reply.turn.stage, reply.turn.question, reply.choice
        if isinstance(choice, StatedLimit):
            return ["Limit", "", "", limits.stated(question, choice, vocabulary)]
        if isinstance(choice, Picked):
            said = shortlist.answered(choice, vocabulary)
            asked = shortlist.asked(reply.turn, vocabulary)
            return [numbers.get(id(reply), "First"), asked, "", said]
        if stage is Stage.CONFIRM:
            return ["The rule", in_brief(question.rule, vocabulary), "", verdict(reply, vocabulary)]
        systems = (_in_words(each, question.differing, vocabulary) for each in reply.turn.systems)
        name = numbers.get(id(reply), "Practice") + when(stage is Stage.CHECK, " (check)")
        return [name, *systems, _CHOSEN[choice]]

    shown = log.replies(*Stage) if replies is None else replies
    head = "Question", "System A", "System B", "Answer"
    return table("Questions and answers", head, map(row, shown), kind="words")


def verdict(reply: Reply, vocabulary: Vocabulary) -> str:
    """What was said on the last screen."""
    harm = reply.turn.question.harm
    neighbours = {
        Verdict.LESS_HARM: f"A rule with {terms.less(vocabulary.harms[harm])}",
        Verdict.MORE_HARM: f"A rule with more {vocabulary.harms[harm].many}",
    }
    if harm == GAP:
        neighbours = {side: f"A rule with {gap}" for side, gap in GAP_NEIGHBOURS.items()}
    return (_CHOSEN | neighbours)[reply.choice]


def in_brief(system: System, vocabulary: Vocabulary) -> str:
    """All that a system does. Sums have three digits. Confusions of classes are added up."""
    sizes = terms.told(system, vocabulary)
    if all(isinstance(harm, tuple) for harm in sizes):
        return f"{terms.count(sum(sizes.values()), vocabulary.wording.case)} put in the wrong class"
    sums = {harm: float(f"{sizes[harm]:.3g}") for harm in terms.sums(vocabulary) & sizes.keys()}
    return _in_words(sizes | sums, sizes, vocabulary)


def _in_words(system: System, harms: Iterable[Harm], vocabulary: Vocabulary) -> str:
    sizes = harms_of(system)
    return words.joined([terms.count(sizes[harm], vocabulary.harms[harm]) for harm in harms])
