"""Read a later file: what the rule does with each row, and the outcomes that are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import Deployment, ModelError
from elicitation.deploy.predictions import amounts_of, members_of, read_new, rows_of
from elicitation.errors import InputError, Notice
from elicitation.study.data.quantities import read_amounts, read_scores
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import ANY_OTHER, is_pending, label_key, labels
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.rules.rules import UNDECIDED
from elicitation.tables import YES_NO, Kind, Layout, Table, listed, quantities, quoted
from elicitation.tables.model import find_name

_UNKNOWN = -1
_MOST_OVERRULED = 0.01


@dataclass(frozen=True, eq=False)
class LaterRows:
    """The rows that get a decision, which are at `places` in the table.

    `rows.y` is meaningful only where the outcome is `known`. `predictors` are the columns that
    would show whether the known outcomes are a random sample. Of the whole table, `pending` rows
    have no outcome, and `undecided` rows get no decision, which is `undecided_share` by weight.
    """

    rows: KnownRows
    actions: np.ndarray
    known: np.ndarray
    places: np.ndarray
    predictors: list[np.ndarray]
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
        table.column(deployment.target)
    except InputError as error:
        remedy = error.remedy or "A check needs the true outcomes, under the name they had before."
        raise InputError(error.cause, remedy, error.setting) from error
    return table


def later_rows(deployment: Deployment, load_model: Callable[[], Any], table: Table) -> LaterRows:
    y, notes = _read_classes(deployment, table)
    if not (known := y != _UNKNOWN).any():
        cause = f"None of the {len(y):,} rows has an outcome in {quoted(deployment.target)} yet."
        raise InputError(cause, "Check again once some are known.")
    try:
        inputs = rows_of(deployment, load_model(), table)
        actions = deployment.rule.decide(inputs)
    except ModelError as error:
        inputs, actions, note = _recorded_decisions(deployment, table, error)
        notes.append(note)
    for amounts in inputs.amounts.values():
        actions = np.where(np.isnan(amounts), UNDECIDED, actions)

    settings = deployment.settings
    weights, weight_notes = _weights(settings, table, known)
    undecided = actions == UNDECIDED
    used = ~undecided & (weights > 0)
    if not (used & known).any():
        cause = f"None of the {known.sum():,} rows with an outcome can be decided and has a weight."
        raise InputError(cause, "Fill in the scores, and any amounts and weights.")
    rows = KnownRows(
        inputs.scores,
        inputs.chances,
        inputs.amounts,
        _members(deployment, table) if inputs.member is None else inputs.member,
        inputs.inferred,
        y=np.where(known, y, 0),
        weights=weights,
        decision=deployment.decision,
        counts=settings.counts,
        units=_units(settings, table),
    )
    return LaterRows(
        rows=rows.subset(used),
        actions=actions[used],
        known=known[used],
        places=np.flatnonzero(used),
        predictors=[values[used] for values in _predictors(deployment, table, inputs)],
        pending=int((~known).sum()),
        undecided=int(undecided.sum()),
        undecided_share=float(np.average(undecided, weights=weights)),
        notes=notes + weight_notes,
    )


def _recorded_decisions(
    deployment: Deployment, table: Table, error: ModelError
) -> tuple[Rows, np.ndarray, Notice]:
    """Take the decisions from the columns that `predict` added, in place of running the model."""
    rule = deployment.rule
    if (name := _added_column(deployment, table, rule.decision_column)) is None:
        remedy = (
            f"Check the file that predict wrote, with its column {quoted(rule.decision_column)} "
            "and the outcomes added. That needs no model."
        )
        raise InputError(error.cause, remedy) from error
    spellings = {action: index for index, action in enumerate(deployment.actions)}
    if len(spellings) == 2:
        spellings |= {"0": 0, "1": 1}
    values = labels(table, name, keep=deployment.actions)
    indexes = {str(value): _index_of(str(value), spellings) for value in values.cat.categories}
    if strangers := [value for value, index in indexes.items() if index is None]:
        cause = f"{quoted(name)} holds {_named(strangers)}, which this rule never decides."
        raise InputError(cause, "Give the column as predict wrote it.")
    actions = np.array([*indexes.values(), UNDECIDED])[values.cat.codes.to_numpy()]

    inputs = Rows(amounts=amounts_of(deployment, table))
    if len(deployment.classes) == 2 and (column := _added_column(deployment, table, "probability")):
        probability = read_scores(table, column)
        chances = np.column_stack([1 - probability, probability])
        inputs = replace(inputs, chances=chances, member=_members(deployment, table))
        if not rule.infers_group and (rule.decide(inputs) != actions).mean() > _MOST_OVERRULED:
            cause = f"{quoted(name)} is not what this rule decides, given {quoted(column)}."
            raise InputError(cause, "Give both columns as predict wrote them for this rule.")
    return inputs, actions, Notice(f"{error.cause} The decisions in {quoted(name)} are checked.")


def _added_column(deployment: Deployment, table: Table, name: str) -> str | None:
    """Find a column that `predict` added. It has a prefix if the file had one of that name."""
    own = [deployment.target, *(column.name for column in deployment.inputs)]
    present = (n for n in (f"whichmetric_{name}", name) if has_column(table, n) and n not in own)
    return next(present, None)


def _predictors(deployment: Deployment, table: Table, inputs: Rows) -> list[np.ndarray]:
    """The scores and amounts. A model's numeric inputs stand in for probabilities that it lacks."""
    found = [*inputs.scores.values(), *inputs.amounts.values()]
    if inputs.chances is not None and not np.isin(inputs.chances, (0, 1)).all():
        return found + list(inputs.chances.T[len(deployment.classes) == 2 :])
    if deployment.needs_model:
        columns = (table.column(each.name) for each in deployment.inputs)
        found += [quantities(table.cells[c.name], c) for c in columns if c.kind is Kind.NUMBER]
    return found


def _members(deployment: Deployment, table: Table) -> np.ndarray | None:
    """Each row's index among the signed groups, or −1. Without their column, no row is in any."""
    if not (deployment.decision.groups and (name := deployment.settings.fair_by)):
        return None
    if not has_column(table, name):
        return np.full(len(table.cells), -1)
    return members_of(deployment, table.cells[table.column(name).name], table.column(name))


def has_column(table: Table, name: str) -> bool:
    return find_name(name, list(table.cells)) is not None


def _weights(
    settings: Settings, table: Table, known: np.ndarray
) -> tuple[np.ndarray, list[Notice]]:
    """A row that has neither an outcome nor a weight gets the median weight."""
    name, ones = settings.weight, np.ones(len(known))
    if not name:
        return ones, []
    if not has_column(table, name):
        if settings.counts:
            return ones, [Notice(f"There is no column {quoted(name)}, so each row is one case.")]
        cause = f"The signed figures are weighted by {quoted(name)}, but there is no such column."
        raise InputError(cause, "Add it, so that like is compared with like.")
    weights = read_amounts(table, name, among=known)
    if (blank := known & np.isnan(weights)).any():
        cause = f"On line {table.lines[blank.argmax()]:,}, the weight in {quoted(name)} is missing."
        raise InputError(cause, "Give a weight to every row that has an outcome.")
    weights = np.where(weights >= 0, weights, np.quantile(weights[known], 0.5, method="lower"))
    if settings.counts and (weights % 1).any():
        line = table.lines[(weights % 1 > 0).argmax()]
        cause = f"On line {line:,}, the number of cases in {quoted(name)} is not whole."
        raise InputError(cause, "Give each row's number of cases, as in the study.")
    return weights, []


def _units(settings: Settings, table: Table) -> np.ndarray | None:
    """Number the groups of rows that are not independent. A row with no group stands alone."""
    if not settings.split_by or not has_column(table, settings.split_by):
        return None
    groups = labels(table, settings.split_by).cat.codes.to_numpy().astype(int)
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def _read_classes(deployment: Deployment, table: Table) -> tuple[np.ndarray, list[Notice]]:
    """Each row's class or `_UNKNOWN`, with a note on each label that the study did not have."""
    settings, spellings = deployment.settings, _spellings(deployment)
    values = labels(table, deployment.target, keep=(*deployment.classes, *settings.keep_outcome))
    present = [str(value) for value in values.cat.categories]
    classes = {value: _index_of(value, spellings) for value in present}
    strangers = [value for value, found in classes.items() if found is None]
    open_ended = deployment.classes[0] == ANY_OTHER
    # Where all other values are negative, a positive that is spelled otherwise would pass for one.
    if strangers and not (open_ended and 1 in classes.values()):
        raise InputError(
            f"The outcome {quoted(deployment.target)} holds {_named(strangers)}, but the rule "
            f"knows only {_named(deployment.classes[open_ended:])}.",
            "Spell the outcomes as in the study, and leave empty those that are not yet known.",
        )
    notes = [Notice(f"The outcomes {_named(strangers)} count as negative.")] if strangers else []
    notes += [
        Notice(f"The outcome {quoted(value)} is read as {_meaning(found, deployment.classes)}.")
        for value, found in classes.items()
        if found is not None and label_key(value) not in map(label_key, spellings)
    ]
    by_code = np.array([*(found or 0 for found in classes.values()), _UNKNOWN])
    return by_code[values.cat.codes.to_numpy()], notes


def _spellings(deployment: Deployment) -> dict[str, int]:
    """Map each label of a class, in the study's table or in its wording, to that class."""
    classes, settings, wording = deployment.classes, deployment.settings, deployment.wording
    known = {name: i for i, name in enumerate(wording.class_names(classes))}
    known |= dict.fromkeys(settings.ignore_outcome, _UNKNOWN)
    if len(classes) == 2:
        known |= dict.fromkeys(settings.keep_outcome, 0)
        known |= dict.fromkeys(settings.positive, 1)
    return known | {name: i for i, name in enumerate(classes)}


def _index_of(value: str, spellings: dict[str, int]) -> int | None:
    if value in spellings:
        return spellings[value]
    key = label_key(value)
    alike = {found for spelling, found in spellings.items() if label_key(spelling) == key}
    if not alike and key in YES_NO and max(spellings.values()) == 1:
        alike = {found for s, found in spellings.items() if YES_NO.get(label_key(s)) == YES_NO[key]}
    if len(alike) == 1:
        return alike.pop()
    return _UNKNOWN if is_pending(value) else None


def _meaning(found: int, classes: Sequence[str]) -> str:
    return "not yet known" if found == _UNKNOWN else quoted(classes[found])


def _named(values: Sequence[str]) -> str:
    return listed([quoted(value) for value in values], 10)
