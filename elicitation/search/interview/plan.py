"""What an interview is about, and which search asks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.base import GuidedSearch
from elicitation.search.bisection import BisectionSearch
from elicitation.search.cost_pairs import sums_of
from elicitation.search.costs import CostSearch
from elicitation.search.gap import Gap
from elicitation.search.interview.turns import LimitQuestion, Shortlist
from elicitation.search.questions import SearchName, System, harms_of
from metrics import Boundary, DecisionProblem, RatioMetric
from metrics.decisions.decision import GAP, Harm
from metrics.decisions.limits import NO_LIMITS, Constraints

_GRAVEST_FROM, _SHORTLISTS_FROM, _SHORTLIST = 5, 13, 6
"""From how many kinds of mistake the gravest is asked for, and shortlists replace pairs."""

Preference = Mapping[Harm, float] | RatioMetric
"""A cost for each harm or, where the trade-off shifts, a metric."""


@dataclass(frozen=True, eq=False)
class Plan:
    """An interview about the systems that are `feasible`.

    Those lie on a boundary or in a problem, or else `feasible` makes a search of its own from a
    `seed` and `constraints`. `method` names the search on a boundary.

    `constraints` are the owner's: every system keeps to them, but they are not elicited. `aims`
    gives limits their safety margins. `rule_estimate` says what a preference's rule will do, for
    the last screen; by default that is what it does on the feasible set's own cases.
    `earlier_limits` are put to the expert first. `known` costs are never asked about.
    """

    feasible: Boundary | DecisionProblem | Callable[..., GuidedSearch[Any]]
    seed: int = 0
    thorough: bool = False
    method: SearchName = "bisection"
    constraints: Constraints = NO_LIMITS
    aims: Callable[[Constraints], Constraints] = lambda limits: replace(limits, confidence=None)
    rule_estimate: Callable[[Preference, Constraints], System] | None = None
    earlier_limits: tuple[LimitQuestion, ...] = ()
    known: Mapping[Harm, float] = field(default_factory=dict)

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
        return harms_of(self.unlimited.scale())

    @lazy
    def gravest(self) -> Shortlist | None:
        """The opening question of an interview about many mistakes: is any far worse?"""
        if not isinstance(self.feasible, DecisionProblem):
            return None
        left_out = {*sums_of(self.feasible.decision), *self.known, GAP}
        counts = [harm for harm in self.feasible.harms if harm not in left_out]
        return Shortlist(dict.fromkeys(counts, 1)) if len(counts) >= _GRAVEST_FROM else None

    @lazy
    def shortlist(self) -> int:
        """Among how many harms the expert picks the worst, or 0 if they are asked by pairs."""
        counts = len(self.gravest.sizes) if self.gravest else 0
        priced = sum(self.known.get(harm) != 0 for harm in self.scale)
        return _SHORTLIST if counts == priced >= _SHORTLISTS_FROM else 0

    @lazy
    def unlimited(self) -> GuidedSearch[Any]:
        return self.search(NO_LIMITS, ())

    @lazy
    def search(self) -> Callable[[Constraints, tuple[Harm, ...]], GuidedSearch[Any]]:
        """The default search, for an expert's limits and grave harms. The last few are kept."""
        return lru_cache(4)(self._search)

    def _search(self, limits: Constraints, grave: tuple[Harm, ...]) -> GuidedSearch[Any]:
        aims = self.aims(self.constraints & limits)
        given: dict[str, Any] = {"seed": self.seed, "constraints": aims}
        if isinstance(self.feasible, Boundary):
            return BisectionSearch(self.feasible, stop_within=0, **given)
        if isinstance(self.feasible, DecisionProblem):
            return CostSearch(self.feasible, known=self.known, grave=grave, **given)
        return self.feasible(**given)

    def rule(self, preference: Preference, limits: Constraints) -> System:
        """What a preference's rule does. Raises `ValueError` if none keeps to the limits."""
        if self.rule_estimate:
            return self.rule_estimate(preference, self.constraints & limits)
        return self.search(limits, ()).system(preference)
