"""A result's folder is all old or all new, and nobody's file is lost."""

import errno
import itertools
import json
import multiprocessing
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest

import whichmetric
from elicitation.api.files import write_file, write_folder
from tests.studies import patients

RELEASES = Path(__file__).parents[1] / "releases"
CASES = patients(200).assign(visit=range(200))
ILL = {"target": "ill", "positive": "yes", "time": "visit"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Three results: by name, each as it was loaded from its folder."""
    fits = {
        "model": {"ignore": "risk", "model": "logistic", "cost_ratio": 4},
        "other model": {"ignore": ["risk", "age"], "model": "logistic", "cost_ratio": 4},
        "scores": {"score": "risk", "cost_ratio": 2},
    }
    folders = {name: tmp_path_factory.mktemp("result") for name in fits}
    for name, options in fits.items():
        whichmetric.fit(CASES, **ILL, **options).save(folders[name])
    return folders


@pytest.fixture
def put(saved, tmp_path):
    return lambda name: whichmetric.load(saved[name]).save(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("first", "second"), [("model", "scores"), ("scores", "model")])
def test_no_stale_file_of_ours_is_left(put, saved, tmp_path, first, second):
    put(first)
    put(second)
    assert contents(tmp_path) == contents(saved[second])
    assert {"model.joblib", "rule.sql"} - set(contents(tmp_path)) == {
        "model.joblib" if first == "model" else "rule.sql"
    }


def test_a_folder_of_the_first_release_is_replaced_whole(put, saved, tmp_path):
    old = next(RELEASES.glob("*/**/model.joblib")).parent
    for name in ("metric.json", "model.joblib"):
        shutil.copy(old / name, tmp_path)
    put("scores")
    assert contents(tmp_path) == contents(saved["scores"])


@pytest.mark.parametrize("earlier", [None, "model", "scores"])
@pytest.mark.parametrize(("theirs", "result"), [("model.joblib", "scores"), ("rule.sql", "model")])
def test_a_file_that_we_did_not_write_is_left_alone(put, tmp_path, earlier, theirs, result):
    if earlier:
        put(earlier)
    (tmp_path / theirs).write_text("my own")
    put(result)
    assert (tmp_path / theirs).read_text() == "my own"


def test_one_that_is_in_the_way_is_kept_under_another_name(put, saved, tmp_path):
    theirs = {"model.joblib": b"mine", "model-kept-1.joblib": b"also", "report.html": b"and this"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    put("model")
    kept = {"model-kept-1.joblib": b"also", "model-kept-2.joblib": b"mine"}
    assert contents(tmp_path) == contents(saved["model"]) | kept | {
        "report-kept-1.html": b"and this"
    }


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.EACCES, "In use")])
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failure_at_any_step_leaves_the_old_result(
    put, saved, tmp_path, monkeypatch, call, failure
):
    put("model")
    (tmp_path / "rule.sql").write_text("my own")
    before, works = contents(tmp_path), getattr(os, call)
    for step in itertools.count():
        calls = itertools.count()

        def fail_once(*arguments, step=step, calls=calls):
            if next(calls) == step:
                raise failure
            return works(*arguments)

        monkeypatch.setattr(os, call, fail_once)
        try:
            put("scores")
        except (KeyboardInterrupt, whichmetric.InputError):
            assert contents(tmp_path) == before
        else:
            break
    assert step >= 4
    assert contents(tmp_path) == contents(saved["scores"]) | {"rule-kept-1.sql": b"my own"}


def forked(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def test_processes_that_save_at_once_leave_one_whole_result(saved, tmp_path):
    results = [contents(folder) for folder in saved.values()]

    def save_often(files):
        for _ in range(8):
            write_folder(tmp_path / "rule", files, None)
            write_file(tmp_path / "one.html", files["report.html"])

    for process in [forked(save_often, files) for files in results]:
        process.join()
        assert process.exitcode == 0
    assert contents(tmp_path / "rule") in results
    assert (tmp_path / "one.html").read_bytes() in [files["report.html"] for files in results]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one.html", "rule"]


@pytest.mark.parametrize("call", ["fsync", "replace", "unlink"])
def test_after_a_kill_at_any_step_the_next_load_finds_one_whole_result(saved, tmp_path, call):
    old, new = contents(saved["model"]), contents(saved["scores"])

    def save_until(step):
        calls, works = itertools.count(), getattr(os, call)
        setattr(os, call, lambda *a, **k: os._exit(9) if next(calls) == step else works(*a, **k))
        write_folder(tmp_path, new, None)

    for step in itertools.count():
        write_folder(tmp_path, old, None)
        (process := forked(save_until, step)).join()
        whichmetric.load(tmp_path)
        assert contents(tmp_path) in (old, new)
        if process.exitcode != 9:
            break
    assert step >= 4
    assert contents(tmp_path) == new


@pytest.fixture
def little_room():
    """The system refuses any file over 20 kB, as a disk does that is nearly full."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)

    def restrict():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))

    def lift():
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)

    return restrict, lift


def test_a_full_disk_names_the_file_and_changes_nothing(put, tmp_path, little_room):
    put("model")
    write_file(decisions := tmp_path / "decisions.csv", b"old")
    before, (restrict, lift) = contents(tmp_path), little_room
    restrict()
    try:
        with pytest.raises(whichmetric.InputError, match=r"report\.html cannot be written"):
            put("other model")
        with pytest.raises(whichmetric.InputError, match=r"decisions\.csv cannot be written"):
            write_file(decisions, bytes(30_000))
    finally:
        lift()
    assert contents(tmp_path) == before


def test_a_private_file_stays_private_and_a_link_a_link(tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "latest.csv").symlink_to(real)
    write_file(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_the_data_is_never_written_over(tmp_path):
    CASES.to_csv(data := tmp_path / "predictions.csv")
    with pytest.raises(whichmetric.InputError, match="would overwrite"):
        whichmetric.fit(data, **ILL, score="risk", cost_ratio=2).save(tmp_path)
    assert list(tmp_path.iterdir()) == [data]


def test_a_model_from_another_fit_is_refused(put, saved, tmp_path):
    put("model")
    shutil.copy(saved["other model"] / "model.joblib", tmp_path)
    with pytest.raises(whichmetric.InputError, match="from another fit"):
        _ = whichmetric.load(tmp_path).model


@pytest.mark.parametrize(
    ("result", "damage"),
    [
        ("model", lambda file: file["rule"].update(threshold=float("nan"))),
        ("model", lambda file: file["rule"].update(threshold=50)),
        ("model", lambda file: file["inputs"].pop()),
        ("model", lambda file: file["rule"].update(flag_when="<=")),
        ("model", lambda file: file.update(rule={"kind": "weighted_fit"})),
        ("scores", lambda file: file["rule"].update(threshold=50)),
        ("scores", lambda file: file["rule"].update(score="danger")),
        ("scores", lambda file: file.update(inputs=[])),
        ("scores", lambda file: file["inputs"][0].update(kind="date")),
        ("scores", lambda file: file.update(classes=["no"])),
        ("scores", lambda file: file.update(version=99)),
        ("scores", dict.clear),
    ],
)
def test_a_damaged_metric_json_decides_nothing(put, tmp_path, result, damage):
    put(result)
    file = json.loads((tmp_path / "metric.json").read_bytes())
    damage(file)
    (tmp_path / "metric.json").write_text(json.dumps(file))
    with pytest.raises(whichmetric.InputError, match=r"metric\.json"):
        whichmetric.load(tmp_path).predict(CASES)
