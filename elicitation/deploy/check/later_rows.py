"""Read a later file: what the rule does with each row, and the outcomes that are known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import Deployment, ModelError
from elicitation.deploy.predictions import amounts_of, members_of, read_new, rows_of
from elicitation.errors import InputError, Notice
from elicitation.study.data.actions import label_of
from elicitation.study.data.role_columns import read_amounts, read_scores
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import ANY_OTHER, is_pending, label_key, labels, quantity_in
from elicitation.study.data.times import time_order
from elicitation.study.rules.quantity import FORECAST, PlanRule
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.rules.rules import UNDECIDED, Rule
from elicitation.tables import YES_NO, Kind, Layout, Table, names_listed, quantities, quoted
from elicitation.tables.model import find_name
from metrics.binary.confusion import share
from metrics.decisions.decision import PASS
from metrics.decisions.tally import Tally

SURELY_PRESENT = 5
"""Where so many cases of a kind are expected, they are not absent by chance."""
ALL_BUT_GONE = 10
"""Cases that have become so many times as rare have all but gone."""
_UNKNOWN, _STRANGE = -1, -2
_UNTREATED = ("none", "nothing", "untreated", "control")
_MOST_OVERRULED = 0.01


@dataclass(frozen=True, eq=False)
class LaterRows:
    """The rows that get a decision, which are at `places` in the table.

    A row's outcome is meaningful only where it is `known`. It is not known in the `treated` rows,
    which really got one of the `changing` actions. `done` differs from the rule's `actions` where
    the file names another action. `predictors` are the columns that would show whether the known
    outcomes are a random sample. Of the whole table, `pending` rows have no outcome, and
    `undecided` rows get no decision, which is `undecided_share` by weight.
    """

    rows: KnownRows
    actions: np.ndarray
    done: np.ndarray
    known: np.ndarray
    places: np.ndarray
    predictors: list[np.ndarray]
    changing: list[int]
    treated: int
    pending: int
    undecided: int
    undecided_share: float
    notes: list[Notice]

    @property
    def cases(self) -> np.ndarray:
        """The number of separate cases in each row."""
        return self.rows.weights if self.rows.counts else np.ones(len(self.actions))


def read_outcomes(deployment: Deployment, source: Any, layout: Layout | None = None) -> Table:
    """Read a file's bytes, or a frame, that has the rule's columns and the outcome."""
    table = read_new(deployment, source, layout)
    try:
        table.columns_named(deployment.outcome_columns)
    except InputError as error:
        remedy = error.remedy or "A check needs the true outcomes, under the name they had before."
        raise InputError(error.cause, remedy, error.setting) from error
    return table


def has_column(table: Table, name: str) -> bool:
    return find_name(name, list(table.cells)) is not None


def later_rows(deployment: Deployment, load_model: Callable[[], Any], table: Table) -> LaterRows:
    settings, rule, notes = deployment.settings, deployment.rule, list[Notice]()
    y, truth = _outcomes(deployment, table, notes)
    if not (known := y != _UNKNOWN).any():
        where = names_listed(deployment.outcome_columns)
        cause = f"None of the {len(y):,} rows has an outcome in {where} yet."
        raise InputError(cause, "Check again once some are known.")
    try:
        inputs = rows_of(deployment, load_model(), table)
        actions = rule.decide(inputs)
    except ModelError as error:
        rule, inputs, actions = _recorded_decisions(deployment, table, error, notes)
    weights, undecided = _weights(settings, table, known, notes), actions == UNDECIDED
    used = ~undecided & (weights > 0)
    if not (used & known).any():
        cause = f"None of the {known.sum():,} rows with an outcome can be decided and has a weight."
        raise InputError(cause, "Fill in the scores, and any amounts and weights.")
    amounts = dict(inputs.amounts)
    amounts.update(zip(rule.decision.labels, truth.T, strict=False))
    forecasts = (each[:, None] for each in inputs.scores.values())
    rows = KnownRows(
        **vars(replace(inputs, amounts=amounts, member=_members(deployment, table))),
        truth=truth,
        y=np.where(known, y, 0),
        weights=weights,
        decision=rule.decision,
        counts=settings.counts,
        units=_units(settings, table),
        order=time_order(table, settings, np.arange(len(y)), truth[known], *forecasts),
    ).subset(used)
    rows = replace(rows, amounts=rule.realised(rows))

    done, actions, seen = _done(deployment, table, actions)[used], actions[used], known[used]
    changing = _changing(deployment, rows, actions, followed=seen & (done == actions))
    treated = seen & np.isin(done, changing)
    return LaterRows(
        rows=rows,
        actions=actions,
        done=np.where(done < len(deployment.actions), done, actions),
        known=seen & ~treated,
        places=np.flatnonzero(used),
        predictors=[values[used] for values in _predictors(deployment, table, inputs)],
        changing=changing,
        treated=int(treated.sum()),
        pending=int((~known).sum()),
        undecided=int(undecided.sum()),
        undecided_share=float(np.average(undecided, weights=weights)),
        notes=notes,
    )


def _done(deployment: Deployment, table: Table, actions: np.ndarray) -> np.ndarray:
    """What was really done. It is the rule's action, unless the column "action" names another."""
    if (name := _added_column(deployment, table, "action")) is None:
        return actions
    spellings = dict.fromkeys(_UNTREATED, len(deployment.actions))
    spellings |= {action: index for index, action in enumerate(deployment.actions)}
    done, meanings = _coded(table, name, spellings)
    if name != "action" and has_column(table, "action"):  # The file's own column comes first.
        own = _coded(table, "action", spellings)
        done, meanings = own if own[1] and not _strangers(own[1]) else (done, meanings)
    if deployment.decision.changing and (strangers := _strangers(meanings)):
        cause = f"The column {quoted(name)} holds {names_listed(strangers)}, which is no action."
        remedy = (
            f"Say what was done, as {names_listed([*deployment.actions, 'none'])}, or rename it."
        )
        raise InputError(cause, remedy)
    return np.where(done >= 0, done, actions)


def _changing(
    deployment: Deployment, rows: KnownRows, actions: np.ndarray, followed: np.ndarray
) -> list[int]:
    """The actions that are said to change the outcome, and those that evidently prevent it.

    Positives have all but gone among the cases of such an action, as they do after a vaccine, but
    not among those of the mildest one. Only rows that `followed` the rule can show that.
    """
    decision, signed = deployment.decision, deployment.figures
    if signed is None or decision.classes != 2:
        return list(decision.changing)
    cases = followed * (rows.weights if rows.counts else 1.0)
    now, before = Tally.of(rows.y, actions, decision, cases).counts, signed.tally.counts
    expected = now.sum(axis=0) * share(before[1], before.sum(axis=0))
    gone = (expected >= SURELY_PRESENT) & (ALL_BUT_GONE * now[1] < expected)
    inert = [each.name for each in deployment.settings.actions if each.changes_outcome is False]
    prevents = gone & ~gone[PASS] & ~np.isin(decision.actions, inert)
    return sorted({*decision.changing, *np.flatnonzero(prevents).tolist()})


def _recorded_decisions(
    deployment: Deployment, table: Table, error: ModelError, notes: list[Notice]
) -> tuple[Rule, Rows, np.ndarray]:
    """Take the decisions from the columns that `predict` added, in place of running the model."""
    rule, decision = deployment.rule, deployment.decision
    if (name := _added_column(deployment, table, rule.decision_column)) is None:
        remedy = (
            f"Check the file that predict wrote, with its column {quoted(rule.decision_column)} "
            "and the outcomes added. That needs no model."
        )
        raise InputError(error.cause, remedy) from error
    notes.append(Notice(f"{error.cause} The decisions are taken from the columns of predict."))
    if deployment.settings.quantity:
        as_it_is, inputs = PlanRule(tuple(FORECAST), name), Rows({name: read_scores(table, name)})
        return as_it_is, inputs, as_it_is.decide(inputs)
    spellings = {"0": 0, "1": 1} if rule.decision_column == "flagged" else {}
    spellings |= {action: index for index, action in enumerate(deployment.actions)}
    actions, meanings = _coded(table, name, spellings)
    inputs = Rows(amounts=amounts_of(deployment, table), member=_members(deployment, table))
    wanted = [f"probability_{label_of(harm)}" for harm in decision.labels] or ["probability"]
    columns = [column for each in wanted if (column := _added_column(deployment, table, each))]
    if decision.classes == 2 and len(columns) == len(wanted):
        found = np.column_stack([read_scores(table, column) for column in columns])
        probabilities = found if decision.labels else np.hstack([1 - found, found])
        inputs = replace(inputs, probabilities=probabilities)
    if inputs.probabilities is not None and not rule.infers_group:
        # A capacity, or a sample that is left untreated, overrules the rule on purpose.
        if decision.changing or _added_column(deployment, table, "priority"):
            actions, meanings = rule.decide(inputs), {}
        elif not _strangers(meanings) and (rule.decide(inputs) != actions).mean() > _MOST_OVERRULED:
            cause = f"{quoted(name)} is not what this rule decides, given {names_listed(columns)}."
            raise InputError(cause, "Give these columns as predict wrote them for this rule.")
    if strangers := _strangers(meanings):
        cause = f"{quoted(name)} holds {names_listed(strangers)}, which this rule never decides."
        raise InputError(cause, "Give the column as predict wrote it.")
    lacks_an_amount = np.isnan(sum(inputs.amounts.values()))
    return rule, inputs, np.where(lacks_an_amount, UNDECIDED, actions)


def _added_column(deployment: Deployment, table: Table, name: str) -> str | None:
    """Find a column that `predict` added. It has a prefix if the file had one of that name."""
    own = [*deployment.outcome_columns, *(column.name for column in deployment.inputs)]
    present = (n for n in (f"whichmetric_{name}", name) if has_column(table, n) and n not in own)
    return next(present, None)


def _predictors(deployment: Deployment, table: Table, inputs: Rows) -> list[np.ndarray]:
    """The scores and amounts. A model's numeric inputs stand in for probabilities that it lacks."""
    found = [*inputs.scores.values(), *inputs.amounts.values()]
    if inputs.probabilities is not None and not np.isin(inputs.probabilities, (0, 1)).all():
        return found + list(inputs.probabilities.T)
    columns = (table.column(each.name) for each in deployment.inputs if deployment.needs_model)
    return found + [quantities(table.cells[c.name], c) for c in columns if c.kind is Kind.NUMBER]


def _members(deployment: Deployment, table: Table) -> np.ndarray | None:
    """Each row's index among the signed groups, or −1. Without their column, no row is in any."""
    if not (deployment.decision.groups and (name := deployment.settings.fair_by)):
        return None
    if not has_column(table, name):
        return np.full(len(table.cells), -1)
    return members_of(deployment, table.cells[table.column(name).name], table.column(name))


def _weights(
    settings: Settings, table: Table, known: np.ndarray, notes: list[Notice]
) -> np.ndarray:
    """A row that has neither an outcome nor a weight gets the median weight."""
    name = settings.weight
    if not (name and has_column(table, name)):
        if name and not settings.counts:
            cause = (
                f"The signed figures are weighted by {quoted(name)}, but there is no such column."
            )
            raise InputError(cause, "Add it, so that like is compared with like.")
        if name:
            notes.append(Notice(f"There is no column {quoted(name)}, so each row is one case."))
        return np.ones(len(known))
    weights = read_amounts(table, name, among=known)
    for line in table.lines[known & np.isnan(weights)][:1]:
        cause = f"On line {line:,}, the weight in {quoted(name)} is missing."
        raise InputError(cause, "Give a weight to every row that has an outcome.")
    weights = np.where(weights >= 0, weights, np.quantile(weights[known], 0.5, method="lower"))
    for line in table.lines[(weights % 1 > 0) & settings.counts][:1]:
        cause = f"On line {line:,}, the number of cases in {quoted(name)} is not whole."
        raise InputError(cause, "Give each row's number of cases, as in the study.")
    return weights


def _units(settings: Settings, table: Table) -> np.ndarray | None:
    """Number the groups of rows that are not independent. A row with no group stands alone."""
    if not settings.split_by or not has_column(table, settings.split_by):
        return None
    groups = labels(table, settings.split_by).cat.codes.to_numpy().astype(int)
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def _outcomes(
    deployment: Deployment, table: Table, notes: list[Notice]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's class or `_UNKNOWN`, and its outcomes as numbers by `[row, column]`.

    A row that lacks one of several labels has no outcome.
    """
    if deployment.settings.quantity:
        values = quantity_in(table, deployment.target)
        return np.where(np.isnan(values), _UNKNOWN, 0), np.nan_to_num(values)[:, None]
    columns, spellings = deployment.outcome_columns, _spellings(deployment)
    read = [_coded(table, name, spellings) for name in columns]
    meanings = {value: found for _, each in read for value, found in each.items()}
    if strangers := _strangers(meanings):
        # Where all other values are negative, a positive spelled otherwise would pass for one.
        is_open_ended = deployment.classes[0] == ANY_OTHER or 0 not in spellings.values()
        if not (is_open_ended and 1 in meanings.values()):
            known = [name for name in spellings if spellings[name] >= 0 and name != ANY_OTHER]
            raise InputError(
                f"The outcome {names_listed(columns)} holds {names_listed(strangers)}, but the "
                f"rule knows only {names_listed(known)}.",
                "Spell the outcomes as in the study, and leave empty those that are not yet known.",
            )
        notes.append(Notice(f"The outcomes {names_listed(strangers)} count as negative."))
    names = {found: quoted(name) for name, found in spellings.items()} | {_UNKNOWN: "not yet known"}
    for value, found in meanings.items():
        if found != _STRANGE and label_key(value) not in map(label_key, spellings):
            notes.append(Notice(f"The outcome {quoted(value)} is read as {names[found]}."))
    codes = np.array([np.where(each == _STRANGE, 0, each) for each, _ in read])
    y = np.where(codes.min(axis=0) == _UNKNOWN, _UNKNOWN, codes.max(axis=0))
    return y, 1.0 * (codes.T == 1)


def _spellings(deployment: Deployment) -> dict[str, int]:
    """Map each way to write a class, in the study's table or in its wording, to that class."""
    classes, settings = deployment.classes, deployment.settings
    known = dict.fromkeys(settings.ignore_outcome, _UNKNOWN)
    if len(classes) == 2:
        known |= dict.fromkeys(settings.keep_outcome, 0) | dict.fromkeys(settings.positive, 1)
    if settings.labels:
        means_yes = {YES_NO.get(label_key(value)) for value in settings.positive} - {None}
        return {("0" if yes else "1"): 0 for yes in means_yes} | known
    worded = {name: i for i, name in enumerate(deployment.wording.class_names(classes))}
    return worded | known | {name: i for i, name in enumerate(classes)}


def _coded(
    table: Table, name: str, spellings: Mapping[str, int]
) -> tuple[np.ndarray, dict[str, int]]:
    """Return each cell's index in `spellings`, and what each distinct value was taken for."""

    def index_of(value: str) -> int:
        key = label_key(value)
        alike = {index for word, index in spellings.items() if label_key(word) == key}
        if not alike and key in YES_NO and max(spellings.values()) == 1:
            alike = {i for s, i in spellings.items() if YES_NO.get(label_key(s)) == YES_NO[key]}
        otherwise = alike.pop() if len(alike) == 1 else _UNKNOWN if is_pending(value) else _STRANGE
        return spellings.get(value, otherwise)

    values = labels(table, name, keep=spellings)
    meanings = {str(value): index_of(str(value)) for value in values.cat.categories}
    return np.array([*meanings.values(), _UNKNOWN])[values.cat.codes.to_numpy()], meanings


def _strangers(meanings: Mapping[str, int]) -> list[str]:
    return [value for value, index in meanings.items() if index == _STRANGE]
