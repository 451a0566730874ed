"""A least-cost rule of two classes as bands of scores, one for each action that it takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from elicitation.study.rules.choose_threshold import gap_around, shortest
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import LeastCostRule
from metrics import FLAG_EVERYBODY, FLAG_NOBODY
from metrics.decisions.decision import LEAST_PROBABILITY, TIE

_STEPS, _DIGITS, _BINS = 60, 3, 10
_JUST_PAST = 1e-9

Amounts = Mapping[str, float]
"""One case's amounts, by the name of the column."""


class Band(NamedTuple):
    """An action, and the probabilities or the rising scores between which a case gets it."""

    action: int
    low: float
    high: float


def probability_bands(rule: LeastCostRule, amounts: Amounts) -> list[Band]:
    """From probability 0 to 1. An action that is never the cheapest has no band.

    Each action's expected cost is a line in the probability, and the bands follow the lowest line.

    >>> from metrics.decisions.decision import Decision
    >>> costs = ("miss", 10), ("false_alarm", 4), ("review", 1)
    >>> rule = LeastCostRule(Decision.of_flags(["review"]), costs)
    >>> [tuple(band) for band in probability_bands(rule, {})]
    [(0, 0.0, 0.1), (2, 0.1, 0.75), (1, 0.75, 1.0)]
    """
    sizes = [1.0, *(amounts.get(column, 0.0) for column in rule.amount_columns.values())]
    prices = rule.decision.prices(dict(rule.costs), rule.shifts)
    if_negative, if_positive = np.tensordot(sizes, prices, 1)
    slopes = if_positive - if_negative
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.subtract.outer(if_negative, if_negative) / -np.subtract.outer(slopes, slopes)
    inside = (crossings > LEAST_PROBABILITY) & (crossings < 1 - LEAST_PROBABILITY)
    edges = np.union1d(crossings[inside], [0, 1])
    edges = edges[np.append(True, np.diff(edges) > TIE * edges[1:])]

    middles = (edges[:-1] + edges[1:]) / 2
    by_harm = dict(zip(rule.amount_columns, sizes[1:], strict=True))
    actions = rule.decision.choose(
        dict(rule.costs), np.column_stack([1 - middles, middles]), by_harm, rule.shifts
    )
    firsts = np.flatnonzero(np.append(True, np.diff(actions) != 0))
    return _bands(actions[firsts].tolist(), [*edges[firsts].tolist(), 1.0])


def score_bands(rule: LeastCostRule, amounts: Amounts) -> list[Band]:
    """The same on the rising scale of scores, from FLAG_EVERYBODY to FLAG_NOBODY."""
    bands, curve = probability_bands(rule, amounts), rule.probabilities.curve
    edges = [
        curve.cut_for(above.low + _JUST_PAST * _owns_edge(rule, below, above))
        if curve
        else above.low
        for below, above in pairwise(bands)
    ]
    on_scores = _bands([band.action for band in bands], [FLAG_EVERYBODY, *edges, FLAG_NOBODY])
    return [band for band in on_scores if band.low < band.high]


def shown_bands(rule: LeastCostRule) -> list[Band]:
    """The bands of a rule that no amount moves, with their edges as they are shown."""
    bands = score_bands(rule, {})
    edges = rule.rounded or [float(f"{band.low:.12g}") for band in bands[1:]]
    return _bands([band.action for band in bands], [FLAG_EVERYBODY, *edges, FLAG_NOBODY])


def short_edges(rule: LeastCostRule, scores: np.ndarray) -> tuple[float, ...] | None:
    """Short numbers that part these sorted scores as the edges do, unless the edges move."""

    def short(below: Band, above: Band) -> float:
        edge = above.low
        if not _owns_edge(rule, below, above):
            return shortest(gap_around(edge - abs(edge) * TIE, scores), edge, _DIGITS)
        past = edge if rule.probabilities.curve else edge * (1 + _JUST_PAST)
        under, over = gap_around(past, scores)
        return 0 - shortest((-over, -under), -edge, _DIGITS)

    moves = rule.moved_by or rule.reads_group or rule.infers_group
    return None if moves else tuple(short(*two) for two in pairwise(score_bands(rule, {})))


def _owns_edge(rule: LeastCostRule, below: Band, above: Band) -> bool:
    """Whether a case right between two bands gets the lower band's action."""
    rank = rule.decision.preference.index
    return rank(below.action) < rank(above.action)


def _bands(actions: list[int], edges: list[float]) -> list[Band]:
    return [Band(action, *ends) for action, ends in zip(actions, pairwise(edges), strict=True)]


@dataclass(frozen=True, eq=False)
class MovingBands:
    """A rule's bands where they move with the amounts.

    `along` holds the bands of probability at each of the `sizes` of one `column`, with the other
    amounts as they typically are at that size. `examples` holds the bands of scores at the amounts
    of some real cases, and shows every action that a real case gets.
    """

    column: str
    sizes: np.ndarray
    along: list[list[Band]]
    examples: list[tuple[Amounts, list[Band]]]


def moving_bands(rule: LeastCostRule, rows: KnownRows) -> MovingBands | None:
    """None unless amounts, and nothing else, move the rule."""
    if not rule.moved_by or rule.reads_group or rule.infers_group:
        return None
    column = rule.moved_by[0]
    values = {name: rows.amounts[harm] for harm, name in rule.amounts if name in rule.moved_by}
    order = np.argsort(values[column], kind="stable")
    bins = np.array_split(order, min(_BINS, len(order)))
    medians = {name: [np.median(each[rows]) for rows in bins] for name, each in values.items()}

    def typical(size: float) -> dict[str, float]:
        others = {name: float(np.interp(size, medians[column], at)) for name, at in medians.items()}
        return others | {column: size}

    def example(amounts: Amounts) -> tuple[Amounts, list[Band]]:
        rounded = {name: float(f"{amount:.2g}") for name, amount in amounts.items()}
        return rounded, score_bands(rule, rounded)

    least, *usual, most = np.quantile(values[column], [0, 0.1, 0.5, 0.9, 0.98]).tolist()
    examples = [example(typical(size)) for size in usual]
    actions = rule.decide(rows)
    shown = {band.action for _, bands in examples for band in bands}
    for action in set(actions.tolist()) - shown:
        given = order[actions[order] == action]
        examples.append(
            example({name: each[given[len(given) // 2]] for name, each in values.items()})
        )

    sizes = least + ((most - least) or max(least, 1)) * np.linspace(0, 1, _STEPS) ** 2
    along = [probability_bands(rule, typical(size)) for size in sizes]
    distinct = {tuple(amounts.values()): (amounts, bands) for amounts, bands in examples}
    return MovingBands(column, sizes, along, [distinct[key] for key in sorted(distinct)])
