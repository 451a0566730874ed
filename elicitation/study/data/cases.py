"""From a table and the owner's settings to the rows and columns that a study uses."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data import target as outcome
from elicitation.study.data.settings import Settings
from elicitation.tables import Column, Kind, Table, lines_named, parse, quoted

MIN_CASES, MIN_CASES_A_CLASS, MAX_SCORES = 20, 5, 10
FEATURE, LEFT_OUT = "feature", "left out"


@dataclass(frozen=True)
class ColumnRole:
    """What is done with a column, and why if it is left out."""

    column: Column
    role: str
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Cases:
    """The usable rows. `rows` are their places in the table, and the other arrays follow them."""

    settings: Settings  # with names as the table spells them, and guesses filled in
    uses: tuple[ColumnRole, ...]
    classes: tuple[str, ...]
    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    scores: np.ndarray  # one column for each of the owner's, in which high means positive
    notes: tuple[str, ...]  # which rows were left out, and why
    guesses: tuple[str, ...]

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(use.column for use in self.uses if use.role == FEATURE)

    @property
    def sizes(self) -> np.ndarray:
        """How many separate cases each class has."""
        weights = self.weights if self.settings.counts else None
        return np.bincount(self.y, weights, minlength=len(self.classes))


def guess_scores(table: Table) -> tuple[str, ...]:
    """Columns that are named like a model's output, and hold numbers from 0 to 1."""
    named = re.compile(r"score|prob|pred|risk|^p(_|$)", re.IGNORECASE)
    return tuple(
        column.name
        for column in table.columns
        if column.kind is Kind.NUMBER and column.distinct > 2 and named.search(column.name)
        if parse(table.cells[column.name], column).dropna().between(0, 1).all()
    )[:MAX_SCORES]


def uses_of(table: Table, settings: Settings) -> tuple[ColumnRole, ...]:
    """Each column's role under these settings."""
    named = [
        ("outcome", [settings.target]),
        ("score", settings.scores),
        ("group", [settings.split_by]),
        ("time", [settings.time]),
        ("weight", [settings.weight]),
        (LEFT_OUT, settings.ignore),
    ]
    roles: dict[str, str] = {}
    for role, names in named:
        for column in map(table.column, filter(None, names)):
            if roles.setdefault(column.name, role) != role:
                raise InputError(
                    f"The column {quoted(column.name)} has two roles: {roles[column.name]} and "
                    f"{role}. Give it one."
                )

    def use(column: Column) -> ColumnRole:
        if role := roles.get(column.name):
            return ColumnRole(column, role, "by your choice" if role == LEFT_OUT else "")
        reasons = {
            "it is an identifier": column.kind is Kind.IDENTIFIER,
            "it is empty": column.kind is Kind.EMPTY,
            "your own scores are used instead": bool(settings.scores),
            "it has one value throughout": column.distinct + (column.missing > 0) < 2,
        }
        reason = next((reason for reason, holds in reasons.items() if holds), "")
        return ColumnRole(column, LEFT_OUT if reason else FEATURE, reason)

    return tuple(map(use, table.columns))


def examine(table: Table, settings: Settings) -> Cases:
    """Apply the settings, or raise `InputError` if no study can be made with them."""
    uses = uses_of(table, settings)
    for use in uses:
        if use.column.doubt and use.role in (FEATURE, "score", "time", "weight"):
            raise InputError(use.column.doubt)
    settings = _spelled_as_in(table, settings)
    y, classes, positive = outcome.number_classes(
        outcome.labels(table, settings.target), settings.positive
    )
    guesses = []
    if positive and not settings.positive and classes != ("0", "1"):
        guesses.append(
            f"{quoted(positive[0])} in {quoted(settings.target)} is taken as the positive "
            "outcome. If that is wrong, choose the other (--positive)."
        )

    keep, notes = np.ones(len(y), dtype=bool), []

    def leave_out(rows: np.ndarray, why: str) -> None:
        if len(lines := table.lines[rows & keep]):
            count = f"{len(lines):,} row{'s' * (len(lines) > 1)}"
            notes.append(f"Left out {count} with {why} ({lines_named(lines)}).")
            keep[rows] = False

    def numbers(name: str, role: str) -> np.ndarray:
        values = _quantities(table, name, role)
        leave_out(np.isnan(values), f"no {role} in {quoted(name)}")
        return values

    leave_out(y < 0, f"no outcome in {quoted(settings.target)}")
    scores = [numbers(s, "score") * (-1 if s in settings.reverse else 1) for s in settings.scores]
    times = numbers(settings.time, "time") if settings.time else None
    weights, counts = np.ones(len(y)), not settings.weight
    if settings.weight:
        weights = numbers(settings.weight, "weight")
        leave_out(weights == 0, f"a weight of zero in {quoted(settings.weight)}")
        counts = _are_counts(weights[keep], settings)
        if counts and settings.counts is None:
            guesses.append(
                f"The weights in {quoted(settings.weight)} are taken as numbers of cases. If they "
                "are amounts or survey weights, say so (--weights-are importance)."
            )
    groups = None
    if settings.split_by:
        groups = outcome.labels(table, settings.split_by).cat.codes.to_numpy()
        leave_out(groups < 0, f"no group in {quoted(settings.split_by)}")
    cases = Cases(
        replace(settings, positive=positive, counts=counts),
        uses,
        classes,
        np.flatnonzero(keep),
        y[keep],
        weights[keep],
        None if groups is None else pd.factorize(groups[keep])[0],
        None if times is None else times[keep],
        np.reshape(scores, (len(scores), len(y))).T[keep],
        tuple(notes),
        tuple(guesses),
    )
    _check_enough(cases)
    return cases


def _spelled_as_in(table: Table, settings: Settings) -> Settings:
    def one(name: str | None) -> str | None:
        return name and table.column(name).name

    def each(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table.column(name).name for name in names))

    return replace(
        settings,
        target=table.column(settings.target).name,
        scores=each(settings.scores + settings.reverse),
        reverse=each(settings.reverse),
        ignore=each(settings.ignore),
        split_by=one(settings.split_by),
        time=one(settings.time),
        weight=one(settings.weight),
    )


def _quantities(table: Table, name: str, role: str) -> np.ndarray:
    column = table.column(name)
    if role == "time" and column.kind is Kind.DATE:
        return (parse(table.cells[name], column) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    values = parse(table.cells[name], replace(column, kind=Kind.NUMBER)).to_numpy()
    if column.kind is not Kind.NUMBER and np.isnan(values).sum() > column.missing:
        example = table.cells[name][np.isnan(values)].dropna().iloc[0]
        raise InputError(
            f"The {role} column {quoted(name)} holds {quoted(example)}, which is not a number"
            f"{' or a date' * (role == 'time')}. Choose another column (--{role}), or set its "
            "type, which leaves such rows out (--type)."
        )
    return values


def _are_counts(weights: np.ndarray, settings: Settings) -> bool:
    name, whole = quoted(str(settings.weight)), bool((weights % 1 == 0).all())
    if (weights < 0).any():
        raise InputError(f"The weight column {name} holds {weights.min():g}. None may be negative.")
    if weights.sum() > 1e15:
        raise InputError(f"The weights in {name} add up to over 10¹⁵. Divide them by a million.")
    if settings.counts and not whole:
        raise InputError(
            f"The weights in {name} are not whole numbers, so they cannot be numbers of cases. "
            "Take them as importance (--weights-are importance)."
        )
    return whole if settings.counts is None else settings.counts


def _check_enough(cases: Cases) -> None:
    settings, sizes = cases.settings, cases.sizes
    if not settings.scores:  # A model learns from rows, however many cases each stands for.
        sizes = np.bincount(cases.y, minlength=len(cases.classes))
    if sizes.sum() < MIN_CASES:
        raise InputError(
            f"There are too few rows: {sizes.sum():.0f} can be used, and a study needs at least "
            f"{MIN_CASES}. Add rows. {' '.join(map(str, cases.notes))}".strip()
        )
    if sizes.min() < MIN_CASES_A_CLASS:
        raise InputError(
            f"The class {quoted(cases.classes[sizes.argmin()])} of {quoted(settings.target)} has "
            f"too few rows to split: {sizes.min():.0f}, where {MIN_CASES_A_CLASS} are needed. Add "
            "rows, mend its spelling, or choose which values count as positive (--positive)."
        )
    if len(settings.scores) > MAX_SCORES:
        raise InputError(f"Choose at most {MAX_SCORES} score columns (--score).")
    if not settings.scores and not cases.features:
        raise InputError(
            "No column is left to predict from. Add features, change a column's type (--type), "
            "or name a column of scores (--score)."
        )
    two_class_only = {
        "Your own scores need": settings.scores,
        "A stated prevalence needs": settings.prevalence,
        "Weighted fitting needs": settings.method != "plugin",
        "The search for a shifting trade-off needs": settings.search == "ratio",
    }
    for what, chosen in two_class_only.items():
        if chosen and len(cases.classes) > 2:
            raise InputError(
                f"{what} two classes, but {quoted(settings.target)} has {len(cases.classes)}. "
                "Choose which values count as positive (--positive)."
            )
