"""How a table's layout, columns and profiles are stored."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from elicitation.storage.formats.base import Stored
from elicitation.tables import Column, Kind, Layout, Profile


class StoredLayout(Stored):
    working = Layout
    sheet: str | None
    separator: str | None
    header_row: int | None
    decimal: str | None
    date_order: str | None
    encoding: str | None = None
    form: str | None = None


class StoredColumn(Stored):
    name: str
    kind: Literal["number", "category", "date", "text", "identifier", "empty"]
    decimal: Literal[".", ","]
    date_format: str | None
    missing: NonNegativeInt
    distinct: NonNegativeInt
    doubt: str | None
    unit: str
    doubt_setting: str | None = None
    percent: bool = False
    currency: str = ""
    yes_no: bool = False
    limits_are_gaps: bool = False
    divides_percent: bool = False

    def value(self) -> Column:
        fields: dict[str, Any] = dict(self) | {"kind": Kind(self.kind)}
        return Column(**fields)


class StoredProfile(Stored):
    working = Profile
    rows: NonNegativeInt
    missing: float
    quantiles: tuple[float, ...]
    categories: tuple[str, ...]
    shares: tuple[float, ...]
    more: bool
