"""Signs that a study's results should not be taken at face value."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from elicitation.study.data.cases import Cases
from elicitation.study.data.splits import Split
from elicitation.tables import Column, Kind, named_as_identifier, quoted
from metrics import Boundary

_SAMPLE_A_CLASS, _GIVES_AWAY, _MANY_COPIES, _FIRM, _FEW_KINDS = 5000, 0.93, 0.1, 100, 20


def above_chance(auc: float, positives: float, negatives: float) -> int:
    """1 if scores rank clearly better than chance, −1 if clearly worse, and otherwise 0.

    >>> above_chance(0.6, 500, 500), above_chance(0.6, 10, 500), above_chance(0.1, 50, 50)
    (1, 0, -1)
    """
    noise = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return int(np.sign(auc - 0.5)) if abs(auc - 0.5) > max(2 * noise, 0.01) else 0


def about_cases(cases: Cases, frame: pd.DataFrame) -> Iterator[str]:
    target, sizes = quoted(cases.settings.target), cases.sizes
    if sizes.min() < _FIRM:
        yield (
            f"Only {sizes.min():.0f} cases have {quoted(cases.classes[sizes.argmin()])} in "
            f"{target}, too few for a firm answer. Mind the ranges, and add cases if you can."
        )
    rng = np.random.default_rng(0)
    by_class = (rng.permutation(np.flatnonzero(cases.y == c)) for c in range(len(sizes)))
    sample = rng.permutation(np.concatenate([rows[:_SAMPLE_A_CLASS] for rows in by_class]))
    for column in cases.features:
        if _gives_away(frame[column.name].iloc[sample], column, cases.y[sample]):
            yield (
                f"The column {quoted(column.name)} nearly gives away {target} on its own. If it is "
                "only known afterwards, the results are too good: leave it out (--ignore)."
            )
    if cases.features and cases.groups is None:
        for column in cases.features:
            if named_as_identifier(column.name) and column.distinct > _FEW_KINDS:
                yield (
                    f"The column {quoted(column.name)} looks like an identifier, but its values "
                    "repeat, so it is used as a feature. If it names a person or an account, the "
                    "results may be too good: make it the group column (--group)."
                )
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy() + cases.y.astype("uint64")
        copies = len(rows) - len(pd.unique(rows))
        if copies > _MANY_COPIES * len(rows):
            yield (
                f"{copies:,} of {len(rows):,} rows are duplicates: they repeat another row's "
                f"features and {target}. If they are the same cases, the results are too good: "
                "remove them, or name a group column (--group)."
            )


def about_split(cases: Cases, split: Split) -> Iterator[str]:
    if unused := int(((split.training == 0) & (split.held_out == 0)).sum()):
        group, time = (quoted(str(name)) for name in (cases.settings.split_by, cases.settings.time))
        yield (
            f"{unused:,} of {len(cases.y):,} rows are not used. Their {group} has rows both before "
            f"and after the cut in {time}, and can keep those of only one side."
        )


def _gives_away(values: pd.Series, column: Column, y: np.ndarray) -> bool:
    """Whether the column tells each class from the rest, by its order or by its values."""

    def by_order(member: np.ndarray) -> float:
        if column.kind not in (Kind.NUMBER, Kind.DATE):
            return 0
        ranks = values.rank().fillna(0).to_numpy()
        return max(Boundary.from_scores(member, sign * ranks).separation for sign in (1, -1))

    def by_value(member: np.ndarray) -> float:
        # Each half is judged by the other, or any column of unique values would pass.
        codes, half = pd.factorize(values, use_na_sentinel=False)[0], np.arange(len(y)) % 2
        balanced = np.where(member, 1 / member.sum(), -1 / (~member).sum())
        votes = np.array([np.bincount(codes, balanced * (half == side)) for side in (1, 0)])
        return Boundary.from_scores(member, np.sign(votes[half, codes])).separation

    members = (y == label for label in range(1, y.max() + 1))
    return all(max(by_order(member), by_value(member)) >= _GIVES_AWAY for member in members)


def about_signal(
    name: str | None, signal: int, reversed_already: bool, condition: str
) -> list[str]:
    scores = f"The scores in {quoted(name)}" if name else "The model's scores"
    if signal > 0:
        return []
    if signal < 0 and name:
        end, remedy = ("high", "Do not reverse") if reversed_already else ("low", "Reverse")
        return [
            f"{scores} run backwards: {end} scores mean {condition}. {remedy} them (--reverse)."
        ]
    return [
        f"{scores} carry no signal: they tell the outcomes apart no better than a coin does, so "
        "there is no real trade-off to ask about. Check the outcome, or add columns or rows."
    ]
