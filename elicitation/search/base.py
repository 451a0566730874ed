"""What every search does, and what it finds."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from elicitation.search.gaussian_belief import Z_90, GaussianBelief
from elicitation.search.questions import Answer, Choice, Question, System, size_of
from metrics import Constraints, CostMetric, RatioMetric
from metrics.decisions.decision import GAP, Harm

Bound = Literal["at least", "at most"]


class _Ranges(ABC):
    """An estimate, as far as it takes to hold an answer against it."""

    @abstractmethod
    def range_at(self, question: Question) -> tuple[float, float]:
        """The 90% interval of the cost ratio that a question tests."""

    def conflicts_with(self, answer: Answer) -> bool:
        """Whether an answer goes against the estimate by more than its range allows."""
        question = answer.question
        if answer.choice is Choice.NEITHER:
            return False
        if not question.is_trade_off:
            return answer.choice is not question.with_less(question.differing[0])
        low, high = self.range_at(question)
        if answer.leaning == 0:
            return not low / 2 < question.slope < high * 2
        return question.slope > high if answer.leaning > 0 else question.slope < low


@dataclass(frozen=True)
class Estimate(_Ranges):
    """The elicited metric, and its cost ratio with a 90% interval.

    Parameters
    ----------
    metric : RatioMetric
    cost_ratio : float
        One miss over one false alarm. Where the trade-off shifts, it is that at the best rule.
    interval : (float, float)
    bound : {"at least", "at most"}, default=None
        Set when the answers leave the ratio open on one side.
    shift : float, default=None
        The probability that the trade-off shifts, where the search looked for that.

    Examples
    --------
    >>> from metrics import LinearMetric
    >>> Estimate(LinearMetric.from_costs(6, 1), 6.0, (5.0, 7.0)).interval
    (5.0, 7.0)
    """

    metric: RatioMetric
    cost_ratio: float
    interval: tuple[float, float]
    bound: Bound | None = None
    shift: float | None = None

    reference: ClassVar[Harm] = "false_alarm"
    known: ClassVar[tuple[Harm, ...]] = ()

    @property
    def costs(self) -> dict[Harm, float]:
        return {"miss": self.cost_ratio, self.reference: 1.0}

    @property
    def intervals(self) -> dict[Harm, tuple[float, float]]:
        return {"miss": self.interval, self.reference: (1.0, 1.0)}

    def range_at(self, question: Question) -> tuple[float, float]:
        if self.metric.is_linear:
            return self.interval
        ratio_there = max(self.metric.cost_ratio_at(question.middle), 1e-12)
        low, high = (ratio_there * end / self.cost_ratio for end in self.interval)
        return low, high


@dataclass(frozen=True)
class CostEstimate(_Ranges):
    """The elicited cost of each harm, with a 90% interval.

    Parameters
    ----------
    costs : dict of harm to float
        In the unit of the known costs or, if none is above 0, in units of the reference.
    intervals : dict of harm to (float, float)
    reference : harm
        The harm that the others are weighed against: a known one, or else the one whose cost is 1.
        It is the same for all who answer about one problem.
    asked : tuple of harms
        Those that some trade-off was about. The others' costs follow from the prior and from
        the harms that are like them.
    belief : GaussianBelief
        All that the answers say, with how the costs go together.
    known : tuple of harms, default=()
        Those whose costs were given.
    decision : Decision, default=None
        The actions and their harms, for the metric.

    Examples
    --------
    >>> from elicitation import CostSearch
    >>> from metrics import DecisionProblem
    >>> estimate = CostSearch(DecisionProblem.of_flags([0, 1], [0.2, 0.7])).estimate([])
    >>> estimate.reference, estimate.never_asked
    ('false_alarm', ('miss', 'false_alarm'))
    """

    costs: dict[Harm, float]
    intervals: dict[Harm, tuple[float, float]]
    reference: Harm
    asked: tuple[Harm, ...]
    belief: GaussianBelief = field(compare=False, repr=False)
    known: tuple[Harm, ...] = ()
    decision: Any = field(default=None, compare=False, repr=False)

    @property
    def never_asked(self) -> tuple[Harm, ...]:
        return tuple(harm for harm in self.costs if harm not in self.asked + self.known)

    @property
    def metric(self) -> CostMetric:
        return CostMetric(self.costs, decision=self.decision)

    def ratio(self, harm: Harm, other: Harm) -> tuple[float, float, float]:
        """One cost over another: the low end of its 90% interval, the guess, and the high end."""
        harms = list(self.costs)
        mean, spread = self.belief.log_ratio(harms.index(harm), harms.index(other))
        return math.exp(mean - Z_90 * spread), math.exp(mean), math.exp(mean + Z_90 * spread)

    def range_at(self, question: Question) -> tuple[float, float]:
        low, _, high = self.ratio(*question.differing)
        return low, high


Found = TypeVar("Found", Estimate, CostEstimate)


class Length(NamedTuple):
    """The fewest and the most answers that a search takes in an interview.

    Between them it stops once regret is very likely `within` that share. After the `usual` number
    it goes on only while the rule could still be far off. An expert may skip the rest when the
    rule is roughly settled, or after `enough` answers.
    """

    fewest: int
    most: int
    within: float = 0.0
    usual: float = math.inf
    enough: float = math.inf


class Search(ABC, Generic[Found]):
    """A belief about the costs, and a way to choose questions. Every method is pure."""

    lengths: tuple[Length, Length]
    """In a short interview, and in a thorough one."""

    def __init__(self, max_questions: int, stop_within: float | None = None) -> None:
        self.max_questions, self.stop_within = max_questions, stop_within

    def ask(self, answers: Sequence[Answer]) -> Question | None:
        """The next question, or None when the search is over."""
        if len(answers) >= self.max_questions:
            return None
        if self.stop_within is not None and self.is_settled(answers, self.stop_within):
            return None
        return self.next_question(answers)

    @abstractmethod
    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        """The best question to ask, even of a settled search. None if there is no new one."""

    @abstractmethod
    def estimate(self, answers: Sequence[Answer]) -> Found:
        """What the answers so far say."""

    def is_settled(self, answers: Sequence[Answer], within: float) -> bool:
        """Whether the estimate's rule very likely has a regret of at most `within`."""
        return False

    def tiring(self, answers: Sequence[Answer]) -> float:
        """The probability that whoever gave these answers has begun to guess."""
        return 0.0


class GuidedSearch(Search[Found]):
    """A search that also gives an interview its practice, its checks and its limits.

    Its systems are shown out of `total` cases, and keep to `constraints`.
    """

    total: int
    constraints: Constraints

    @abstractmethod
    def practice(self, turn: int) -> Question | None:
        """A pair in which one system is better on both harms, if the constraints leave one."""

    @abstractmethod
    def check(self, answers: Sequence[Answer], number: int, estimate: Any) -> Question | None:
        """A new trade-off outside an estimate's range: even numbers above it, odd ones below."""

    @abstractmethod
    def system(self, costs: Any) -> System:
        """What the best rule for these costs does within the constraints, rounded."""

    @abstractmethod
    def scale(self) -> Mapping[Harm, float]:
        """The most of each harm that a pair can show."""

    def limit_options(
        self, refused: Sequence[System], costs: Mapping[Harm, float]
    ) -> Mapping[Harm, float]:
        """What these systems may have too much of, each with the most that there can be.

        The harms in which they differ come first, and then the costliest.
        """
        scale = self.scale()
        sizes = {harm: {size_of(harm, system) for system in refused} for harm in scale}
        harms = [harm for harm in scale if harm != GAP and any(sizes[harm])]
        harms.sort(key=lambda h: (len(sizes[h]) == 1, -costs.get(h, 0) * max(sizes[h])))
        return {harm: scale[harm] for harm in harms}

    def as_constraints(self, most: Mapping[Harm, float]) -> Constraints:
        """Limits in the counts that are shown, as shares."""
        return Constraints(harms_at_most=tuple((h, cap / self.total) for h, cap in most.items()))
