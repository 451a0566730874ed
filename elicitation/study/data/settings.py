"""What the owner decides about a table."""

from dataclasses import dataclass
from typing import Literal

from elicitation.errors import InputError
from elicitation.search.questions import SearchName

ModelName = Literal["best", "logistic", "splines", "boosting"]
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
    split_by: str | None = None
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
