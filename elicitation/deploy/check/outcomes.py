"""The outcomes in a later file, which may be spelled otherwise than the study's, or be unknown."""

from collections.abc import Sequence

import numpy as np

from elicitation.deploy.deployment import Deployment
from elicitation.errors import InputError, Notice
from elicitation.study.data.target import ANY_OTHER, label_key, labels
from elicitation.tables import Table, listed, quoted
from elicitation.tables.amounts import YES_NO

NOT_YET = -1
_WAYS_TO_SAY_NOT_YET = frozenset(
    {"pending", "unknown", "not known", "not yet", "not yet known", "tbd", "tbc", "tba", "open"}
    | {"awaiting", "waiting", "awaited", "ongoing", "in progress", "unresolved", "undetermined"}
    | {"missing", "not available", "unlabelled", "unlabeled", "-", "--", "–", "—", ".", "??"}
)


def read_classes(deployment: Deployment, table: Table) -> tuple[np.ndarray, list[Notice]]:
    """Each row's class or `NOT_YET`, and notes on what was not spelled as in the study."""
    values, spellings = labels(table, deployment.target), _spellings(deployment)
    present = [str(value) for value in values.cat.categories]
    classes = {value: _class_of(value, spellings) for value in present}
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
    by_code = np.array([*(found or 0 for found in classes.values()), NOT_YET])
    return by_code[values.cat.codes.to_numpy()], notes


def _spellings(deployment: Deployment) -> dict[str, int]:
    """Each label that the study had for a class, in its table or in its own words."""
    classes, settings, wording = deployment.classes, deployment.settings, deployment.wording
    known = {name: i for i, name in enumerate(wording.class_names(classes) if wording else ())}
    if len(classes) == 2:
        known |= dict.fromkeys(settings.positive if settings else classes[1].split(" or "), 1)
    return known | {name: i for i, name in enumerate(classes)}


def _class_of(value: str, spellings: dict[str, int]) -> int | None:
    if value in spellings:
        return spellings[value]
    key = label_key(value)
    alike = {found for spelling, found in spellings.items() if label_key(spelling) == key}
    if not alike and key in YES_NO and max(spellings.values()) == 1:
        alike = {found for s, found in spellings.items() if YES_NO.get(label_key(s)) == YES_NO[key]}
    if len(alike) == 1:
        return alike.pop()
    return NOT_YET if key in _WAYS_TO_SAY_NOT_YET else None


def _meaning(found: int, classes: Sequence[str]) -> str:
    return "not yet known" if found == NOT_YET else quoted(classes[found])


def _named(values: Sequence[str]) -> str:
    return listed([quoted(value) for value in values], 10)
