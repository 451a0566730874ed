"""From the outcome column's values to numbered classes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice
from elicitation.study.data.polarity import told_by_words
from elicitation.study.data.settings import Settings
from elicitation.tables import Kind, Table, folded, listed, parse, quoted

MAX_CLASSES, _MOST_VALUES = 10, 10_000
ANY_OTHER = "any other"
"""The negative class's name, where it pools several values."""
_LIKELY_NAME = re.compile(r"target|label|class|outcome|y|diagnosis|churn|(is_?)?(fraud|spam)")


def labels(table: Table, name: str) -> pd.Series:
    """The column as categories, in order, with spellings of one value merged."""
    column = table.column(name)
    if column.kind is Kind.NUMBER and not column.doubt:
        values = parse(table.cells[column.name], column).astype("category")
        if len(values.cat.categories) <= _MOST_VALUES:  # More are only counted, then refused.
            return values.cat.rename_categories(lambda v: np.format_float_positional(v, trim="-"))
        return values
    return parse(table.cells[column.name], replace(column, kind=Kind.CATEGORY)).astype("category")


def label_key(label: str) -> str:
    """What is left of a label without its case, width, padding, quotes, joiners and full stop.

    >>> [label_key(label) for label in (" Not_Paid", ">50K.", "+01.0", "'ｙｅｓ'", "-1")]
    ['not paid', '>50k', '1', 'yes', '-1']
    """
    text = folded(unicodedata.normalize("NFKC", label)).strip("'\" ")
    text = re.sub(r"^\+?(-?)0*(\d+)(?:[.,]0*)?$", r"\1\2", text)
    text = re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", " ", text)
    return re.sub(r"(?<=\w)\.$", "", text)


def guess_target(table: Table) -> str:
    """The last column with a telling name or, failing that, the last with few values."""
    few = [c for c in table.columns if 2 <= c.distinct <= MAX_CLASSES] or table.columns
    telling = [c for c in few if _LIKELY_NAME.fullmatch(folded(c.name))]
    return (telling or few)[-1].name


def suggest_positive(values: pd.Series) -> str | None:
    """Of two values, the one whose words make it the condition. None means that one must ask."""
    return told_by_words(*values.cat.categories)


def guess_positive(values: pd.Series) -> tuple[str, Notice]:
    """The positive one of two values where nobody can be asked, and a warning that says which."""
    positive, why = suggest_positive(values), ""
    if positive is None:
        sizes = {value: (values == value).sum() for value in values.cat.categories}
        other, positive = sorted(sizes, key=lambda value: -sizes[value])
        why = ", only because it is the rarer" if sizes[positive] < sizes[other] else ""
    text = (
        f"{quoted(positive)} in {quoted(str(values.name))} is taken as the positive outcome{why}. "
        "If that is wrong, choose the other."
    )
    return positive, Notice(text, "positive")


def classes_in(
    table: Table, settings: Settings
) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...]]:
    """As `number_classes`. A value that is not found may have been garbled by the encoding."""
    try:
        return number_classes(labels(table, settings.target), settings.positive)
    except InputError as error:
        guessed = any(note.setting == "encoding" for note in table.notes)
        if guessed and not "".join(settings.positive).isascii():
            raise table.misread(error.cause) from error
        raise


def number_classes(
    values: pd.Series, positive: Sequence[str]
) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...]]:
    """Each row's class (−1 if missing), the classes' names, and the positive values."""
    present, name = list(values.cat.categories), quoted(str(values.name))
    if len(present) < 2:
        holds = f"only one class, {quoted(present[0])}" if present else "no values"
        raise InputError(
            f"The outcome {name} holds {holds}.",
            "Use rows with at least two outcomes, or choose another column.",
            "target",
        )
    if len(present) > (_MOST_VALUES if positive else MAX_CLASSES):
        raise InputError(
            f"The outcome {name} has {len(present):,} different values, over the limit of "
            f"{MAX_CLASSES} classes.",
            "Choose another column, or the values that count as positive.",
            "positive",
        )
    codes = values.cat.codes.to_numpy().astype(np.int16)
    if len(present) > 2 and not positive:
        return codes, tuple(present), ()

    wanted = positive or [guess_positive(values)[0]]
    chosen = {found for value in wanted for found in _spellings_of(value, present, name)}
    yes = [value for value in present if value in chosen]
    no = [value for value in present if value not in chosen]
    if not no:
        raise InputError(
            f"Every value of {name} counts as positive, which leaves only one class.",
            "Leave at least one value out.",
            "positive",
        )
    y = np.where(codes < 0, -1, values.isin(yes)).astype(np.int16)
    classes = no[0] if len(no) == 1 else ANY_OTHER, " or ".join(yes)
    return y, classes, tuple(yes)


def _spellings_of(wanted: str, present: list[str], name: str) -> list[str]:
    """The values that say the same. One left among the others would pass for a negative."""
    alike = [value for value in present if label_key(value) == label_key(wanted)]
    if alike == present:  # Nothing else tells the classes apart.
        alike = [value for value in present if folded(value) == folded(wanted)]
    if alike:
        return alike
    raise InputError(
        f"The outcome {name} has no value {quoted(wanted)}.",
        f"Choose among {listed([quoted(value) for value in present], 10)}.",
        "positive",
    )
