"""A rule in hand: just fitted, or loaded from its folder."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from elicitation.api import folder as folders
from elicitation.api.sources import Data, FileOptions, content_of, layout_of
from elicitation.lazy import lazy
from elicitation.study.results import predictions
from elicitation.study.results.deployment import Deployment, deployment_of, exported_model
from elicitation.study.results.findings import Findings
from elicitation.study.results.predictions import Predictions
from elicitation.study.results.summary import summary
from elicitation.study.storage.formats.metric_file import dump_deployment
from elicitation.study.tasks.task import Task

log = logging.getLogger("whichmetric")


class Decider:
    deployment: Deployment
    model: Any

    def decisions(self, data: Data, **file: Unpack[FileOptions]) -> Predictions:
        table = predictions.read_new(self.deployment, content_of(data), layout_of(file))
        return predictions.predict(self.deployment, self.model, table)


class Saved(Decider):
    def __init__(self, folder: Path) -> None:
        self.deployment = folders.read_deployment(folder)
        needed = self.deployment.needs_model
        self.model = folders.read_model(folder, self.deployment) if needed else None


class Result(Decider):
    def __init__(self, findings: Findings, task: Task, source: Path | None = None) -> None:
        self.findings, self.task, self._source = findings, task, source

    @lazy
    def deployment(self) -> Deployment:  # type: ignore[override]
        return deployment_of(self.findings, self.task)

    @lazy
    def model(self) -> Any:  # type: ignore[override]
        return exported_model(self.task, self.findings.rule)

    @property
    def summary(self) -> dict[str, Any]:
        return summary(self.findings, json.loads(dump_deployment(self.deployment)))

    def files(self) -> dict[str, Callable[[], bytes]]:
        from elicitation.views.downloads import downloads

        return downloads(self.findings, self.task)

    def save(self, folder: str | os.PathLike) -> None:
        contents = {name: make() for name, make in self.files().items()}
        for line in folders.write_folder(Path(folder).expanduser(), contents, self._source):
            log.info(line)


def load(folder: str | os.PathLike) -> Saved:
    return Saved(Path(folder).expanduser())
