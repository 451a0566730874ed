"""Whether a rule treats groups alike, on the out-of-fold scores."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from elicitation.study.models.dataset import Dataset
from elicitation.study.models.scored import DataSummary
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.tables import Kind, parse
from metrics import Confusion
from metrics.sweep import Sweep

SMALL, _MOST_GROUPS, _Z_90 = 30, 12, 1.645


@dataclass(frozen=True)
class Rate:
    """A share with its 90% Wilson interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, share: float, cases: float) -> "Rate | None":
        if not cases:
            return None
        centre, scale = share + _Z_90**2 / (2 * cases), 1 + _Z_90**2 / cases
        half = _Z_90 * np.sqrt(share * (1 - share) / cases + (_Z_90 / (2 * cases)) ** 2)
        return cls(float(share), float((centre - half) / scale), float((centre + half) / scale))


@dataclass(frozen=True)
class Group:
    name: str
    confusion: Confusion
    caught: Rate | None
    false_alarms: Rate | None
    small: bool


def grouping_columns(scoring: DataSummary) -> list[str]:
    """Those with a few values come first."""
    columns = [
        use.column
        for use in scoring.uses
        if use.column.kind in (Kind.CATEGORY, Kind.NUMBER) and not use.column.doubt
        if use.role not in ("outcome", "score", "weight") and use.column.distinct > 1
    ]
    return [c.name for c in sorted(columns, key=lambda column: column.distinct > _MOST_GROUPS)]


def by_group(dataset: Dataset, name: str, rule: ThresholdRule) -> list[Group]:
    found = []
    for label, sweep, (negatives, positives) in _sweeps(dataset, name, rule.score):
        c = sweep.at(rule.rising)
        caught, alarms = Rate.of(c.recall, positives), Rate.of(c.false_alarm_rate, negatives)
        found.append(Group(label, c, caught, alarms, min(positives, negatives) < SMALL))
    return found


@lru_cache(2)
def _sweeps(dataset: Dataset, name: str, score: str | None) -> list[tuple[str, Sweep, np.ndarray]]:
    """Each group's sorted scores, and how many separate cases its two classes are worth."""
    scores, used = dataset.scores, dataset.scores.tuning > 0
    column = dataset.scoring.column(name)
    cells = dataset.cells()[name].iloc[scores.rows[used]]
    if column.kind is Kind.NUMBER and column.distinct > _MOST_GROUPS:
        quarters = pd.qcut(parse(cells, column), 4, duplicates="drop")
        ends = parse(cells, column).groupby(quarters, observed=False).agg(["min", "max"])
        labels = quarters.map({i: f"{a:g} to {b:g}" for i, (a, b) in ends.iterrows()})
        order = [str(label) for label in labels.dropna().sort_values().unique()]
    else:
        labels = parse(cells, replace(column, kind=Kind.CATEGORY))
        order = sorted(labels.value_counts().index[:_MOST_GROUPS])
    labels = labels.astype("str")
    parts = {label: labels == label for label in order}
    parts |= {"(other)": labels.notna() & ~labels.isin(order), "(missing)": labels.isna()}
    found = []
    for label, member in parts.items():
        rows = np.flatnonzero(used)[member.to_numpy()]
        if len(rows):
            y, weights = scores.y[rows], scores.tuning[rows]
            sweep = Sweep.from_scores(y, dataset.scores_of(ThresholdRule(0, score))[rows], weights)
            found.append((label, sweep, dataset.worth(rows, weights)))
    return found
