"""An outcome that is a quantity to plan for: its numbers, and the settings that apply to it."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from elicitation.errors import InputError
from elicitation.study.data.actions import Pricing
from elicitation.study.data.role_columns import LARGEST_AMOUNT
from elicitation.tables import (
    Kind,
    Table,
    at_limits,
    folded,
    quantities,
    quoted,
    table_from_frame,
    unreadable,
)
from metrics.decisions.decision import Harm
from metrics.quantity import PLANNING, RAN_SHORT

_APPLY = {"target", "quantity", "scores", "at_most", "confidence", "ignore", "seed"}
_APPLY |= {"time", "split_by", "weight", "weights_are"}


class QuantityPricing(Pricing):
    @classmethod
    def checked(cls, settings: Any) -> Pricing:
        """Refuse the settings that have no meaning for a quantity."""
        if settings.labels:
            raise InputError("A quantity has one outcome.", "Name only one column.", "target")
        if len(settings.scores) > 1:
            raise InputError("A quantity has one forecast.", "Name only one column.", "scores")
        for each in fields(settings):
            if each.name not in _APPLY and getattr(settings, each.name) != each.default:
                cause = f"The setting {quoted(each.name)} does not apply to a quantity."
                raise InputError(cause, "Do without it.", each.name)
        return cls(PLANNING, {}, {})

    def fee_of(self, action: str) -> Harm:
        if folded(action) != "short":
            remedy = "Cap the share of cases that run short, as in short=5%."
            raise InputError(f"A quantity has no {quoted(action)} to cap.", remedy, "at_most")
        return RAN_SHORT


def read_quantity(table: Table, name: str, pending: np.ndarray) -> np.ndarray:
    """Return the outcome's numbers, with NaN for a gap or a `pending` row. Refuse other text."""
    column = table.column(name)
    cells, as_numbers = table.cells[column.name], replace(column, kind=Kind.NUMBER, yes_no=False)
    values = quantities(cells, as_numbers)
    wrong = (unreadable(cells, as_numbers) & ~pending) | at_limits(cells, as_numbers)
    for row in np.flatnonzero(wrong | (np.abs(values) > LARGEST_AMOUNT))[:1]:
        raise InputError(
            f"The outcome {quoted(column.name)} holds {quoted(str(cells.iloc[row]))} on line "
            f"{table.lines[row]:,}, which is not a number to plan for.",
            "Correct such cells, empty them to leave their rows out, or choose another column.",
            "target",
        )
    if column.doubt and pending.any():  # Only what is still in doubt without them matters.
        column = table_from_frame(cells[~pending].to_frame()).column(column.name)
    column.require_clear()
    return values
