"""Which class each label stands for. A label matches a class's name by its text, so 1 is "1"."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.checks import checked_amounts, listed, plain

ANY_OTHER = "any other"
"""The name of a negative class that holds several values. A positive one is named "a or b"."""


def is_positive(
    y: ArrayLike, pos_label: Any = None, classes: Sequence[str] | None = None
) -> np.ndarray:
    """True where `y` is the positive label, which needs no naming among 0 and 1, or −1 and 1.

    Without `pos_label`, the names in `classes` (the negative, then the positive) can tell.

    >>> is_positive([-1, 1]).tolist(), is_positive(["ok", "fraud"], "fraud").tolist()
    ([False, True], [False, True])
    """
    labels = _column(y)
    if pos_label is not None or classes is not None:
        return _matched(labels, labels, pos_label, classes)[0]
    if not _are_flags(labels):
        seen = listed(_distinct(labels[:10_000])[0])
        raise ValueError(f"The outcomes are {seen}. Name the positive one with pos_label.")
    return labels == 1


def positive_and_flagged(
    y_true: ArrayLike, y_pred: ArrayLike, pos_label: Any, classes: Sequence[str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return two-class outcomes and decisions as booleans. Each may be names, or 1 and 0."""
    truth, decisions = checked_pair(y_true, y_pred)
    if pos_label is None and classes is None:
        return is_positive(truth), is_positive(decisions)
    return _matched(truth, decisions, pos_label, classes)


def _matched(
    truth: np.ndarray, decisions: np.ndarray, pos_label: Any, classes: Any
) -> tuple[np.ndarray, np.ndarray]:
    outcomes, outcome_of = distinct = _distinct(truth)
    chosen, chosen_of = distinct if decisions is truth else _distinct(decisions)
    if pos_label is None:
        positive, flagged = _by_classes(outcomes, chosen, classes)
    else:
        positive, flagged = _by_pos_label(outcomes, chosen, pos_label)
    return np.array(positive, bool)[outcome_of], np.array(flagged, bool)[chosen_of]


def _by_pos_label(outcomes: list, chosen: list, pos_label: Any) -> tuple[list, list]:
    positive, flagged = (
        [label == pos_label or text_of(label) == text_of(pos_label) for label in labels]
        for labels in (outcomes, chosen)
    )
    occurs = any(positive + flagged)
    if _are_flags(chosen) and not any(map(_is_number, outcomes)):  # Names, decided by 1 and 0
        flagged, occurs = [label == 1 for label in chosen], any(positive)
    if not occurs and len(outcomes) > 1:
        raise ValueError(f"pos_label is {pos_label!r}, but the outcomes are {listed(outcomes)}.")
    return positive, flagged


def _by_classes(outcomes: list, chosen: list, classes: Sequence[str]) -> tuple[list, list]:
    positive = _read(outcomes, classes)
    if len(chosen) == 1 and chosen[0] in outcomes:  # One label alone can fit both readings.
        flagged = [positive[outcomes.index(chosen[0])]]
    else:
        flagged = _read(chosen, classes)
    if not any(positive + flagged) and len(outcomes) > 1 and classes[0] == ANY_OTHER:
        raise _no_match(outcomes, classes)
    return positive, flagged


def _read(labels: list, classes: Sequence[str]) -> list[bool]:
    """Whether each label is positive: by the classes' names or, for 1 and 0, by convention."""
    by_name = [_side(label, classes) for label in labels]
    by_convention = [label == 1 for label in labels]
    if not _are_flags(labels):
        if None in by_name:
            raise _no_match(labels, classes)
        return [bool(side) for side in by_name]
    if None not in by_name and by_name != by_convention:
        raise ValueError(
            f"This metric's positive class is {classes[1]!r}, so the labels {listed(labels)} can "
            "be read in two ways. Give pos_label: 1 if that marks the positive cases, or else the "
            "positive class's own label."
        )
    return by_convention


def _side(label: Any, classes: Sequence[str]) -> bool | None:
    """Whether a label is the positive class, or None if it is neither."""
    negative, positive = classes
    if label in (negative, positive):
        return bool(label == positive)
    text, members = _key(label), [_key(member) for member in positive.split(" or ")]
    if text == _key(negative):
        return False
    if f" or {text} or " in f" or {' or '.join(members)} or ":
        return True
    # A number is not one of the other values of a column of words.
    if negative == ANY_OTHER and (not _is_number(label) or any(map(_is_number, members))):
        return False
    return None


def _no_match(labels: list, classes: Sequence[str]) -> ValueError:
    return ValueError(
        f"The labels are {listed(labels)}, but this metric's classes are {listed(classes)}. "
        "Name the positive label with pos_label."
    )


def class_indexes(y: ArrayLike, names: Sequence[Any]) -> np.ndarray:
    """Return the index of each label among `names`.

    >>> class_indexes([10, 9.0, 10], ["9", "10"]).tolist()
    [1, 0, 1]
    """
    labels, label_of = _distinct(_column(y))
    exact = {text_of(name): place for place, name in enumerate(names)}
    keys = [_key(name) for name in names]
    loose = {key: place for place, key in enumerate(keys) if keys.count(key) == 1}
    places = [exact.get(text_of(label), loose.get(_key(label))) for label in labels]
    if unknown := [label for label, place in zip(labels, places, strict=True) if place is None]:
        raise ValueError(
            f"The metric's classes are {listed(names)}, and it knows nothing of "
            f"{listed(unknown)}. Use the same names for both."
        )
    return np.array(places, dtype=int)[label_of]


def sorted_labels(*columns: np.ndarray) -> list:
    """The labels that occur in any of the columns."""
    labels = {label for column in columns for label in _distinct(column)[0]}
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("The labels mix text and numbers. Use one kind for both.")
    return sorted(labels)


def numbered_classes(y: ArrayLike, given: ArrayLike | None) -> tuple[tuple[Any, ...], np.ndarray]:
    """Return the classes in sorted order, which may be `given`, and each label's index in them."""
    labels = _column(y)
    seen = sorted_labels(labels)
    classes = seen if given is None else np.asarray(given).tolist()
    if classes != sorted(set(classes)) or not set(seen) <= set(classes):
        raise ValueError("classes must hold every outcome, once each and in sorted order.")
    if len(classes) < 2:
        raise ValueError("The outcomes must hold at least two classes.")
    return tuple(map(plain, classes)), np.searchsorted(classes, labels)


def checked_pair(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and decisions as two columns of one length."""
    truth, decisions = _column(y_true), _column(y_pred)
    if len(truth) != len(decisions):
        raise ValueError(
            f"There are {len(truth):,} outcomes, but {len(decisions):,} decisions. "
            "Give one decision for each outcome."
        )
    if decisions.dtype.kind == "f" and not np.isin(decisions[decisions % 1 != 0], truth).all():
        raise ValueError(
            "The decisions look like probabilities or scores. Turn them into decisions with "
            "decide(), or use scorer(cut=True)."
        )
    return truth, decisions


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray | None:
    """The weights as an array, if there are any."""
    return None if sample_weight is None else checked_amounts(sample_weight, "sample_weight", rows)


def text_of(label: Any) -> str:
    """A label as a class's name: 2.0 is "2"."""
    if isinstance(label, float | np.floating):
        return np.format_float_positional(label, trim="-")
    return str(label)


def _key(label: Any) -> str:
    """Normalise case, padding and the spelling of whole numbers."""
    text = " ".join(text_of(label).split()).casefold()
    return re.sub(r"^\+?(-?\d+)(\.0*)?$", r"\1", text)


def _is_number(label: Any) -> bool:
    return bool(re.fullmatch(r"-?[\d.]+|true|false", _key(label)))


def _are_flags(y: ArrayLike) -> bool:
    """Whether the labels are all 0 and 1, or all −1 and 1."""
    labels = np.asarray(y)
    others = len(labels) - np.count_nonzero(labels == 1)
    return any(np.count_nonzero(labels == negative) == others for negative in (0, -1))


def _column(y: ArrayLike) -> np.ndarray:
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"The outcomes must be one column, but their shape is {labels.shape}.")
    if labels.dtype.kind == "O":
        missing = any(map(_is_missing, set(labels.tolist())))
    else:
        missing = labels.dtype.kind == "f" and bool(np.isnan(labels).any())
    if missing:
        raise ValueError("Some outcomes are missing. Leave those rows out.")
    return labels


def _is_missing(label: Any) -> bool:
    """NaN is not equal to itself, and comparing pandas' NA gives no boolean."""
    return label is None or not isinstance(same := label == label, bool | np.bool_) or not same


def _distinct(labels: np.ndarray) -> tuple[list, np.ndarray]:
    """Return the distinct labels, and each row's index among them."""
    if labels.dtype.kind != "O":
        distinct, places = np.unique(labels, return_inverse=True)
        return distinct.tolist(), places
    place_of = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    return list(place_of), np.array([place_of[label] for label in labels], dtype=int)
