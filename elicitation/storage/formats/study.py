"""How a study is stored: as documents in the database, and as one record in an export."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from elicitation.search.interview import InterviewLog
from elicitation.storage.formats.base import Document, Envelope, Stored, working
from elicitation.storage.formats.data import StoredSummary
from elicitation.storage.formats.decisions import (
    StoredConstraints,
    StoredMetric,
    StoredRule,
    StoredThresholdRule,
)
from elicitation.storage.formats.steps import StoredStep, stored_step
from elicitation.study.record import (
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


class StoredNoun(Stored):
    working = Noun
    one: str
    many: str


class StoredActions(Stored):
    working = Actions
    passing: Name
    reviewing: Name
    flagging: Name


class StoredWording(Stored):
    working = Wording
    title: str
    case: StoredNoun
    condition: str
    miss: StoredNoun
    false_alarm: StoredNoun
    introduction: str
    review: StoredNoun
    missed_amount: StoredNoun | None
    actions: StoredActions
    classes: tuple[Name, ...]
    harms: tuple[tuple[Text, StoredNoun], ...] = ()


class StoredScenario(Stored):
    working = Scenario
    name: Name
    metric: StoredMetric
    constraints: StoredConstraints
    cut: StoredThresholdRule | None
    score: str | None
    prevalence: float | None
    volume: PositiveInt | None
    form: Literal["ratio", "money", "named", "custom", "harms", "matrix"] | None


class StoredGrouping(Stored):
    working = Grouping
    column: str
    edges: tuple[float, ...]
    favourable: NonNegativeInt | None = None


class StoredOptions(Stored):
    working = Options
    thorough: bool = False
    current_cut: float | None = None
    compare: tuple[StoredGrouping, ...] = ()
    consent: Text = ""
    round: PositiveInt = 1
    volume: PositiveInt | None = None


class StoredOpenLink(Stored):
    working = OpenLink
    places: tuple[NonNegativeInt, ...]
    round: PositiveInt
    revealed: bool
    revoked: bool


class StoredAdoptedRule(Stored):
    working = AdoptedRule
    metric: StoredMetric
    constraints: StoredConstraints
    rule: StoredRule


class StoredExpert(Stored):
    name: Name
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    plan: Literal["short", "thorough"]
    log: tuple[StoredStep, ...] = Field(max_length=MAX_STEPS)
    times: tuple[float, ...]
    comment: Text
    own: bool
    left_out: bool
    revoked: bool
    round: PositiveInt = 1
    follows: NonNegativeInt | None = None
    consent: Text = ""
    consented: float | None = None

    @field_validator("log", mode="before")
    @classmethod
    def _from_working(cls, given: Any) -> Any:
        return tuple(map(stored_step, given.steps)) if isinstance(given, InterviewLog) else given

    def value(self) -> Expert:
        fields: dict[str, Any] = dict(self)
        fields["log"] = InterviewLog(working(self.log))
        return Expert(**fields)


StoredScenarios = Annotated[tuple[StoredScenario, ...], Field(max_length=MAX_SCENARIOS)]
StoredAdopted = Literal["median", "least_regret"] | StoredScenario


class StoredStudy(Stored):
    working = Study
    wording: StoredWording
    summary: StoredSummary
    experts: tuple[StoredExpert, ...] = Field(max_length=MAX_EXPERTS)
    scenarios: StoredScenarios
    adopted: StoredAdopted
    options: StoredOptions
    open_links: tuple[StoredOpenLink, ...] = Field((), max_length=MAX_EXPERTS)
    adopted_rule: StoredAdoptedRule | None = None


WORDING = Document("wording", Envelope[StoredWording])
SUMMARY = Document("summary", Envelope[StoredSummary])
SCENARIOS = Document("scenarios", Envelope[StoredScenarios])
ADOPTED = Document("adopted", Envelope[StoredAdopted])
ADOPTED_RULE = Document("adopted_rule", Envelope[StoredAdoptedRule | None])
OPTIONS = Document("options", Envelope[StoredOptions])
DOCUMENTS = WORDING, SUMMARY, SCENARIOS, ADOPTED, ADOPTED_RULE, OPTIONS
