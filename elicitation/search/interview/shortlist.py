"""Questions that tell more than a pair does: which of several harms is the worst?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from elicitation.search.questions import Answer, Choice, Question
from metrics.decisions.decision import Harm
from metrics.decisions.harms import ByHarm


@dataclass(frozen=True)
class Picked:
    """The reply to a shortlist."""

    harms: tuple[Harm, ...] = ()


@dataclass(frozen=True)
class Shortlist:
    """Some harms, each with a number of cases."""

    sizes: Mapping[Harm, float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "sizes", ByHarm(self.sizes))

    def as_answers(self, picked: Picked, harms: Sequence[Harm]) -> list[Answer]:
        """Picking the worst is preferring each of the others to it. `harms` are all there are."""
        (worst,), nothing = picked.harms, dict.fromkeys(harms, 0.0)
        systems = {harm: nothing | {harm: size} for harm, size in self.sizes.items()}
        others = (system for harm, system in systems.items() if harm != worst)
        return [Answer(Question(other, systems[worst]), Choice.FIRST) for other in others]
