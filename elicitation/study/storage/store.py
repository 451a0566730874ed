"""The way in to a database of studies. What can be reached depends on the token or key shown."""

import os
import re
import secrets
import time
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.study.models.dataset import Dataset
from elicitation.study.models.scored import DataSummary
from elicitation.study.results.record import Adopted, Sitting, Study
from elicitation.study.storage import archive, documents
from elicitation.study.storage.database import Database, count, default_location
from elicitation.study.storage.expert import NO_SUCH_LINK, ExpertAccess
from elicitation.study.storage.owner import Owner, Scenarios, add_sitting
from elicitation.study.storage.schema import (
    about,
    files,
    new_token,
    open_links,
    sittings,
    steps,
    studies,
)
from elicitation.study.wording import Wording, checked

MAX_STUDIES, MAX_VISITORS = 1000, 300
OWNER_NAME = "The owner"


@dataclass(frozen=True)
class Listed:
    token: str
    title: str
    created: float
    answers: int


class Store:
    """`location` is a file's path or a PostgreSQL URL. With `private`, creating needs the key."""

    def __init__(self, location: str, private: bool = False) -> None:
        self.database, self.private = Database(location), private
        self._datasets: dict[str, Dataset] = {}

    @classmethod
    def from_environment(cls) -> "Store":
        private = os.environ.get("WHICHMETRIC_PRIVATE", "").lower() not in ("", "0", "false", "no")
        return cls(os.environ.get("WHICHMETRIC_DB") or default_location(), private)

    def is_key(self, key: str | None) -> bool:
        return secrets.compare_digest((key or "").encode(), self.database.key.encode())

    def may_create(self, key: str | None) -> bool:
        return not self.private or self.is_key(key)

    def listing(self, key: str | None) -> list[Listed]:
        if not self.is_key(key):
            raise AccessError("The list of studies needs the key that the command printed.")
        taken = sa.select(sa.func.count()).select_from(steps.join(sittings))
        is_answer = steps.c.step.startswith("{")  # A request, such as to undo, is a bare word.
        taken = taken.where(sittings.c.study == studies.c.token, is_answer)
        query = sa.select(studies.c.token, studies.c.wording, studies.c.created, taken.label("n"))
        with self.database.reading() as connection:
            rows = connection.execute(query.order_by(studies.c.created.desc())).all()
        return [
            Listed(r.token, documents.load(Wording, r.wording).title, r.created, r.n) for r in rows
        ]

    def owner(self, token: str | None) -> Owner:
        return Owner(self.database, _well_formed(token), self._datasets)

    def seat(self, token: str | None) -> ExpertAccess:
        return ExpertAccess(self.database, _well_formed(token))

    def create(self, wording: Wording, dataset: Dataset, key: str | None = None) -> Owner:
        contents = {
            archive.TABLE: archive.table_bytes(dataset.cells()),
            archive.SCORES: dataset.scores.to_bytes(),
        }
        return self._add(_fresh(wording, dataset.scoring), contents, key)

    def reword(self, owner: Owner, wording: Wording, key: str | None = None) -> Owner:
        """The study in other words: itself if nobody has answered yet, and otherwise a new one."""
        if owner.reword(wording):
            return owner
        contents = {name: owner.file(name) for name in (archive.TABLE, archive.SCORES)}
        return self._add(_fresh(wording, owner.study().scoring), contents, key)

    def restore(self, export: bytes, key: str | None = None) -> Owner:
        """Import a study. It gets new links."""
        self.require_room(key)
        return self._add(*archive.unpack(export), key)

    def require_room(self, key: str | None) -> None:
        """Refuse now, before any work is done, what would be refused when it is saved."""
        with self.database.reading() as connection:
            self._require_room(connection, key)

    def invitation(self, token: str | None) -> Wording:
        """What the visitor of an open link may see before they start."""
        with self.database.reading() as connection:
            return documents.load(Wording, _open_link(connection, token).wording)

    def join(self, token: str | None, name: str = "") -> str:
        """Start an interview through an open link, and return that interview's own token."""
        name = checked(name, "Your name")
        with self.database.writing() as connection:
            link = _open_link(connection, token, lock=True)
            if count(connection, sittings, open_link=token) >= MAX_VISITORS:
                raise InputError(
                    f"This link has had its {MAX_VISITORS} visitors. Ask for a new one."
                )
            seated = partial(count, connection, sittings, study=link.study)
            name = name or f"Visitor {seated() - seated(open_link=None) + 1}"
            return add_sitting(
                connection, link.study, Sitting(name, secrets.randbelow(2**30)), token
            )

    def _require_room(self, connection: sa.Connection, key: str | None) -> None:
        if not self.may_create(key):
            raise AccessError(
                "Creating a study on this server needs its key. Ask whoever runs it for the "
                "address that the command printed."
            )
        if count(connection, studies) >= MAX_STUDIES:
            raise InputError(f"This server holds its limit of {MAX_STUDIES:,} studies. Delete one.")

    def _add(self, study: Study, contents: dict[str, bytes], key: str | None) -> Owner:
        study.wording.check()
        token = new_token()
        row = {
            "wording": documents.dump(Wording, study.wording),
            "scoring": documents.dump(DataSummary, study.scoring),
            "scenarios": documents.dump(Scenarios, study.scenarios),
            "adopted": documents.dump(Adopted, study.adopted),
        }
        with self.database.writing() as connection:
            connection.execute(sa.select(about).with_for_update())
            self._require_room(connection, key)
            connection.execute(studies.insert().values(token=token, created=time.time(), **row))
            for name, content in contents.items():
                connection.execute(files.insert().values(study=token, name=name, content=content))
            for sitting in study.sittings:
                add_sitting(connection, token, sitting)
        return self.owner(token)


def _fresh(wording: Wording, scoring: DataSummary) -> Study:
    return Study(wording, scoring, (Sitting(OWNER_NAME, scoring.settings.seed, own=True),))


def _well_formed(token: str | None) -> str:
    if not token or not re.fullmatch(r"[\w-]{1,64}", token, re.ASCII):
        raise AccessError(NO_SUCH_LINK)
    return token


def _open_link(connection: sa.Connection, token: str | None, lock: bool = False) -> sa.Row:
    query = sa.select(open_links.c.study, studies.c.wording).join_from(open_links, studies)
    query = query.where(open_links.c.token == _well_formed(token), ~open_links.c.revoked)
    row = connection.execute(query.with_for_update() if lock else query).first()
    if row is None:
        raise AccessError(NO_SUCH_LINK)
    return row
