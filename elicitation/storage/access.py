"""How a token reaches a study: its row in the database, and its data in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import LRUCache, cached

from elicitation.errors import AccessError
from elicitation.storage.database import Database
from elicitation.storage.formats.base import Document
from elicitation.storage.formats.scores import scored_table
from elicitation.storage.formats.study import SUMMARY
from elicitation.storage.schema import files, studies
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task

NO_SUCH_LINK = (
    "This link does not work. It may have been cut short or withdrawn. Ask for a new one."
)
_STUDIES_IN_MEMORY = 6


def linked_row(source: Database | sa.Connection, query: sa.Select, **parameters: Any) -> sa.Row:
    """Return the row that a query by token finds, or refuse the link."""
    with source.reading() if isinstance(source, Database) else nullcontext(source) as connection:
        if (row := connection.execute(query, parameters).first()) is None:
            raise AccessError(NO_SUCH_LINK)
        return row


class Loaded:
    """A cache of the most recently used studies' tasks. Callers must check their tokens first."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Condition()
        self._tasks: LRUCache[str, Task] = LRUCache(_STUDIES_IN_MEMORY)
        # With a condition, those who arrive together wait for one load, and so share one task.
        self.task = cached(self._tasks, key=str, condition=self._lock)(self._load)

    def forget(self, study: str) -> None:
        with self._lock:
            self._tasks.pop(study, None)

    def file(self, study: str, name: str) -> bytes:
        query = sa.select(files.c.content).filter_by(study=study, name=name)
        return linked_row(self._database, query).content

    def _load(self, study: str) -> Task:
        row = linked_row(self._database, sa.select(studies.c.summary).filter_by(token=study))
        return task_for(scored_table(SUMMARY.load(row.summary), partial(self.file, study)))


class StudyAccess:
    """Every read and write checks the link again, so a deleted study stops at once."""

    def __init__(self, database: Database, loaded: Loaded, token: str) -> None:
        self._database, self._loaded, self.token = database, loaded, token

    def task(self) -> Task:
        """The study's kind of decision, on its data."""
        self._row(self._database)
        return self._loaded.task(self.token)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Check the link, and yield a connection."""
        with self._database.reading() as connection:
            self._row(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Check the link, and yield a transaction that holds the study's lock."""
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            yield connection

    def _row(self, source: Database | sa.Connection, lock: bool = False) -> sa.Row:
        """Return the study's row without its summary, which is large and never changes."""
        columns = (column for column in studies.c if column is not studies.c.summary)
        query = sa.select(*columns).filter_by(token=self.token)
        return linked_row(source, query.with_for_update() if lock else query)

    def _read(self, connection: sa.Connection, document: Document) -> Any:
        return document.load(getattr(self._row(connection), document.kind))

    def _write(self, connection: sa.Connection, document: Document, value: Any) -> None:
        update = studies.update().filter_by(token=self.token)
        connection.execute(update.values({document.kind: document.dump(value)}))
