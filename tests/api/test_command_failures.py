"""What the command says, and its status, when it cannot do its job."""

from unittest.mock import Mock

import pytest

from benchmarks.driving import free_port
from elicitation.study.models import parallel
from tests.api.commands import SCORES, repeated
from tests.studies import grades, patients


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (patients(), "--target sick --metric f1", "“sick”"),
        (patients().assign(ill="no"), "--target ill --metric f1", "one"),
        (patients(12), "--target ill --metric f1", "too few rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "--target ill --metric f1", "table"),
        (b"", "--target ill --metric f1", "empty"),
        (patients(), "--target ill --metric roc_auc", "threshold"),
        (patients(), "--target ill", "either a metric"),
        (patients(), "--target ill --cost-ratio nan", "above zero"),
        (patients(), "--target ill --metric f1 --positive maybe", "“maybe”"),
        (patients(), "--target ill --metric f1 --prevalence 2", "0.1 for 10%"),
        (patients(), "--target ill --metric f1 --score ward", "not a number"),
        (patients(), "--target ill --metric f1 --group ill", "two roles"),
        (patients(), "--target age --metric f1", "“age”"),
        (patients(), "--target ill --metric missing.json", "No such file"),
        (grades(), "--target grade --cost-ratio 3", "two classes"),
        (grades(), "--target grade --miss-cost x --false-alarm-cost 1", "two classes"),
        (grades(), "--target grade --metric g_mean --current-cut 0.5", "(--current-cut)"),
        (patients(), "--target ill --cost-ratio 2 --miss-cost 4", "either a metric"),
        (patients(), "--target ill --miss-cost 4", "(--false-alarm-cost)"),
        (patients(), "--target ill --miss-cost -4 --false-alarm-cost 1", "(--miss-cost)"),
        (patients(), "--target ill --miss-cost 4 --false-alarm-cost nan", "(--false-alarm-cost)"),
        (patients(), "--target ill --miss-cost loan --false-alarm-cost 1", "no column “loan”"),
        (patients(), "--target ill --miss-cost marker --false-alarm-cost 1", "negative"),
        (patients(), "--target ill --miss-cost 4 --false-alarm-cost ward", "not a number"),
        (patients(), "--target ill --metric f1 --review-cost 1", "(--review-cost)"),
        (patients(), "--target ill --cost-ratio 2 --review-at-most 0.1", "(--review-cost)"),
        (patients(), "--target ill --cost-ratio 2 --review-cost 1 --review-at-most 10", "10%"),
        (patients(), "--target ill --cost-ratio 2 --score age --probabilities", "“age”"),
        (patients(), "--target ill --cost-ratio 2 --current-cut 35", "(--current-cut)"),
        (patients(), "--target ill --cost-ratio 2 --compare sex", "no column “sex”"),
        (patients(), "--target ill --cost-ratio 2 --score risk --compare ward=1,2", "(--compare)"),
        (patients(), "--target ill --cost-ratio 2 --encoding klingon", "(--encoding)"),
        (b"[" * 100_000, "--target ill --metric data.csv", "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(run, data, options, words):
    last = run(f"fit data.csv {options}", status=2, data=data).splitlines()[-1]
    assert last.startswith("Error: ")
    assert words in last


def test_an_interrupted_check_is_not_taken_for_one_that_failed(run, monkeypatch):
    monkeypatch.setattr("elicitation.api.results.load", Mock(side_effect=KeyboardInterrupt))
    run("check . data.csv", status=130, data=patients())


@pytest.mark.parametrize("error", [ZeroDivisionError, ValueError, EOFError, ImportError])
@pytest.mark.parametrize(
    "line",
    ["check . data.csv", "predict . data.csv --out a.csv", SCORES + "--cost-ratio 2", "studies"],
)
def test_an_unexpected_error_is_not_taken_for_a_verdict(run, monkeypatch, line, error):
    for step in ("api.results.load", "api.fitting.fit", "storage.store.Store.from_environment"):
        monkeypatch.setattr(f"elicitation.{step}", Mock(side_effect=error))
    run(line.replace("--json", ""), status=70, data=repeated([0, 1], [1, 2]))
    assert error.__name__ in run.err


def test_a_scheduler_that_is_down(run, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE_SECONDS", 0.5)
    line = f"fit data.csv --target ill --metric f1 --scheduler tcp://127.0.0.1:{free_port()}"
    assert "cannot be reached" in run(line, status=2, data=patients())
