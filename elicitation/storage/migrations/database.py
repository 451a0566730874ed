"""From each version of the database to the next. These never change once they are out."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from elicitation.storage.migrations.to_2 import study_to_2
from elicitation.storage.migrations.to_3 import Json, sign_off_to_3, study_to_3


def _to_2(connection: sa.Connection) -> None:
    change = _operations(connection)
    change.alter_column("studies", "scoring", new_column_name="summary")
    change.add_column("studies", _added("options", sa.Text))
    change.add_column("sittings", _added("plan", sa.Text, "short"))
    change.add_column("sittings", _added("round", sa.Integer, "1"))
    change.add_column("sittings", sa.Column("follows", sa.Integer))
    change.add_column("sittings", _added("consent", sa.Text))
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
    studies = _table(connection, "studies")
    for row in connection.execute(sa.select(studies)).all():
        old = {kind: json.loads(getattr(row, kind)) for kind in ("wording", "scenarios", "adopted")}
        documents = _documents(study_to_2(old | {"scoring": json.loads(row.summary)}), version=2)
        connection.execute(studies.update().filter_by(token=row.token).values(documents))


def _to_3(connection: sa.Connection) -> None:
    change = _operations(connection)
    change.add_column("studies", _added("adopted_rule", sa.Text))
    change.add_column("open_links", _added("round", sa.Integer, "1"))
    change.add_column("open_links", _added("revealed", sa.Boolean, sa.false()))
    names = "studies", "files", "open_links", "sittings", "steps", "sign_offs"
    tables = {name: _table(connection, name) for name in names}
    for token in connection.scalars(sa.select(tables["studies"].c.token)).all():
        _study_to_3(connection, tables, token)


def _study_to_3(connection: sa.Connection, tables: dict[str, sa.Table], study: str) -> None:
    """Gather the study as an export holds it, convert that, and write it back."""

    def rows(table: str, *order: str, **which: Any) -> Sequence[sa.Row]:
        query = sa.select(tables[table]).filter_by(**which).order_by(*order)
        return connection.execute(query).all()

    def update(table: str, values: Json, **which: Any) -> None:
        connection.execute(tables[table].update().filter_by(**which).values(values))

    def expert_of(sitting: sa.Row) -> Json:
        steps = rows("steps", "position", sitting=sitting.token)
        log = {"log": [json.loads(s.step) for s in steps], "times": [s.time for s in steps]}
        keys = "token", "study", "open_link", "place"
        return {key: value for key, value in sitting._asdict().items() if key not in keys} | log

    (row,), sittings = rows("studies", token=study), rows("sittings", "place", study=study)
    kinds = "wording", "summary", "scenarios", "adopted", "options"
    old = {kind: json.loads(getattr(row, kind))["content"] for kind in kinds}
    files = {file.name: file.content for file in rows("files", study=study)}
    new = study_to_3(old | {"experts": list(map(expert_of, sittings))}, files)
    experts = new.pop("experts")
    update("studies", _documents(new, version=3), token=study)

    links: list[str | None] = []  # An interview of a later round joins its first one's open link.
    for sitting, expert in zip(sittings, experts, strict=True):
        links.append(sitting.open_link if sitting.follows is None else links[sitting.follows])
        update("sittings", {"plan": expert["plan"], "open_link": links[-1]}, token=sitting.token)
        for position, step in enumerate(expert["log"]):
            update("steps", {"step": json.dumps(step)}, sitting=sitting.token, position=position)

    # Of several open links, it is not known which one's answers the owner meant to reveal.
    is_only_link = len(rows("open_links", study=study, revoked=False)) == 1
    revealed = old["options"].get("revealed", False) and is_only_link
    state = {"round": old["options"].get("round", 1), "revealed": revealed}
    update("open_links", state, study=study)

    for signed in rows("sign_offs", study=study):
        sign_off = sign_off_to_3(json.loads(signed.sign_off)["content"])
        checks = json.loads(signed.checks)["content"]
        documents = _documents({"sign_off": sign_off, "checks": checks}, version=3)
        update("sign_offs", documents, study=study, number=signed.number)


def _operations(connection: sa.Connection) -> Any:
    from alembic.migration import MigrationContext  # Slow to import, and seldom needed.
    from alembic.operations import Operations

    return Operations(MigrationContext.configure(connection))


def _added(name: str, kind: Any, default: Any = "") -> sa.Column:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _table(connection: sa.Connection, name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=connection, resolve_fks=False)


def _documents(contents: Json, version: int) -> dict[str, str]:
    return {
        kind: json.dumps({"kind": kind, "version": version, "content": content})
        for kind, content in contents.items()
    }


MIGRATIONS = (_to_2, _to_3)
