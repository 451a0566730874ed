"""What the settings mean for a table: each column's role, and whether they suit its classes."""

from dataclasses import dataclass, replace

from elicitation.errors import InputError
from elicitation.study.data import target
from elicitation.study.data.actions import NO_LABEL
from elicitation.study.data.score_columns import MAX_SCORES, in_class_order
from elicitation.study.data.settings import Settings
from elicitation.tables import UNREAD, Column, Kind, Table, names_listed, quoted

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
        "its dates cannot be read": column.date_format == UNREAD,
        "it is an identifier": column.kind is Kind.IDENTIFIER,
        "it is empty": column.kind is Kind.EMPTY,
        "your own scores are used instead": bool(settings.scores),
        "it has one value throughout": column.distinct + (column.missing > 0) < 2,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def suited_to(classes: tuple[str, ...], settings: Settings) -> Settings:
    """Refuse settings that do not suit so many classes, and put their scores in class order."""
    if len(settings.scores) > max(MAX_SCORES, len(settings.labels)):
        cause = f"There are {len(settings.scores)} score columns."
        raise InputError(cause, f"Choose at most {MAX_SCORES}.", "scores")
    if settings.costs:
        rows = (NO_LABEL, *settings.labels) if settings.labels else classes
        settings = replace(settings, costs=settings.costs.in_order_of(rows, target.label_key))
        _ = settings.constraints  # It finds each action that is capped.
    if settings.fair_by:
        settings = replace(settings, favourable=_favourable(settings, classes))
    if len(classes) <= 2:
        return settings
    rates = (
        settings.recall_at_least,
        settings.precision_at_least,
        settings.flag_at_most,
        settings.recall_gap_at_most,
    )
    if settings.stated_actions or settings.known:
        raise InputError(
            f"The outcome {quoted(settings.target)} has {len(classes)} classes, and these actions "
            "and costs are for two.",
            "Give a table of costs with a row for each class and a column for each action, such as "
            "a review. Or choose which values count as positive.",
            "costs",
        )
    two_class_only = {
        "Reversed scores need": settings.reverse,
        "An amount at stake needs": settings.amounts,
        "A limit on recall, precision or flags needs": any(rate is not None for rate in rates),
        "A stated prevalence needs": settings.prevalence,
        "Weighted fitting needs": settings.method != "plugin",
        "The search for a shifting trade-off needs": settings.search == "ratio",
    }
    for what, chosen in two_class_only.items():
        if chosen:
            raise InputError(
                f"{what} two classes, but {quoted(settings.target)} has {len(classes)}.",
                "Choose which values count as positive.",
                "positive",
            )
    if settings.scores:
        return replace(settings, scores=in_class_order(settings.scores, classes))
    return settings


def _favourable(settings: Settings, classes: tuple[str, ...]) -> str:
    """Return the action that people want, as the decision spells it."""
    actions, wanted = settings.actions_for(classes), settings.favourable
    if wanted is None and len(classes) == 2:
        return actions[0]
    for action in actions:
        if wanted and target.label_key(action) == target.label_key(wanted):
            return action
    cause = f"There is no action {quoted(wanted)}." if wanted else "Which class do people want?"
    remedy = f"Choose the favourable one among {names_listed(actions, 10)}."
    raise InputError(cause, remedy, "favourable")
