"""A limited number of places for one action, which go to the rows where that action saves most."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.typed_numbers import Number
from elicitation.study.rules.rows import Rows
from elicitation.study.rules.rules import Rule
from elicitation.tables import names_listed, quoted
from elicitation.tables.model import find_name

Capacity = Mapping[str, Any] | str | Sequence[str]
"""An action with its number of places: `{"review": 100}` or, as it is typed, "review=100"."""


def read_capacity(capacity: Capacity, names: Sequence[str]) -> tuple[int, int]:
    """Return the index of the action among `names`, and its number of places."""
    if isinstance(capacity, Mapping):
        capacity = [f"{name}={places}" for name, places in capacity.items()]
    typed, *others = capacity if isinstance(capacity, list | tuple) else [capacity]
    if others:
        raise InputError("Only one action can have a capacity.", "Give the scarcest.", "capacity")
    name, _, number = str(typed).rpartition("=")
    if not (name and number.strip()):
        cause = f"The capacity {quoted(str(typed))} does not name an action and a number of rows."
        raise InputError(cause, f"Give both, as in {names[-1]}=100.", "capacity")
    if (action := find_name(name, names)) is None:
        remedy = f"Choose among {names_listed(names, 10)}."
        raise InputError(f"The rule has no action {quoted(name)}.", remedy, "capacity")
    return action, int(Number("capacity", "The capacity", whole=True).read(number) or 0)


def within_capacity(rule: Rule, rows: Rows, action: int, places: int) -> tuple[np.ndarray, Any]:
    """Return each row's action, and the priority of the rows that the rule would give `action`.

    The priority is 1 for the row where that action saves most over the next best one, and the
    earlier row wins a tie. A row whose priority is past the `places` gets its next best action.
    """
    actions = rule.decide(rows)
    wanting = np.flatnonzero(actions == action)
    try:
        costs = rule.expected_costs(rows)[wanting]
    except NotImplementedError:
        cause = "This rule has no expected costs to rank the rows by, so it takes no capacity."
        raise InputError(cause, "Use a classifier that gives probabilities.", "capacity") from None
    others = np.array([each for each in rule.decision.preference if each != action])
    savings = _rounded(costs[:, others] - costs[:, [action]])
    ranked = np.argsort(-savings.min(axis=1), kind="stable")
    waiting = ranked[places:]
    actions[wanting[waiting]] = others[savings[waiting].argmin(axis=1)]
    priority = pd.Series(range(1, len(ranked) + 1), wanting[ranked], dtype="Int64")
    return actions, priority.reindex(range(len(actions))).array


def _rounded(values: np.ndarray) -> np.ndarray:
    """Keep twelve significant digits, so that floating point settles no tie."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(fractions.round(12), exponents)
