"""What a study's own link reaches: all of that study, and no other."""

import secrets
import time
from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.search.interview import Step
from elicitation.study.models.dataset import Dataset
from elicitation.study.models.scored import ScoredRows
from elicitation.study.results import scenarios
from elicitation.study.results.record import Adopted, Scenario, Sitting, Study
from elicitation.study.storage import archive, documents
from elicitation.study.storage.database import Database, count
from elicitation.study.storage.expert import NO_SUCH_LINK, ExpertAccess, scoring_of, sitting_of
from elicitation.study.storage.schema import files, new_token, open_links, sittings, steps, studies
from elicitation.study.wording import Wording, checked

MAX_SITTINGS, MAX_OPEN_LINKS, MAX_SCENARIOS = 1000, 20, 50
Scenarios = tuple[Scenario, ...]


@dataclass(frozen=True)
class Links:
    """The tokens of a study's sittings, in their order, and of its open links that still work."""

    sittings: tuple[str, ...]
    open: tuple[str, ...]


class Owner:
    """Every read and write checks the link again, so a deleted study stops at once."""

    def __init__(self, database: Database, token: str, datasets: dict[str, Dataset]) -> None:
        self._database, self.token, self._datasets = database, token, datasets

    def study(self) -> Study:
        log = sa.select(steps).join(sittings).filter_by(study=self.token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row, logs = self._row(connection), defaultdict(list)
            seated = self._sittings(connection)
            for entry in connection.execute(log):
                logs[entry.sitting].append(entry)
        return Study(
            documents.load(Wording, row.wording),
            scoring_of(row.scoring),
            tuple(sitting_of(sitting, logs[sitting.token]) for sitting in seated),
            documents.load(Scenarios, row.scenarios),
            documents.load(Adopted, row.adopted),
        )

    def dataset(self) -> Dataset:
        with self._database.reading() as connection:
            scoring = scoring_of(self._row(connection).scoring)
        dataset = self._datasets.pop(self.token, None) or Dataset(
            scoring,
            ScoredRows.from_bytes(self.file(archive.SCORES)),
            lambda: archive.table_from(self.file(archive.TABLE)),
        )
        self._datasets[self.token] = dataset
        for token in list(self._datasets)[:-3]:  # Only those used last stay in memory.
            self._datasets.pop(token, None)
        return dataset

    def file(self, name: str) -> bytes:
        query = sa.select(files.c.content).filter_by(study=self.token, name=name)
        with self._database.reading() as connection:
            self._row(connection)
            return connection.execute(query).scalar_one()

    def export(self) -> bytes:
        return archive.pack(
            self.study(), {n: self.file(n) for n in (archive.TABLE, archive.SCORES)}
        )

    def seat(self) -> ExpertAccess:
        """The owner's own interview."""
        query = sa.select(sittings.c.token).filter_by(study=self.token, own=True)
        with self._database.reading() as connection:
            self._row(connection)
            return ExpertAccess(self._database, connection.execute(query).scalar_one())

    def links(self) -> Links:
        query = sa.select(open_links.c.token).filter_by(study=self.token, revoked=False)
        with self._database.reading() as connection:
            self._row(connection)
            working = connection.scalars(query.order_by(open_links.c.created)).all()
            return Links(tuple(row.token for row in self._sittings(connection)), tuple(working))

    def invite(self, name: str) -> str:
        """A link's token for one expert."""
        name = checked(name, "The expert's name", required=True)
        with self._database.writing() as connection:
            self._require_questions(connection)
            return add_sitting(connection, self.token, Sitting(name, secrets.randbelow(2**30)))

    def open_link(self) -> str:
        """A link's token that gives each visitor an interview of their own."""
        with self._database.writing() as connection:
            self._require_questions(connection)
            if count(connection, open_links, study=self.token, revoked=False) >= MAX_OPEN_LINKS:
                raise InputError(f"A study has at most {MAX_OPEN_LINKS} open links. Revoke one.")
            values = {"token": new_token(), "study": self.token, "revoked": False}
            connection.execute(open_links.insert().values(**values, created=time.time()))
        return str(values["token"])

    def revoke(self, token: str) -> None:
        """Withdraw a link, and every interview's that came from it. Their answers stay."""
        reached = sa.or_(sittings.c.token == token, sittings.c.open_link == token) & ~sittings.c.own
        self._change(
            open_links.update().filter_by(study=self.token, token=token).values(revoked=True),
            sittings.update().filter_by(study=self.token).where(reached).values(revoked=True),
        )

    def leave_out(self, token: str, left_out: bool = True) -> None:
        update = sittings.update().filter_by(study=self.token, token=token)
        self._change(update.values(left_out=left_out))

    def reword(self, wording: Wording) -> bool:
        """Change the wording, unless someone has answered. Says whether it was changed."""
        wording.check()
        answered = sa.select(steps.c.position).join(sittings).filter_by(study=self.token).limit(1)
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            if connection.execute(answered).first():
                return False
            connection.execute(self._update(wording=documents.dump(Wording, wording)))
        return True

    def save_scenario(self, scenario: Scenario) -> None:
        """Keep a scenario, in place of any other of its name."""
        checked(scenario.name, "The scenario's name", required=True)
        scenarios.play(self.dataset(), scenario)
        self._edit_scenarios(scenario.name, (scenario,))

    def drop_scenario(self, name: str) -> None:
        self._edit_scenarios(name, ())

    def adopt(self, adopted: Adopted) -> None:
        """Choose what is exported."""
        if isinstance(adopted, Scenario):
            self.save_scenario(adopted)
        self._change(self._update(adopted=documents.dump(Adopted, adopted)))

    def delete(self) -> None:
        """Remove the study with its table, scores, links and answers."""
        self._change(studies.delete().filter_by(token=self.token))
        self._datasets.pop(self.token, None)
        self._database.scrub()

    def _edit_scenarios(self, without: str, added: Scenarios) -> None:
        with self._database.writing() as connection:
            saved = documents.load(Scenarios, self._row(connection, lock=True).scenarios)
            saved = (*(scenario for scenario in saved if scenario.name != without), *added)
            if len(saved) > MAX_SCENARIOS:
                raise InputError(f"A study keeps at most {MAX_SCENARIOS} scenarios. Remove one.")
            connection.execute(self._update(scenarios=documents.dump(Scenarios, saved)))

    def _update(self, **values: str) -> sa.Update:
        return studies.update().filter_by(token=self.token).values(**values)

    def _change(self, *statements: sa.Executable) -> None:
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            for statement in statements:
                connection.execute(statement)

    def _row(self, connection: sa.Connection, lock: bool = False) -> sa.Row:
        query = sa.select(studies).filter_by(token=self.token)
        row = connection.execute(query.with_for_update() if lock else query).first()
        if row is None:
            raise AccessError(NO_SUCH_LINK)
        return row

    def _sittings(self, connection: sa.Connection) -> list[sa.Row]:
        query = sa.select(sittings).filter_by(study=self.token).order_by(sittings.c.place)
        return list(connection.execute(query))

    def _require_questions(self, connection: sa.Connection) -> None:
        if not scoring_of(self._row(connection, lock=True).scoring).legs:
            raise InputError("These scores carry no signal, so there is nothing to ask an expert.")


def add_sitting(
    connection: sa.Connection, study: str, sitting: Sitting, open_link: str | None = None
) -> str:
    """Add a sitting with its steps. The caller holds the study's lock."""
    token, place = new_token(), count(connection, sittings, study=study)
    if place >= MAX_SITTINGS:
        raise InputError(f"A study holds at most {MAX_SITTINGS:,} interviews. Make a new study.")
    kept = ("name", "seed", "comment", "own", "left_out", "revoked")
    values = {name: getattr(sitting, name) for name in kept}
    connection.execute(
        sittings.insert().values(
            token=token, study=study, open_link=open_link, place=place, **values
        )
    )
    for position, (step, when) in enumerate(zip(sitting.steps, sitting.times, strict=True)):
        entry = {"position": position, "step": documents.dump(Step, step), "time": when}
        connection.execute(steps.insert().values(sitting=token, **entry))
    return token
