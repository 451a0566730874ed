"""What a study's own link reaches: all of that study, and no other."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from elicitation.errors import InputError
from elicitation.storage import archive
from elicitation.storage.expert import ExpertAccess, expert_of
from elicitation.storage.formats.documents import ADOPTED, OPTIONS, SCENARIOS, WORDING
from elicitation.storage.formats.study import MAX_SCENARIOS
from elicitation.storage.links import Inviter
from elicitation.storage.schema import experts, steps, studies
from elicitation.storage.sign_offs import Signer
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.record import Adopted, Scenario, Study
from elicitation.study.wording import LONGEST_TEXT, Wording, checked


class Owner(Inviter, Signer):
    """The study itself: its words, options, scenarios and files."""

    def study(self) -> Study:
        log = sa.select(steps).join(experts).filter_by(study=self.token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row, invited, logs = self._row(connection), self._experts(connection), defaultdict(list)
            for entry in connection.execute(log):
                logs[entry.sitting].append(entry)
        options = OPTIONS.load(row.options)
        return Study(
            WORDING.load(row.wording),
            self._loaded.task(self.token).summary,
            tuple(expert_of(expert, logs[expert.token]) for expert in invited),
            SCENARIOS.load(row.scenarios),
            ADOPTED.load(row.adopted),
            options,
        )

    def files(self) -> dict[str, bytes]:
        """The table and its scores, as they are stored."""
        return {
            name: self._loaded.file(self.token, name) for name in (archive.TABLE, archive.SCORES)
        }

    def export(self) -> bytes:
        bundles = {each: self.bundle(each.number) for each in self.signed()}
        return archive.pack(archive.Whole(self.study(), self.files(), bundles))

    def own_interview(self) -> ExpertAccess:
        query = sa.select(experts.c.token).filter_by(study=self.token, own=True)
        with self._database.reading() as connection:
            self._row(connection)
            token = connection.execute(query).scalar_one()
        return ExpertAccess(self._database, self._loaded, token)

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
        """Remove the study with its table, scores, links, answers and sign-offs."""
        self._change(studies.delete().filter_by(token=self.token))
        self._loaded.forget(self.token)
        self._database.scrub()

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
