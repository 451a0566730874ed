"""The gap between groups as a harm to ask about: what a size of it means, and how much it matters.

The gap is how many more cases would need the favourable action for all groups to be level.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from elicitation.search.limits import Inequality
from metrics import DecisionProblem
from metrics.decisions.decision import GAP, Harm

_LEAST_VISIBLE = 0.1
"""Where the groups are nearly level, pairs still show them about this share apart."""

_CLEARLY_NEARER = 0.85


@dataclass(frozen=True, eq=False)
class Gap:
    """Reads a system as two rates of the favourable action: in the `leading` group, and the rest.

    `behind` is the rest's share of all cases. The share of all cases that get the action is
    `if_flawless`, plus `moved_by` times each harm's total for a case.
    """

    harms: tuple[Harm, ...]
    leading: int
    behind: float
    if_flawless: float
    moved_by: np.ndarray

    @classmethod
    def of(cls, problem: DecisionProblem, log_costs: np.ndarray) -> Gap | None:
        """The leading group is the one that the rule for these costs favours most."""
        if GAP not in problem.harms:
            return None
        costs = dict(zip(problem.harms, np.exp(log_costs), strict=True))
        tally, decision = problem.tally(problem.action_codes(costs)), problem.decision
        leading = int(np.nanargmax(tally.favoured))
        behind = 1 - tally.of_groups.total[leading] / tally.total

        # A harm takes a case from its class's own action. One done to either class is shared out.
        shares = tally.class_sizes / tally.total
        is_favourable = np.arange(len(decision.actions)) == decision.favourable
        gained = 1.0 * is_favourable - is_favourable[: decision.classes, None]
        done = decision.tables[:, 0] * shares[:, None]
        moved_by = (done * gained).sum(axis=(1, 2)) / np.maximum(done.sum(axis=(1, 2)), 1e-12)
        if_flawless = shares @ is_favourable[: decision.classes]
        return cls(problem.harms, leading, max(float(behind), 1e-9), float(if_flawless), moved_by)

    def rates(self, system: Mapping[Harm, Any], total: float = 1) -> tuple[Any, Any]:
        """How often the leading group gets the favourable action, and how often the rest do."""
        moved = sum(by * system[harm] for harm, by in zip(self.harms, self.moved_by, strict=True))
        leading = self.if_flawless + (moved + system[GAP]) / total
        return leading, leading - system[GAP] / total / self.behind

    def ratio(self, system: Mapping[Harm, Any], total: float) -> Any:
        leading, rest = self.rates(system, total)
        return 1 - (leading - rest) / np.maximum(leading, 1e-12)

    def is_clear(self, narrow: Mapping[Harm, Any], wide: Mapping[Harm, Any], total: float) -> Any:
        """Whether the system with the narrower gap also has a ratio that is clearly nearer to 1.

        The other harm moves both rates, so it could turn the ratios the other way round.
        """
        return 1 - self.ratio(narrow, total) < _CLEARLY_NEARER * (1 - self.ratio(wide, total))

    def limits(self) -> list[Inequality]:
        """The leading group's rate is at most 1, and that of the rest is at least 0."""
        gap = np.array([harm == GAP for harm in self.harms], dtype=float)
        leading = self.moved_by + gap
        return [
            Inequality(leading, 1 - self.if_flawless),
            Inequality(gap / self.behind - leading, self.if_flawless),
        ]

    def visible(self, totals: Mapping[Harm, float]) -> dict[Harm, float]:
        """A rule's harms, with a gap that is wide enough to be weighed."""
        level, _ = self.rates({**totals, GAP: 0})
        least = min(_LEAST_VISIBLE * self.behind * level, (1 - level) / 2)
        return {**totals, GAP: max(totals[GAP], least)}

    def curvature(self, totals: Mapping[Harm, float], log_costs: np.ndarray) -> np.ndarray:
        """What the gap's price adds to the curvature of regret, around a rule that ignores it.

        The price matters against the rule's other costs together, and about as much as the gap's
        share in the whole cost. That spares tracing the frontier at every question.
        """
        paid = np.exp(log_costs) * [totals[harm] for harm in self.harms] + 1e-12
        is_gap = np.array([harm == GAP for harm in self.harms])
        direction = np.where(is_gap, 1, -paid / paid[~is_gap].sum())
        return paid[is_gap].sum() / paid.sum() * np.outer(direction, direction)
