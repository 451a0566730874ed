"""The studies whose data is in memory, each with its task."""

import threading
from typing import Any

import sqlalchemy as sa

from elicitation.errors import AccessError
from elicitation.study.models.scored import ScoredTable
from elicitation.study.storage import archive
from elicitation.study.storage.database import Database
from elicitation.study.storage.formats.documents import SUMMARY
from elicitation.study.storage.formats.scores import load_cells, load_scored
from elicitation.study.storage.schema import files, studies
from elicitation.study.tasks import task_for
from elicitation.study.tasks.task import CutMethod, Task

NO_SUCH_LINK = (
    "This link does not work. It may have been cut short or withdrawn. Ask for a new one."
)
_MOST_STUDIES = 6


class Loaded:
    """Only those used last are kept. It checks no token: its callers have done so."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._tasks: dict[str, Task] = {}

    def task(self, study: str, cut: CutMethod) -> Task:
        task = self._tasks.get(study)
        if task is None or task.cut != cut:
            task = task_for(task.table if task else self._table(study), cut)
        with self._lock:
            kept = self._tasks.pop(study, task)  # Another thread may have been quicker.
            self._tasks[study] = task = kept if kept.cut == cut else task
            for oldest in list(self._tasks)[:-_MOST_STUDIES]:
                del self._tasks[oldest]
        return task

    def forget(self, study: str) -> None:
        with self._lock:
            self._tasks.pop(study, None)

    def file(self, study: str, name: str) -> bytes:
        return self._fetch(sa.select(files.c.content).filter_by(study=study, name=name))

    def _table(self, study: str) -> ScoredTable:
        return ScoredTable(
            SUMMARY.load(self._fetch(sa.select(studies.c.summary).filter_by(token=study))),
            lambda: load_scored(self.file(study, archive.SCORES)),
            lambda: load_cells(self.file(study, archive.TABLE)),
        )

    def _fetch(self, query: sa.Select) -> Any:
        with self._database.reading() as connection:
            found = connection.scalar(query)
        if found is None:
            raise AccessError(NO_SUCH_LINK)
        return found
