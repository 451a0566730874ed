"""The turns of an interview: what each stage asks, and what can be said to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.interview.last_screen import Verdict
from elicitation.search.questions import Answer, Choice, Question, System, size_of
from metrics.checks import ByHarm
from metrics.decisions.decision import Harm


class Stage(StrEnum):
    PRACTICE = "practice"
    GRAVEST = "gravest"
    SEARCH = "search"
    WORST = "worst"
    CHECK = "check"
    SHIFT = "shift"
    LIMIT = "limit"
    CONFIRM = "confirm"


@dataclass(frozen=True)
class StatedLimit:
    """The reply "at most this much of this harm". See also `NO_LIMIT`."""

    harm: Harm | None
    at_most: float = 0

    def allows(self, system: System) -> bool:
        return self.harm is None or size_of(self.harm, system) <= self.at_most + 1e-9


NO_LIMIT = StatedLimit(None)
"""The reply "I have no limit after all"."""


@dataclass(frozen=True)
class LimitOption:
    """One thing that there may be too much of.

    `shown` is the least of it in what was refused, and `out_of` the most that there can be.
    """

    harm: Harm
    shown: float
    out_of: float


@dataclass(frozen=True)
class LimitQuestion:
    """What is there too much of, and how much would do?

    It follows "neither is acceptable", or asks whether a limit of an `earlier` round still stands.
    """

    options: tuple[LimitOption, ...]
    earlier: StatedLimit | None = None

    def option(self, harm: Harm | None) -> LimitOption | None:
        return next((option for option in self.options if option.harm == harm), None)

    def accepts(self, limit: StatedLimit) -> bool:
        if option := self.option(limit.harm):
            return 0 <= limit.at_most <= option.out_of
        return limit == NO_LIMIT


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

    def as_answers(self, picked: Picked, harms: Iterable[Harm]) -> list[Answer]:
        """Picking the worst is preferring each of the others to it. `harms` are all there are."""
        (worst,) = picked.harms
        return _preferring_others(worst, self, tuple(harms))


@lru_cache(2048)  # Every later screen needs them again.
def _preferring_others(worst: Harm, shown: Shortlist, harms: tuple[Harm, ...]) -> list[Answer]:
    systems = {h: dict.fromkeys(harms, 0.0) | {h: size} for h, size in shown.sizes.items()}
    others = (system for harm, system in systems.items() if harm != worst)
    return [Answer(Question(other, systems[worst]), Choice.FIRST) for other in others]


Response = Choice | Verdict | StatedLimit | Picked
"""What can be said to a turn."""


@dataclass(frozen=True)
class Turn:
    """A question, and its place in the interview.

    The stage gives the question's type: a `LimitQuestion` for a limit, a `Consequence` to confirm,
    a `Shortlist` for the gravest or the worst, and otherwise a `Question`. A check of whether an
    expert is still paying attention has an answer that is `foretold`.
    """

    stage: Stage
    question: Any
    foretold: Choice | None = None

    def accepts(self, choice: Response) -> bool:
        """Whether this is one of the replies that the question has."""
        if self.stage is Stage.LIMIT:
            return isinstance(choice, StatedLimit) and self.question.accepts(choice)
        if self.stage is Stage.CONFIRM:
            return choice is Choice.NEITHER or choice in self.question.systems
        if self.is_pair or not isinstance(choice, Picked):
            return self.is_pair and isinstance(choice, Choice)
        on_show = set(choice.harms) <= set(self.question.sizes)
        return on_show and (self.stage is Stage.GRAVEST or len(choice.harms) == 1)

    @property
    def is_pair(self) -> bool:
        return isinstance(self.question, Question)

    @lazy
    def systems(self) -> list[System]:
        """The systems that the expert judges: a pair, or the rule to sign."""
        if self.stage is Stage.CONFIRM:
            return [self.question.rule]
        return [self.question.first, self.question.second] if self.is_pair else []

    @property
    def better_system(self) -> Choice:
        """The right answer to a practice pair, in which one system does less of both harms."""
        return self.question.with_less(self.question.differing[0])
