"""The command as a process: its start, its streams and its cluster."""

import io
import subprocess
import sys

import pytest

from elicitation.cli import main
from elicitation.storage.store import Store
from elicitation.study.wording import Wording
from tests.api.commands import LOANS, SCORES, repeated
from tests.studies import csv, fitted, patients


def test_output_that_cannot_hold_a_letter(tmp_path, monkeypatch):
    (tmp_path / "data.csv").write_bytes(csv(LOANS.rename(columns={"p": "δ"})))
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    flags = ["--target", "y", "--score", "δ", "--time", "t", "--cost-ratio", "3"]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(tmp_path / "data.csv"), *flags])
    assert "“\\u03b4”" in pipe.buffer.getvalue().decode("cp1252")


def test_help_loads_no_heavy_library():
    code = "import sys, elicitation.cli; sys.exit(bool({'numpy', 'pandas'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_progress_is_shown_on_a_terminal_only(run, monkeypatch):
    run(SCORES + "--cost-ratio 2", data=repeated([0, 1, 1, 0], [1, 2, 1, 1]))
    assert run.err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(SCORES + "--cost-ratio 2")
    assert "Checking the columns" in run.err


def test_studies_lists_their_links(run):
    assert "no studies" in run("studies")
    owner = Store.from_environment().create(Wording("Screening"), fitted().table)
    assert f"Screening  (0 answers)  http://127.0.0.1:8501/?study={owner.token}" in run("studies")


def test_a_dask_cluster_gives_the_same_result(run):
    from distributed import LocalCluster

    cases = patients(200).assign(visit=range(200))
    lines = [
        f"fit data.csv --target ill --time visit --metric f1 --json {method}"
        for method in ("--model boosting", "--method logistic_erm")
    ]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with LocalCluster(n_workers=1, **options) as local:
        for line in lines:
            done = local.scheduler.n_tasks
            assert run(line, data=cases) == run(line, "--scheduler", local.scheduler_address)
            assert local.scheduler.n_tasks > done
