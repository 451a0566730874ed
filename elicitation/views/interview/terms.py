"""The words in which systems are described, whatever the kind of decision."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from elicitation.search.interview.limits import FLAGGED
from elicitation.study.kinds.task import Task
from elicitation.study.wording import Noun, Wording
from elicitation.views.kit import numerals, words
from metrics.decisions.costs import COUNTED_BY
from metrics.decisions.limits import Harm


def is_amount(harm: Harm) -> bool:
    """Whether a harm is a sum, such as money lost. Every other harm counts cases."""
    return harm in COUNTED_BY


@dataclass(frozen=True)
class Terms:
    """A study's wording, with the names of its harms.

    The wording alone is enough for a yes-or-no decision.

    >>> Terms(Wording()).count("false_alarm", 1200), Terms(Wording()).change("miss", -1)
    ('1,200 false alarms', '1 fewer miss')
    """

    wording: Wording
    harms: Mapping[Harm, Noun] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, wording: Wording) -> Terms:
        return cls(wording, task.harms(wording))

    def noun(self, harm: Harm) -> Noun:
        if harm in self.harms:
            return self.harms[harm]
        if harm == FLAGGED:
            case = self.wording.case
            return Noun(f"{case.one} to follow up", f"{case.many} to follow up")
        return self.wording.miss if harm == "miss" else self.wording.false_alarm

    def is_unnamed(self, harm: Harm) -> bool:
        """Whether it is an amount with no unit, as in "500 of “size” in misses"."""
        return self.noun(harm).many.startswith("of ")

    def count(self, harm: Harm, size: float) -> str:
        return f"{numerals.amount(size)} {self.noun(harm).after(size)}"

    def less(self, harm: Harm) -> str:
        return f"{'less' if self.is_unnamed(harm) else 'fewer'} {self.noun(harm).many}"

    def change(self, harm: Harm, by: float) -> str:
        noun = self.noun(harm)
        if by < 0 and self.is_unnamed(harm):
            return f"{numerals.amount(-by)} less {noun.many}"
        return words.change(by, noun)
