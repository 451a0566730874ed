"""What every stored format is made of.

A schema lists each key of a document. It is filled from a working value's attributes of the same
names, and `value` turns it back. So to rename a working field, keep the key here and map it.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from elicitation.errors import InputError

Json = dict[str, Any]


class Stored(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, from_attributes=True, allow_inf_nan=False
    )
    working: ClassVar[Callable[..., Any]]
    """Makes the working value from the fields."""

    @classmethod
    def of(cls, value: Any) -> Self:
        return cls.model_validate(value)

    def value(self) -> Any:
        fields = {name: working(field) for name, field in self if name not in _LABELS}
        return type(self).working(**fields)


_LABELS = ("kind", "format", "version")
"""These keys say what a document is, and are no part of its value."""


def working(stored: Any) -> Any:
    """Turn a stored field, however deeply nested, into its working value."""
    if isinstance(stored, Stored):
        return stored.value()
    if isinstance(stored, tuple):
        return tuple(map(working, stored))
    if isinstance(stored, dict):
        return {key: working(item) for key, item in stored.items()}
    return stored


Content = TypeVar("Content")


class Envelope(Stored, Generic[Content]):
    kind: str
    version: Literal[3] = 3
    content: Content


@dataclass(frozen=True)
class Document:
    """JSON in a column of the database, which says what it is and its version.

    `kind` is the name of the column, and of the study's field that it holds.
    """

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


Schema = TypeVar("Schema", bound=Stored)


@dataclass(frozen=True)
class FileFormat(Generic[Schema]):
    """A file that users keep, so it may come back damaged, or from another release.

    `migrations[0]` turns a document of version 1 into one of version 2, and so on.
    """

    what: str
    schema: type[Schema]
    migrations: Sequence[Callable[..., Json]]

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def load(self, content: bytes, *context: Any) -> Any:
        """Return the working value, or raise `InputError`. Migrations are given the `context`."""
        damaged = f"This is not {self.what} from whichmetric, or it is damaged"
        try:
            return self.schema.model_validate_json(self._upgraded(content, context)).value()
        except InputError:
            raise
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))[:80]
            raise InputError(f"{damaged} ({where}: {fault['msg']}).", "Export it again.") from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{damaged}.", "Export it again.") from error

    def _upgraded(self, content: bytes, context: tuple) -> str:
        document = json.loads(content)
        found = document["version"]
        if found > self.version:
            raise InputError(
                f"This is {self.what} of version {found}, from a newer whichmetric. This one reads "
                f"up to version {self.version}.",
                "Upgrade it.",
            )
        for version in range(max(found, 1), self.version):
            document = self.migrations[version - 1](document, *context) | {"version": version + 1}
        return json.dumps(document)
