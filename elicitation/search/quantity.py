"""The plain study's search, on the boundary of units short against units too many."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.base import Estimate, GuidedSearch
from elicitation.search.bisection import BisectionSearch
from elicitation.search.questions import Answer, Question, System
from metrics import Boundary, Confusion, Constraints
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally
from metrics.quantity import PLANNING, RAN_SHORT

_CASES, _FEWEST_LOTS, _LEAST_ROOM = 100, 500, 5
_PLAIN_CHECK = 6
"""It takes the place of check 0, which looks for an F-measure among absurdly low plans."""


class PlanBoundary:
    """What rising plans do for one case, as a boundary on which each `lot` of units is one case.

    Harms are shown for `total` cases. Both numbers are powers of ten, which leave room for pairs
    with round differences. The search does not see the harm that even the last plans do.
    """

    def __init__(self, plans: Tally) -> None:
        self.short, self.over, self.ran_short = map(plans.harm, PLANNING.harms)
        reach = _CASES * (np.ptp(self.short) + np.ptp(self.over))
        power = math.floor(math.log10(reach / _FEWEST_LOTS)) if reach else 0
        self.total, self.lot = _CASES * 10 ** int(np.clip(-power, 0, 2)), 10.0**power
        self.lot *= self.total // _CASES
        self.lots = round(reach * self.total / _CASES / self.lot)
        self._least = np.ceil(self._in_lots(np.array([self.short[-1], self.over[0]])) - 0.01)

    @property
    def has_trade_off(self) -> bool:
        """Whether the boundary bends enough for pairs to fit inside it."""
        moves = self._in_lots(min(np.ptp(self.short), np.ptp(self.over)))
        return bool(moves > 0 and moves * self.of_lots.separation >= _LEAST_ROOM)

    @lazy
    def of_lots(self) -> Boundary:
        """Each rise in the plan is like a band of scores, with some positives and negatives."""
        rises = np.arange(len(self.short) - 1)
        weights = np.append(-np.diff(self.short), np.diff(self.over)).clip(0)
        return Boundary.from_scores(np.repeat([1, 0], len(rises)), -np.tile(rises, 2), weights)

    def in_units(self, system: Confusion) -> dict[Harm, float]:
        short, over = (np.add(self._least, [system.fn, system.fp]) * self.lot).round(12).tolist()
        ran_short = np.interp(short / self.total, self.short[::-1], self.ran_short[::-1])
        return {"miss": short, "false_alarm": over, RAN_SHORT: round(ran_short * self.total)}

    def errors_of(self, system: Mapping[Harm, float]) -> list[int]:
        lots = np.array([system["miss"], system["false_alarm"]]) / self.lot
        return (lots - self._least).round().astype(int).tolist()

    def caps(self, constraints: Constraints) -> Constraints:
        """Return the same limits on the lots. One on the cases that run short caps the units."""
        most = {"miss": math.inf, "false_alarm": math.inf, **dict(constraints.harms_at_most)}
        if RAN_SHORT in most:
            units = np.interp(most[RAN_SHORT], self.ran_short[::-1], self.short[::-1])
            most["miss"] = min(most["miss"], units)
        lots = self._in_lots(np.array([most["miss"], most["false_alarm"]])) - self._least
        caps = zip(PLANNING.harms, (lots.clip(0) / self.lots).tolist(), strict=False)
        return Constraints(harms_at_most=tuple(cap for cap in caps if cap[1] < 1), confidence=None)

    def _in_lots(self, of_a_case: np.ndarray) -> np.ndarray:
        return of_a_case * self.total / self.lot


class QuantitySearch(GuidedSearch[Estimate]):
    """It turns a `BisectionSearch`'s questions into the owner's unit, and the answers back."""

    lengths = BisectionSearch.lengths

    def __init__(self, plans: PlanBoundary, seed: int, constraints: Constraints) -> None:
        self._plans, self.total, self.constraints = plans, plans.total, constraints
        self._search = BisectionSearch(
            plans.of_lots,
            seed=seed,
            stop_within=0,
            total=plans.lots,
            constraints=plans.caps(constraints),
        )
        super().__init__(self._search.max_questions, self._search.stop_within)

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        return self._in_units(self._search.next_question(self._in_lots(answers)))

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        return self._search.estimate(self._in_lots(answers))

    def is_settled(self, answers: Sequence[Answer], within: float) -> bool:
        return self._search.is_settled(self._in_lots(answers), within)

    def tiring(self, answers: Sequence[Answer]) -> float:
        return self._search.tiring(self._in_lots(answers))

    def practice(self, turn: int) -> Question | None:
        return self._in_units(self._search.practice(turn))

    def check(self, answers: Sequence[Answer], number: int, estimate: Any) -> Question | None:
        number = number or _PLAIN_CHECK
        return self._in_units(self._search.check(self._in_lots(answers), number, estimate))

    def system(self, costs: Any) -> System:
        return self._plans.in_units(self._search.system(costs))

    def scale(self) -> Mapping[Harm, float]:
        most = self._search.scale()
        return self._plans.in_units(self._search.pairs.system(most["miss"], most["false_alarm"]))

    def limit_options(self, refused: Sequence[System], costs: Any) -> Mapping[Harm, float]:
        return {RAN_SHORT: self.total, "false_alarm": self.scale()["false_alarm"]}

    def _in_units(self, question: Question | None) -> Question | None:
        if question is None:
            return None
        first, second = map(self._plans.in_units, (question.first, question.second))
        return Question(first, second, self.total)

    def _in_lots(self, answers: Sequence[Answer]) -> list[Answer]:
        def counted(system: Any) -> Confusion:
            return self._search.pairs.system(*self._plans.errors_of(system))

        pairs = (Question(counted(a.question.first), counted(a.question.second)) for a in answers)
        return [replace(answer, question=pair) for answer, pair in zip(answers, pairs, strict=True)]
