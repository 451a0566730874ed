"""The stored formats change only on purpose.

`schemas.json` is a snapshot of them all. A change needs a new version, a migration and a folder in
tests/releases/; after that, run this file as a module to write the snapshot again.
"""

import json
import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter
from sqlalchemy.schema import CreateTable

from elicitation.errors import InputError
from elicitation.search.interview import Step
from elicitation.storage import schema
from elicitation.storage.formats.base import schema_of
from elicitation.storage.formats.files import CHECKS, METRIC_FILE, SIGN_OFF, STUDY_EXPORT
from elicitation.storage.formats.study import DOCUMENTS

SNAPSHOT = Path(__file__).with_name("schemas.json")
OLD_METRIC = Path(__file__).parents[2] / "releases" / "0.1.0" / "metric.json"


def bare(node):
    """Without the prose, which is no part of a format."""
    if isinstance(node, list):
        return [bare(item) for item in node]
    if not isinstance(node, dict):
        return node
    is_prose = {key: key in ("title", "description") and isinstance(node[key], str) for key in node}
    return {key: bare(item) for key, item in node.items() if not is_prose[key]}


def schemas():
    documents = {each.kind: each.schema for each in (*DOCUMENTS, SIGN_OFF, CHECKS)}
    documents |= {
        "metric.json": METRIC_FILE.schema,
        "export": STUDY_EXPORT.schema,
        "step": schema_of(Step),
    }
    roots, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(each)) for name, each in documents.items()]
    )
    tables = {
        table.name: re.sub(r"\s+", " ", str(CreateTable(table))).strip()
        for table in schema.metadata.sorted_tables
    }
    return {
        "database version": schema.SCHEMA_VERSION,
        **{f"table {name}": statement for name, statement in tables.items()},
        **{name: bare(root) for (name, _), root in roots.items()},
        **bare(shared["$defs"]),
    }


def test_no_format_has_changed():
    assert schemas() == json.loads(SNAPSHOT.read_text())


def test_every_schema_refuses_unknown_keys():
    records = [
        each for each in schemas().values() if isinstance(each, dict) and "properties" in each
    ]
    assert len(records) > 30
    assert all(record["additionalProperties"] is False for record in records)


@pytest.mark.parametrize(
    ("change", "said"), [({"treshold": 1}, "treshold"), ({"version": 4}, "newer whichmetric")]
)
def test_an_unknown_key_or_a_newer_version_is_refused_by_name(change, said):
    with pytest.raises(InputError, match=said):
        METRIC_FILE.load(json.dumps(json.loads(OLD_METRIC.read_text()) | change).encode())


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in schemas().items()]
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
