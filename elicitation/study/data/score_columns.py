"""The owner's own scores: their columns, the class that each is for, and today's threshold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from elicitation.errors import InputError
from elicitation.study.data.role_columns import ROUNDING, adds_up, read_scores
from elicitation.study.data.settings import Settings
from elicitation.study.data.typed_numbers import Threshold
from elicitation.tables import Column, Kind, Table, names_listed, parse, quoted, spelled

MAX_SCORES = 10
_NAMED_LIKE_A_SCORE = re.compile(r"score|prob|pred|risk|chance|^p([_.(]|$)", re.IGNORECASE)
_JOINER = r"[\s_.-]"
# After punctuation, or as in "p1" and "probUrgent". Not so "nonurgent", or the 0 of "p10".
_WORD_START = r"(?:(?<![^\W_])|(?<=[^\W\d])(?=\d)|(?-i:(?<=[a-z])(?=[A-Z])))"
_WORD_END = r"(?:(?![^\W_])|(?-i:(?<=[a-z\d])(?=[A-Z])))"
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")


def guess_scores(table: Table, classes: Sequence[str] = ()) -> tuple[str, ...]:
    """Return the columns of numbers from 0 to 1 that are named like a model's output.

    For three or more `classes`, that is one column for each, or none. For a negative and a positive
    class, the probabilities of the negative are passed over.
    """
    many = len(classes) > 2
    found = [
        column.name
        for column in table.columns
        if _NAMED_LIKE_A_SCORE.search(column.name) or (many and class_of(column.name, classes))
        if _holds_probabilities(table, column)
    ]
    if many:
        return _one_for_each(table, found, classes)
    if len(classes) == 2 and any(class_of(name, classes) == classes[1] for name in found):
        found = [name for name in found if class_of(name, classes) != classes[0]]
    return tuple(found[:MAX_SCORES])


def _holds_probabilities(table: Table, column: Column) -> bool:
    if column.kind is not Kind.NUMBER or column.distinct <= 2:
        return False
    values = parse(table.cells[column.name], column).dropna()
    return bool(values.between(-ROUNDING, 1 + ROUNDING).all())


def _one_for_each(table: Table, names: list[str], classes: Sequence[str]) -> tuple[str, ...]:
    """Return the columns named like scores if they make a set, or else all that name a class."""
    for tried in (list(filter(_NAMED_LIKE_A_SCORE.search, names)), names):
        by_class = _by_class(tried, with_empty_classes(table, tried, classes) or classes)
        if all(len(columns) == 1 for columns in by_class.values()):
            return tuple(columns[0] for columns in by_class.values())
    return ()


def class_of(name: str, classes: Sequence[str]) -> str | None:
    """Return the class in a column's name. Of several it is the last, and then the longest.

    >>> names = ".pred_Urgent", "p_not_urgent", "urgent_score", "p"
    >>> [class_of(name, ["urgent", "not urgent"]) for name in names]
    ['urgent', 'not urgent', 'urgent', None]
    """
    places = {label: place for label in classes if (place := _place_of(label, name))}
    return max(places, key=lambda label: (places[label][1], -places[label][0]), default=None)


def _place_of(label: str, name: str) -> tuple[int, int] | None:
    """Find the label's last place in a name, in any case, and however its words are joined."""
    run_together = re.sub(rf"(?<=[^\W\d]){_JOINER}+(?=\w)", "", label)
    spelling = f"{_JOINER}*".join(map(re.escape, run_together))
    found = re.finditer(rf"{_WORD_START}{spelling}(?:\.0)?{_WORD_END}", name, re.IGNORECASE)
    return max((match.span() for match in found), default=None)


def classes_named(table: Table, scores: Sequence[str], classes: Sequence[str]) -> set[str]:
    """Return the classes that are named by `scores`, or by other columns named like scores."""
    numbers = (column.name for column in table.columns if column.kind is Kind.NUMBER)
    names = [*scores, *filter(_NAMED_LIKE_A_SCORE.search, numbers)]
    return {label for name in names if (label := class_of(name, classes))}


def with_empty_classes(table: Table, names: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Return all the classes, if the score columns show that some have no rows. Otherwise none.

    They show it when one is named as the others are, but for another class, and all add up to 1.
    """
    by_class = _by_class(names, classes)
    strays = [name for name in names if class_of(name, classes) is None]
    if not strays or any(len(columns) != 1 for columns in by_class.values()):
        return []
    example = by_class[classes[0]][0]
    start, end = _place_of(classes[0], example) or (0, 0)
    named_alike = re.compile(f"{re.escape(example[:start])}(.+){re.escape(example[end:])}")
    empty = [match[1] for name in strays if (match := named_alike.fullmatch(name))]
    if len(empty) < len(strays):
        return []
    if not adds_up(np.column_stack([read_scores(table, name) for name in names])).all():
        return []
    every = [*classes, *empty]
    return sorted(every, key=float if all(map(_NUMERAL.fullmatch, every)) else None)


def _by_class(names: Sequence[str], classes: Sequence[str]) -> dict[str, list[str]]:
    owners = {name: class_of(name, classes) for name in names}
    return {label: [name for name in names if owners[name] == label] for label in classes}


def in_class_order(names: Sequence[str], classes: Sequence[str]) -> tuple[str, ...]:
    """Return one score column for each of three or more classes, or raise `InputError`."""
    by_class = _by_class(names, classes)
    strays = [name for name in names if class_of(name, classes) is None]
    lacking = [label for label, columns in by_class.items() if not columns]
    faults = [
        f"{names_listed(columns, MAX_SCORES)} each name {quoted(label)}"
        for label, columns in by_class.items()
        if len(columns) > 1
    ]
    if strays:
        faults.append(f"no class is named by {names_listed(strays, MAX_SCORES)}")
    if lacking:
        faults.append(f"there is none for {names_listed(lacking, MAX_SCORES)}")
    if faults:
        raise InputError(
            f"Each of the {len(classes)} classes needs one column of scores, but "
            f"{', and '.join(faults)}.",
            "For two classes, choose which values count as positive. Otherwise name one column "
            f"for each of {names_listed(classes, MAX_SCORES)}, such as "
            f"{quoted(f'p_{classes[0]}')}.",
            "scores",
        )
    return tuple(columns[0] for columns in by_class.values())


@dataclass(frozen=True, eq=False)
class ThresholdScale:
    """The scores that today's threshold applies to: the owner's first column, or else the model's.

    `scores` are as the table has them, and `cases` is the number of cases in each row.
    """

    column: Column | None = None
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    cases: np.ndarray = field(default_factory=lambda: np.empty(0))
    reverse: bool = False

    @classmethod
    def of(
        cls, column: Column | None, ranked: np.ndarray, weights: np.ndarray, settings: Settings
    ) -> "ThresholdScale":
        """`ranked` are the scores as a study keeps them, negated if low means positive."""
        reverse = bool(column and column.name in settings.reverse)
        cases = weights if settings.counts else np.ones(len(ranked))
        return cls(column, -ranked if reverse else ranked, cases, reverse)

    @property
    def threshold(self) -> Threshold:
        percent = bool(self.column and self.column.percent)
        return Threshold(
            "current_cut", "Today's threshold", blank="None", scores=self.scores, percent=percent
        )

    def effect_of(self, threshold: float) -> str:
        """Say how the threshold was read, and how many cases it flags."""
        flagged = self.scores <= threshold if self.reverse else self.scores >= threshold
        condition = f"the model's probability is {threshold:g}"
        if self.column:
            condition = f"{quoted(self.column.name)} is {spelled(threshold, self.column)}"
        side = "less" if self.reverse else "more"
        return (
            f"Today's threshold flags a case if {condition} or {side}: "
            f"{self.cases @ flagged:,.0f} of these {self.cases.sum():,.0f} cases."
        )
