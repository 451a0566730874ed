"""What the owner decides about a table."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from elicitation.errors import InputError
from elicitation.search.interview import SearchName

ModelName = Literal["best", "logistic", "boosting"]
Method = Literal["plugin", "logistic_erm", "hinge_erm"]


@dataclass(frozen=True)
class Settings:
    """Columns are given by name.

    `positive` holds the outcome values that count as the condition. Left empty, one of two values
    is suggested, and three or more are separate classes. `scores` are the owner's own, in place of
    a fitted model, and `reverse` names those in which low means positive. `counts` says whether
    the weights are numbers of cases; None guesses that whole numbers are. `probabilities` says that
    the scores are calibrated chances. `amount` is what a miss puts at stake, case by case, and
    `review` lets a person decide the doubtful cases, up to the share `review_at_most`.
    """

    target: str
    positive: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    split_by: Annotated[str | None, Field(validation_alias=AliasChoices("split_by", "group"))] = (
        None
    )
    time: str | None = None
    weight: str | None = None
    counts: bool | None = None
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
                f"The prevalence is {self.prevalence:g}. Give a share between 0 and 1, "
                "such as 0.02 for 2% (--prevalence)."
            )
        if not 0 <= self.seed < 2**31:
            raise InputError("Give a seed from 0 to 2,147,483,647 (--seed).")
        if self.scores and self.method != "plugin":
            raise InputError(
                "Weighted fitting needs features, not ready-made scores. "
                "Choose the plug-in method (--method plugin), or no score column."
            )
