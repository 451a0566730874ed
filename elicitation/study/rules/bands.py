"""A rule of costs as cuts: where passing ends and flagging begins, at each amount."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from elicitation.study.rules.rounding import gap_around, shortest
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import CostRule
from metrics import FLAG_EVERYBODY, FLAG_NOBODY
from metrics.binary.confusion import Amount
from metrics.decisions.costs import TIE, action_prices
from metrics.decisions.limits import Harm

_STEPS, _DIGITS = 60, 3
_JUST_PAST = 1e-9


def chance_edges(rule: CostRule, amounts: Mapping[str, Amount]) -> tuple[Amount, Amount]:
    """Cases strictly between the two chances are reviewed, and from the second up flagged.

    `amounts` is by the name of the column. Where nothing is reviewed, the two are the same.

    >>> rule = CostRule((("miss", 10), ("false_alarm", 4), ("review", 1)))
    >>> [float(edge) for edge in chance_edges(rule, {})]
    [0.1, 0.75]
    """
    by_harm: dict[Harm, Amount] = {harm: amounts.get(column, 0.0) for harm, column in rule.amounts}
    miss, false_alarm, review = map(np.asarray, action_prices(dict(rule.costs), by_harm))
    with np.errstate(divide="ignore", invalid="ignore"):
        even = np.nan_to_num(false_alarm / (miss + false_alarm))
        even = np.where(miss < TIE * false_alarm, np.inf, even)
        low, high = review / miss, 1 - review / false_alarm
    reviewed = rule.reviews & (low < high)
    return np.where(reviewed, low, even), np.where(reviewed, high, even)


def edges(rule: CostRule, amounts: Mapping[str, float]) -> tuple[float, float]:
    """The same as scores, on the inner scale. An end may be FLAG_EVERYBODY or FLAG_NOBODY."""
    low, high = map(float, chance_edges(rule, amounts))
    if rule.curve:
        past_low = low + _JUST_PAST * (low < high)
        return rule.curve.cut_for(past_low), rule.curve.cut_for(high)
    return low, high if high > 0 else FLAG_EVERYBODY


def shown_edges(rule: CostRule, scores: np.ndarray) -> tuple[float, float] | None:
    """Short numbers that part these sorted scores as the edges do, unless amounts move them."""
    if rule.moved_by:
        return None
    low, high = edges(rule, {})
    flag_from = high
    if FLAG_EVERYBODY < high < FLAG_NOBODY:
        flag_from = shortest(gap_around(high - abs(high) * TIE, scores), high, _DIGITS)
    if low >= high:
        return flag_from, flag_from
    if low == FLAG_EVERYBODY:
        return low, flag_from
    below, above = gap_around(low if rule.curve else low * (1 + _JUST_PAST), scores)
    return 0 - shortest((-above, -below), -low, _DIGITS), flag_from


@dataclass(frozen=True, eq=False)
class Bands:
    """The edges over the usual values of one `column` of amounts, with any other at its median.

    `chances` is `[edge, amount]`. `examples` holds the edges as scores at a small, a middling and
    a large amount, and `others` the medians.
    """

    column: str
    amounts: np.ndarray
    chances: np.ndarray
    examples: dict[float, tuple[float, float]]
    others: dict[str, float]


def bands_of(rule: CostRule, rows: KnownRows) -> Bands | None:
    """None if no amount moves the rule."""
    if not rule.moved_by:
        return None
    values = {column: rows.amounts[harm] for harm, column in rule.amounts}
    medians = {column: float(np.median(each)) for column, each in values.items()}
    column, *others = rule.moved_by
    least, *usual, most = np.quantile(values[column], [0, 0.1, 0.5, 0.9, 0.98])
    amounts = least + ((most - least) or max(least, 1)) * np.linspace(0, 1, _STEPS) ** 2
    sizes = [float(f"{amount:.2g}") for amount in usual]
    return Bands(
        column=column,
        amounts=amounts,
        chances=np.clip(chance_edges(rule, medians | {column: amounts}), 0, 1),
        examples={size: _rounded(edges(rule, medians | {column: size})) for size in sizes},
        others={name: medians[name] for name in others},
    )


def _rounded(ends: tuple[float, float]) -> tuple[float, float]:
    low, high = (float(f"{end:.{_DIGITS}g}") for end in ends)
    return low, high
