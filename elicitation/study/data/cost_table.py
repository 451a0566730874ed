"""The owner's table of what each action costs on a case of each outcome."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.actions import (
    LARGEST_COST,
    MAX_ACTIONS,
    NO_LABEL,
    Action,
    Pricing,
    checked_name,
    fee_name,
    require_distinct,
)
from elicitation.tables import (
    Kind,
    Table,
    folded,
    names_listed,
    quantities,
    quoted,
    table_from_frame,
)
from metrics.decisions.decision import Decision, HarmSpec


@dataclass(frozen=True)
class CostTable:
    """What each action costs on a case of each outcome, by `[outcome][action]`."""

    outcomes: tuple[str, ...]
    actions: tuple[str, ...]
    cells: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        most = max(MAX_ACTIONS, len(self.outcomes) + MAX_ACTIONS * (len(self.outcomes) > 2))
        require_distinct([checked_name(name, "costs") for name in self.actions], most, "costs")

    @classmethod
    def of(cls, given: CostTable | Table | pd.DataFrame) -> CostTable:
        """Read a table whose first column, or a frame's index, holds the outcomes."""
        if isinstance(given, CostTable):
            return given
        if isinstance(given, pd.DataFrame):
            is_numbered = given.index.name is None and pd.api.types.is_integer_dtype(given.index)
            return cls.of(table_from_frame(given if is_numbered else given.reset_index()))
        first, *others = (column.name for column in given.columns)
        outcomes = tuple(given.cells[first].fillna(NO_LABEL).str.strip())

        def costs_of(name: str) -> list[float]:
            column, cells = given.column(name), given.cells[name].fillna("")
            costs = quantities(cells, replace(column, kind=Kind.NUMBER, yes_no=False))
            for outcome, cell, cost in zip(outcomes, cells, costs, strict=True):
                what = f"The cost of {quoted(name)} for {quoted(outcome)}"
                if not abs(cost) <= LARGEST_COST or re.search("[%<>]", cell):
                    cause = f"{what} is {quoted(cell) if cell.strip() else 'empty'}."
                    raise InputError(cause, "Give a number, if only 0.", "costs")
                if column.doubt and re.search(r"[.,]\d{3}", cell):
                    cause = f"{what} is {quoted(cell)}, which can be read in two ways."
                    remedy = "Write it without a thousands separator, or with four decimals."
                    raise InputError(cause, remedy, "costs")
            return costs.tolist()

        def as_typed(name: str) -> str:
            """The reader numbers a name that is repeated, and makes up one that is missing."""
            is_made_up = any(quoted(name) in note.text for note in given.notes)
            return re.sub(r"(^column)?_\d+$", "", name) if is_made_up else name

        cells = tuple(zip(*map(costs_of, others), strict=True))
        return cls(outcomes, tuple(map(as_typed, others)), cells)

    def in_order_of(self, outcomes: Sequence[str], key: Callable[[str], str]) -> CostTable:
        """The table with exactly these rows. If each outcome is also an action, those come first.

        Names with the same `key` are spellings of one.
        """
        wanted, rows = list(map(key, outcomes)), list(map(key, self.outcomes))
        faults = {
            "has no row for": [name for name in outcomes if key(name) not in rows],
            "has a row for the unknown": [x for x in self.outcomes if key(x) not in wanted],
            "has two rows for": [x for x in self.outcomes if rows.count(key(x)) > 1][:1],
        }
        for fault, names in faults.items():
            if names:
                remedy = f"Its first column must hold {names_listed(outcomes, 12)}, once each."
                raise InputError(
                    f"The cost table {fault} {names_listed(names, 12)}.", remedy, "costs"
                )

        columns, names = list(map(key, self.actions)), list(self.actions)
        order = list(range(len(columns)))
        if set(wanted) <= set(columns):
            first = [columns.index(each) for each in wanted]
            order = first + [place for place in order if place not in first]
        cells = np.array(self.cells)[np.ix_([rows.index(each) for each in wanted], order)]
        actions = tuple(names[place] for place in order)
        return CostTable(tuple(outcomes), actions, tuple(map(tuple, cells.tolist())))

    def pricing(self, labels: Sequence[str], capped: Collection[str]) -> Pricing:
        """The rows must be in order: the classes, or else no label and then each label.

        A negative cost is a gain. A row's largest is kept apart, and its harms count from there.
        """
        gains = np.maximum(0 - np.min(self.cells, axis=1), 0.0)
        pricing = self._harms(self.cells + gains[:, None], labels, capped)
        decision = replace(pricing.decision, gains=tuple(gains.tolist()) if gains.any() else ())
        return replace(pricing, decision=decision)

    def _harms(self, cells: np.ndarray, labels: Sequence[str], capped: Collection[str]) -> Pricing:
        # A case pays for each of its labels, so those rows hold no fee that is paid once.
        fees = np.zeros(len(self.actions)) if labels else cells.min(axis=0)
        cells -= fees
        if len(cells) > 2 and not labels:
            return self._among_classes(cells, fees, set(map(folded, capped)))

        misses = cells[1:].max(axis=1)
        stops = 1 - cells[1:] / np.where(misses > 0, misses, 1)[:, None]
        parts = stops.mean(axis=0).tolist(), fees.tolist(), cells[0].tolist()
        actions = list(map(Action, self.actions, *parts))
        pricing = Pricing.of(actions, capped, {}, labels, stops if labels else None)
        return pricing.knowing(zip(labels or ["miss"], misses.tolist(), strict=True))

    def _among_classes(self, cells: np.ndarray, fees: np.ndarray, capped: set[str]) -> Pricing:
        specs = {
            HarmSpec((true, action), ((true, action, 1.0),)): cells[true, action]
            for true, action in np.argwhere(cells).tolist()
        }
        for action, name in enumerate(self.actions):
            if fees[action] or folded(name) in capped:
                every_class = tuple((true, action, 1.0) for true in range(len(cells)))
                specs[HarmSpec(fee_name(name), every_class)] = fees[action]
        if not specs:
            raise InputError("Nothing in the cost table costs anything.", "Fill it in.", "costs")
        decision = Decision(len(cells), self.actions, tuple(specs), tuple(range(len(self.actions))))
        return Pricing(decision, {spec.name: float(cost) for spec, cost in specs.items()}, {})
