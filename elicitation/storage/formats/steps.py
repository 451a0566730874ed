"""How the steps of an interview are stored.

A request is its name. A reply is its turn, with all the counts that were shown, and the choice.
The reply that ends an interview also holds its conclusion.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    TypeAdapter,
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
    Shortlist,
    Stage,
    StatedLimit,
    Step,
    Turn,
)
from elicitation.search.questions import Choice, Question
from elicitation.storage.formats.base import SCHEMAS, schema_of, store, working
from elicitation.storage.formats.values import StoredHarm
from metrics import Confusion


def _as_pairs(given: Any) -> Any:
    return tuple(given.items()) if isinstance(given, Mapping) else given


def _turn(question: type, stages: Any, **differences: Any) -> Any:
    """The stage tells which type of question a turn holds."""
    fields: Any = {"stage": stages, "question": question, "foretold": None} | differences
    return store(Turn, called=f"{question.__name__}Turn", **fields)


def _check_reply(reply: Reply) -> None:
    if not reply.turn.accepts(reply.choice):
        raise ValueError(f"This is no reply to a turn of the stage “{reply.turn.stage}”.")


_Amount = NonNegativeInt | NonNegativeFloat
_Harms = Annotated[tuple[tuple[StoredHarm, _Amount], ...], BeforeValidator(_as_pairs)]
_System = Annotated[Confusion | _Harms, Field(union_mode="left_to_right")]

store(Confusion, tp=_Amount, fp=_Amount, fn=_Amount, tn=_Amount)
store(Question, first=_System, second=_System, total=NonNegativeInt)
store(Shortlist, sizes=_Harms)
store(Picked)
store(StatedLimit, at_most=_Amount)
store(LimitOption, shown=_Amount, out_of=_Amount)
store(LimitQuestion, optional_from="earlier")
store(
    Consequence,
    with_less=_System | None,
    rule=_System,
    with_more=_System | None,
    total=NonNegativeInt,
)
SCHEMAS[Turn] = Annotated[
    _turn(
        Question,
        Literal[Stage.PRACTICE, Stage.SEARCH, Stage.CHECK, Stage.SHIFT],
        foretold=(Choice | None, None),
    )
    | _turn(Shortlist, Literal[Stage.GRAVEST, Stage.WORST])
    | _turn(LimitQuestion, Literal[Stage.LIMIT])
    | _turn(Consequence, Literal[Stage.CONFIRM]),
    Field(discriminator="stage"),
]
store(RelativeCost, ratio=PositiveFloat, interval=tuple[PositiveFloat, PositiveFloat])
store(Elicited)
store(Conclusion, optional_from="tired", conflicts=tuple[NonNegativeInt, ...])
store(Reply, check=_check_reply, optional_from="conclusion")

_STEP: TypeAdapter[Any] = TypeAdapter(schema_of(Step))
stored_step = _STEP.validate_python


def dump_step(step: Step) -> str:
    return _STEP.dump_json(stored_step(step)).decode()


def load_step(text: str | bytes) -> Step:
    return working(_STEP.validate_json(text))
