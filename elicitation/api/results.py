"""A rule in hand: just fitted or loaded from its folder, and what a later check of it found.

What draws is imported when it is first needed, so that a script which only decides starts quickly.
"""

from __future__ import annotations

import logging
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from elicitation.api.files import our_files, read_deployment, read_model, write_file, write_folder
from elicitation.api.sources import Data, FileOptions, content_of, layout_of, name_of, path_of
from elicitation.deploy import predictions
from elicitation.deploy.deployment import Deployment, deployment_of, exported_model
from elicitation.deploy.predictions import Predictions
from elicitation.errors import InputError, with_flag
from elicitation.lazy import lazy
from elicitation.storage.formats.base import as_json
from elicitation.storage.formats.files import dump_deployment
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.summary import summary
from elicitation.study.kinds.task import Task
from elicitation.study.rules.rules import Rule
from metrics import Constraints
from metrics.decisions.regret import Metric

if TYPE_CHECKING:
    from elicitation.deploy.check.verdict import Check

log = logging.getLogger("whichmetric")


class Decider(ABC):
    """A rule with all that it takes to apply it. `load` gives one, and so does `fit`.

    `model` is the exported scikit-learn classifier, or None if the rule reads your own scores.
    """

    deployment: Deployment
    model: Any
    _source: Path | None = None

    @property
    def metric(self) -> Metric:
        """The metric that the rule is best for. It knows the names of the classes."""
        return with_classes(self.deployment.metric, self.deployment.classes)

    @property
    def constraints(self) -> Constraints:
        """The floors and caps that the rule was made to keep to."""
        return self.deployment.constraints

    def predict(self, data: Data, *, capacity: Any = None, **file: Unpack[FileOptions]) -> Any:
        """Decide new cases, as `whichmetric predict` does. It warns of a column that looks wrong.

        `data` is a frame, or a path with any of `sheet`, `separator`, `header_row`, `decimal`,
        `date_order` and `encoding`. A `capacity` such as {"review": 100} gives an action to at
        most so many rows, where it saves most, and ranks them in the column `priority`.

        Returns the same rows, columns and index, and `flagged` (with a model's `probability`, and
        `action` for reviews or your own actions), `predicted` or `planned`. A Polars frame gives a
        Polars frame, and a path a pandas frame of the cells' text.
        """
        decided = self.decisions(data, capacity=capacity, **file)
        for note in decided.notes:
            if note in decided.warnings:
                warnings.warn(note.text, stacklevel=2)
            else:
                log.info(note.text)
        if path_of(data):
            return decided.to_frame()
        added = decided.beside(data.columns)
        if isinstance(data, pd.DataFrame):
            return pd.concat([data, pd.DataFrame(added, index=data.index)], axis=1)
        return data.hstack(type(data)(pd.DataFrame(added)))

    def decisions(
        self, data: Data, *, capacity: Any = None, **file: Unpack[FileOptions]
    ) -> Predictions:
        """The same decisions with their notes, as the command writes them."""
        table = predictions.read_new(self.deployment, content_of(data), layout_of(file))
        return predictions.predict(self.deployment, self.model, table, capacity)

    def check(self, data: Data, **file: Unpack[FileOptions]) -> Checked:
        """Try the rule on cases whose outcome is now known, as `whichmetric check` does.

        `data` is as for `predict`, with the outcome too, which may be empty where it is not known.
        The result has `holds`, `counts`, `summary` and `save`.
        """
        from elicitation.deploy.check.later_rows import read_outcomes
        from elicitation.deploy.check.verdict import Check

        table = read_outcomes(self.deployment, content_of(data), layout_of(file))
        return Checked(Check(self.deployment, lambda: self.model, table), data)

    def save(self, folder: str | os.PathLike) -> None:
        """Write `metric.json` and the other files, as `whichmetric fit --out` does.

        An earlier result in the folder is replaced whole, or not at all. No other file is lost.
        """
        for line in write_folder(Path(folder).expanduser(), self._files(), self._source):
            log.info(line)

    @abstractmethod
    def _files(self) -> dict[str, bytes]: ...


class Result(Decider):
    """A rule with the figures behind it. It shows itself in a notebook, and prints as text.

    `summary` is what `whichmetric fit --json` prints.
    """

    def __init__(self, findings: Findings, task: Task, source: Path | None = None) -> None:
        self.findings, self.task, self._source = findings, task, source
        self.summary = summary(findings, _as_stored(findings, task))
        if (cut := findings.study.options.current_cut) is not None:
            self.summary["notes"].append(task.table.threshold_scale.effect_of(cut))

    @lazy
    def deployment(self) -> Deployment:
        """Like the model, it takes one more fit, so it is made only if it is used."""
        return deployment_of(self.findings, self.task)

    @lazy
    def model(self) -> Any:
        return exported_model(self.task, self.findings.rule, self.deployment.actions)

    def _files(self) -> dict[str, bytes]:
        from elicitation.views.result.downloads import downloads

        return {name: make() for name, make in downloads(self.findings, self.task).items()}

    def __repr__(self) -> str:
        from elicitation.views.result.result import lines
        from elicitation.views.set_up.data import class_sizes, left_out

        data = self.task.summary
        sizes = class_sizes(data.classes, data.class_rows)
        said = [
            *(f"Note: {note}" for note in self.summary["notes"]),
            *(f"Note: {note}" for note in left_out(data.roles) if data.model),
            *(f"Warning: {warning}" for warning in self.summary["warnings"]),
            f"Used {sum(data.class_rows):,} rows{f': {sizes}' * (len(data.classes) > 1)}.",
            *lines(self.findings),
        ]
        return "\n".join(said)

    def _repr_html_(self) -> str:
        from elicitation.views.kit.notebook import in_a_cell
        from elicitation.views.result import result

        return in_a_cell(result.summary(self.findings))


class _Saved(Decider):
    def __init__(self, folder: Path) -> None:
        self._folder, self.deployment = folder.absolute(), read_deployment(folder)
        with suppress(InputError):  # The rule can still be checked, by the decisions that it made.
            self.model  # noqa: B018

    @lazy
    def model(self) -> Any:
        return read_model(self._folder, self.deployment) if self.deployment.needs_model else None

    def _files(self) -> dict[str, bytes]:
        if dump_deployment(read_deployment(self._folder)) != dump_deployment(self.deployment):
            raise InputError(f"{self._folder} now holds another result.", "Load it again.")
        return {name: (self._folder / name).read_bytes() for name in our_files(self._folder)}

    def __repr__(self) -> str:
        from elicitation.views.result.rule_words import in_words

        return in_words(self.deployment.rule, self.deployment.vocabulary).full


class Checked:
    """Whether a rule still holds, and why. It shows itself in a notebook, and prints as text.

    Attributes
    ----------
    holds : bool or None
        None where the data support no verdict, as when one action's outcomes are unseen.
    counts : dict
        The cases that have an outcome, shaped as `held_out` is in a result's `summary`.
    summary : dict
        What `whichmetric check --json` prints.
    """

    def __init__(self, check: Check, data: Data) -> None:
        from elicitation.views.check.check import check_summary

        self._check, self._name, self._source = check, name_of(data), path_of(data)
        self.holds: bool | None = check.holds
        self.summary: dict[str, Any] = check_summary(check)
        self.counts: dict[str, Any] = self.summary["counts"]

    def save(self, path: str | os.PathLike) -> None:
        """Write the report, as one HTML file."""
        from elicitation.views.check.check import check_report

        report = check_report(self._check, self._name)
        write_file(Path(path).expanduser(), report, sparing=self._source)
        log.info("Wrote %s", path)

    def __repr__(self) -> str:
        notes = (f"Note: {with_flag(note)}" for note in self._check.notes)
        return "\n".join([self.summary["sentence"], *self.summary["reasons"], *notes])

    def _repr_html_(self) -> str:
        from elicitation.views.check.check import check_blocks
        from elicitation.views.kit.notebook import in_a_cell

        return in_a_cell(list(check_blocks(self._check)))


def with_classes(metric: Metric, classes: Sequence[str]) -> Metric:
    return type(metric).from_dict(metric.to_dict() | {"classes": list(classes)})


def _as_stored(findings: Findings, task: Task) -> dict[str, Any]:
    metric = findings.adopted.metric
    return {
        "metric": as_json(Metric, metric),
        "cost_ratio": task.cost_ratio(metric, findings.details),
        "rule": as_json(Rule, findings.rule),
    }


def load(folder: str | os.PathLike) -> Decider:
    """Open the folder that `save`, `whichmetric fit --out` or the app's downloads filled.

    It needs `metric.json`, and `model.joblib` unless the rule reads your own scores. A model file
    can run code when it is loaded, so load only one that you trust. The result has `predict`,
    `check`, `save`, `metric` and `model`.

    >>> from tempfile import TemporaryDirectory
    >>> from whichmetric import fit
    >>> cases = pd.DataFrame({"risk": [0.1, 0.9] * 50, "fraud": [0, 1] * 50})
    >>> with TemporaryDirectory() as folder:
    ...     fit(cases, "fraud", score="risk", cost_ratio=1).save(folder)
    ...     load(folder).predict(cases.head(2))["flagged"].tolist()
    [0, 1]
    """
    return _Saved(Path(folder).expanduser())
