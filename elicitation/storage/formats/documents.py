"""The JSON documents in the database's table of studies. Each says what it is, and its version."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, Literal, TypeVar

from elicitation.storage.formats.base import Stored, working
from elicitation.storage.formats.data import StoredSummary
from elicitation.storage.formats.study import (
    StoredAdopted,
    StoredAdoptedRule,
    StoredOptions,
    StoredScenarios,
    StoredWording,
)

Content = TypeVar("Content")


class Envelope(Stored, Generic[Content]):
    kind: str
    version: Literal[3] = 3
    content: Content


@dataclass(frozen=True)
class Document:
    """`kind` is the name of its column, and of the study's field that it holds."""

    kind: str
    schema: Any

    def dump(self, value: Any) -> str:
        envelope = self.schema.model_validate({"kind": self.kind, "content": value})
        return envelope.model_dump_json()

    def load(self, text: str) -> Any:
        return _load(self, text)


@lru_cache(64)
def _load(document: Document, text: str) -> Any:
    """The same text gives the same object, so caches that are keyed on it still find it."""
    return working(document.schema.model_validate_json(text).content)


WORDING = Document("wording", Envelope[StoredWording])
SUMMARY = Document("summary", Envelope[StoredSummary])
SCENARIOS = Document("scenarios", Envelope[StoredScenarios])
ADOPTED = Document("adopted", Envelope[StoredAdopted])
ADOPTED_RULE = Document("adopted_rule", Envelope[StoredAdoptedRule | None])
OPTIONS = Document("options", Envelope[StoredOptions])
DOCUMENTS = WORDING, SUMMARY, SCENARIOS, ADOPTED, ADOPTED_RULE, OPTIONS
