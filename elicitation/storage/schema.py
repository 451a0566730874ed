"""The database's tables, and how a database is brought to their present version."""

import secrets
from typing import Any

import sqlalchemy as sa

from elicitation.errors import StoreError
from elicitation.storage.migrations.database import MIGRATIONS

SCHEMA_VERSION = len(MIGRATIONS) + 1

metadata = sa.MetaData()


def _token() -> sa.Column:
    return sa.Column("token", sa.String(64), primary_key=True)


def _belongs_to(table: str, name: str, **options: Any) -> sa.Column:
    return sa.Column(name, sa.ForeignKey(f"{table}.token", ondelete="CASCADE"), **options)


def _required(name: str, kind: Any) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


about = sa.Table(
    "whichmetric",
    metadata,
    _required("schema_version", sa.Integer),
    _required("key", sa.Text),
)
studies = sa.Table(
    "studies",
    metadata,
    _token(),
    _required("created", sa.Double),
    _required("wording", sa.Text),
    _required("summary", sa.Text),
    _required("scenarios", sa.Text),
    _required("adopted", sa.Text),
    _required("options", sa.Text),
    _required("adopted_rule", sa.Text),
)
files = sa.Table(
    "files",
    metadata,
    _belongs_to("studies", "study", primary_key=True),
    sa.Column("name", sa.String(16), primary_key=True),
    _required("content", sa.LargeBinary),
)
open_links = sa.Table(
    "open_links",
    metadata,
    _token(),
    _belongs_to("studies", "study", nullable=False, index=True),
    _required("created", sa.Double),
    _required("revoked", sa.Boolean),
    _required("round", sa.Integer),
    _required("revealed", sa.Boolean),
)
experts = sa.Table(
    "sittings",
    metadata,
    _token(),
    _belongs_to("studies", "study", nullable=False, index=True),
    _belongs_to("open_links", "open_link", index=True),
    _required("place", sa.Integer),
    _required("name", sa.Text),
    _required("seed", sa.Integer),
    _required("comment", sa.Text),
    _required("own", sa.Boolean),
    _required("left_out", sa.Boolean),
    _required("revoked", sa.Boolean),
    _required("plan", sa.Text),
    _required("round", sa.Integer),
    sa.Column("follows", sa.Integer),
    _required("consent", sa.Text),
    sa.Column("consented", sa.Double),
)
# Rows are only ever added. The key is what makes a second answer to one question impossible.
steps = sa.Table(
    "steps",
    metadata,
    _belongs_to("sittings", "sitting", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    _required("step", sa.Text),
    _required("time", sa.Double),
)

# Only `checks` ever changes.
sign_offs = sa.Table(
    "sign_offs",
    metadata,
    _belongs_to("studies", "study", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    _required("sign_off", sa.Text),
    _required("checks", sa.Text),
    _required("bundle", sa.LargeBinary),
)


def new_token() -> str:
    return secrets.token_urlsafe(24)


def prepare(connection: sa.Connection) -> str:
    """Make the database ready for use, and return its key.

    This runs in one transaction that no other process shares, so a refusal changes nothing, and
    neither does an upgrade that is cut short.
    """
    if not sa.inspect(connection).has_table(about.name):
        _create(connection)
    version = connection.execute(sa.select(about.c.schema_version)).scalar_one()
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"The database has version {version}, from a newer whichmetric. This one reads "
            f"up to version {SCHEMA_VERSION}.",
            "Upgrade it, or use another database.",
            "db",
        )
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(connection)
        connection.execute(about.update().values(schema_version=about.c.schema_version + 1))
    return connection.execute(sa.select(about.c.key)).scalar_one()


def _create(connection: sa.Connection) -> None:
    inspector = sa.inspect(connection)
    present = inspector.get_table_names(inspector.default_schema_name)
    if metadata.tables.keys() & {name.lower() for name in present}:
        cause = "The database holds another program's tables."
        raise StoreError(cause, "Use an empty database.", "db")
    metadata.create_all(connection, checkfirst=False)
    connection.execute(about.insert().values(schema_version=SCHEMA_VERSION, key=new_token()))
