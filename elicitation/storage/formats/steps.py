"""How the steps of an interview are stored.

A request is its name. A reply is its turn, with all the counts that were shown, and the choice.
The reply that ends an interview also holds its conclusion.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    TypeAdapter,
    model_validator,
)

from elicitation.search.interview import (
    Conclusion,
    Consequence,
    Elicited,
    LimitOption,
    LimitQuestion,
    Picked,
    RelativeCost,
    Reply,
    Request,
    Shortlist,
    Stage,
    StatedLimit,
    Step,
    Turn,
    Verdict,
)
from elicitation.search.questions import Choice, Question
from elicitation.storage.formats.base import Stored, working
from elicitation.storage.formats.decisions import StoredConstraints, StoredRatioMetric
from metrics import Confusion


def _as_pairs(given: Any) -> Any:
    return tuple(given.items()) if isinstance(given, Mapping) else given


_Harm = str | tuple[int, int]
"""A name, or a (true, chosen) pair of the classes' indexes."""
_Amount = NonNegativeInt | NonNegativeFloat


class StoredCounts(Stored):
    working = Confusion
    tp: _Amount
    fp: _Amount
    fn: _Amount
    tn: _Amount


_Harms = Annotated[tuple[tuple[_Harm, _Amount], ...], BeforeValidator(_as_pairs)]
_System = Annotated[StoredCounts | _Harms, Field(union_mode="left_to_right")]


class StoredQuestion(Stored):
    working = Question
    first: _System
    second: _System
    total: NonNegativeInt


class StoredShortlist(Stored):
    working = Shortlist
    sizes: _Harms


class StoredPicked(Stored):
    working = Picked
    harms: tuple[_Harm, ...]


class StoredStatedLimit(Stored):
    working = StatedLimit
    harm: _Harm | None
    at_most: _Amount


class StoredLimitOption(Stored):
    working = LimitOption
    harm: _Harm
    shown: _Amount
    out_of: _Amount


class StoredLimitQuestion(Stored):
    working = LimitQuestion
    options: tuple[StoredLimitOption, ...]
    earlier: StoredStatedLimit | None = None


class StoredConsequence(Stored):
    working = Consequence
    harm: _Harm
    with_less: _System | None
    rule: _System
    with_more: _System | None
    total: NonNegativeInt


class StoredPairTurn(Stored):
    working = Turn
    stage: Literal[Stage.PRACTICE, Stage.SEARCH, Stage.CHECK, Stage.SHIFT]
    question: StoredQuestion
    foretold: Choice | None = None


class StoredShortlistTurn(Stored):
    working = Turn
    stage: Literal[Stage.GRAVEST, Stage.WORST]
    question: StoredShortlist


class StoredLimitTurn(Stored):
    working = Turn
    stage: Literal[Stage.LIMIT]
    question: StoredLimitQuestion


class StoredLastTurn(Stored):
    working = Turn
    stage: Literal[Stage.CONFIRM]
    question: StoredConsequence


_Turn = StoredPairTurn | StoredShortlistTurn | StoredLimitTurn | StoredLastTurn


class StoredRelativeCost(Stored):
    working = RelativeCost
    harm: _Harm
    against: _Harm
    ratio: PositiveFloat
    interval: tuple[PositiveFloat, PositiveFloat]
    bound: Literal["at least", "at most"] | None
    asked: bool


class StoredElicited(Stored):
    working = Elicited
    relative_costs: tuple[StoredRelativeCost, ...]
    constraints: StoredConstraints
    metric: StoredRatioMetric | None
    shift: float | None


class StoredConclusion(Stored):
    working = Conclusion
    elicited: StoredElicited
    conflicts: tuple[NonNegativeInt, ...]
    suggests_shift: bool
    tired: bool = False


class StoredReply(Stored):
    working = Reply
    turn: Annotated[_Turn, Field(discriminator="stage")]
    choice: Choice | Verdict | StoredStatedLimit | StoredPicked
    conclusion: StoredConclusion | None = None

    @model_validator(mode="after")
    def _fits_its_turn(self) -> Self:
        if not self.turn.value().accepts(working(self.choice)):
            raise ValueError(f"This is no reply to a turn of the stage “{self.turn.stage}”.")
        return self


StoredStep = StoredReply | Request
_STEP: TypeAdapter[StoredStep] = TypeAdapter(StoredStep)
stored_step = _STEP.validate_python


def dump_step(step: Step) -> str:
    return _STEP.dump_json(stored_step(step)).decode()


def load_step(text: str | bytes) -> Step:
    return working(_STEP.validate_json(text))
