"""From a table and the owner's settings to the rows and columns that a study uses."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice
from elicitation.study.data import leaks, role_columns, target
from elicitation.study.data.actions import NO_LABEL
from elicitation.study.data.roles import FEATURE, ColumnRole, roles_of, suited_to
from elicitation.study.data.score_columns import ThresholdScale
from elicitation.study.data.settings import Settings, WeightsAre
from elicitation.tables import Column, Kind, Table, lines_named, names_listed, quoted, unreadable

MIN_CASES, MIN_CASES_A_CLASS = 20, 5
_NO_REMEDY, _KEEP_IT = Notice(""), Notice("If that is a real outcome, keep it.", "keep_outcome")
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
    warnings: tuple[Notice, ...]  # which rows were left out, and what was guessed
    truth: np.ndarray | None = None  # a column for each of several labels, or one for a quantity

    @property
    def parts(self) -> "list[Cases]":
        """The same rows once for each outcome that is scored: for each label, or else just once."""

        def of_label(index: int) -> Cases:
            return replace(
                self,
                settings=self.settings.of_label(index),
                classes=("no", "yes"),
                y=np.asarray(self.truth)[:, index],
                scores=self.scores[:, index : index + 1],
            )

        return list(map(of_label, range(len(self.settings.labels)))) or [self]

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
    def threshold_scale(self) -> ThresholdScale:
        """A model that is not fitted yet has none."""
        if not self.settings.scores:
            return ThresholdScale()
        column = next(r.column for r in self.roles if r.column.name == self.settings.scores[0])
        return ThresholdScale.of(column, self.scores[:, 0], self.weights, self.settings)

    @property
    def rarest(self) -> int:
        """The smallest class that has any cases."""
        return int(np.where(self.sizes > 0, self.sizes, np.inf).argmin())

    @property
    def counted(self) -> str:
        """What `sizes` are numbers of."""
        weight = self.settings.weight
        return f"cases counted in {quoted(weight)}" if weight and self.settings.counts else "rows"


class _Sieve:
    """Keeps track of the rows that are still usable, with a note on each lot that is left out."""

    def __init__(self, table: Table, y: np.ndarray) -> None:
        self.table, self.y = table, y
        self.kept = np.ones(len(y), dtype=bool)
        self.notes: list[Notice] = []

    def leave_out(
        self, rows: np.ndarray, what: str, name: str, remedy: Notice = _NO_REMEDY
    ) -> None:
        """`what` is what the rows have in the column `name`, such as "no score"."""
        rows = rows & self.kept
        if not rows.any():
            return
        count = f"{rows.sum():,} row{'s' * int(rows.sum() > 1)}"
        text = f"Left out {count} with {what} in {quoted(name)} ({self._cells(rows, name)})."
        if self._differ_in_outcome(rows):
            text += " Their outcomes differ from the rest, so the results do not hold for them."
        self.notes.append(Notice(f"{text} {remedy}".strip(), remedy.setting))
        self.kept &= ~rows

    def read(self, name: str, role: str, read: Callable[[Table, str], np.ndarray]) -> np.ndarray:
        """Return a column's numbers, and leave out the rows that have none."""
        column = self.table.column(name)
        if column.doubt:  # Its remedy, which is to set the column's type, would lose these rows.
            self._refuse_telling_cells(column, self.kept)
        values = read(self.table, name)
        self._refuse_telling_cells(column, np.isnan(values) & self.kept)
        self.leave_out(np.isnan(values), f"no {role}", name)
        return values

    def _refuse_telling_cells(self, column: Column, among: np.ndarray) -> None:
        """Refuse cells that are not numbers, if their rows differ in outcome from the rest."""
        if column.kind is not Kind.NUMBER or not among.any():
            return
        unread = among.copy()
        unread[among] = unreadable(self.table.cells[column.name][among], column)
        if self._differ_in_outcome(unread):
            raise InputError(
                f"{unread.sum():,} cells in {quoted(column.name)} are not numbers "
                f"({self._cells(unread, column.name)}). Their rows differ in outcome from the "
                "rest, so they cannot be left out.",
                "Correct those cells in the file.",
            )

    def _differ_in_outcome(self, rows: np.ndarray) -> bool:
        known = self.kept & (self.y >= 0)
        return leaks.differ_in_outcome(rows[known], self.y[known])

    def _cells(self, rows: np.ndarray, name: str) -> str:
        """Say what the cells hold, unless they are blank, and on which lines."""
        written = self.table.cells[name][rows].dropna().str.strip().value_counts().index
        cells = names_listed(filter(None, written), 3)
        lines = lines_named(self.table.lines[rows])
        return f"{cells}, on {lines}" if cells else lines


def examine(table: Table, settings: Settings) -> Cases:
    """Apply the settings, or raise `InputError` if no study can be made with them."""
    settings = settings.spelled_as_in(table)
    roles = roles_of(table, settings)
    outcomes = target.read_outcomes(table, settings)
    sieve, classes = _Sieve(table, outcomes.y), outcomes.classes
    guesses = list(_about_outcomes(outcomes, settings))
    settings = replace(settings, positive=outcomes.positive, keep_outcome=outcomes.kept)
    settings = suited_to(classes, settings)

    remedy = _KEEP_IT if outcomes.unknown else _NO_REMEDY
    by_column = np.asarray(outcomes.truth) if settings.labels else outcomes.y[:, None]
    for name, y in zip(settings.outcome_columns, by_column.T, strict=True):
        sieve.leave_out(y < 0, "no outcome", name, remedy)
    scores = _read_scores(sieve, settings, len(classes))
    amounts = _read_amounts(sieve, settings, classes)
    times = sieve.read(settings.time, "time", role_columns.read_times) if settings.time else None
    weights = _read_weights(sieve, settings.weight)
    weights_are, weight_guesses = _kind_of_weights(weights[sieve.kept], settings)
    groups = _read_groups(sieve, settings.split_by)

    kept = sieve.kept
    cases = Cases(
        settings=replace(settings, weights_are=weights_are),
        roles=roles,
        classes=classes,
        rows=np.flatnonzero(kept),
        y=outcomes.y[kept],
        weights=weights[kept],
        groups=None if groups is None else pd.factorize(groups[kept])[0],
        times=None if times is None else times[kept],
        scores=scores[kept],
        amounts={name: values[kept] for name, values in amounts.items()},
        warnings=(*sieve.notes, *guesses, *weight_guesses),
        truth=None if outcomes.truth is None else outcomes.truth[kept],
    )
    for column in cases.features:
        column.require_clear()
    for part, y in zip(cases.parts, by_column.T, strict=True):
        _require_enough(part, np.unique(y[y >= 0]))
    return cases


def _about_outcomes(outcomes: target.Outcomes, settings: Settings) -> Iterator[Notice]:
    name, classes = quoted(settings.target), outcomes.classes
    if settings.labels:
        name, classes = "a label's column", (NO_LABEL, " or ".join(outcomes.positive))
    if outcomes.positive and not settings.positive and outcomes.values != ("0", "1"):
        taken = f"{quoted(classes[1])} in {name} is taken as the positive outcome."
        yield Notice(f"{taken} If that is wrong, choose the other.", "positive")
    for label in np.setdiff1d(range(len(classes)), outcomes.y) if len(classes) > 2 else ():
        yield Notice(
            f"No row has {quoted(classes[label])} in {name}. It is a class since it has a column "
            "of scores, but nothing shows how well it is found."
        )


def _read_scores(sieve: _Sieve, settings: Settings, classes: int) -> np.ndarray:
    table, names = sieve.table, settings.scores
    scores = np.empty((len(table.cells), len(names)))
    for i, name in enumerate(names):
        scores[:, i] = sieve.read(name, "score", role_columns.read_scores)
        if table.column(name).yes_no:
            said = f"{quoted(name)} says only yes or no, so it is a test with one threshold."
            sieve.notes.append(Notice(said))
    if settings.probabilities:
        # With two classes each column stands alone: it is a rival of the others.
        sets = np.arange(len(names)).reshape((-1, 1) if classes == 2 else (1, -1))
        for columns in sets:
            cells, lines = np.ix_(sieve.kept, columns), table.lines[sieve.kept]
            named = [names[i] for i in columns]
            scores[cells] = role_columns.require_probabilities(scores[cells], named, lines)
    return scores * [-1 if name in settings.reverse else 1 for name in names]


def _read_amounts(
    sieve: _Sieve, settings: Settings, classes: tuple[str, ...]
) -> dict[str, np.ndarray]:
    amounts = {}
    for harm, name in settings.amounts.items():
        setting = "amount" if harm == "missed_amount" else "actions" if settings.actions else harm
        values = role_columns.read_amounts(sieve.table, name, setting, sieve.kept)
        if sign := _sign_of_hindsight(values[sieve.kept], sieve.y[sieve.kept], classes):
            raise InputError(
                f"The amount in {quoted(name)} gives away {quoted(settings.target)}: {sign}. So it "
                "is not known when a case is decided, and a rule cannot use it.",
                "Give a column with what is at stake in every case, such as the size of a loan in "
                "place of what was written off. Or give one typical cost for all cases.",
                setting,
            )
        sieve.leave_out(np.isnan(values), "no amount", name)
        amounts[name] = values
    return amounts


def _sign_of_hindsight(amounts: np.ndarray, y: np.ndarray, classes: tuple[str, ...]) -> str | None:
    """Say what shows that an amount was only filled in once the outcome was known."""
    if len(np.unique(y)) < 2:
        return None
    if (label := leaks.class_without_amounts(amounts, y)) is not None:
        return f"it is 0 or blank in nearly every row with {quoted(classes[label])}"
    sample = leaks.sample_of(y)
    if leaks.gives_away(pd.Series(amounts[sample]), y[sample], ordered=True):
        return "alone, it tells the two outcomes apart almost without a fault"
    return None


def _read_groups(sieve: _Sieve, name: str | None) -> np.ndarray | None:
    if not name:
        return None
    groups = target.labels(sieve.table, name).cat.codes.to_numpy()
    sieve.leave_out(groups < 0, "no group", name)
    return groups


def _read_weights(sieve: _Sieve, name: str | None) -> np.ndarray:
    if not name:
        return np.ones(len(sieve.kept))
    weights = sieve.read(name, "weight", partial(role_columns.read_numbers, role="weight"))
    sieve.leave_out(weights == 0, "a weight of zero", name)
    for row in np.flatnonzero(sieve.kept & (weights < 0))[:1]:
        line = sieve.table.lines[row]
        cause = f"On line {line:,}, the weight in {quoted(name)} is {weights[row]:g}."
        raise InputError(cause, "None may be negative.", "weight")
    if weights[sieve.kept].sum() > 1e15:
        cause = f"The weights in {quoted(name)} add up to over 10¹⁵."
        raise InputError(cause, "Divide them by a million.", "weight")
    return weights


def _kind_of_weights(weights: np.ndarray, settings: Settings) -> tuple[WeightsAre, list[Notice]]:
    """Return what the weights are, with a warning if that is a guess."""
    if not settings.weight:
        return "counts", []
    subject = f"The weights in {quoted(settings.weight)}"
    whole = bool((weights % 1 == 0).all())
    if settings.weights_are == "counts" and not whole:
        cause = f"{subject} are not whole numbers, so they cannot be numbers of cases."
        raise InputError(cause, "Take them as importance.", "weights_are")
    if settings.weights_are:
        return settings.weights_are, []
    if not whole or settings.weight in settings.amounts.values():
        return "importance", []
    if _NAMED_LIKE_MONEY.search(settings.weight):
        guess = "are taken as each row's importance. If they are numbers of cases, say so."
        return "importance", [Notice(f"{subject} {guess}", "weights_are")]
    guess = "are taken as numbers of cases. If they are amounts or survey weights, say so."
    return "counts", [Notice(f"{subject} {guess}", "weights_are")]


def _require_enough(cases: Cases, present: np.ndarray) -> None:
    """`present` are the classes that the table has rows of, usable or not."""
    settings, sizes, counted = cases.settings, cases.sizes, cases.counted
    if not settings.scores:  # A model learns from rows, however many cases each stands for.
        sizes, counted = np.bincount(cases.y, minlength=len(cases.classes)), "rows"
    if sizes.sum() < MIN_CASES:
        cause = (
            f"There are too few {counted}: {sizes.sum():.0f} can be used, and a study needs at "
            f"least {MIN_CASES}."
        )
        raise InputError(" ".join([cause, *map(str, cases.warnings)]), "Add rows.")
    rarest = present[sizes[present].argmin()]
    if sizes[rarest] < MIN_CASES_A_CLASS:
        raise InputError(
            f"The class {quoted(cases.classes[rarest])} of {quoted(settings.target)} has too few "
            f"{counted} to split: {sizes[rarest]:.0f}, where {MIN_CASES_A_CLASS} are needed.",
            "Add rows, mend its spelling, leave it out, or choose which values count as positive.",
            "ignore_outcome",
        )
    if not settings.scores and not cases.features:
        raise InputError(
            "No column is left to predict from.",
            "Add features, change a column's type, or name a column of scores.",
            "scores",
        )
