"""What a study's own link reaches: all of that study, and no other."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from elicitation.deploy.sign_off import PastCheck, Signed, SignOff
from elicitation.errors import InputError
from elicitation.storage import archive
from elicitation.storage.access import linked_row
from elicitation.storage.answers import ExpertAccess, expert_of
from elicitation.storage.database import count
from elicitation.storage.formats.files import CHECKS, MAX_CHECKS, MAX_SIGN_OFFS, SIGN_OFF
from elicitation.storage.formats.scores import FILES
from elicitation.storage.formats.study import (
    ADOPTED,
    ADOPTED_RULE,
    MAX_SCENARIOS,
    OPTIONS,
    SCENARIOS,
    WORDING,
)
from elicitation.storage.links import Inviter
from elicitation.storage.schema import experts, sign_offs, steps, studies
from elicitation.study.findings.findings import adopted_metric, chosen_rule
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.record import Adopted, AdoptedRule, OpenLink, Scenario, Study
from elicitation.study.wording import LONGEST_TEXT, Wording, checked


class Owner(Inviter):
    """The study itself: its words, options, scenarios, sign-offs and files."""

    def study(self) -> Study:
        log = sa.select(steps).join(experts).filter_by(study=self.token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row, logs = self._row(connection), defaultdict(list)
            invited, links = self._experts(connection), self._open_links(connection)
            for entry in connection.execute(log):
                logs[entry.sitting].append(entry)
        return Study(
            WORDING.load(row.wording),
            self._loaded.task(self.token).summary,
            tuple(expert_of(expert, logs[expert.token]) for expert in invited),
            SCENARIOS.load(row.scenarios),
            ADOPTED.load(row.adopted),
            OPTIONS.load(row.options),
            tuple(_open_link_of(link, invited) for link in links),
            ADOPTED_RULE.load(row.adopted_rule),
        )

    def files(self) -> dict[str, bytes]:
        """The table and its scores, as they are stored."""
        return {name: self._loaded.file(self.token, name) for name in FILES}

    def export(self) -> bytes:
        bundles = {each: self.bundle(each.number) for each in self.signed()}
        return archive.pack(archive.Whole(self.study(), self.files(), bundles))

    def own_interview(self) -> ExpertAccess:
        with self.reading() as connection:
            (own,) = self._experts(connection, experts.c.own)
        return ExpertAccess(self._database, self._loaded, own.token)

    def correct_words(self, wording: Wording) -> None:
        """Change the wording, and keep any answers."""
        wording.check()
        with self.writing() as connection:
            self._write(connection, WORDING, wording)

    def set_options(self, **changes: Any) -> None:
        """Change some of the `Options`. An interview that has begun keeps its length."""
        if "consent" in changes:
            changes["consent"] = checked(changes["consent"], "The consent text", LONGEST_TEXT)
        not_begun = ~sa.exists().where(steps.c.sitting == experts.c.token)
        waiting = experts.update().filter_by(study=self.token).where(not_begun)
        with self.writing() as connection:
            options = replace(self._read(connection, OPTIONS), **changes)
            self._write(connection, OPTIONS, options)
            connection.execute(waiting.values(plan=options.plan))

    def save_scenario(self, scenario: Scenario) -> None:
        """Keep a scenario in place of any other of its name. If that was adopted, so is this."""
        self._try_out(scenario)
        with self.writing() as connection:
            if not self._is_adopted(connection, scenario.name):
                return self._put_scenario(connection, scenario.name, scenario)
        return self.adopt(scenario)

    def drop_scenario(self, name: str) -> None:
        """If it was the adopted one, the study goes back to the experts' median."""
        with self.writing() as connection:
            self._put_scenario(connection, name, None)
            if self._is_adopted(connection, name):
                self._write(connection, ADOPTED, "median")
                self._write(connection, ADOPTED_RULE, None)

    def adopt(self, adopted: Adopted) -> None:
        """Choose what is exported, and store the rule that it leads to."""
        if isinstance(adopted, Scenario):
            self._try_out(adopted)
        task, rule = self.task(), None
        if held := adopted_metric(replace(self.study(), adopted=adopted), task):
            rule = AdoptedRule(held.metric, held.constraints, chosen_rule(task, held))
        with self.writing() as connection:
            if isinstance(adopted, Scenario):
                self._put_scenario(connection, adopted.name, adopted)
            self._write(connection, ADOPTED, adopted)
            self._write(connection, ADOPTED_RULE, rule)

    def signed(self) -> tuple[Signed, ...]:
        """Return the sign-offs, the oldest first."""
        columns = sign_offs.c.number, sign_offs.c.sign_off, sign_offs.c.checks
        query = sa.select(*columns).filter_by(study=self.token).order_by(sign_offs.c.number)
        with self.reading() as connection:
            rows = connection.execute(query).all()
        return tuple(Signed(n, SIGN_OFF.load(text), CHECKS.load(past)) for n, text, past in rows)

    def sign(self, sign_off: SignOff, bundle: bytes) -> int:
        """Add a sign-off with its files, and return its number. It can never be changed."""
        with self.writing() as connection:
            if (number := count(connection, sign_offs, study=self.token) + 1) > MAX_SIGN_OFFS:
                cause = f"A study holds at most {MAX_SIGN_OFFS} sign-offs."
                raise InputError(cause, "Make a new study of your latest data.")
            add_signed(connection, self.token, Signed(number, sign_off), bundle)
        return number

    def bundle(self, number: int) -> bytes:
        """Return the signed files, byte for byte."""
        query = sa.select(sign_offs.c.bundle).filter_by(study=self.token, number=number)
        return linked_row(self._database, query).bundle

    def keep_check(self, number: int, check: PastCheck) -> None:
        """A file that was checked before keeps its place and its date, with the new findings."""
        with self._checks(number) as checks:
            first = checks.get(check.fingerprint, check)
            checks[check.fingerprint] = replace(check, time=first.time)
            if len(checks) > MAX_CHECKS:
                cause = f"This check is not kept, since a history holds at most {MAX_CHECKS}."
                raise InputError(cause, "Remove an old one, or sign off again.")

    def drop_check(self, number: int, fingerprint: str) -> None:
        with self._checks(number) as checks:
            checks.pop(fingerprint, None)

    def delete(self) -> None:
        """Remove the study with its table, scores, links, answers and sign-offs."""
        with self.writing() as connection:
            connection.execute(studies.delete().filter_by(token=self.token))
        self._loaded.forget(self.token)
        self._database.scrub()

    @contextmanager
    def _checks(self, number: int) -> Iterator[dict[str, PastCheck]]:
        """Yield a sign-off's checks by their files' fingerprints, and save any changes."""
        which = {"study": self.token, "number": number}
        with self.writing() as connection:
            row = linked_row(connection, sa.select(sign_offs.c.checks).filter_by(**which))
            checks = {each.fingerprint: each for each in CHECKS.load(row.checks)}
            yield checks
            changed = CHECKS.dump(tuple(checks.values()))
            connection.execute(sign_offs.update().filter_by(**which).values(checks=changed))

    def _try_out(self, scenario: Scenario) -> None:
        checked(scenario.name, "The scenario's name", required=True)
        run_scenario(self.task(), scenario)

    def _is_adopted(self, connection: sa.Connection, name: str) -> bool:
        adopted = self._read(connection, ADOPTED)
        return isinstance(adopted, Scenario) and adopted.name == name

    def _put_scenario(self, connection: sa.Connection, name: str, new: Scenario | None) -> None:
        by_name = {each.name: each for each in self._read(connection, SCENARIOS)} | {name: new}
        saved = tuple(filter(None, by_name.values()))
        if len(saved) > MAX_SCENARIOS:
            raise InputError(f"A study keeps at most {MAX_SCENARIOS} scenarios.", "Remove one.")
        self._write(connection, SCENARIOS, saved)


def add_signed(connection: sa.Connection, study: str, signed: Signed, bundle: bytes) -> None:
    documents = {"sign_off": SIGN_OFF.dump(signed.sign_off), "checks": CHECKS.dump(signed.checks)}
    row = {"study": study, "number": signed.number, "bundle": bundle} | documents
    connection.execute(sign_offs.insert().values(row))


def _open_link_of(link: sa.Row, invited: list[sa.Row]) -> OpenLink:
    places = tuple(expert.place for expert in invited if expert.open_link == link.token)
    return OpenLink(places, link.round, link.revealed, link.revoked)
