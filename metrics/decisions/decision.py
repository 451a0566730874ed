"""A decision: the actions that a case can get, and the harms that each action does."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

Harm = str | tuple[Any, Any]
"""A harm's name, such as "miss" or, among many classes, a (true, chosen) pair."""

TIE = 1e-11
"""Expected costs that differ by less than this share are equal, but for floating point."""

LEAST_PROBABILITY = 2e-12
"""Neither of two classes is taken to be impossible, so a high enough price moves every case."""


class ActionSpec(NamedTuple):
    """An action on a case of two classes, which `stops` a share of a positive case's harm.

    `fee` names the harm that it does every time, and `needless` the one that it does to a negative.
    """

    name: str
    stops: float = 0.0
    fee: str | None = None
    needless: str | None = None


ACTIONS = (
    ActionSpec("pass"),
    ActionSpec("flag", stops=1, needless="false_alarm"),
    ActionSpec("review", stops=1, fee="review"),
)
"""The standard actions, of which the review is optional."""

PASS, FLAG = 0, 1
"""Among the actions of two classes, the indexes of the mildest and of the strongest."""

GAP = "gap"
"""The harm of groups that are not level: see `Tally.harm`."""


class HarmSpec(NamedTuple):
    """Each of `cells` is a true class, an action, and how much of the harm is then done.

    A harm that is `counted_by` another is an amount: it is done to the same cases as that one, in
    proportion to what each has at stake.
    """

    name: Harm
    cells: tuple[tuple[int, int, float], ...]
    counted_by: Harm | None = None


@dataclass(frozen=True)
class Decision:
    """`preference` holds the actions' indexes in the order in which they win a tie.

    Tables are indexed `[measure, true class, action]`. Measure 0 is one case, and each further
    measure is one unit of a harm in `amounts`. If `groups` are named, they are compared by how
    often they get the `favourable` action. `changing` holds the actions that change a case's
    outcome. `labels` are the amounts that are 1 where a case has a label, and 0 elsewhere.

    `gains` holds what a case gains before any harm is done: by class or, with labels, for no label
    and then for each label. No action changes them, so they move every total and no decision.

    >>> decision = Decision.of_flags(["review"])
    >>> costs = {"miss": 4, "false_alarm": 1, "review": 0.5}
    >>> chosen = decision.choose(costs, np.array([[0.9, 0.1], [0.7, 0.3], [0.5, 0.5]]))
    >>> [decision.actions[each] for each in chosen]
    ['pass', 'review', 'flag']
    """

    classes: int
    actions: tuple[Any, ...]
    specs: tuple[HarmSpec, ...]
    preference: tuple[int, ...]
    groups: tuple[str, ...] = ()
    favourable: int = PASS
    changing: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()
    gains: tuple[float, ...] = ()

    @classmethod
    def of_flags(cls, harms: Collection[Harm] = ()) -> Decision:
        """Pass and flag, with each further standard action and amount that these harms name."""
        counts = {COUNTED_BY.get(harm, harm) for harm in harms}
        further = (action for action in ACTIONS[2:] if action.fee in counts)
        return cls.of_actions([*ACTIONS[:2], *further], harms)

    @classmethod
    def of_actions(
        cls,
        actions: Sequence[ActionSpec],
        amounts: Collection[Harm] = (),
        labels: Mapping[str, Sequence[float]] | None = None,
    ) -> Decision:
        """Two classes and these actions, of which the mildest comes first and the strongest next.

        With `labels`, a positive case is one that has any label. Each label's miss is a harm, given
        with the share of it that each action stops.
        """

        def missed(stops: Sequence[float]) -> tuple[tuple[int, int, float], ...]:
            return tuple((1, place, 1.0 - share) for place, share in enumerate(stops) if share < 1)

        labels = labels or {}
        counts = [HarmSpec("miss", missed([action.stops for action in actions]))]
        counts += [HarmSpec(harm, missed(stops), "miss") for harm, stops in labels.items()]
        for place, action in enumerate(actions):
            if action.needless:
                counts.append(HarmSpec(action.needless, ((0, place, 1.0),)))
            if action.fee:
                counts.append(HarmSpec(action.fee, ((0, place, 1.0), (1, place, 1.0))))

        specs = []
        for count in counts:
            specs.append(count)
            if amount_of(count.name) in amounts:
                specs.append(HarmSpec(amount_of(count.name), count.cells, count.name))
        names, preference = tuple(a.name for a in actions), (FLAG, PASS, *range(2, len(actions)))
        return cls(2, names, tuple(specs), preference, labels=tuple(labels))

    @classmethod
    def of_classes(cls, labels: Sequence[Any]) -> Decision:
        """The actions are the classes, and each class taken for each other is a harm."""
        specs = tuple(
            HarmSpec((true, chosen), ((row, column, 1.0),))
            for (row, true), (column, chosen) in permutations(enumerate(labels), 2)
        )
        return cls(len(labels), tuple(labels), specs, tuple(range(len(labels))))

    def with_gap(self) -> Decision:
        """The same decision, where a gap between the groups is one more harm."""
        return replace(self, specs=(*self.specs, HarmSpec(GAP, ())))

    def without_groups(self) -> Decision:
        specs = tuple(spec for spec in self.specs if spec.name != GAP)
        return replace(self, specs=specs, groups=(), favourable=PASS)

    @cached_property
    def is_standard(self) -> bool:
        """Whether its harms' names tell all about it: see `of_flags` and `of_classes`."""
        named = Decision.of_flags(self.harms), Decision.of_classes(self.actions)
        return self.without_groups() in named

    def to_dict(self) -> dict[str, Any]:
        return vars(replace(self)) | {"specs": [spec._asdict() for spec in self.specs]}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Decision:
        def frozen(given: Any) -> Any:
            if isinstance(given, Mapping):
                return HarmSpec(**{key: frozen(value) for key, value in given.items()})
            return tuple(map(frozen, given)) if isinstance(given, list | tuple) else given

        return cls(**{key: frozen(value) for key, value in fields.items()})

    @property
    def shape(self) -> tuple[int, int]:
        return self.classes, len(self.actions)

    @cached_property
    def harms(self) -> tuple[Harm, ...]:
        return tuple(spec.name for spec in self.specs)

    @cached_property
    def amounts(self) -> dict[Harm, Harm]:
        """The harms that are amounts, each with the harm that counts the same cases."""
        return {spec.name: spec.counted_by for spec in self.specs if spec.counted_by}

    @cached_property
    def tables(self) -> np.ndarray:
        """How much of each harm is done, as a stack of tables in the order of `harms`."""
        measures = {harm: place for place, harm in enumerate(self.amounts, 1)}
        tables = np.zeros((len(self.specs), 1 + len(measures), *self.shape))
        for table, spec in zip(tables, self.specs, strict=True):
            for true, action, size in spec.cells:
                table[measures.get(spec.name, 0), true, action] = size
        return tables

    @cached_property
    def gain_table(self) -> np.ndarray:
        table = np.zeros_like(self.tables[0])
        for row, gain in enumerate(self.gains):
            table[(row, 1) if self.labels and row else (0, row)] = gain
        return table

    def table(self, harm: Harm) -> np.ndarray:
        return self.tables[self.harms.index(harm)]

    def is_fee(self, harm: Harm) -> bool:
        """Whether an action does this harm to every case that gets it, as a review does."""
        return bool(self.table(harm).sum(axis=0).all(axis=0).any())

    def fee_of(self, action: int) -> Harm | None:
        """The harm that counts the cases which get this action, if there is one."""
        fees = (harm for harm in self.harms if self.table(harm)[0, :, action].all())
        return next(fees, None)

    def reference(self, known: Mapping[Harm, float]) -> Harm | None:
        """The known harm that the others are weighed against. People judge a count most easily."""
        priced = (harm for harm in self.harms if known.get(harm))
        return min(priced, key=lambda h: h in self.amounts and h not in self.labels, default=None)

    @cached_property
    def by_probability(self) -> tuple[int, ...]:
        """The actions in the order in which they suit a rising probability of the last class."""
        if self.classes != 2:
            return tuple(range(len(self.actions)))
        missed = self.table("miss")[0, 1]
        return tuple(sorted(range(len(missed)), key=lambda a: (-missed[a], a == FLAG, a)))

    def prices(self, costs: Mapping[Harm, float], shifts: np.ndarray | None = None) -> np.ndarray:
        """The table of what each action costs. A harm with no cost given is free.

        A limit between groups adds `shifts`, by `[group, true class, action]`, as one more measure
        for each group. A single row of them is for everybody, and is added to measure 0.
        """
        prices = np.tensordot([costs.get(harm, 0.0) for harm in self.harms], self.tables, 1)
        if shifts is not None and len(shifts) == 1:
            prices[:1] += shifts
        return prices if shifts is None or len(shifts) == 1 else np.concatenate([prices, shifts])

    def net_prices(self, costs: Mapping[Harm, float]) -> np.ndarray:
        """The prices less the gains, as the owner's table of costs has them."""
        return self.prices(costs) - self.gain_table

    def ranked_prices(
        self, costs: Mapping[Harm, float], shifts: np.ndarray | None = None
    ) -> np.ndarray:
        """The prices of the actions in `preference`, each a little dearer than the one before.

        The first action of least expected cost by this table wins, however the sums are rounded.
        So the library, the exported model and SQL all settle a tie alike.
        """
        prices = self.prices(costs, shifts)[..., list(self.preference)]
        return prices + np.abs(prices) * TIE * np.arange(len(self.actions))

    def choose(
        self,
        costs: Mapping[Harm, float],
        probabilities: np.ndarray,
        amounts: Mapping[Harm, Any] | None = None,
        shifts: np.ndarray | None = None,
        membership: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the index of each case's action of least expected cost: the plug-in rule.

        `membership` is each case's probability of being in each group that `shifts` are for.
        """
        prices = self.ranked_prices(costs, shifts)
        expected = self.expected_costs(prices, probabilities, amounts, membership)
        return np.array(self.preference)[expected.argmin(axis=1)]

    def expected_costs(
        self,
        prices: np.ndarray,
        probabilities: np.ndarray,
        amounts: Mapping[Harm, Any] | None = None,
        membership: np.ndarray | None = None,
    ) -> np.ndarray:
        """What each action in a table of prices is expected to cost, by `[case, action]`."""
        if self.classes == 2:
            probabilities = np.maximum(probabilities, LEAST_PROBABILITY)
        expected = prices[0].T @ probabilities.T
        for harm, of_a_unit in zip(self.amounts, prices[1:], strict=False):
            if of_a_unit.any():
                expected += of_a_unit.T @ probabilities.T * (amounts or {})[harm]
        if len(of_a_member := prices[1 + len(self.amounts) :]):
            assert membership is not None
            for true, probability in enumerate(probabilities.T):
                expected += of_a_member[:, true].T @ membership.T * probability
        return expected.T


def amount_of(harm: Harm) -> str:
    """The name of the amount at stake in the cases that `harm` counts."""
    return "missed_amount" if harm == "miss" else f"{harm}_amount"


COUNTED_BY: dict[Harm, Harm] = {amount_of(h): h for h in Decision.of_actions(ACTIONS).harms}
"""Every standard harm that can be an amount, with the harm that counts the same cases."""

PASS_OR_FLAG = Decision.of_flags()
"""The decision of the plain study, whose harms are a miss and a false alarm."""
