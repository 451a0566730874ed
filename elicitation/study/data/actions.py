"""What the owner can do with a case and what that costs."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from elicitation.errors import InputError
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import (
    folded,
    names_listed,
    quoted,
)
from metrics.decisions.decision import ActionSpec, Decision, Harm, amount_of

Cost = float | str | None
"""A number, the name of the column that holds each case's, or None to have the experts asked."""

MAX_ACTIONS, _LONGEST_NAME, LARGEST_COST = 6, 60, 1e15
NO_LABEL = "none"
"""The outcome of a case that has none of several labels."""
_OTHER_HARMS = re.compile(
    r"miss|false_alarm|gap|flagged|recall(_gap)?|precision|impact_ratio"
    r"|(missed|needless|each) .*|.*_amount"
)


@dataclass(frozen=True)
class Action:
    """Something that can be done with a case.

    Parameters
    ----------
    name : str
    stops : float, default=0
        The share of a positive case's harm that it prevents.
    cost, needless : float, str or None, default=0
        What it costs on every case that gets it, and further on a negative one. Each is a number,
        the name of a column or, in a study, None to have the experts asked.
    changes_outcome : bool, default=None
        Whether it changes what later happens to a case, so that a check cannot see what would have
        happened. By default it does if it stops some of the harm, but not all.

    Examples
    --------
    >>> Action.parse("offer,stops=25%,cost=20") == Action("offer", stops=0.25, cost=20)
    True
    """

    name: str
    stops: float = 0.0
    cost: Cost = 0.0
    needless: Cost = 0.0
    changes_outcome: bool | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", checked_name(self.name, "actions"))
        if not (isinstance(self.stops, Real) and 0 <= float(self.stops) <= 1):
            cause = f"The action {quoted(self.name)} stops {self.stops} of the harm."
            raise InputError(cause, "Give a share from 0 to 1, such as 0.25 or 25%.", "actions")
        for part in ("cost", "needless"):
            if not isinstance(cost := getattr(self, part), str | None):
                _checked_cost(cost, f"The action {quoted(self.name)}", "actions")

    @classmethod
    def parse(cls, text: str) -> Action:
        """Read NAME[,stops=S][,cost=X][,needless=X]. A cost of "?" is left to be asked."""
        name, *parts = re.split(r"[,;]\s*(?=[\w-]+\s*=)", text)
        pairs = [part.split("=", 1) for part in parts]
        given = {folded(key).replace("-", "_"): value.strip() for key, value in pairs}
        readers: dict[str, Callable[[str], Any]] = {
            "stops": Number("actions", f"What {name} stops", most=1, out_of=1).read,
            "cost": typed_cost,
            "needless": typed_cost,
            "changes_outcome": {"yes": True, "no": False}.get,
        }
        is_clear = len(given) == len(parts) and set(given) <= set(readers) and all(given.values())
        is_clear &= given.get("changes_outcome", "no") in ("yes", "no")
        if not is_clear or re.search(r"=|[,;]\s*[\d.]", name):
            remedy = "Write it as offer,stops=25%,cost=20,needless=5, with each part at most once."
            raise InputError(f"{quoted(text)} is not an action.", remedy, "actions")
        return cls(name, **{key: readers[key](value) for key, value in given.items()})

    def with_columns(self, spelled: Callable[[str], Any]) -> Action:
        """The same action, with each column's name replaced."""
        costs = {"cost": self.cost, "needless": self.needless}
        return replace(self, **{key: spelled(x) for key, x in costs.items() if isinstance(x, str)})


def typed_cost(text: str, setting: str = "actions") -> Cost:
    """Text with no letter is a number, "?" and "ask" leave the cost open, and the rest a column."""
    if folded(text) in ("?", "ask"):
        return None
    if re.search(r"[^\W\d]", text) and not re.fullmatch(r"[\d.]+e[+-]?\d+", folded(text)):
        return text
    return Number(setting, "The cost").read(text)


def standard_actions(review: bool = False) -> tuple[Action, ...]:
    plain = Action("pass"), Action("flag", stops=1, needless=None)
    return (*plain, Action("review", stops=1, cost=None)) if review else plain


@dataclass(frozen=True)
class Pricing:
    """A decision, with the costs that are `known` and the column of each of its `amounts`."""

    decision: Decision
    known: dict[Harm, float]
    amounts: dict[str, str]

    @classmethod
    def of(
        cls,
        actions: Sequence[Action],
        capped: Collection[str],
        amounts: Mapping[str, str],
        labels: Sequence[str] = (),
        stops_of_labels: np.ndarray | None = None,
    ) -> Pricing:
        """Price the actions of two classes. One that is `capped` has a fee, if only of 0.

        Each action stops the same share of every label, unless `[label, action]` says otherwise.
        """
        require_distinct([action.name for action in actions], MAX_ACTIONS, "actions")
        order = _mildest_and_strongest_first(actions)
        actions, capped = [actions[place] for place in order], set(map(folded, capped))
        specs, costs = [], dict[str, Cost]({"miss": 0.0} if labels else {})
        for place, action in enumerate(actions):
            has_fee = action.cost != 0 or folded(action.name) in capped
            fee = fee_name(action.name) if has_fee else None
            needless = f"needless {action.name}" if action.needless != 0 else None
            if place == 1 and (needless or not fee):  # A limit on this action needs some price.
                needless = "false_alarm"
            specs.append(ActionSpec(action.name, action.stops, fee, needless))
            costs |= {h: x for h, x in ((fee, action.cost), (needless, action.needless)) if h}

        known: dict[Harm, float] = {}
        amounts = dict(amounts)
        for harm, cost in costs.items():
            if isinstance(cost, str):
                amounts[amount_of(harm)] = cost
                known |= {harm: 0.0, amount_of(harm): 1.0}
            elif cost is not None:
                known[harm] = float(cost)

        stops = [[action.stops for action in actions]] * len(labels)
        stops = stops if stops_of_labels is None else stops_of_labels[:, order].tolist()
        by_label = dict(zip(map(miss_of, labels), stops, strict=True))
        changing = tuple(i for i, action in enumerate(actions) if _changes(action, bool(labels)))
        decision = replace(Decision.of_actions(specs, amounts, by_label), changing=changing)
        return cls(decision, known, amounts)

    def knowing(self, costs: Iterable[tuple[str, float]]) -> Pricing:
        """The same, with these costs known too. A label's miss may go by the label's name."""
        harms = {folded(str(harm)): harm for harm in self.decision.harms}
        known = dict(self.known)
        for name, cost in costs:
            harm = harms.get(folded(miss_of(name))) or harms.get(folded(name))
            if harm is None:
                remedy = f"Choose among {names_listed(map(str, harms.values()), 12)}."
                raise InputError(f"There is no harm {quoted(name)}.", remedy, "known")
            known[harm] = _checked_cost(cost, f"The harm {quoted(name)}", "known")
        return replace(self, known=known)

    def fee_of(self, action: str) -> Harm:
        """The harm that counts an action's cases, on which its cap is set."""
        names = [folded(name) for name in self.decision.actions]
        fee = self.decision.fee_of(names.index(folded(action))) if folded(action) in names else None
        if fee is None:
            remedy = f"The actions are {names_listed(self.decision.actions, 12)}."
            raise InputError(f"There is no action {quoted(action)} to cap.", remedy, "at_most")
        return fee


def miss_of(label: str) -> str:
    """The harm of missing one of several labels."""
    return f"missed {label}"


def label_of(harm: Harm) -> str:
    return str(harm).removeprefix(miss_of(""))


def _mildest_and_strongest_first(actions: Sequence[Action]) -> list[int]:
    places = list(range(len(actions)))
    mildest = min(places, key=lambda place: actions[place].stops)
    places.remove(mildest)
    strongest = max(places, key=lambda i: (actions[i].stops, actions[i].needless != 0, i))
    places.remove(strongest)
    return [mildest, strongest, *places]


def _changes(action: Action, has_labels: bool) -> bool:
    """A label says what a case is, and no action changes that."""
    by_default = 0 < action.stops < 1 and not has_labels
    return by_default if action.changes_outcome is None else action.changes_outcome


def fee_name(action: str) -> str:
    """A fee is called as its action is, unless that could name another harm or a limit."""
    return f"each {action}" if _OTHER_HARMS.fullmatch(action) else action


def checked_name(name: Any, setting: str) -> str:
    name = " ".join(str(name).replace("\0", "").split())
    if not 0 < len(name) <= _LONGEST_NAME:
        remedy = f"Give each action a name of 1 to {_LONGEST_NAME} characters."
        raise InputError(f"An action is called {quoted(name)}.", remedy, setting)
    return name


def _checked_cost(cost: Any, what: str, setting: str) -> float:
    number = float(cost) if isinstance(cost, Real) else math.nan
    if not 0 <= number <= LARGEST_COST:
        raise InputError(f"{what} is said to cost {cost}.", "Give a number, 0 or more.", setting)
    return number


def require_distinct(names: Sequence[str], most: int, setting: str) -> None:
    times = Counter(map(folded, names))
    for name in names:
        if times[folded(name)] > 1:
            cause = f"The action {quoted(name)} is given twice."
            raise InputError(cause, "Give each action once.", setting)
    if not 2 <= len(names) <= most:
        cause = (
            "There is only one action." if len(names) == 1 else f"There are {len(names)} actions."
        )
        raise InputError(cause, f"Give 2 to {most}, such as one that does nothing.", setting)
