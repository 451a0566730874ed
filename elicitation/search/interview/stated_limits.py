"""The limits that an expert states, in the counts that they were shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from elicitation.search.bisection import BisectionSearch
from elicitation.search.costs import CostSearch
from elicitation.search.questions import System, harms_of
from metrics import Confusion, Constraints
from metrics.decisions.decision import GAP, Harm

FLAGGED = "flagged"
"""A plain study's expert may also limit the number flagged, which is no harm."""


def size_of(harm: Harm, system: System) -> float:
    if harm == FLAGGED and isinstance(system, Confusion):
        return system.flagged
    return harms_of(system)[harm]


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


def limit_question(
    search: BisectionSearch | CostSearch,
    refused: Sequence[System],
    costs: Mapping[Harm, float],
    scale: Mapping[Harm, float],
) -> LimitQuestion:
    """Of many harms, those in which the refused systems differ come first, then the costliest."""

    def sizes(harm: Harm) -> list[float]:
        return [size_of(harm, system) for system in refused]

    if isinstance(search, BisectionSearch):
        most: dict[Harm, float] = {"miss": search.pairs.positives, FLAGGED: search.total}
    else:
        harms = [harm for harm in costs if harm != GAP and any(sizes(harm))]
        harms.sort(key=lambda harm: (len(set(sizes(harm))) == 1, -costs[harm] * max(sizes(harm))))
        most = {harm: scale[harm] for harm in harms}
    return LimitQuestion(tuple(LimitOption(harm, min(sizes(harm)), most[harm]) for harm in most))


def as_constraints(
    search: BisectionSearch | CostSearch, limits: Iterable[StatedLimit]
) -> Constraints:
    """Limits in counts, as shares. In a plain study, one on misses is a floor on recall."""
    most = {limit.harm: limit.at_most for limit in limits if limit.harm is not None}
    total = search.total
    if isinstance(search, CostSearch):
        return Constraints(harms_at_most=tuple((harm, cap / total) for harm, cap in most.items()))
    positives = search.pairs.positives
    found, flagged = positives - most.get("miss", positives), most.get(FLAGGED, total)
    return Constraints(
        flagged_at_most=flagged / total if flagged < total else None,
        recall_at_least=found / positives if found > 0 else None,
    )
