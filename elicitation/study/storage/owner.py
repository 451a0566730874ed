"""What a study's own link reaches: all of that study, and no other."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.study.results.record import Adopted, Expert, Options, Scenario, Study
from elicitation.study.results.scenarios import run_scenario
from elicitation.study.storage import archive
from elicitation.study.storage.database import Database, count
from elicitation.study.storage.expert import ExpertAccess, add_expert, expert_of
from elicitation.study.storage.formats.documents import (
    ADOPTED,
    OPTIONS,
    SCENARIOS,
    WORDING,
    Document,
)
from elicitation.study.storage.formats.study import MAX_SCENARIOS
from elicitation.study.storage.loaded import NO_SUCH_LINK, Loaded
from elicitation.study.storage.schema import experts, new_token, open_links, steps, studies
from elicitation.study.tasks.task import Task
from elicitation.study.wording import LONGEST_TEXT, Wording, checked

MAX_OPEN_LINKS = 20


@dataclass(frozen=True)
class Links:
    """The tokens of a study's experts, in their order, and of its open links that still work."""

    experts: tuple[str, ...]
    open: tuple[str, ...]


class Owner:
    """Every read and write checks the link again, so a deleted study stops at once."""

    def __init__(self, database: Database, loaded: Loaded, token: str) -> None:
        self._database, self._loaded, self.token = database, loaded, token

    def study(self) -> Study:
        log = sa.select(steps).join(experts).filter_by(study=self.token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row, invited, logs = self._row(connection), self._experts(connection), defaultdict(list)
            for entry in connection.execute(log):
                logs[entry.sitting].append(entry)
        options = OPTIONS.load(row.options)
        return Study(
            WORDING.load(row.wording),
            self._loaded.task(self.token, options.cut).summary,
            tuple(expert_of(expert, logs[expert.token]) for expert in invited),
            SCENARIOS.load(row.scenarios),
            ADOPTED.load(row.adopted),
            options,
        )

    def task(self) -> Task:
        """The study's kind of decision, on its data."""
        with self._database.reading() as connection:
            options = OPTIONS.load(self._row(connection).options)
        return self._loaded.task(self.token, options.cut)

    def files(self) -> dict[str, bytes]:
        """The table and its scores, as they are stored."""
        return {
            name: self._loaded.file(self.token, name) for name in (archive.TABLE, archive.SCORES)
        }

    def export(self) -> bytes:
        return archive.pack(self.study(), self.files())

    def own_interview(self) -> ExpertAccess:
        query = sa.select(experts.c.token).filter_by(study=self.token, own=True)
        with self._database.reading() as connection:
            self._row(connection)
            token = connection.execute(query).scalar_one()
        return ExpertAccess(self._database, self._loaded, token)

    def links(self) -> Links:
        query = sa.select(open_links.c.token).filter_by(study=self.token, revoked=False)
        with self._database.reading() as connection:
            self._row(connection)
            working = connection.scalars(query.order_by(open_links.c.created)).all()
            return Links(tuple(row.token for row in self._experts(connection)), tuple(working))

    def invite(self, name: str) -> str:
        """A link's token for one expert."""
        name = checked(name, "The expert's name", required=True)
        self._require_questions()
        with self._database.writing() as connection:
            options = OPTIONS.load(self._row(connection, lock=True).options)
            return add_expert(connection, self.token, new_expert(name, options))

    def open_link(self) -> str:
        """A link's token that gives each visitor an interview of their own."""
        self._require_questions()
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            if count(connection, open_links, study=self.token, revoked=False) >= MAX_OPEN_LINKS:
                raise InputError(f"A study has at most {MAX_OPEN_LINKS} open links.", "Revoke one.")
            token = new_token()
            link = {"token": token, "study": self.token, "revoked": False, "created": time.time()}
            connection.execute(open_links.insert().values(link))
        return token

    def revoke(self, token: str) -> None:
        """Withdraw a link, and every interview's that came from it. Their answers stay."""
        reached = sa.or_(experts.c.token == token, experts.c.open_link == token) & ~experts.c.own
        self._change(
            open_links.update().filter_by(study=self.token, token=token).values(revoked=True),
            experts.update().filter_by(study=self.token).where(reached).values(revoked=True),
        )

    def leave_out(self, token: str, left_out: bool = True) -> None:
        update = experts.update().filter_by(study=self.token, token=token)
        self._change(update.values(left_out=left_out))

    def reword(self, wording: Wording) -> bool:
        """Change the wording, unless someone has answered. Says whether it was changed."""
        wording.check()
        answered = sa.select(steps.c.position).join(experts).filter_by(study=self.token).limit(1)
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            if connection.execute(answered).first():
                return False
            connection.execute(self._update(WORDING, wording))
        return True

    def set_options(self, **changes: Any) -> None:
        """Change some of the `Options`. An interview that has begun keeps its length."""
        if "consent" in changes:
            changes["consent"] = checked(changes["consent"], "The consent text", LONGEST_TEXT)
        not_begun = ~sa.exists().where(steps.c.sitting == experts.c.token)
        waiting = experts.update().filter_by(study=self.token).where(not_begun)
        with self._database.writing() as connection:
            options = replace(OPTIONS.load(self._row(connection, lock=True).options), **changes)
            connection.execute(self._update(OPTIONS, options))
            connection.execute(waiting.values(plan=options.plan))

    def save_scenario(self, scenario: Scenario) -> None:
        """Keep a scenario, in place of any other of its name."""
        checked(scenario.name, "The scenario's name", required=True)
        run_scenario(self.task(), scenario)
        self._edit_scenarios(scenario.name, scenario)

    def drop_scenario(self, name: str) -> None:
        self._edit_scenarios(name, None)

    def adopt(self, adopted: Adopted) -> None:
        """Choose what is exported."""
        if isinstance(adopted, Scenario):
            self.save_scenario(adopted)
        self._change(self._update(ADOPTED, adopted))

    def delete(self) -> None:
        """Remove the study with its table, scores, links and answers."""
        self._change(studies.delete().filter_by(token=self.token))
        self._loaded.forget(self.token)
        self._database.scrub()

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

    def _edit_scenarios(self, name: str, instead: Scenario | None) -> None:
        """If the scenario of this name is the adopted one, what is exported follows it."""
        with self._database.writing() as connection:
            row = self._row(connection, lock=True)
            by_name = {each.name: each for each in SCENARIOS.load(row.scenarios)} | {name: instead}
            saved = tuple(filter(None, by_name.values()))
            if len(saved) > MAX_SCENARIOS:
                raise InputError(f"A study keeps at most {MAX_SCENARIOS} scenarios.", "Remove one.")
            connection.execute(self._update(SCENARIOS, saved))
            if getattr(ADOPTED.load(row.adopted), "name", None) == name:
                connection.execute(self._update(ADOPTED, instead or "median"))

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

    def _require_questions(self) -> None:
        if not self.task().can_ask:
            raise InputError("These scores carry no signal, so there is nothing to ask an expert.")


def new_expert(name: str, options: Options) -> Expert:
    return Expert(name, secrets.randbelow(2**30), options.plan, round=options.round)
