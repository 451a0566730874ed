"""The command, run in this process."""

import json

import pytest

from elicitation.cli import main
from tests.studies import csv


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line, after saving any tables under the names given. Returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0, **tables):
        for name, table in tables.items():
            (tmp_path / f"{name}.csv").write_bytes(
                table if isinstance(table, bytes) else csv(table)
            )
        with pytest.raises(SystemExit) as end:
            main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert end.value.code == status, err
        run.err = err
        if status == 2:
            return err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run
