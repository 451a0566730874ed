"""The rows of a later file that a rule can be judged on, weighted as the study's were."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.check.outcomes import NOT_YET, read_classes
from elicitation.deploy.deployment import Deployment
from elicitation.deploy.predictions import rows_of
from elicitation.errors import InputError, Notice
from elicitation.study.data.quantities import read_amounts
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import labels
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import UNDECIDED
from elicitation.tables import Table, quoted
from elicitation.tables.model import find_name


@dataclass(frozen=True, eq=False)
class LaterRows:
    """`places` are those of `rows` in the table, and `actions` what the rule does with them."""

    rows: KnownRows
    actions: np.ndarray
    places: np.ndarray
    pending: int
    undecided: int
    notes: list[Notice]


def later_rows(deployment: Deployment, model: Any, table: Table) -> LaterRows:
    """A row with no outcome is not looked at, so it may lack its amount or its weight too."""
    y, notes = read_classes(deployment, table)
    places, outcome = np.flatnonzero(y != NOT_YET), quoted(deployment.target)
    if not len(places):
        cause = f"None of the {len(y):,} rows has an outcome in {outcome} yet."
        raise InputError(cause, "Check again once some are known.")
    known = replace(table, cells=table.cells.iloc[places], lines=table.lines[places])
    settings = deployment.settings or Settings(deployment.target)
    inputs = rows_of(deployment, model, known)
    weights, weight_notes = _weights(settings, known)
    rows = KnownRows(
        inputs.scores,
        inputs.chances,
        inputs.amounts,
        y=y[places],
        weights=weights,
        shape=(len(deployment.classes), len(deployment.actions)),
        counts=settings.counts is not False,
        units=_units(settings, known),
        prevalence=deployment.figures.prevalence if deployment.figures else None,
    )
    actions = deployment.rule.decide(rows)
    judged = (actions != UNDECIDED) & (weights > 0)
    if not judged.any():
        cause = f"None of the {len(places):,} rows with an outcome has a score and counts."
        raise InputError(cause, "Fill in the scores, and any weights.")
    if rows.prevalence and len(np.unique(rows.y[judged])) < 2:
        cause = f"All the outcomes in {outcome} are alike, so the stated prevalence cannot be used."
        raise InputError(cause, "Check again once there are both kinds.")
    pending, undecided = len(y) - len(places), int((actions == UNDECIDED).sum())
    return LaterRows(
        rows.subset(judged),
        actions[judged],
        places[judged],
        pending,
        undecided,
        notes + weight_notes,
    )


def _weights(settings: Settings, table: Table) -> tuple[np.ndarray, list[Notice]]:
    name, ones = settings.weight, np.ones(len(table.cells))
    if not name:
        return ones, []
    if find_name(name, list(table.cells)) is None:
        if settings.counts:
            return ones, [Notice(f"There is no column {quoted(name)}, so each row is one case.")]
        cause = f"The signed figures are weighted by {quoted(name)}, but there is no such column."
        raise InputError(cause, "Add it, so that like is compared with like.")
    weights = read_amounts(table, name)
    if settings.counts and (weights % 1).any():
        line = table.lines[(weights % 1 > 0).argmax()]
        cause = f"On line {line:,}, the number of cases in {quoted(name)} is not whole."
        raise InputError(cause, "Give each row's number of cases, as in the study.")
    return weights, []


def _units(settings: Settings, table: Table) -> np.ndarray | None:
    """Rows of one group are not separate evidence. A row with no group stands alone."""
    if not settings.split_by or find_name(settings.split_by, list(table.cells)) is None:
        return None
    groups = labels(table, settings.split_by).cat.codes.to_numpy().astype(int)
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]
