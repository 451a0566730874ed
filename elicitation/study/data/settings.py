"""What the owner decides about a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

from elicitation.errors import InputError
from elicitation.search.questions import SearchName
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import quoted
from metrics.decisions.decision import Decision
from metrics.decisions.limits import USUAL_CONFIDENCE, Constraints

ModelName = Literal["best", "logistic", "splines", "boosting"]
Method = Literal["plugin", "logistic_erm", "hinge_erm"]
WeightsAre = Literal["counts", "importance"]

GroupsInRule = Literal["never", "inferred", "read"]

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
    means positive, and `probabilities` says that they are calibrated. `amount` is what a miss puts
    at stake in each case. `review` lets a person decide up to `review_at_most` of the cases.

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

    @classmethod
    def of(cls, target: object, options: Mapping[str, Any]) -> Self:
        """Read the options of `fit`, where one name may stand for a list, and a share be "2%"."""
        defaults = {each.name: each.default for each in fields(cls)}
        given = {}
        for name, value in options.items():
            if _FIELD_OF.get(name, name) not in defaults or name in _FIELD_OF.values():
                raise TypeError(f"There is no option {name!r}. help(whichmetric.fit) lists them.")
            name = _FIELD_OF.get(name, name)
            if name in _CHOICES:
                require_among(value, get_args(_CHOICES[name]), name)
            elif name == "confidence" and value == "average":
                value = None
            elif name in _SHARES:
                share = Number(name, _SHARES[name], out_of=1)
                value = share.read(value) if isinstance(value, str) else value
            elif defaults[name] == ():
                value = texts(value)
            elif defaults[name] is None:  # A frame's columns may be named by numbers.
                value = str(value)
            given[name] = value
        return cls(str(target), **given)

    @property
    def counts(self) -> bool:
        """Whether the weights, if there are any, are numbers of cases."""
        return self.weights_are != "importance"

    @property
    def amounts(self) -> dict[str, str]:
        """The column behind each harm that differs from case to case."""
        columns = {
            "missed_amount": self.amount,
            "false_alarm_amount": self.false_alarm_amount,
            "review_amount": self.review_amount,
        }
        return {harm: column for harm, column in columns.items() if column}

    @property
    def constraints(self) -> Constraints:
        """The floors and caps that every rule of the study must keep to."""
        caps = () if self.review_at_most is None else (("review", self.review_at_most),)
        between_groups = {name: getattr(self, name) for name in _BETWEEN_GROUPS if self.fair_by}
        return Constraints(
            flagged_at_most=self.flag_at_most,
            recall_at_least=self.recall_at_least,
            precision_at_least=self.precision_at_least,
            harms_at_most=caps,
            confidence=self.confidence,
            **between_groups,
        )

    @property
    def decision(self) -> Decision:
        """The actions and the amounts that the owner chose, for an outcome of two classes."""
        return Decision.of_flags(["review"] if self.review else [], self.amounts)

    def actions_for(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Return the plain name of each action, in the order of the decision."""
        return classes if len(classes) > 2 else self.decision.actions

    def __post_init__(self) -> None:
        self._check_numbers()
        self._check_prerequisites()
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
        if not self.review and (self.review_at_most is not None or self.review_amount):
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

    def _check_method(self) -> None:
        plug_in_only = {
            "needs features, not ready-made scores": self.scores or self.reverse,
            "cannot follow an amount that differs from case to case": self.amounts,
            "cannot send cases for review": self.review,
            "cannot treat groups alike": self.fair_by,
        }
        for shortcoming, wanted in plug_in_only.items():
            if wanted and self.method != "plugin":
                raise InputError(
                    f"Weighted fitting {shortcoming}.", "Choose the plug-in method.", "method"
                )


def require_among(given: Any, allowed: Sequence[str], setting: str) -> None:
    if given not in allowed:
        remedy = f"Choose among {', '.join(allowed)}."
        raise InputError(f"{quoted(str(given))} is not one of the choices.", remedy, setting)


def texts(given: Any) -> tuple[str, ...]:
    """Return one name or value, or several, as text. A frame's may be numbers or truth values."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if several else (str(given),)
