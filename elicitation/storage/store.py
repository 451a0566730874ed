"""The way in to a database of studies. What can be reached depends on the token or key shown."""

import os
import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, replace

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.search.interview import InterviewLog
from elicitation.storage import archive
from elicitation.storage.access import NO_SUCH_LINK, Loaded, linked_row
from elicitation.storage.answers import ExpertAccess, add_expert
from elicitation.storage.database import Database, count, default_location
from elicitation.storage.formats.scores import dump_files
from elicitation.storage.formats.study import DOCUMENTS, OPTIONS, WORDING, load_step
from elicitation.storage.links import add_open_link, new_expert
from elicitation.storage.owner import Owner, add_signed
from elicitation.storage.schema import about, experts, files, new_token, open_links, steps, studies
from elicitation.study.models.scored import DataSummary, ScoredTable
from elicitation.study.record import Expert, Options, Study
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
        self._loaded = Loaded(self.database)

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
        query = sa.select(studies.c.token, studies.c.wording, studies.c.created)
        with self.database.reading() as connection:
            rows = connection.execute(query.order_by(studies.c.created.desc())).all()
            answers = _answers_by_study(connection)
        return [
            Listed(row.token, WORDING.load(row.wording).title, row.created, answers[row.token])
            for row in rows
        ]

    def owner(self, token: str | None) -> Owner:
        return Owner(self.database, self._loaded, _well_formed(token))

    def expert(self, token: str | None) -> ExpertAccess:
        return ExpertAccess(self.database, self._loaded, _well_formed(token))

    def create(
        self,
        wording: Wording,
        table: ScoredTable,
        key: str | None = None,
        options: Options | None = None,
    ) -> Owner:
        study = _fresh(wording, table.summary, options or Options())
        return self._add(archive.Whole(study, dump_files(table)), key)

    def reword(self, owner: Owner, wording: Wording, key: str | None = None) -> Owner:
        """Make a new study of the same data in other words, with no answers."""
        study = owner.study()
        options = replace(study.options, round=1)
        return self._add(archive.Whole(_fresh(wording, study.summary, options), owner.files()), key)

    def restore(self, export: bytes, key: str | None = None) -> Owner:
        """Import a study. It gets new links."""
        self.require_room(key)
        return self._add(archive.unpack(export), key)

    def require_room(self, key: str | None) -> None:
        """Refuse a new study before any work is done, if it could not be saved."""
        with self.database.reading() as connection:
            self._require_room(connection, key)

    def link_row(self, token: str | None, connection: sa.Connection | None = None) -> sa.Row:
        """Return an open link's row, with its study's wording and options."""
        query = sa.select(open_links, studies.c.wording, studies.c.options)
        works = open_links.c.token == _well_formed(token), ~open_links.c.revoked
        query = query.join_from(open_links, studies).where(*works)
        return linked_row(connection or self.database, query)

    def invitation(self, token: str | None) -> tuple[Wording, Options]:
        """What the visitor of an open link may see before they start."""
        link = self.link_row(token)
        return WORDING.load(link.wording), OPTIONS.load(link.options)

    def join(self, token: str | None, name: str = "") -> str:
        """Start an interview through an open link, and return that interview's own token."""
        name = checked(name, "Your name")
        with self.owner(self.link_row(token).study).writing() as connection:
            link, first = self.link_row(token, connection), experts.c.follows.is_(None)
            if count(connection, experts, first, open_link=token) >= MAX_VISITORS:
                cause = f"This link has had its {MAX_VISITORS} visitors."
                raise InputError(cause, "Ask for a new one.")
            is_visitor = experts.c.open_link.is_not(None)
            number = count(connection, experts, first, is_visitor, study=link.study) + 1
            expert = new_expert(name or f"Visitor {number}", OPTIONS.load(link.options), link.round)
            return add_expert(connection, link.study, expert, token)

    def came_through(self, token: str) -> str | None:
        """The open link through which this interview's expert came, if they came through one."""
        return self._expert_row(token).open_link

    def hand_over(self, token: str) -> None:
        """Replace an expert's links before a device is passed on. Only the owner sees the new."""
        self.owner(self._expert_row(token).study).change_tokens(token)

    def _expert_row(self, token: str) -> sa.Row:
        query = sa.select(experts).filter_by(token=_well_formed(token), revoked=False)
        return linked_row(self.database, query)

    def _require_room(self, connection: sa.Connection, key: str | None) -> None:
        if not self.may_create(key):
            remedy = "Ask whoever runs it for the address that the command printed."
            raise AccessError("Creating a study on this server needs its key.", remedy)
        if count(connection, studies) >= MAX_STUDIES:
            raise InputError(f"This server holds its limit of {MAX_STUDIES:,} studies. Delete one.")

    def _add(self, whole: archive.Whole, key: str | None) -> Owner:
        study, token = whole.study, new_token()
        study.wording.check()
        row = {each.kind: each.dump(getattr(study, each.kind)) for each in DOCUMENTS}
        with self.database.writing() as connection:
            connection.execute(sa.select(about).with_for_update())
            self._require_room(connection, key)
            connection.execute(studies.insert().values(token=token, created=time.time(), **row))
            for name, content in whole.files.items():
                connection.execute(files.insert().values(study=token, name=name, content=content))
            through: dict[int, str] = {}
            for link in study.open_links:
                through |= dict.fromkeys(link.places, add_open_link(connection, token, link))
            for place, expert in enumerate(study.experts):
                add_expert(connection, token, expert, through.get(place))
            for signed, bundle in whole.bundles.items():
                add_signed(connection, token, signed, bundle)
        return self.owner(token)


def _fresh(wording: Wording, summary: DataSummary, options: Options) -> Study:
    owner = Expert(OWNER_NAME, summary.settings.seed, options.plan, own=True)
    return Study(wording, summary, (owner,), options=options)


def _answers_by_study(connection: sa.Connection) -> dict[str, int]:
    """Count answers as every page does: without the practice, and without what was undone."""
    query = sa.select(experts.c.study, steps.c.sitting, steps.c.step).join_from(steps, experts)
    logs = defaultdict(list)
    answers: dict[str, int] = defaultdict(int)
    for study, expert, step in connection.execute(query.order_by(steps.c.position)):
        logs[study, expert].append(load_step(step))
    for (study, _), log in logs.items():
        answers[study] += len(InterviewLog(tuple(log)).replies())
    return answers


def _well_formed(token: str | None) -> str:
    if not token or not re.fullmatch(r"[\w-]{1,64}", token, re.ASCII):
        raise AccessError(NO_SUCH_LINK)
    return token
