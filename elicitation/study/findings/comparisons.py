"""How the study's rule stands against another, and whether the data can tell."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from elicitation.study.findings.evaluation import Evaluation, Figure, interval_of
from elicitation.study.findings.held_out import Trial

LEVEL = 0.9
_ROUNDING = 1e-12

Standing = Literal["better", "worse", "tied", "cannot tell"]


class Ranged(NamedTuple):
    """A figure and an interval that holds it. All three are NaN where it is undefined."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, low: float, high: float) -> Ranged:
        """Resamples of a few cases can all fall to one side of the figure itself."""
        value = float(value)
        return cls(value, min(value, float(low)), max(value, float(high)))

    @classmethod
    def of(cls, evaluation: Evaluation, figure: Figure, level: float = LEVEL) -> Ranged:
        return cls.around(figure(evaluation.tally), *evaluation.interval(figure, level))

    def times(self, factor: float) -> Ranged:
        return Ranged(*(factor * each for each in self))


@dataclass(frozen=True, eq=False)
class Comparison:
    """The study's rule against a `rival`, on the same rows and the same resamples of them.

    `saving` is on the mean case. `share` is that as a part of the rival's cost, or None if the
    rival costs nothing. A rival that `breaks_limits` could not have been chosen.
    """

    rival: Trial
    saving: Ranged
    share: float | None
    standing: Standing
    breaks_limits: bool


def compare(ours: Trial, rival: Trial, cost: Figure, breaks_limits: bool) -> Comparison:
    saving = difference(rival, ours, cost)
    theirs = float(cost(rival.evaluation.tally))
    share = saving.value / theirs if theirs > 0 and math.isfinite(saving.value) else None
    standing: Standing = "cannot tell"
    if np.array_equal(ours.decisions, rival.decisions):
        standing = "tied"
    elif saving.low > _ROUNDING:
        standing = "better"
    elif saving.high < -_ROUNDING:
        standing = "worse"
    return Comparison(rival, saving, share, standing, breaks_limits)


def difference(one: Trial, other: Trial, figure: Figure, level: float = LEVEL) -> Ranged:
    """How much more of a figure one rule has than the other."""
    first, second = one.evaluation, other.evaluation
    resampled = figure(first.samples) - figure(second.samples)
    return Ranged.around(figure(first.tally) - figure(second.tally), *interval_of(resampled, level))
