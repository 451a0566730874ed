"""From each version of the database to the next. These never change once they are out."""

import json
from typing import Any

import sqlalchemy as sa

from elicitation.storage.migrations.to_2 import study_to_2
from elicitation.storage.migrations.to_3 import sign_off_to_3, study_to_3


def _to_2(connection: sa.Connection) -> None:
    from alembic.migration import MigrationContext  # Slow to import, and seldom needed.
    from alembic.operations import Operations

    def text(name: str, default: str = "") -> sa.Column:
        return sa.Column(name, sa.Text, nullable=False, server_default=default)

    change = Operations(MigrationContext.configure(connection))
    change.alter_column("studies", "scoring", new_column_name="summary")
    change.add_column("studies", text("options"))
    change.add_column("sittings", text("plan", "short"))
    change.add_column(
        "sittings", sa.Column("round", sa.Integer, nullable=False, server_default="1")
    )
    change.add_column("sittings", sa.Column("follows", sa.Integer))
    change.add_column("sittings", text("consent"))
    change.add_column("sittings", sa.Column("consented", sa.Double))

    study = sa.ForeignKey("studies.token", ondelete="CASCADE")
    change.create_table(
        "sign_offs",
        sa.Column("study", sa.String(64), study, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("sign_off", sa.Text, nullable=False),
        sa.Column("checks", sa.Text, nullable=False),
        sa.Column("bundle", sa.LargeBinary, nullable=False),
    )
    begun = "UPDATE sittings SET plan = 'fixed' WHERE token IN (SELECT sitting FROM steps)"
    connection.execute(sa.text(begun))
    kinds = "wording", "summary", "scenarios", "adopted", "options"
    studies = sa.table("studies", *map(sa.column, ("token", *kinds)))
    for row in connection.execute(sa.select(studies)).all():
        old = dict(zip(("wording", "scoring", "scenarios", "adopted"), row[1:], strict=False))
        new = study_to_2({kind: json.loads(document) for kind, document in old.items()})
        documents = {k: json.dumps({"kind": k, "version": 2, "content": new[k]}) for k in kinds}
        connection.execute(studies.update().filter_by(token=row.token).values(documents))


def _to_3(connection: sa.Connection) -> None:
    def content(document: str) -> Any:
        return json.loads(document)["content"]

    def document(kind: str, new: Any) -> str:
        return json.dumps({"kind": kind, "version": 3, "content": new})

    connection.execute(sa.text("UPDATE sittings SET plan = 'short' WHERE plan = 'fixed'"))
    kinds = "wording", "summary", "scenarios", "adopted", "options"
    studies = sa.table("studies", *map(sa.column, ("token", *kinds)))
    for row in connection.execute(sa.select(studies)).all():
        new = study_to_3({kind: content(getattr(row, kind)) for kind in kinds} | {"experts": []})
        documents = {kind: document(kind, new[kind]) for kind in kinds}
        connection.execute(studies.update().filter_by(token=row.token).values(documents))

    sign_offs = sa.table("sign_offs", *map(sa.column, ("study", "number", "sign_off", "checks")))
    for row in connection.execute(sa.select(sign_offs)).all():
        documents = {
            "sign_off": document("sign_off", sign_off_to_3(content(row.sign_off))),
            "checks": document("checks", content(row.checks)),
        }
        which = sign_offs.update().filter_by(study=row.study, number=row.number)
        connection.execute(which.values(documents))


MIGRATIONS = (_to_2, _to_3)
