"""From a table and the owner's settings to the rows and columns that a study uses."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice
from elicitation.study.data import quantities, target
from elicitation.study.data.roles import FEATURE, ColumnRole, roles_of, spelled_as_in
from elicitation.study.data.score_columns import MAX_SCORES, in_class_order
from elicitation.study.data.settings import Settings
from elicitation.tables import Column, Table, lines_named, quoted

MIN_CASES, MIN_CASES_A_CLASS = 20, 5
_NAMED_LIKE_MONEY = re.compile(r"am(oun)?t|price|cost|value|balance|revenue|loss|[$€£]", re.I)


@dataclass(frozen=True, eq=False)
class Cases:
    """The usable rows. `rows` are their places in the table, and the other arrays follow them."""

    settings: Settings  # with names as the table spells them, and guesses filled in
    roles: tuple[ColumnRole, ...]
    classes: tuple[str, ...]
    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    scores: np.ndarray  # a column for each of the owner's: high means positive, or its class
    amounts: dict[str, np.ndarray]  # by the name of the column
    notes: tuple[Notice, ...]  # which rows were left out, and why
    guesses: tuple[Notice, ...]

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(each.column for each in self.roles if each.role == FEATURE)

    @property
    def units(self) -> np.ndarray:
        """A number that rows share if they must stay together."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def sizes(self) -> np.ndarray:
        """How many separate cases each class has."""
        weights = self.weights if self.settings.counts else None
        return np.bincount(self.y, weights, minlength=len(self.classes))

    @property
    def counted(self) -> str:
        """What `sizes` are numbers of."""
        weight = self.settings.weight
        return f"cases counted in {quoted(weight)}" if weight and self.settings.counts else "rows"


class _Sieve:
    """The rows that are still usable, and a note on each lot that was left out."""

    def __init__(self, table: Table) -> None:
        self._lines = table.lines
        self.kept = np.ones(len(table.cells), dtype=bool)
        self.notes: list[Notice] = []

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        lines = self._lines[rows & self.kept]
        if len(lines):
            count = f"{len(lines):,} row{'s' * (len(lines) > 1)}"
            self.notes.append(Notice(f"Left out {count} with {why} ({lines_named(lines)})."))
            self.kept &= ~rows

    def without_gaps(self, values: np.ndarray, role: str, name: str) -> np.ndarray:
        self.leave_out(np.isnan(values), f"no {role} in {quoted(name)}")
        return values


def examine(table: Table, settings: Settings) -> Cases:
    """Apply the settings, or raise `InputError` if no study can be made with them."""
    settings, sieve = spelled_as_in(table, settings), _Sieve(table)
    roles = roles_of(table, settings)
    y, classes, positive, guesses = _read_outcome(table, settings, sieve)
    settings = _suited_to(classes, replace(settings, positive=positive))
    scores = _read_scores(table, settings, sieve, len(classes))
    amounts = _read_amounts(table, settings, sieve)
    times = _read_times(table, settings, sieve)
    weights = _read_weights(table, settings, sieve)
    counts, weight_guesses = _are_counts(weights[sieve.kept], settings)
    groups = _read_groups(table, settings, sieve)

    kept = sieve.kept
    cases = Cases(
        settings=replace(settings, counts=counts),
        roles=roles,
        classes=classes,
        rows=np.flatnonzero(kept),
        y=y[kept],
        weights=weights[kept],
        groups=None if groups is None else pd.factorize(groups[kept])[0],
        times=None if times is None else times[kept],
        scores=scores[kept],
        amounts={name: values[kept] for name, values in amounts.items()},
        notes=tuple(sieve.notes),
        guesses=(*guesses, *weight_guesses),
    )
    for column in cases.features:
        column.require_clear()
    _require_enough(cases)
    return cases


def _read_outcome(
    table: Table, settings: Settings, sieve: _Sieve
) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...], list[Notice]]:
    y, classes, positive = target.classes_in(table, settings)
    sieve.leave_out(y < 0, f"no outcome in {quoted(settings.target)}")
    guessed = positive and not settings.positive and classes != ("0", "1")
    if not guessed:
        return y, classes, positive, []
    return y, classes, positive, [target.guess_positive(target.labels(table, settings.target))[1]]


def _suited_to(classes: tuple[str, ...], settings: Settings) -> Settings:
    """The settings, with many classes' scores in class order, if they suit so many classes."""
    if len(settings.scores) > MAX_SCORES:
        cause = f"There are {len(settings.scores)} score columns."
        raise InputError(cause, f"Choose at most {MAX_SCORES}.", "scores")
    if len(classes) == 2:
        return settings
    two_class_only = {
        "Reversed scores need": settings.reverse,
        "An amount at stake needs": settings.amounts,
        "Sending cases for review needs": settings.review,
        "A stated prevalence needs": settings.prevalence,
        "Weighted fitting needs": settings.method != "plugin",
        "The search for a shifting trade-off needs": settings.search == "ratio",
    }
    for what, chosen in two_class_only.items():
        if chosen:
            raise InputError(
                f"{what} two classes, but {quoted(settings.target)} has {len(classes)}.",
                "Choose which values count as positive.",
                "positive",
            )
    if settings.scores:
        return replace(settings, scores=in_class_order(settings.scores, classes))
    return settings


def _read_scores(table: Table, settings: Settings, sieve: _Sieve, classes: int) -> np.ndarray:
    names = settings.scores
    scores = np.empty((len(table.cells), len(names)))
    for i, name in enumerate(names):
        scores[:, i] = sieve.without_gaps(quantities.read_scores(table, name), "score", name)
        if table.column(name).yes_no:
            said = f"{quoted(name)} says only yes or no, so it is a test with one cut."
            sieve.notes.append(Notice(said))
    if settings.probabilities:
        # With two classes each column stands alone: it is a rival of the others.
        sets = [[i] for i in range(len(names))] if classes == 2 else [list(range(classes))]
        for columns in sets:
            chances, lines = scores[sieve.kept][:, columns], table.lines[sieve.kept]
            quantities.require_chances(chances, [names[i] for i in columns], lines)
    signs = [-1 if name in settings.reverse else 1 for name in names]
    return scores * signs


def _read_amounts(table: Table, settings: Settings, sieve: _Sieve) -> dict[str, np.ndarray]:
    amounts = {}
    for harm, name in settings.amounts.items():
        setting = "amount" if harm == "missed_amount" else harm
        amounts[name] = quantities.read_amounts(table, name, setting, sieve.kept)
    return amounts


def _read_times(table: Table, settings: Settings, sieve: _Sieve) -> np.ndarray | None:
    if not settings.time:
        return None
    return sieve.without_gaps(quantities.read_times(table, settings.time), "time", settings.time)


def _read_groups(table: Table, settings: Settings, sieve: _Sieve) -> np.ndarray | None:
    if not settings.split_by:
        return None
    groups = target.labels(table, settings.split_by).cat.codes.to_numpy()
    sieve.leave_out(groups < 0, f"no group in {quoted(settings.split_by)}")
    return groups


def _read_weights(table: Table, settings: Settings, sieve: _Sieve) -> np.ndarray:
    name = settings.weight
    if not name:
        return np.ones(len(table.cells))
    weights = quantities.read_numbers(table, name, "weight")
    sieve.without_gaps(weights, "weight", name)
    sieve.leave_out(weights == 0, f"a weight of zero in {quoted(name)}")
    negative = sieve.kept & (weights < 0)
    if negative.any():
        first = negative.argmax()
        cause = (
            f"On line {table.lines[first]:,}, the weight in {quoted(name)} is {weights[first]:g}."
        )
        raise InputError(cause, "None may be negative.", "weight")
    if weights[sieve.kept].sum() > 1e15:
        cause = f"The weights in {quoted(name)} add up to over 10¹⁵."
        raise InputError(cause, "Divide them by a million.", "weight")
    return weights


def _are_counts(weights: np.ndarray, settings: Settings) -> tuple[bool, list[Notice]]:
    """Whether the weights are numbers of cases, with a warning if that is a guess."""
    if not settings.weight:
        return True, []
    subject = f"The weights in {quoted(settings.weight)}"
    whole = bool((weights % 1 == 0).all())
    if settings.counts and not whole:
        cause = f"{subject} are not whole numbers, so they cannot be numbers of cases."
        raise InputError(cause, "Take them as importance.", "counts")
    if settings.counts is not None:
        return settings.counts, []
    if not whole or settings.weight in settings.amounts.values():
        return False, []
    if _NAMED_LIKE_MONEY.search(settings.weight):
        guess = "are taken as each row's importance. If they are numbers of cases, say so."
        return False, [Notice(f"{subject} {guess}", "counts")]
    guess = "are taken as numbers of cases. If they are amounts or survey weights, say so."
    return True, [Notice(f"{subject} {guess}", "counts")]


def _require_enough(cases: Cases) -> None:
    settings, sizes, counted = cases.settings, cases.sizes, cases.counted
    if not settings.scores:  # A model learns from rows, however many cases each stands for.
        sizes, counted = np.bincount(cases.y, minlength=len(cases.classes)), "rows"
    if sizes.sum() < MIN_CASES:
        cause = (
            f"There are too few {counted}: {sizes.sum():.0f} can be used, and a study needs at "
            f"least {MIN_CASES}."
        )
        raise InputError(" ".join([cause, *map(str, cases.notes)]), "Add rows.")
    if sizes.min() < MIN_CASES_A_CLASS:
        raise InputError(
            f"The class {quoted(cases.classes[sizes.argmin()])} of {quoted(settings.target)} has "
            f"too few {counted} to split: {sizes.min():.0f}, where {MIN_CASES_A_CLASS} are needed.",
            "Add rows, mend its spelling, or choose which values count as positive.",
            "positive",
        )
    if not settings.scores and not cases.features:
        raise InputError(
            "No column is left to predict from.",
            "Add features, change a column's type, or name a column of scores.",
            "scores",
        )
