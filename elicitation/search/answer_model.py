"""How a person answers, and what their answers therefore say.

The *gap* of a question is the log of the person's cost ratio over the question's slope. They see
it through logistic noise, call it "about the same" inside a band, and now and then slip. How much
of each is their *temperament*, which is not known and is inferred along with their metric.

A belief is an array of probabilities with a row for each candidate metric and a column for each
temperament.
"""

import itertools
from collections.abc import Iterable

import numpy as np
from scipy.special import entr, expit

from elicitation.lazy import lazy

Trait = dict[float, float]

STEP = 0.004
"""The resolution of a gap."""
_REACH = 3000


class AnswerModel:
    """Each argument gives the values that a trait may have, with their prior probabilities."""

    def __init__(self, blur: Trait, slip: Trait, band: Trait) -> None:
        self._temperaments = np.array(list(itertools.product(blur, slip, band)))
        chances = itertools.product(blur.values(), slip.values(), band.values())
        self._prior = np.prod(list(chances), axis=1)

    @classmethod
    def as_sharp_as(cls, sharpest: float) -> "AnswerModel":
        """Allows for an expert who tells apart candidates that lie `sharpest` apart."""
        return cls(
            blur={sharpest: 0.25, 0.15: 0.25, 0.5: 0.5},
            slip={0.01: 0.5, 0.12: 0.5},
            band={sharpest: 0.7, 0.15: 0.18, 0.5: 0.12},
        )

    @lazy
    def _chances(self) -> np.ndarray:
        """The chance of each answer, indexed by [leaning + 1, gap, temperament]."""
        blur, slip, band = self._temperaments.T
        gap = np.arange(-_REACH, _REACH + 1)[:, None] * STEP
        below, above = expit((-gap - band) / blur), expit((gap - band) / blur)
        same = np.maximum(1 - below - above, 0)
        slipped = [above + same / 2, np.full_like(same, 0.2), below + same / 2]
        chances = (1 - slip) * np.array([below, same, above]) + slip * np.array(slipped)
        return (chances / chances.sum(axis=0)).astype(np.float32)

    def believe(self, prior: np.ndarray, evidence: Iterable[tuple[np.ndarray, int]]) -> np.ndarray:
        """The belief after some answers, each given as its gap for every candidate, and leaning."""
        belief = np.outer(prior, self._prior).astype(np.float32)
        for count, (gaps, leaning) in enumerate(evidence):
            belief *= self._chances[leaning + 1].take(_index(gaps), axis=0)
            if count % 4 == 3:  # Keeps single precision from running out.
                belief /= belief.max()
        return belief / belief.sum(dtype=float)

    def information(self, belief: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """What each question is expected to tell about the metric, in nats.

        `belief` holds the representatives' rows, and `gaps` has shape (questions, representatives).
        """
        temperament = (belief / belief.sum(axis=1, keepdims=True)).astype(np.float32)
        chances = np.einsum("aqrt,rt->aqr", self._chances.take(_index(gaps), axis=1), temperament)
        doubt_now = entr(chances.mean(axis=2)).sum(axis=0)
        doubt_given_the_metric = entr(chances).sum(axis=0).mean(axis=1)
        return doubt_now - doubt_given_the_metric


def _index(gaps: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(gaps / STEP), -_REACH, _REACH).astype(np.intp) + _REACH


def quantiles(values: np.ndarray, mass: np.ndarray, levels: np.ndarray | list[float]) -> np.ndarray:
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(mass[order])
    return values[order][np.searchsorted(cumulative, np.multiply(levels, cumulative[-1]))]


def representatives(belief: np.ndarray, count: int) -> np.ndarray:
    """The rows of `count` candidates that stand for equal shares of the belief."""
    rows = np.arange(len(belief))
    return quantiles(rows, belief.sum(axis=1), (np.arange(count) + 0.5) / count)
