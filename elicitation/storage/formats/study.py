"""How a study is stored: as documents in the database, and as one record in an export."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from elicitation.search.interview import InterviewLog, Step
from elicitation.storage.formats.base import Document, store
from elicitation.storage.formats.steps import stored_step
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
