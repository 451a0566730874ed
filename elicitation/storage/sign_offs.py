"""A study's sign-offs, which are only ever added to, and the checks that each has had."""

from collections.abc import Callable
from dataclasses import replace

import sqlalchemy as sa

from elicitation.deploy.sign_off import PastCheck, Signed, SignOff
from elicitation.errors import InputError
from elicitation.storage.access import StudyAccess
from elicitation.storage.database import count
from elicitation.storage.formats.export import CHECKS, MAX_CHECKS, MAX_SIGN_OFFS, SIGN_OFF
from elicitation.storage.schema import sign_offs

_ByFile = dict[str, PastCheck]


class Signer(StudyAccess):
    def signed(self) -> tuple[Signed, ...]:
        """Return the sign-offs, the oldest first."""
        columns = sign_offs.c.number, sign_offs.c.sign_off, sign_offs.c.checks
        query = sa.select(*columns).filter_by(study=self.token).order_by(sign_offs.c.number)
        with self.reading() as connection:
            rows = connection.execute(query).all()
        return tuple(
            Signed(r.number, SIGN_OFF.load(r.sign_off), CHECKS.load(r.checks)) for r in rows
        )

    def sign(self, sign_off: SignOff, bundle: bytes) -> int:
        """Add a sign-off with its files, and give its number."""
        with self.writing() as connection:
            number = count(connection, sign_offs, study=self.token) + 1
            if number > MAX_SIGN_OFFS:
                cause = f"A study holds at most {MAX_SIGN_OFFS} sign-offs."
                raise InputError(cause, "Make a new study of your latest data.")
            add_signed(connection, self.token, Signed(number, sign_off), bundle)
        return number

    def bundle(self, number: int) -> bytes:
        """The signed files, byte for byte."""
        query = sa.select(sign_offs.c.bundle).filter_by(study=self.token, number=number)
        with self.reading() as connection:
            return connection.execute(query).scalar_one()

    def keep_check(self, number: int, check: PastCheck) -> None:
        """A file that was checked before keeps its place and its date, with the new findings."""

        def with_it(kept: _ByFile) -> _ByFile:
            first = kept.get(check.fingerprint, check)
            return kept | {check.fingerprint: replace(check, time=first.time)}

        self._edit_checks(number, with_it)

    def drop_check(self, number: int, fingerprint: str) -> None:
        self._edit_checks(number, lambda kept: {k: c for k, c in kept.items() if k != fingerprint})

    def _edit_checks(self, number: int, edit: Callable[[_ByFile], _ByFile]) -> None:
        which = {"study": self.token, "number": number}
        with self.writing() as connection:
            stored = connection.execute(sa.select(sign_offs.c.checks).filter_by(**which))
            checks = edit({each.fingerprint: each for each in CHECKS.load(stored.scalar_one())})
            if len(checks) > MAX_CHECKS:
                cause = f"This check is not kept, since a history holds at most {MAX_CHECKS}."
                raise InputError(cause, "Remove an old one, or sign off again.")
            changed = CHECKS.dump(tuple(checks.values()))
            connection.execute(sign_offs.update().filter_by(**which).values(checks=changed))


def add_signed(connection: sa.Connection, study: str, signed: Signed, bundle: bytes) -> None:
    documents = {"sign_off": SIGN_OFF.dump(signed.sign_off), "checks": CHECKS.dump(signed.checks)}
    row = {"study": study, "number": signed.number, "bundle": bundle} | documents
    connection.execute(sign_offs.insert().values(row))
