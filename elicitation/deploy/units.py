"""Refuse new cases whose numbers are clearly in another unit than the study's were."""

import numpy as np

from elicitation.errors import InputError
from elicitation.tables import Column, Profile, quoted

_FAR, _VERY_FAR = 8, 20  # Drift moves values by less than these factors, and a unit by more.
_FEW_ROWS, _MANY_ROWS = 5, 30
_SAME_SHAPE = 4  # how much the factors of the deciles may differ
_CURRENCY_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}


def require_same_unit(
    values: np.ndarray, now: Column, before: Column, profile: Profile, is_feature: bool
) -> None:
    """`before` and `profile` describe the column in the study.

    A model's feature, such as a running number, may leave the study's range in the same unit.
    """
    name = quoted(now.name)
    currencies = {_CURRENCY_CODES.get(each.currency, each.currency) for each in (now, before)}
    if len(currencies - {""}) > 1:
        raise InputError(
            f"Is column {name} in another currency? It is in {now.currency}, but the rule was made "
            f"for {before.currency}.",
            f"Convert it to {before.currency}, and write it with that sign or with none.",
        )
    values = values[np.isfinite(values)]
    if not len(factors := _factors(values, profile)):
        return
    factor, sizes = float(np.median(factors)), np.abs(values[values != 0])
    least, largest = profile.quantiles[0], np.abs(profile.quantiles).max()
    outside = np.mean((sizes > 2 * largest) | (sizes < least / 2))
    times = max(factor, 1 / factor)
    same_shape = len(factors) > 1 and factors.max() < _SAME_SHAPE * factors.min()
    rescaled = times > _VERY_FAR and same_shape and len(sizes) >= _MANY_ROWS
    out_of_range = times > _FAR and outside > 0.5 and (len(sizes) >= _FEW_ROWS or largest <= 1)
    # Any probability can occur, and a batch may hold only high or low ones.
    are_probabilities = largest <= 1 and sizes.max() <= 1
    if before.percent and not now.percent and factor > _FAR and outside > 0:
        remedy = "If these are percentages, give them their % signs, or divide them by 100."
    elif now.percent and not before.percent and factor < 1 / _FAR and largest > 1:
        remedy = "If the study's numbers were percentages too, remove the % signs."
    elif (rescaled or (out_of_range and not is_feature)) and not are_probabilities:
        power = 10 ** round(np.log10(times))
        times = power if 0.5 < times / power < 2 else float(f"{times:.2g}")
        remedy = f"If so, {'divide' if factor > 1 else 'multiply'} it by about {times:,.0f}."
    else:
        return
    raise InputError(
        f"Is column {name} in another unit? It runs from {_range(values, now)}, but ran from "
        f"{_range(np.array(profile.quantiles), before)} in the study.",
        f"{remedy} If the cases have truly changed so much, make a new study of them.",
    )


def _factors(values: np.ndarray, profile: Profile) -> np.ndarray:
    """How many times as large each decile has become. Zero is zero in any unit, so is left out."""
    if not len(values) or not profile.quantiles:
        return np.array([])
    levels = np.linspace(0, 1, len(profile.quantiles))[1:-1]
    now = np.abs(np.quantile(values, levels, method="inverted_cdf"))
    before = np.abs(profile.quantiles[1:-1])
    telling = (now > 1e-100) & (before > 1e-100) & (now < 1e100)
    return now[telling] / before[telling]


def _range(values: np.ndarray, column: Column) -> str:
    scale, sign = (100, "%") if column.percent else (1, "")
    ends = scale * values.min(), scale * values.max()
    digits = (f"{end:,.0f}" if 100 <= abs(end) < 1e15 else f"{end:.3g}" for end in ends)
    return " to ".join(each + sign for each in digits)
