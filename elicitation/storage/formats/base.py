"""What every stored format is made of.

A working value is stored as its dataclass's fields, under their own names. `store` makes its schema
from their types, and is told only what differs. A snapshot in the tests guards against any change.
"""

import json
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import lru_cache, reduce
from types import UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    ForwardRef,
    Literal,
    Self,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import (
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic.fields import FieldInfo

from elicitation.errors import InputError

Json = dict[str, Any]

SCHEMAS: dict[Any, Any] = {}
"""The schema of each working type that is not stored just as it is."""


class Stored(BaseModel):
    """It is filled from a working value's attributes, and `value` turns it back."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, from_attributes=True, allow_inf_nan=False
    )
    working: ClassVar[Callable[..., Any]]
    """Makes the working value from the fields."""
    tags: ClassVar[set[str]] = set()
    """The keys that say what a document is, and are no part of its value."""

    @classmethod
    def of(cls, value: Any) -> Self:
        return cls.model_validate(value)

    def value(self) -> Any:
        parts = {name: working(part) for name, part in self if name not in self.tags}
        return type(self).working(**parts)


def working(stored: Any) -> Any:
    """Turn a stored field, however deeply nested, into its working value."""
    if isinstance(stored, Stored):
        return stored.value()
    if isinstance(stored, tuple):
        return tuple(map(working, stored))
    if isinstance(stored, dict):
        return {key: working(item) for key, item in stored.items()}
    return stored


def schema_of(hint: Any) -> Any:
    """Return a type with each working type in it replaced by its schema."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return Annotated[schema_of(arguments[0]), *arguments[1:]]
    if hint in SCHEMAS or is_dataclass(hint):
        return SCHEMAS[hint]
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(schema_of, arguments))
    return origin[*map(schema_of, arguments)] if origin in (tuple, dict) else hint


def store(
    kind: Any,
    /,
    *,
    optional_from: str = "",
    make: Callable[..., Any] | None = None,
    check: Callable[[Any], None] | None = None,
    called: str = "",
    **differences: Any,
) -> Any:
    """Make the schema of a dataclass, after those of its parts, and return it.

    Every key is required, but for the field `optional_from` and those after it, which older
    documents lack. A difference is a key's stored type, or that with its default, or a `Field` of
    further bounds, or None if the field is not stored. `make` builds the value in the place of the
    class itself, and `check` raises ValueError for one whose parts do not fit together.
    """
    name, hints = f"Stored{called or kind.__name__}", get_type_hints(kind)
    SCHEMAS[kind] = ForwardRef(name)  # It may hold values of its own kind.
    defaults = {field.name: field.default for field in fields(kind)}
    optional = list(defaults)[list(defaults).index(optional_from) :] if optional_from else []
    tags = [key for key in ("format", "version", "kind") if key in differences.keys() - defaults]

    keys: dict[str, Any] = {}
    for key in dict.fromkeys([*tags, *defaults, *differences]):
        hint = differences.get(key, hints.get(key))
        if isinstance(hint, FieldInfo):
            hint = Annotated[hints[key], hint]
        if isinstance(hint, tuple):
            keys[key] = schema_of(hint[0]), hint[1]
        elif hint is not None:
            keys[key] = schema_of(hint), defaults[key] if key in optional else ...

    def checked(stored: Stored) -> Stored:
        cast(Callable, check)(stored.value())
        return stored

    validators: Any = check and {"checked": model_validator(mode="after")(checked)}
    schema = SCHEMAS[kind] = create_model(name, __base__=Stored, __validators__=validators, **keys)
    schema.working, schema.tags = make or kind, set(tags)
    return schema


def as_json(kind: Any, value: Any) -> Any:
    """Return a working value of this type as it is stored, in plain lists and dicts."""
    adapter = TypeAdapter(schema_of(kind))
    return adapter.dump_python(adapter.validate_python(value), mode="json")


class Document:
    """JSON in a column of the database, which says what it is and its version.

    `kind` is the name of the column, and of the study's field that it holds.
    """

    def __init__(self, kind: str, content: Any) -> None:
        keys: Any = {"kind": str, "version": (Literal[3], 3), "content": schema_of(content)}
        self.kind, self.schema = kind, create_model(f"{kind} document", __base__=Stored, **keys)
        self.load = lru_cache(32)(self._load)
        """The same text gives the same object, so caches that are keyed on it still find it."""

    def dump(self, value: Any) -> str:
        return self.schema.of({"kind": self.kind, "content": value}).model_dump_json()

    def _load(self, text: str) -> Any:
        return working(dict(self.schema.model_validate_json(text))["content"])


@dataclass(frozen=True)
class FileFormat:
    """A file that users keep, so it may come back damaged, or from another release.

    `migrations[0]` turns a document of version 1 into one of version 2, and so on.
    """

    what: str
    schema: type[Stored]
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
