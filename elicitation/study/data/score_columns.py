"""Which columns hold the owner's own scores, and which class each of them is for."""

import re
from collections.abc import Sequence

from elicitation.errors import InputError
from elicitation.tables import Column, Kind, Table, listed, parse, quoted

MAX_SCORES = 10
_NAMED_LIKE_A_SCORE = re.compile(r"score|prob|pred|risk|chance|^p([_.(]|$)", re.IGNORECASE)
_JOINER = r"[\s_.-]"
# After punctuation, or as in "p1" and "probUrgent". Not so "nonurgent", or the 0 of "p10".
_WORD_START = r"(?:(?<![^\W_])|(?<=[^\W\d])(?=\d)|(?-i:(?<=[a-z])(?=[A-Z])))"


def guess_scores(table: Table, classes: Sequence[str] = ()) -> tuple[str, ...]:
    """Columns of numbers from 0 to 1 that are named like a model's output.

    Given three or more `classes`, it is one column for each of them, in their order, or none.
    Given the negative and the positive class, the chances of the negative are passed over.
    """

    def named_like_one(column: Column) -> bool:
        many = len(classes) > 2
        return bool(_NAMED_LIKE_A_SCORE.search(column.name)) or (
            many and class_of(column.name, classes) is not None
        )

    found = [c.name for c in table.columns if named_like_one(c) and _holds_chances(table, c)]
    if len(classes) > 2:
        return _one_for_each(found, classes)
    if len(classes) == 2 and any(class_of(name, classes) == classes[1] for name in found):
        found = [name for name in found if class_of(name, classes) != classes[0]]
    return tuple(found[:MAX_SCORES])


def _holds_chances(table: Table, column: Column) -> bool:
    if column.kind is not Kind.NUMBER or column.distinct <= 2:
        return False
    return bool(parse(table.cells[column.name], column).dropna().between(0, 1).all())


def _one_for_each(names: list[str], classes: Sequence[str]) -> tuple[str, ...]:
    """The columns named like scores if they make a set, or else all that end in a class."""
    for tried in (filter(_NAMED_LIKE_A_SCORE.search, names), names):
        by_class = _by_class(list(tried), classes)
        if all(len(columns) == 1 for columns in by_class.values()):
            return tuple(columns[0] for columns in by_class.values())
    return ()


def class_of(name: str, classes: Sequence[str]) -> str | None:
    """The class that a column's name ends in. Of several, it is the longest.

    >>> [class_of(name, ["urgent", "not urgent"]) for name in (".pred_Urgent", "p_not_urgent", "p")]
    ['urgent', 'not urgent', None]
    """
    endings = {label: _ending(label).search(name) for label in classes}
    starts = {label: ending.start() for label, ending in endings.items() if ending}
    return min(starts, key=starts.__getitem__, default=None)


def _ending(label: str) -> re.Pattern[str]:
    """The label at the end of a name, in any case, and however its words are joined."""
    run_together = re.sub(rf"(?<=[^\W\d]){_JOINER}+(?=\w)", "", label)
    spelling = f"{_JOINER}*".join(map(re.escape, run_together))
    return re.compile(rf"{_WORD_START}{spelling}(?:\.0)?[)\]]?$", re.IGNORECASE)


def _by_class(names: Sequence[str], classes: Sequence[str]) -> dict[str, list[str]]:
    owners = {name: class_of(name, classes) for name in names}
    return {label: [name for name in names if owners[name] == label] for label in classes}


def in_class_order(names: Sequence[str], classes: Sequence[str]) -> tuple[str, ...]:
    """The score columns of three or more classes, one for each, or else a refusal."""
    by_class = _by_class(names, classes)
    strays = [name for name in names if class_of(name, classes) is None]
    lacking = [label for label, columns in by_class.items() if not columns]
    faults = [
        f"{_named(columns)} each end in {quoted(label)}"
        for label, columns in by_class.items()
        if len(columns) > 1
    ]
    if strays:
        faults.append(f"no class is named by {_named(strays)}")
    if lacking:
        faults.append(f"there is none for {_named(lacking)}")
    if faults:
        raise InputError(
            f"Each of the {len(classes)} classes needs one column of scores, but "
            f"{', and '.join(faults)}.",
            "For two classes, choose which values count as positive. Otherwise name one column "
            f"for each of {_named(classes)}, ending in its class as {quoted(f'p_{classes[0]}')} "
            "does.",
            "scores",
        )
    return tuple(columns[0] for columns in by_class.values())


def _named(names: Sequence[str]) -> str:
    return listed([quoted(name) for name in names], MAX_SCORES)
