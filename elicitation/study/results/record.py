"""All that people have said and decided in a study, as one value."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from elicitation.errors import InputError
from elicitation.search.interview import Interview, Reply, Stage, Step
from elicitation.study.models.scored import DataSummary
from elicitation.study.storage.documents import StoredMetric
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.study.wording import Wording


@dataclass(frozen=True)
class Constraints:
    """What a rule must keep to, each as a share."""

    flagged_at_most: float | None = None
    recall_at_least: float | None = None
    precision_at_least: float | None = None


@dataclass(frozen=True)
class Scenario:
    """A what-if. It takes the best rule for `metric` within `limits`, unless a `cut` is given.

    With `money`, the metric is minus the cost of a case in some currency.
    """

    name: str
    metric: StoredMetric
    limits: Constraints = Constraints()
    cut: ThresholdRule | None = None
    score: str | None = None
    prevalence: float | None = None
    volume: int = 1000
    money: bool = False

    def __post_init__(self) -> None:
        if self.volume < 1 or not 0 < (self.prevalence or 0.5) < 1:
            raise InputError("A scenario needs at least one case, and a prevalence below 100%.")


Adopted = Literal["median", "least_regret"] | Scenario


@dataclass(frozen=True)
class Sitting:
    """One person's interview. `times` holds when each step was taken, in seconds since 1970."""

    name: str
    seed: int
    steps: tuple[Step, ...] = ()
    times: tuple[float, ...] = ()
    comment: str = ""
    own: bool = False
    left_out: bool = False
    revoked: bool = False

    def __post_init__(self) -> None:
        if len(self.steps) != len(self.times):
            raise InputError("An interview needs one time for each step.")

    @property
    def pace(self) -> float | None:
        """The median seconds that an answer took, after the practice."""
        gaps = [
            now - before
            for step, before, now in zip(self.steps[1:], self.times, self.times[1:], strict=False)
            if isinstance(step, Reply) and step.turn.stage is not Stage.PRACTICE
        ]
        return statistics.median(gaps) if gaps else None


@dataclass(frozen=True)
class Study:
    wording: Wording
    scoring: DataSummary
    sittings: tuple[Sitting, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    adopted: Adopted = "median"

    def interview(self, sitting: Sitting) -> Interview:
        return interview_of(self.scoring, sitting.seed, sitting.steps)

    @property
    def frozen(self) -> bool:
        """Once someone has answered, the words that they read can no longer change."""
        return any(sitting.steps for sitting in self.sittings)

    @property
    def decided(self) -> bool:
        """Whether a scenario is adopted, or anybody has finished."""
        ended = (self.interview(sitting).turn is None for sitting in self.sittings if sitting.steps)
        return isinstance(self.adopted, Scenario) or any(ended)

    @property
    def leg_wordings(self) -> tuple[Wording, ...]:
        return leg_wordings(self.wording, self.scoring)


@lru_cache(256)
def interview_of(scoring: DataSummary, seed: int, steps: tuple[Step, ...]) -> Interview:
    """Kept for a while, with all that it has worked out, since every rerun of a page asks again."""
    boundaries = tuple(leg.boundary for leg in scoring.legs)
    return Interview(boundaries, scoring.settings.search, seed, steps, scoring.many_classes)


def leg_wordings(wording: Wording, scoring: DataSummary) -> tuple[Wording, ...]:
    """The words for each boundary's questions."""
    if not scoring.many_classes:
        return (wording,)
    names = scoring.classes
    return tuple(wording.between(names[leg.label], names[leg.reference]) for leg in scoring.legs)
