"""How a study is stored: as documents and steps in the database, and as one record in an export.

A request is stored as its name, and a reply as its turn, with all the counts that were shown, and
the choice. The reply that ends an interview also holds its conclusion.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
)

from elicitation.search.interview import (
    Conclusion,
    Consequence,
    Elicited,
    InterviewLog,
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
from elicitation.storage.formats.base import SCHEMAS, Document, schema_of, store, working
from elicitation.storage.formats.values import StoredHarm
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import (
    Adopted,
    AdoptedRule,
    Expert,
    Grouping,
    OpenLink,
    Options,
    Scenario,
    Study,
)
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT, Actions, Noun, Wording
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


MAX_EXPERTS, MAX_STEPS, MAX_SCENARIOS = 1000, 400, 50

_NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot hold one.
Name = Annotated[str, Field(max_length=LONGEST_NAME, pattern=_NO_NUL)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT, pattern=_NO_NUL)]
_Scenarios = Annotated[tuple[Scenario, ...], Field(max_length=MAX_SCENARIOS)]


def _steps_of(given: Any) -> Any:
    return tuple(map(stored_step, given.steps)) if isinstance(given, InterviewLog) else given


def _expert(log: tuple[Step, ...], **fields: Any) -> Expert:
    return Expert(log=InterviewLog(log), **fields)


store(Noun)
store(Actions, passing=Name, reviewing=Name, flagging=Name)
store(Wording, optional_from="harms", classes=tuple[Name, ...], harms=tuple[tuple[Text, Noun], ...])
store(Scenario, name=Name, volume=PositiveInt | None)
store(Grouping, optional_from="favourable", favourable=NonNegativeInt | None)
store(Options, optional_from="thorough", consent=Text, round=PositiveInt, volume=PositiveInt | None)
store(OpenLink, places=tuple[NonNegativeInt, ...], round=PositiveInt)
store(AdoptedRule)
store(
    Expert,
    make=_expert,
    optional_from="round",
    name=Name,
    seed=Field(ge=0, lt=2**31),
    log=Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS), BeforeValidator(_steps_of)],
    comment=Text,
    round=PositiveInt,
    follows=NonNegativeInt | None,
    consent=Text,
)
StoredStudy = store(
    Study,
    optional_from="open_links",
    experts=Field(max_length=MAX_EXPERTS),
    scenarios=_Scenarios,
    open_links=Field(max_length=MAX_EXPERTS),
)

DOCUMENTS = WORDING, SUMMARY, SCENARIOS, ADOPTED, ADOPTED_RULE, OPTIONS = (
    Document("wording", Wording),
    Document("summary", DataSummary),
    Document("scenarios", _Scenarios),
    Document("adopted", Adopted),
    Document("adopted_rule", AdoptedRule | None),
    Document("options", Options),
)
