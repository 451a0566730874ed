"""What the owner decides about a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

from elicitation.errors import InputError
from elicitation.search.questions import SearchName
from elicitation.study.data.actions import Action, Pricing, standard_actions
from elicitation.study.data.cost_table import CostTable
from elicitation.study.data.quantity import QuantityPricing
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import Table, folded, quoted
from metrics.decisions.costs import AMOUNT_ARGUMENTS
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.limits import USUAL_CONFIDENCE, Constraints, GroupsInRule

ModelName = Literal["best", "logistic", "splines", "boosting"]
Method = Literal["plugin", "logistic_erm", "hinge_erm"]
WeightsAre = Literal["counts", "importance"]

MAX_LABELS = 20

_CHOICES = {
    "model": ModelName,
    "method": Method,
    "search": SearchName,
    "weights_are": WeightsAre,
    "groups_in_rule": GroupsInRule,
}
_SHARES = {
    "prevalence": "The prevalence",
    "review_at_most": "The most that can be reviewed",
    "flag_at_most": "The most that can be flagged",
    "recall_at_least": "The least recall",
    "precision_at_least": "The least precision",
    "impact_ratio_at_least": "The least impact ratio",
    "recall_gap_at_most": "The largest gap in recall",
    "confidence": "The confidence",
}
_NARROWER = {"prevalence": (1e-6, 1 - 1e-6), "confidence": (0.5, 1 - 1e-6)}
_BETWEEN_GROUPS = "impact_ratio_at_least", "recall_gap_at_most", "groups_in_rule"
_FIELD_OF = {"score": "scores", "group": "split_by"}


@dataclass(frozen=True)
class Settings:
    """What is said about a table in Set up, by the command's flags or in Python.

    Columns are given by name. `positive` holds the outcome values to be found; without it, three
    or more values are separate classes. Rows with a value in `ignore_outcome` are left out, as are
    those with a value such as "NA" or "pending" unless it is in `keep_outcome`.

    The owner's own scores take the place of a fitted model. `reverse` names those in which low
    means positive, and `probabilities` says that they are calibrated. `labels` are several
    yes-or-no outcomes, of which `target` is the first, and `quantity` says that it is a number.

    A case gets one of the owner's `actions`, or one of those in a table of `costs`. Without either,
    it is passed or flagged or, with `review`, decided by a person. `amount` is what a miss puts at
    stake in each case. `known` holds costs by harm, and `at_most` the actions' largest shares.

    Every limit holds on new cases with this `confidence`, or on average if it is None. The limits
    between the groups in `fair_by` go by the `favourable` action, which is by default to pass.
    """

    target: str
    positive: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    split_by: str | None = None
    time: str | None = None
    weight: str | None = None
    weights_are: WeightsAre | None = None
    ignore: tuple[str, ...] = ()
    prevalence: float | None = None
    model: ModelName = "best"
    method: Method = "plugin"
    search: SearchName = "bisection"
    seed: int = 0
    probabilities: bool = False
    amount: str | None = None
    false_alarm_amount: str | None = None
    review_amount: str | None = None
    review: bool = False
    review_at_most: float | None = None
    ignore_outcome: tuple[str, ...] = ()
    keep_outcome: tuple[str, ...] = ()
    recall_at_least: float | None = None
    precision_at_least: float | None = None
    flag_at_most: float | None = None
    confidence: float | None = USUAL_CONFIDENCE
    fair_by: str | None = None
    impact_ratio_at_least: float | None = None
    recall_gap_at_most: float | None = None
    favourable: str | None = None
    groups_in_rule: GroupsInRule = "never"
    actions: tuple[Action, ...] = ()
    costs: CostTable | None = None
    at_most: tuple[tuple[str, float], ...] = ()
    known: tuple[tuple[str, float], ...] = ()
    labels: tuple[str, ...] = ()
    quantity: bool = False

    @classmethod
    def of(cls, target: object, options: Mapping[str, Any]) -> Self:
        """Read the options of `fit`, where one name may stand for a list, and a share be "2%"."""
        defaults = {each.name: each.default for each in fields(cls)}
        given: dict[str, Any] = {}
        for name, value in options.items():
            if _FIELD_OF.get(name, name) not in defaults or name in _FIELD_OF.values():
                raise TypeError(f"There is no option {name!r}. help(whichmetric.fit) lists them.")
            name = _FIELD_OF.get(name, name)
            if name in _CHOICES:
                require_among(value, get_args(_CHOICES[name]), name)
            elif name in _READERS:
                value = _READERS[name](value)
            elif name == "confidence" and value == "average":
                value = None
            elif name in _SHARES:
                share = Number(name, _SHARES[name], out_of=1)
                value = share.read(value) if isinstance(value, str) else value
            elif defaults[name] is False and isinstance(value, str):
                raise InputError(f"{name} is {quoted(value)}.", "Give True or False.", name)
            elif defaults[name] == ():
                value = texts(value)
            elif defaults[name] is None:  # A frame's columns may be named by numbers.
                value = str(value)
            given[name] = value
        targets = texts(target)
        if not targets:
            raise InputError("No outcome is named.", "Name the column that holds it.", "target")
        if not (given.get("actions") or given.get("costs")):
            given |= _standard_caps(given.get("at_most", ()))
        given.setdefault("labels", targets if len(targets) > 1 else ())
        return cls(targets[0], **given)

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return self.labels or (self.target,)

    @property
    def counts(self) -> bool:
        """Whether the weights, if there are any, are numbers of cases."""
        return self.weights_are != "importance"

    @property
    def has_own_actions(self) -> bool:
        return bool(self.actions or self.costs)

    @property
    def stated_actions(self) -> tuple[Action, ...]:
        """The owner's own actions, or the standard ones with a review. A plain study has none."""
        return standard_actions(review=True) if self.review else self.actions

    @cached_property
    def _caps(self) -> dict[str, float]:
        of_reviews = {} if self.review_at_most is None else {"review": self.review_at_most}
        return dict(self.at_most) | of_reviews

    @cached_property
    def _pricing(self) -> Pricing:
        if self.quantity:
            return QuantityPricing.checked(self)
        if self.costs:
            return self.costs.pricing(self.labels, self._caps)
        columns = {str(harm): getattr(self, key) for harm, key in AMOUNT_ARGUMENTS.items()}
        amounts = {harm: column for harm, column in columns.items() if column}
        actions = self.stated_actions or standard_actions()
        return Pricing.of(actions, self._caps, amounts, self.labels).knowing(self.known)

    @property
    def decision(self) -> Decision:
        """The actions and their harms. Among many classes, that needs a table of costs."""
        return self._pricing.decision

    @property
    def known_costs(self) -> dict[Harm, float]:
        """Every cost that the owner has stated. The experts are asked for the others."""
        return self._pricing.known

    @property
    def amounts(self) -> dict[str, str]:
        """The column behind each harm that differs from case to case."""
        return {} if self.costs else self._pricing.amounts

    @property
    def constraints(self) -> Constraints:
        """The floors and caps that every rule of the study must keep to."""
        caps = [(self._pricing.fee_of(name), share) for name, share in self._caps.items()]
        between_groups = {name: getattr(self, name) for name in _BETWEEN_GROUPS if self.fair_by}
        return Constraints(
            flagged_at_most=self.flag_at_most,
            recall_at_least=self.recall_at_least,
            precision_at_least=self.precision_at_least,
            harms_at_most=tuple(caps),
            confidence=self.confidence,
            **between_groups,
        )

    def actions_for(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Return the plain name of each action, in the order of the decision."""
        return classes if len(classes) > 2 and not self.costs else self.decision.actions

    def spelled_as_in(self, table: Table) -> Self:
        """The same settings, with each column's name as the table spells it."""

        def one(name: str | None) -> Any:
            return name and table.column(name).name

        def each(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(map(one, names)))

        single = "target", "split_by", "time", "weight", "fair_by", *AMOUNT_ARGUMENTS.values()
        return replace(
            self,
            **{key: one(getattr(self, key)) for key in single},
            scores=each(self.scores + self.reverse),
            reverse=each(self.reverse),
            ignore=each(self.ignore),
            labels=each(self.labels),
            actions=tuple(action.with_columns(one) for action in self.actions),
        )

    def of_label(self, index: int) -> Self:
        """The settings by which one of several labels is scored, as an outcome of its own."""
        unpriced: dict = {"known": (), "costs": None, "at_most": (), "review_at_most": None}
        target, scores = self.labels[index], self.scores[index : index + 1]
        return replace(self, target=target, labels=(), scores=scores, **unpriced)

    def __post_init__(self) -> None:
        self._check_numbers()
        self._check_prerequisites()
        self._check_actions()
        self._check_labels()
        self._check_method()

    def _check_numbers(self) -> None:
        for name, what in _SHARES.items():
            least, most = _NARROWER.get(name, (0, 1))
            if (share := getattr(self, name)) is not None and not least <= share <= most:
                remedy = "Give a share between 0 and 1, such as 0.1 for 10%."
                if name == "confidence":
                    remedy = "Give a share from 0.5 to under 1, such as 95%, or the word average."
                raise InputError(f"{what} is {share:g}.", remedy, name)
        if not 0 <= self.seed < 2**31:
            cause = f"The seed is {self.seed:,}."
            raise InputError(cause, "Give one from 0 to 2,147,483,647.", "seed")

    def _check_prerequisites(self) -> None:
        own_scores = self.scores or self.reverse
        if self.probabilities and not own_scores:
            cause = "The scores are said to be probabilities, but no column of scores is named."
            raise InputError(cause, "Name the column that holds them.", "scores")
        has_cap = self.review_at_most is not None and not self.has_own_actions
        if not self.review and (has_cap or self.review_amount):
            cause = "Reviews have a limit or an amount, but no case can be reviewed."
            raise InputError(cause, "Allow reviews, or do without it.", "review")
        limits = self.impact_ratio_at_least, self.recall_gap_at_most, self.favourable
        if not self.fair_by and (limits != (None,) * 3 or self.groups_in_rule != "never"):
            cause = "Groups are to be treated alike, but no column of groups is named."
            raise InputError(cause, "Name the column that holds them.", "fair_by")
        if self.groups_in_rule == "inferred" and own_scores:
            raise InputError(
                "Groups are inferred from a model's features, and your own scores have none.",
                "Have a model fitted, or let the rule read the group or never use it.",
                "groups_in_rule",
            )

    def _check_actions(self) -> None:
        standard = self.review or self.false_alarm_amount
        if self.has_own_actions and standard:
            cause = "A review or a false alarm's cost is given beside the actions."
            raise InputError(cause, "State it as one of the actions.", "actions")
        if self.costs and (self.actions or self.known or self.amount):
            cause = "A table of costs says all that the actions and a miss cost."
            raise InputError(cause, "Give either the table, or the actions and costs.", "costs")
        if self.quantity or ((self.at_most or self.actions or self.known) and not self.costs):
            _ = self.decision, self.constraints  # It finds each action and each harm that is named.

    def _check_labels(self) -> None:
        if not self.labels:
            return
        count = len(self.labels)
        if len(set(map(folded, self.labels))) < count or count > MAX_LABELS:
            remedy = f"Name each once, and at most {MAX_LABELS}."
            raise InputError(f"{count} labels are named.", remedy, "target")
        if self.scores and len(set(map(folded, self.scores + self.reverse))) != count:
            remedy = "Name one for each label, in the same order."
            raise InputError(
                f"The {count} labels need {count} columns of scores.", remedy, "scores"
            )
        for name in ("amount", "prevalence"):
            if getattr(self, name):
                cause = f"Several labels cannot have {'an' if name == 'amount' else 'a'} {name}."
                raise InputError(cause, "Do without it, or name one outcome.", name)

    def _check_method(self) -> None:
        plug_in_only = {
            "needs features, not ready-made scores": self.scores or self.reverse,
            "cannot follow an amount that differs from case to case": self.amounts,
            "cannot send cases for review": self.review,
            "cannot choose among your own actions": self.has_own_actions or self.known,
            "cannot follow several labels": self.labels,
            "cannot treat groups alike": self.fair_by,
        }
        for shortcoming, wanted in plug_in_only.items():
            if wanted and self.method != "plugin":
                raise InputError(
                    f"Weighted fitting {shortcoming}.", "Choose the plug-in method.", "method"
                )


def _read_caps(given: Any) -> tuple[tuple[str, float], ...]:
    """Read caps that are given as a mapping, as pairs, or as text such as "review=10%"."""
    caps = {}
    for each in given.items() if isinstance(given, Mapping) else _several(given):
        is_pair = isinstance(each, tuple | list) and len(each) == 2
        name, share = each if is_pair else str(each).rpartition("=")[::2]
        if not str(name).strip() or not str(share).strip() or folded(str(name)) in caps:
            remedy = "Give each action's name once, with its share, as in review=10%."
            raise InputError(f"{quoted(str(each))} is not a cap.", remedy, "at_most")
        field = Number("at_most", f"The cap on {name}", most=1, out_of=1)
        caps[folded(str(name))] = str(name).strip(), field.read(str(share)) or 0.0
    return tuple(caps.values())


def _standard_caps(caps: Iterable[tuple[str, float]]) -> dict[str, Any]:
    """The standard actions' caps have settings of their own."""
    own = {"flag": "flag_at_most", "review": "review_at_most"}
    others = tuple(cap for cap in caps if folded(cap[0]) not in own)
    return {own[folded(name)]: x for name, x in caps if folded(name) in own} | {"at_most": others}


def _action(given: Any) -> Action:
    return given if isinstance(given, Action) else Action.parse(str(given))


_READERS: dict[str, Any] = {
    "actions": lambda given: tuple(map(_action, _several(given))),
    "costs": CostTable.of,
    "at_most": _read_caps,
    "known": lambda given: tuple(dict(given).items()),
}


def require_among(given: Any, allowed: Sequence[str], setting: str) -> None:
    if given not in allowed:
        remedy = f"Choose among {', '.join(allowed)}."
        raise InputError(f"{quoted(str(given))} is not one of the choices.", remedy, setting)


def texts(given: Any) -> tuple[str, ...]:
    """Return one name or value, or several, as text. A frame's may be numbers or truth values."""
    return tuple(map(str, _several(given)))


def _several(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
