"""What is done with each column of a table."""

from dataclasses import dataclass, replace

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.tables import Column, Kind, Table, quoted

FEATURE, AMOUNT, LEFT_OUT = "feature", "amount", "left out"
PROTECTED = "groups to treat alike"
_SETTING_OF = {
    "score": "scores",
    "group": "split_by",
    "time": "time",
    "weight": "weight",
    AMOUNT: "amount",
    PROTECTED: "fair_by",
    LEFT_OUT: "ignore",
}


@dataclass(frozen=True)
class ColumnRole:
    """What is done with a column, and why if it is left out."""

    column: Column
    role: str
    reason: str = ""


def roles_of(table: Table, settings: Settings) -> tuple[ColumnRole, ...]:
    """Return each column's role. The settings must spell the names as the table does."""
    named = _named_roles(settings)

    def use(column: Column) -> ColumnRole:
        if column.name == settings.time and settings.quantity and not settings.scores:
            kind = Kind.DATE if column.kind is Kind.DATE else Kind.NUMBER
            return ColumnRole(replace(column, kind=kind), FEATURE)  # It has the trend and season.
        if column.name in named:
            return ColumnRole(column, named[column.name])
        reason = _why_no_feature(column, settings)
        if not reason:
            return ColumnRole(column, FEATURE)
        if column.name in settings.amounts.values():
            return ColumnRole(column, AMOUNT)
        return ColumnRole(column, LEFT_OUT, reason)

    return tuple(map(use, table.columns))


def _named_roles(settings: Settings) -> dict[str, str]:
    """The role of each column that the settings put to a use of its own."""
    columns = {
        "outcome": settings.outcome_columns,
        "score": settings.scores,
        "group": [settings.split_by],
        "time": [settings.time],
        "weight": [settings.weight],
    }
    roles: dict[str, str] = {}
    for role, names in columns.items():
        for name in filter(None, names):
            if roles.setdefault(name, role) != role:
                raise _two_roles(name, roles[name], role)
    for name in settings.ignore:
        if name in roles:
            raise _two_roles(name, roles[name], LEFT_OUT)
    for name in settings.amounts.values():
        if roles.get(name) == "outcome":
            raise _two_roles(name, "outcome", AMOUNT)
    fair_by = settings.fair_by
    if fair_by and roles.setdefault(fair_by, PROTECTED) not in (PROTECTED, "group"):
        raise _two_roles(fair_by, roles[fair_by], PROTECTED)
    return roles


def _two_roles(name: str, one: str, other: str) -> InputError:
    cause = f"The column {quoted(name)} has two roles: {one} and {other}."
    return InputError(cause, "Give it one.", _SETTING_OF[other])


def _why_no_feature(column: Column, settings: Settings) -> str:
    reasons = {
        "by your choice": column.name in settings.ignore,
        "it is an identifier": column.kind is Kind.IDENTIFIER,
        "it is empty": column.kind is Kind.EMPTY,
        "your own scores are used instead": bool(settings.scores),
        "it has one value throughout": column.distinct + (column.missing > 0) < 2,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")
