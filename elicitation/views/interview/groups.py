"""A gap between groups on a card: how often each gets the favourable action, in words and bars."""

from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.search.gap import Gap
from elicitation.search.questions import Question
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.interview import terms
from elicitation.views.kit.markup import tag
from metrics.decisions.decision import GAP, Harm

System = Mapping[Harm, float]


@dataclass(frozen=True)
class GapWords:
    """For the systems of one question. Of more than two groups, those behind are told together."""

    gap: Gap
    vocabulary: Vocabulary
    question: Question

    def rows(self, system: System, look: str) -> list[Markup]:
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
        change = terms.change(question.excess[other], self.vocabulary.harms[other])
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

    def _rates(self, system: System) -> tuple[float, float]:
        return self.gap.rates(system, self.question.total)

    def _ratio(self, system: System) -> str:
        """With a decimal where the two systems would otherwise be hard to tell apart."""
        systems = system, self.question.first, self.question.second
        ratio, first, second = (self.gap.ratio(each, self.question.total) for each in systems)
        return f"{ratio:.0%}" if abs(first - second) >= 0.03 else f"{ratio:.1%}"
