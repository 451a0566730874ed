"""From the outcome column's values to numbered classes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.tables import Kind, Table, folded, listed, parse, quoted

MAX_CLASSES = 10
_YES, _NO = {"1", "yes", "y", "true", "t", "positive", "pos"}, {"0", "-1", "no", "n", "false", "f"}
_LIKELY_NAME = re.compile(r"target|label|class|outcome|y|diagnosis|churn|(is_?)?(fraud|spam)")


def labels(table: Table, name: str) -> pd.Series:
    """The column as categories, in order, with spellings of one value merged."""
    column = table.column(name)
    if column.kind is Kind.NUMBER and not column.doubt:
        values = parse(table.cells[column.name], column).astype("category")
        if len(values.cat.categories) <= 10_000:  # Beyond that it is only counted, then refused.
            return values.cat.rename_categories(lambda v: np.format_float_positional(v, trim="-"))
        return values
    return parse(table.cells[column.name], replace(column, kind=Kind.CATEGORY)).astype("category")


def guess_target(table: Table) -> str:
    """The last column with a telling name or, failing that, the last with few values."""
    few = [c for c in table.columns if 2 <= c.distinct <= MAX_CLASSES] or table.columns
    return ([c for c in few if _LIKELY_NAME.fullmatch(folded(c.name))] or few)[-1].name


def suggest_positive(values: pd.Series) -> str:
    """Of two values, the one that says yes or, failing that, the rarer."""
    commoner, rarer = sorted(values.cat.categories, key=lambda v: -(values == v).sum())
    says_yes = folded(commoner) in _YES and folded(rarer) in _NO | {"negative", "neg"}
    return commoner if says_yes else rarer


def number_classes(
    values: pd.Series, positive: Sequence[str]
) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...]]:
    """Each row's class (−1 if missing), the classes' names, and the positive values."""
    present, name = list(values.cat.categories), quoted(str(values.name))
    if len(present) < 2:
        holds = f"only one class, {quoted(present[0])}" if present else "no values"
        raise InputError(
            f"The outcome {name} holds {holds}. "
            "Use rows with at least two outcomes, or choose another column (--target)."
        )
    if len(present) > (10_000 if positive else MAX_CLASSES):
        raise InputError(
            f"The outcome {name} has {len(present):,} different values, over the limit of "
            f"{MAX_CLASSES} classes. Choose the values that count as positive (--positive), "
            "or another column (--target)."
        )
    codes = values.cat.codes.to_numpy().astype(np.int16)
    if len(present) > 2 and not positive:
        return codes, tuple(present), ()
    chosen = {_find(wanted, present, name) for wanted in positive or [suggest_positive(values)]}
    if len(chosen) == len(present):
        raise InputError(
            f"Every value of {name} counts as positive, which leaves only one class. "
            "Leave at least one value out (--positive)."
        )
    yes, no = ([v for v in present if (v in chosen) == side] for side in (True, False))
    y = np.where(codes < 0, -1, values.isin(yes)).astype(np.int16)
    return y, (no[0] if len(no) == 1 else "any other", " or ".join(yes)), tuple(yes)


def _find(wanted: str, present: list[str], name: str) -> str:
    def key(text: str) -> str:
        return re.sub(r"^\+?(-?\d+)(\.0*)?$", r"\1", folded(text).strip("'\""))

    for value in present:
        if key(value) == key(wanted):
            return value
    raise InputError(
        f"The outcome {name} has no value {quoted(wanted)}. "
        f"Choose among {listed([quoted(value) for value in present], 10)} (--positive)."
    )
