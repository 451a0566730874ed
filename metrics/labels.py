"""Which of a two-class problem's labels is the positive one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def is_positive(y: ArrayLike, pos_label: Any = None) -> np.ndarray:
    """True where `y` is the positive label, which needs no naming among 0 and 1, or −1 and 1.

    >>> is_positive([-1, 1]).tolist(), is_positive(["ok", "fraud"], "fraud").tolist()
    ([False, True], [False, True])
    """
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"The outcomes must be one column, but their shape is {labels.shape}.")
    if labels.dtype.kind in "fO" and (np.any(labels != labels) or None in labels):
        raise ValueError("Some outcomes are missing. Leave those rows out.")
    if pos_label is not None:
        return labels == pos_label
    positive = labels == 1
    others = len(labels) - np.count_nonzero(positive)
    if all(np.count_nonzero(labels == negative) != others for negative in (0, -1)):
        seen = ", ".join(map(repr, list(dict.fromkeys(labels[:10_000].tolist()))[:5]))
        raise ValueError(f"The outcomes are {seen}. Name the positive one with pos_label.")
    return positive


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray | None:
    """The weights as an array, if there are any."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (rows,):
        raise ValueError(
            f"There are {rows} outcomes, but the weights have shape {weights.shape}. "
            "Give one weight for each outcome."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Some weights are missing or negative. Leave those rows out.")
    return weights
