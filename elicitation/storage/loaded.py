"""The studies whose data is in memory, each with its task."""

import threading
from typing import Any

import sqlalchemy as sa

from elicitation.errors import AccessError
from elicitation.storage import archive
from elicitation.storage.database import Database
from elicitation.storage.formats.documents import SUMMARY
from elicitation.storage.formats.scores import load_cells, load_scored
from elicitation.storage.schema import files, studies
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable

NO_SUCH_LINK = (
    "This link does not work. It may have been cut short or withdrawn. Ask for a new one."
)
_MOST_STUDIES = 6


class Loaded:
    """Only those used last are kept. It checks no token: its callers have done so."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._tasks: dict[str, Task] = {}

    def task(self, study: str) -> Task:
        task = self._tasks.get(study) or task_for(self._table(study))
        with self._lock:
            # Another thread may have been quicker.
            self._tasks[study] = task = self._tasks.pop(study, task)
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
