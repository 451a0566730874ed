"""A study's row in the database, reached by the study's own link."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from elicitation.errors import AccessError
from elicitation.storage.database import Database
from elicitation.storage.formats.documents import Document
from elicitation.storage.loaded import NO_SUCH_LINK, Loaded
from elicitation.storage.schema import experts, studies
from elicitation.study.kinds.task import Task


class StudyAccess:
    """Every read and write checks the link again, so a deleted study stops at once."""

    def __init__(self, database: Database, loaded: Loaded, token: str) -> None:
        self._database, self._loaded, self.token = database, loaded, token

    def task(self) -> Task:
        """The study's kind of decision, on its data."""
        with self._database.reading() as connection:
            self._row(connection)
        return self._loaded.task(self.token)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection, once the link has been checked."""
        with self._database.reading() as connection:
            self._row(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that holds the study's lock, once the link has been checked."""
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            yield connection

    def _update(self, document: Document, value: Any) -> sa.Update:
        return (
            studies.update()
            .filter_by(token=self.token)
            .values({document.kind: document.dump(value)})
        )

    def _change(self, *statements: sa.Executable) -> None:
        with self.writing() as connection:
            for statement in statements:
                connection.execute(statement)

    def _row(self, connection: sa.Connection, lock: bool = False) -> sa.Row:
        """All of the study's row but its summary, which is large and never changes."""
        columns = (column for column in studies.c if column is not studies.c.summary)
        query = sa.select(*columns).filter_by(token=self.token)
        row = connection.execute(query.with_for_update() if lock else query).first()
        if row is None:
            raise AccessError(NO_SUCH_LINK)
        return row

    def _experts(self, connection: sa.Connection) -> list[sa.Row]:
        query = sa.select(experts).filter_by(study=self.token).order_by(experts.c.place)
        return list(connection.execute(query))
