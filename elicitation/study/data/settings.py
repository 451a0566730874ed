"""What the owner decides about a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

from elicitation.errors import InputError
from elicitation.search.questions import SearchName
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import quoted

ModelName = Literal["best", "logistic", "splines", "boosting"]
Method = Literal["plugin", "logistic_erm", "hinge_erm"]
WeightsAre = Literal["counts", "importance"]

_CHOICES = {"model": ModelName, "method": Method, "search": SearchName, "weights_are": WeightsAre}
_SHARES = {"prevalence": "The prevalence", "review_at_most": "The most that can be reviewed"}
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

    def __post_init__(self) -> None:
        if self.prevalence is not None and not 1e-6 <= self.prevalence <= 1 - 1e-6:
            raise InputError(
                f"The prevalence is {self.prevalence:g}.",
                "Give a share between 0 and 1, such as 0.02 for 2%.",
                "prevalence",
            )
        if not 0 <= self.seed < 2**31:
            raise InputError(
                f"The seed is {self.seed:,}.", "Give one from 0 to 2,147,483,647.", "seed"
            )
        if self.probabilities and not (self.scores or self.reverse):
            raise InputError(
                "The scores are said to be chances, but no column of scores is named.",
                "Name the column that holds them.",
                "scores",
            )
        self._check_reviews()
        self._check_method()

    def _check_reviews(self) -> None:
        share = self.review_at_most
        if share is not None and not 0 <= share <= 1:
            raise InputError(
                f"The most that can be reviewed is given as {share:g}.",
                "Give a share of the cases between 0 and 1, such as 0.1 for 10%.",
                "review_at_most",
            )
        if not self.review and (share is not None or self.review_amount):
            raise InputError(
                "Reviews have a limit or an amount, but no case can be reviewed.",
                "Allow reviews, or do without it.",
                "review",
            )

    def _check_method(self) -> None:
        plug_in_only = {
            "needs features, not ready-made scores": self.scores or self.reverse,
            "cannot follow an amount that differs from case to case": self.amounts,
            "cannot send cases for review": self.review,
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
