"""Numbers that go with harms, and the checks on what a caller gives for them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from metrics.decisions.decision import Harm


class ByHarm(dict[Harm, float]):
    """A number for each harm: a dict that cannot change, and so can be hashed."""

    _hash: int | None = None

    def __hash__(self) -> int:  # type: ignore[override]
        if self._hash is None:
            self._hash = hash(frozenset(self.items()))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return ByHarm, (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("These numbers cannot be changed. Make a copy with dict().")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def plain(label: Any) -> Any:
    """A class's label as a Python value, which prints and stores as one."""
    return label.item() if isinstance(label, np.generic) else label


def listed(names: Sequence[Any]) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return ", ".join(repr(plain(name)) for name in names[:6]) + more


def checked_costs(costs: Mapping[Any, float], harms: Sequence[Harm]) -> ByHarm:
    """The cost of each of these harms, in their order."""
    if not isinstance(costs, Mapping):
        raise ValueError(f"The costs must map each harm to a number. The harms: {listed(harms)}.")
    known = set(harms)
    if unknown := [harm for harm in costs if harm not in known]:
        raise ValueError(f"There is no harm {listed(unknown)} here. The harms: {listed(harms)}.")
    if missing := [harm for harm in harms if harm not in costs]:
        raise ValueError(
            f"The costs leave out {listed(missing)}. Give each harm a cost, if only 0."
        )
    return ByHarm({harm: _checked_cost(harm, costs[harm]) for harm in harms})


def _checked_cost(harm: Harm, cost: Any) -> float:
    try:
        number = float(cost)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"The cost of {harm!r} is {cost}. Give a finite number, 0 or more.")
    return number


def checked_amounts(values: ArrayLike, name: str, rows: int) -> np.ndarray:
    """One finite number for each row, 0 or more: an amount or a weight."""
    numbers = _numbers(values, name)
    if numbers.shape != (rows,):
        raise ValueError(f"{name} has shape {numbers.shape}. Give one for each of {rows} cases.")
    _refuse_rows(np.isinf(numbers), f"{name} is infinite", "Give a finite number.")
    _refuse_rows(numbers < 0, f"{name} is negative", "Give 0 or more.")
    return numbers


def checked_probabilities(values: ArrayLike, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers from 0 to 1. Where there is one for each class, they add up to 1 but for rounding."""
    p = _numbers(values, name)
    if p.shape != shape:
        each = "each case" if len(shape) == 1 else "each case and each class"
        raise ValueError(f"{name} has shape {p.shape}, not {shape}. Give one for {each}.")
    outside = (p < -1e-9) | (p > 1 + 1e-9)
    _refuse_rows(outside, f"{name} is outside 0 to 1", "Give probabilities, not scores.")
    if p.ndim == 2:
        rounding = 0.005 * shape[1] + 1e-9  # As much as two decimals can lose.
        _refuse_rows(
            np.abs(p.sum(axis=1) - 1) > rounding,
            f"{name} do not add up to 1",
            "Give the probability of every class.",
        )
    return np.clip(p, 0, 1)


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        numbers = np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold a number for every case, with none missing.") from error
    _refuse_rows(np.isnan(numbers), f"{name} is missing", "Fill it in, or leave those cases out.")
    return numbers


def _refuse_rows(faulty: np.ndarray, cause: str, remedy: str) -> None:
    if faulty.any():
        rows = np.flatnonzero(faulty.reshape(len(faulty), -1).any(axis=1))
        where = f"in {len(rows):,} of {len(faulty):,} cases, first at index {rows[0]}"
        raise ValueError(f"{cause} {where}. {remedy}")
