"""A panel's answers without names: for the owner, for experts, and on the projector."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import segno
from markupsafe import Markup

from elicitation.search.interview import RelativeCost
from elicitation.storage.rounds import Room
from elicitation.study.panel.members import Answers, Member, Spread, in_money, most_disputed
from elicitation.study.wording import Noun, Vocabulary
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import aside, paragraph, tag, title, when

ANSWER = Noun("answer", "answers")
COSTS_SHOWN = 4


@dataclass(frozen=True)
class Cost:
    """How the cost at `place` in an interview's list is put into words.

    It is given as so many of the `milder` harm for one of the `worse`, which `is_turned` round if
    the median ratio is below 1. If the harm that it was weighed against costs a known `unit` of
    money, it is given in money.
    """

    place: int
    worse: Noun
    milder: Noun
    is_turned: bool
    unit: float | None

    @classmethod
    def of(cls, place: int, spreads: Sequence[Spread], vocabulary: Vocabulary) -> Cost:
        median = spreads[place].median
        unit = vocabulary.known.get(median.against)
        nouns = [vocabulary.harms[median.harm], vocabulary.harms[median.against]]
        is_turned = median.known < 1 and not unit
        worse, milder = nouns[::-1] if is_turned else nouns
        return cls(place, worse, milder, is_turned, unit)

    @property
    def question(self) -> str:
        if self.unit:
            return f"What does one {self.worse.one} cost?"
        return f"How many {self.milder.many} is one {self.worse.one} as bad as?"

    @property
    def label(self) -> str:
        what = "Cost of" if self.unit else f"{words.heading_of(self.milder.many)} for"
        return f"{what} one {self.worse.one}"

    def oriented(self, relative: RelativeCost) -> RelativeCost:
        if self.unit:
            return in_money(relative, self.unit)
        return relative.turned() if self.is_turned else relative

    def of_member(self, member: Member) -> RelativeCost:
        return member.elicited.relative_costs[self.place]

    def figure(self, relative: RelativeCost) -> str:
        """The cost with its range, or as a bound."""
        return words.ratio_figure(self.oriented(relative)) if relative.asked else "not asked"

    def number(self, relative: RelativeCost) -> str:
        """The figure without its range."""
        return words.figure(self.oriented(relative))

    def ends(self, spread: Spread) -> tuple[RelativeCost, RelativeCost]:
        """Return the lowest and the highest of the experts' costs, as they are shown."""
        lowest, highest = spread.ordered[0], spread.ordered[-1]
        return (highest, lowest) if self.is_turned else (lowest, highest)

    def in_brief(self, spread: Spread) -> str:
        """Such as "7 in the middle, from 2 to at least 690"."""
        low, high = map(self.number, self.ends(spread))
        if low == high:
            return low + when(len(spread.ordered) > 1, " for all")
        return f"{self.number(spread.median)} in the middle, from {low} to {high}"


def costs_of(spreads: Sequence[Spread], vocabulary: Vocabulary) -> list[Cost]:
    """Return the costs that someone was asked about, the most disputed first."""
    return [Cost.of(place, spreads, vocabulary) for place in most_disputed(spreads)]


def pictures(answers: Answers, present: int = 1) -> Iterator[Markup]:
    """Draw each cost with its rounds side by side. All axes span the same factor.

    The rounds are labelled if there are several, or if the `present` one is not the first.
    """
    rounds = answers.rounds
    costs = costs_of(next(iter(rounds.values())), answers.vocabulary)
    by_cost = {cost: {n: spreads[cost.place] for n, spreads in rounds.items()} for cost in costs}
    values = {
        cost: [cost.oriented(relative).known for s in each.values() for relative in s.ordered]
        for cost, each in by_cost.items()
    }
    span = max(charts.MARGIN**2 * max(each) / min(each) for each in values.values())

    def picture(cost: Cost) -> Markup:
        scale, sides = charts.log_axis(values[cost], span), []
        own = answers.own[cost.place] if answers.own else None
        own = cost.oriented(own) if own and own.asked else None
        for number, spread in by_cost[cost].items():
            said = f"{ANSWER.count(len(spread.ordered))}: {cost.in_brief(spread)}."
            said = when(len(rounds) > 1 or present > 1, f"Round {number}, ") + said
            dots = [cost.oriented(relative) for relative in spread.ordered]
            drawn = charts.piles(scale, dots, cost.oriented(spread.median), said, own)
            sides.append(tag("div", tag("p", said, kind="caption", aria_hidden="true"), drawn))
        both = tag("div", *sides, kind="sides")
        return tag("section", tag("h3", cost.question), both, kind="cost")

    kind = "costs" + when(len(rounds) == 1 and len(costs) > 1, " paired")
    yield tag("div", *map(picture, costs[:COSTS_SHOWN]), kind=kind)
    if rest := costs[COSTS_SHOWN:]:
        opener = tag("summary", f"The other {len(rest)} of the {len(costs)} costs")
        yield tag("details", opener, tag("div", *map(picture, rest), kind=kind), kind="more")
    bounds = [c.bound for each in by_cost.values() for s in each.values() for c in s.ordered]
    yield aside(
        "Each dot is one person, and the green line is the middle answer."
        + when(len(costs) > 1, " The costs on which people differ most come first.")
        + when(any(bounds), " An arrow is an answer that may lie further on.")
    )


def for_expert(answers: Answers) -> Iterator[Markup]:
    """What an expert is shown before they answer again."""
    yield title("A new round has begun")
    yield paragraph(
        "Here is what you and the others said, without names. Now that you have seen it, please "
        "answer once more. You are free to keep your view or to change it."
    )
    if answers.rounds:
        yield from pictures(answers, present=max(answers.rounds) + 1)


def qr_code(address: str) -> Markup:
    """Draw the code black on white in any theme, since some phones read nothing else."""
    picture = segno.make_qr(address).svg_data_uri(light="#fff", omitsize=True)
    return Markup('<img class="wm-qr" src="{}" alt="A QR code for this link">').format(picture)


def qr_file(address: str) -> bytes:
    """A PNG, for a slide or a handout."""
    segno.make_qr(address).save(file := io.BytesIO(), kind="png", scale=16)
    return file.getvalue()


def wall(room: Room, address: str) -> Markup:
    """Draw the projector's page. The QR code fills it until there are answers to show."""
    way_in = tag("div", qr_code(address), tag("p", address, kind="address"))
    kind = "wall" + when(room.answers.rounds, " answered")
    return tag("div", way_in, tag("div", *_state(room)), kind=kind)


def _state(room: Room) -> Iterator[Markup]:
    yield tag("h1", room.title, kind="title")
    if room.visitors:
        done = f" {'has' if room.finished == 1 else 'have'} finished"
        count = tag("b", f"{room.finished} of {room.visitors}")
        done += when(room.round > 1, f" round {room.round}")
        yield tag("p", count, done, kind="count", role="status")
    else:
        yield tag("p", "Nobody has joined yet", kind="count", role="status")
    if room.answers.rounds:
        yield from pictures(room.answers, room.round)
    if not room.revealed:
        yield paragraph(
            "Reload the page on which you answered, and press “Answer again”."
            if room.answers.rounds
            else "Point your phone's camera at the code. The answers will be shown without names."
        )
