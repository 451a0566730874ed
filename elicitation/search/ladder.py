"""The bisection that people are asked: round ratios only, and it knows when it is settled."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from elicitation.search.answer_model import AnswerModel, quantiles, representatives
from elicitation.search.belief import agreed_range, bound_of, log_ratio_grid, prior, prior_centre
from elicitation.search.questions import Answer, Bound, Estimate, Question
from elicitation.search.round_pairs import RUNGS, RoundPairs
from elicitation.search.rules import rules_within
from metrics import Boundary, Confusion, LinearMetric
from metrics.decisions.limits import Constraints

FEWEST_QUESTIONS = 5
_DOUBT = 0.05
"""A search is settled when the chance of too high a regret is below this."""
_FIRST_QUESTION = (0.38, 0.62)
"""The quantiles of the prior between which the seed picks the first ratio to test."""
_FLAWLESS = 1e-4
"""A rule without errors counts as having this share, so that regret stays finite."""

_LOG_RATIOS = log_ratio_grid(0.02)
_RATIOS = np.exp(_LOG_RATIOS)
_MODEL = AnswerModel(
    blur={0.02: 0.45, 0.15: 0.35, 0.35: 0.2},
    slip={0.01: 0.45, 0.12: 0.55},
    band={0.0: 0.55, 0.15: 0.15, 0.4: 0.2, 0.8: 0.1},
)


@dataclass(frozen=True, eq=False)
class _Ground:
    """What all searches on one boundary, within the same constraints, have in common."""

    pairs: RoundPairs
    prior: np.ndarray
    rules: Confusion
    regrets: np.ndarray
    """Indexed by [rule, candidate ratio]."""


@lru_cache(128)
def _ground(boundary: Boundary, total: int | None, constraints: Constraints) -> _Ground:
    rules = rules_within(boundary, constraints).per(1)
    costs = np.outer(rules.fn, _RATIOS) + rules.fp[:, None]
    least = costs.min(axis=0)
    regrets = (costs - least) / np.maximum(least, _FLAWLESS * np.minimum(_RATIOS, 1))
    pairs = RoundPairs(boundary, total, constraints)
    # A wider prior lets one early slip send the questions off to absurd ratios.
    at_first = prior(boundary, _LOG_RATIOS, beyond=2, fade=0.6)
    return _Ground(pairs, at_first, rules, regrets.astype(np.float32))


@dataclass(frozen=True)
class LadderSearch:
    """Tests the rung that should tell most, with systems that keep to the constraints."""

    boundary: Boundary
    seed: int = 0
    total: int | None = None
    constraints: Constraints = field(default_factory=Constraints)

    @property
    def pairs(self) -> RoundPairs:
        return self._ground.pairs

    def ask(self, answers: Sequence[Answer]) -> Question | None:
        """The next question, settled or not. None only if there is no new pair to show."""
        belief = self._belief(answers)
        rows = representatives(belief, 60)
        likely = _LOG_RATIOS[rows]
        called_same = _called_same(answers)
        rungs = np.array([rung for rung in self.pairs.rungs if rung not in called_same])
        if not len(rungs):
            return None
        if answers:
            merit = _MODEL.information(belief[rows], likely - np.log(rungs)[:, None])
        else:  # People anchor on the first question, so a panel's should differ.
            level = np.random.default_rng(self.seed).uniform(*_FIRST_QUESTION)
            merit = -np.abs(np.log(rungs) - np.quantile(likely, level))
        # The systems lie by the least extreme rule that the expert may well want.
        modest = np.clip(prior_centre(self.boundary), likely[15], likely[-16])
        near = self.pairs.sensible(self._ground.rules[self._best_rule(math.exp(modest))])
        for rung in rungs[np.argsort(-merit, kind="stable")]:
            if question := self.pairs.at_rung(rung, near, answers, self.seed):
                return question
        return None

    def settled(self, answers: Sequence[Answer], within: float) -> bool:
        """Whether the estimate's rule very likely has a regret of at most `within`."""
        if sum(answer.is_evidence for answer in answers) < FEWEST_QUESTIONS:
            return False
        mass = self._belief(answers).sum(axis=1)
        ratio = _guess(mass, answers)
        costly = self._ground.regrets[self._best_rule(ratio)] > within
        # No question can tell apart the ratios between two of the rungs that may still be asked.
        low, high = _unresolved(ratio, answers, set(RUNGS) - _called_same(answers))
        resolvable = (low > _RATIOS) | (high < _RATIOS)
        return bool(mass[costly & resolvable].sum() < _DOUBT)

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        mass = self._belief(answers).sum(axis=1)
        ratio = _guess(mass, answers)
        low, high = quantiles(_RATIOS, mass, [0.05, 0.95]).tolist()
        at_least, at_most = _unresolved(ratio, answers, RUNGS)
        interval = min(_two_digits(low), at_least), max(_two_digits(high), at_most)
        askable = self.pairs.rungs or RUNGS
        bound = _one_sided(answers) or bound_of(ratio, interval, (askable[0], askable[-1]))
        return Estimate(LinearMetric.from_costs(ratio, 1), ratio, interval, bound)

    @property
    def _ground(self) -> _Ground:
        return _ground(self.boundary, self.total, self.constraints)

    def _best_rule(self, ratio: float) -> int:
        rules = self._ground.rules
        return int(np.argmin(ratio * rules.fn + rules.fp))

    def _belief(self, answers: Sequence[Answer]) -> np.ndarray:
        """ "About the same" puts the ratio in a band. Saying it again adds nothing."""
        sides = [(a.question.slope, a.leaning) for a in answers if a.is_evidence and a.leaning]
        sides += [(slope, 0) for slope in sorted(_called_same(answers))]
        return _belief(self._ground, tuple(sides))


@lru_cache(64)  # One screen needs it several times.
def _belief(ground: _Ground, sides: tuple[tuple[float, int], ...]) -> np.ndarray:
    evidence = ((_LOG_RATIOS - math.log(slope), leaning) for slope, leaning in sides)
    return _MODEL.believe(ground.prior, evidence)


def _called_same(answers: Sequence[Answer]) -> set[float]:
    return {a.question.slope for a in answers if a.is_evidence and not a.leaning}


def _guess(mass: np.ndarray, answers: Sequence[Answer]) -> float:
    median = quantiles(_LOG_RATIOS, mass, [0.5])[0]
    return _two_digits(math.exp(np.clip(median, *agreed_range(answers))))


def _unresolved(
    ratio: float, answers: Sequence[Answer], rungs: Collection[float]
) -> tuple[float, float]:
    """The rungs around a ratio, and the ratios called the same that no choice contradicts."""
    choices = [(a.question.slope, a.leaning) for a in answers if a.is_evidence]
    above = max((slope for slope, leaning in choices if leaning > 0), default=0)
    below = min((slope for slope, leaning in choices if leaning < 0), default=math.inf)
    same = [slope for slope in _called_same(answers) if above < slope < below]
    rung_below = max((rung for rung in rungs if rung <= ratio), default=ratio)
    rung_above = min((rung for rung in rungs if rung >= ratio), default=ratio)
    return min([rung_below, *same]), max([rung_above, *same])


def _one_sided(answers: Sequence[Answer]) -> Bound | None:
    """Whether a whole search's answers all point one way, so that only one end is known."""
    leanings = [answer.leaning for answer in answers if answer.is_evidence]
    if len(leanings) < FEWEST_QUESTIONS or abs(sum(leanings)) < len(leanings):
        return None
    return "at least" if leanings[0] > 0 else "at most"


def _two_digits(ratio: float) -> float:
    """A ratio as it would be said: "6.3 to 1", or "1 to 6.3"."""
    return float(f"{ratio:.2g}") if ratio >= 1 else 1 / float(f"{1 / ratio:.2g}")
