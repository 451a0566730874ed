"""What an interview is about, which search asks, and for how long."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from elicitation.lazy import lazy
from elicitation.search.base import Search
from elicitation.search.bisection import (
    FEWEST_QUESTIONS,
    MOST_QUESTIONS,
    STOP_WITHIN,
    BisectionSearch,
)
from elicitation.search.costs import CostSearch
from elicitation.search.gap import Gap
from elicitation.search.interval import IntervalSearch
from elicitation.search.interview.progress import Progress
from elicitation.search.interview.shortlist import Shortlist
from elicitation.search.interview.stated_limits import LimitQuestion
from elicitation.search.questions import SearchName, System, harms_of
from elicitation.search.ratio import RatioSearch
from metrics import Boundary, DecisionProblem, RatioMetric
from metrics.decisions.decision import Harm
from metrics.decisions.limits import NO_LIMITS, Constraints


class Length(NamedTuple):
    """The fewest and the most answers that a search takes.

    Between them it stops once regret is very likely `within` that share. After the `usual` number
    it goes on only while the rule could still be far off. An expert may skip the rest when the
    rule is roughly settled, or after `enough` answers.
    """

    fewest: int
    most: int
    within: float = 0.0
    usual: float = math.inf
    enough: float = math.inf

    def tolerance(self, answered: int) -> float:
        return self.within if answered < self.usual else _FAR_OFF


_FAR_OFF = 0.12
_LENGTHS: dict[type, tuple[Length, Length]] = {  # Short, and thorough.
    BisectionSearch: (
        Length(FEWEST_QUESTIONS, MOST_QUESTIONS, STOP_WITHIN, usual=9),
        Length(10, 20, 0.01),
    ),
    CostSearch: (Length(5, 30, 0.01, enough=10), Length(15, 45, 0.003, enough=10)),
    IntervalSearch: (Length(1, 28), Length(1, 28)),
    RatioSearch: (Length(20, 20), Length(20, 20)),
}
_GRAVEST_FROM, _SHORTLISTS_FROM, _SHORTLIST = 5, 13, 5
"""From how many kinds of mistake the gravest is asked for, and shortlists replace pairs."""

Preference = Mapping[Harm, float] | RatioMetric
"""A cost for each harm or, where the trade-off shifts, a metric."""


def _on_average(constraints: Constraints) -> Constraints:
    return replace(constraints, confidence=None)


@dataclass(frozen=True, eq=False)
class Plan:
    """An interview about the systems that are `feasible`: on a boundary, or in a problem.

    `method` names the search on a boundary. `constraints` are the owner's: every system keeps to
    them, but they are not elicited. `aims` gives limits their safety margins. `rule_estimate` says
    what a preference's rule will do, for the last screen; by default that is what it does on the
    feasible set's own cases. `earlier_limits` are put to the expert first.
    """

    feasible: Boundary | DecisionProblem
    seed: int = 0
    thorough: bool = False
    method: SearchName = "bisection"
    constraints: Constraints = NO_LIMITS
    aims: Callable[[Constraints], Constraints] = _on_average
    rule_estimate: Callable[[Preference, Constraints], System] | None = None
    earlier_limits: tuple[LimitQuestion, ...] = ()

    @property
    def boundary(self) -> Boundary | None:
        return self.feasible if isinstance(self.feasible, Boundary) else None

    @property
    def gap(self) -> Gap | None:
        """The gap between groups, where that is one of the harms."""
        return self.unlimited.gap if isinstance(self.unlimited, CostSearch) else None

    @property
    def total(self) -> int:
        """Out of how many cases every system is shown."""
        return self.unlimited.total

    @lazy
    def scale(self) -> Mapping[Harm, float]:
        """The most of each harm that a pair shows, unless a limit or a shift leads elsewhere."""
        if isinstance(self.unlimited, BisectionSearch) and self.method != "bisection":
            pairs = self.unlimited.pairs  # The other searches may ask anywhere.
            return harms_of(pairs.system(pairs.positives, pairs.negatives))
        return self.unlimited.scale()

    @lazy
    def unlimited(self) -> BisectionSearch | CostSearch:
        return self.search(NO_LIMITS)

    @lazy
    def gravest(self) -> Shortlist | None:
        """The opening question of an interview about many mistakes: is any far worse?"""
        if isinstance(self.feasible, Boundary):
            return None
        counts = [harm for harm in self.feasible.harms if harm not in self.feasible.amounts]
        return Shortlist(dict.fromkeys(counts, 1)) if len(counts) >= _GRAVEST_FROM else None

    @property
    def shortlist(self) -> int:
        """Among how many harms the expert picks the worst, or 0 if they are asked by pairs."""
        return _SHORTLIST if self.gravest and len(self.gravest.sizes) >= _SHORTLISTS_FROM else 0

    def search(
        self, limits: Constraints, grave: Collection[Harm] = ()
    ) -> BisectionSearch | CostSearch:
        """The default search, within an expert's limits. It also makes the practice and checks."""
        aims, seed = self.aims(self.constraints & limits), self.seed
        if isinstance(self.feasible, Boundary):
            return BisectionSearch(self.feasible, seed=seed, stop_within=0, constraints=aims)
        return CostSearch(self.feasible, seed=seed, constraints=aims, grave=grave)

    def other_search(self, aims: Constraints, progress: Progress) -> Search[Any] | None:
        """The search that asks and estimates in place of the default, if there is one."""
        if self.boundary is None:
            return None
        if self.method == "ratio" or progress.shifting:
            return RatioSearch(self.boundary, seed=self.seed, constraints=aims)
        # The published search can neither keep to a limit nor go on after its end.
        if self.method == "interval" and not (aims or progress.went_on):
            return IntervalSearch(self.boundary, seed=self.seed, increasing=True)
        return None

    def rule(self, preference: Preference, limits: Constraints) -> System:
        """What a preference's rule does. Raises `ValueError` if none keeps to the limits."""
        if self.rule_estimate:
            return self.rule_estimate(preference, self.constraints & limits)
        return self.search(limits).system(preference)

    def length(self, search: Search[Any], progress: Progress) -> Length:
        if progress.shifting:  # It asks the questions that it owes, and no more.
            return Length(0, 0)
        return _LENGTHS[type(search)][self.thorough]
