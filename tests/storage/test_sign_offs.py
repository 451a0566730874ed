"""What was signed stays as it was: through later answers, an export, and a new sign-off."""

import hashlib
import io
import json
import re
import zipfile
from dataclasses import replace

import joblib
import pytest

import whichmetric
from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from elicitation.deploy.sign_off import bundle_of, drift, signed_model
from elicitation.errors import InputError
from elicitation.study.findings.findings import compute_findings
from elicitation.study.findings.summary import counts_of
from elicitation.study.record import Scenario
from elicitation.study.wording import Wording
from elicitation.views.check.check import check_report, history, to_keep
from elicitation.views.result.downloads import freeze
from metrics import Constraints, CostMetric, LinearMetric
from tests.simulation import expert
from tests.studies import answer, csv, fitted, grades, patients, scored

NOON = 1_767_268_800.0  # 2026-01-01, 12:00 UTC


def findings_of(owner):
    return compute_findings(owner.study(), owner.task())


def sign(owner, name="The head of screening"):
    return owner.sign(*freeze(findings_of(owner), owner.task(), name, NOON))


def moved(owner):
    return drift(owner.signed()[-1].sign_off.deployment, findings_of(owner), owner.task())


def files_in(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def checked(owner, frame, time=NOON, **changes):
    sign_off = replace(owner.signed()[0].sign_off, **changes)
    table = read_outcomes(sign_off.deployment, csv(frame))
    found = Check(sign_off.deployment, lambda: signed_model(sign_off, owner.task()), table)
    owner.keep_check(1, to_keep(found, "new.csv", table.fingerprint, time))
    return found


@pytest.fixture(scope="module")
def frozen():
    """The signed files take seconds to make, and are the same for every test."""
    return {}


@pytest.fixture
def owner(store, frozen):
    owner = store.create(Wording("Screening"), fitted().table)
    answer(owner.own_interview(), expert(3))
    if not frozen:
        frozen["files"] = freeze(findings_of(owner), owner.task(), "The head of screening", NOON)
    owner.sign(*frozen["files"])
    return owner


on_one_database = pytest.mark.parametrize("location", ["sqlite"], indirect=True)
"""For a test of what is done with a sign-off once it has been read."""


def test_the_files_are_frozen_with_their_hashes(owner):
    files, sign_off = files_in(owner.bundle(1)), owner.signed()[0].sign_off
    sums = files.pop("SHA256SUMS").decode()
    assert set(files) == {
        *("report.html", "metric.json", "model.joblib"),
        *("predictions.csv", "answers.csv", "experts.csv"),
    }
    assert sign_off.hashes == {name: hashlib.sha256(b).hexdigest() for name, b in files.items()}
    assert sums.splitlines() == [f"{digest}  {name}" for name, digest in sign_off.hashes.items()]
    assert json.loads(files["metric.json"])["model_sha256"] == sign_off.hashes["model.joblib"]
    assert b"Signed off by The head of screening on 2026-01-01" in files["report.html"]


def test_the_result_moves_and_what_was_signed_does_not(owner):
    bundle, (first,) = owner.bundle(1), owner.signed()
    assert not moved(owner)
    owner.adopt(Scenario("Dearer", LinearMetric.from_costs(20, 1)))
    scores = fitted().table.scored
    chances = scores.values[scores.tuning > 0, 0]
    between = (chances >= 1 / 21) & (chances < first.sign_off.deployment.rule.threshold)
    assert (moved(owner).changed, moved(owner).other_metric) == (
        pytest.approx(between.mean()),
        True,
    )

    assert sign(owner, "The board") == 2
    assert not moved(owner)
    assert [each.sign_off.name for each in owner.signed()] == ["The head of screening", "The board"]
    assert (owner.bundle(1), owner.signed()[0].sign_off.said) == (bundle, first.sign_off.said)


def test_it_travels_with_its_checks_and_is_never_unpickled(owner, store, monkeypatch, tmp_path):
    new = patients(900, seed=5)
    for name, content in files_in(owner.bundle(1)).items():
        (tmp_path / name).write_bytes(content)
    by_the_files = whichmetric.load(tmp_path).check(new)
    assert counts_of(checked(owner, new).tally) == by_the_files.counts

    monkeypatch.setattr(joblib, "load", pytest.fail)
    copy = store.restore(owner.export())
    assert copy.bundle(1) == owner.bundle(1)
    assert copy.signed()[0].checks == owner.signed()[0].checks
    assert not moved(copy)
    assert counts_of(checked(copy, new).tally) == by_the_files.counts


@on_one_database
def test_an_export_whose_signed_files_were_changed_is_refused(owner, store):
    parts = files_in(owner.export())
    signed = files_in(parts["signed-1.zip"])
    del signed["SHA256SUMS"]
    parts["signed-1.zip"] = bundle_of(signed | {"report.html": b"All is well."})
    with pytest.raises(InputError, match="not those that were signed"):
        store.restore(bundle_of(parts))


@on_one_database
def test_a_model_that_cannot_be_fitted_again_is_checked_by_its_decisions(owner, tmp_path):
    for name, content in files_in(owner.bundle(1)).items():
        (tmp_path / name).write_bytes(content)
    new, other_model = patients(900, seed=5), {"decisions": "0" * 64}
    decided = whichmetric.load(tmp_path).predict(new.assign(flagged="by the old rule"))
    expected, found = checked(owner, new), checked(owner, decided, **other_model)
    assert (found.holds, found.rise) == (expected.holds, expected.rise)
    assert counts_of(found.tally) == counts_of(expected.tally)

    with pytest.raises(InputError, match="the file that predict wrote"):
        checked(owner, new, **other_model)
    with pytest.raises(InputError, match="is not what this rule decides"):
        checked(owner, decided.assign(whichmetric_flagged=0), **other_model)


def test_a_check_with_no_verdict_is_kept_as_such(owner, store):
    new = patients(900, seed=5)
    outcome = owner.signed()[0].sign_off.deployment.target
    checked(owner, new.assign(**{outcome: new[outcome].where(new.index < 12)}))
    (kept,) = store.restore(owner.export()).signed()[0].checks
    assert (kept.holds, kept.rise) == (None, None)
    assert "<summary>No verdict</summary>" in list(history([kept]))[-1]


def test_a_file_is_in_the_history_once(owner):
    first, second = patients(500, seed=1), patients(700, seed=2)
    for day, frame in enumerate((first, second, first)):
        checked(owner, frame, NOON + 86_400 * day)
    kept = owner.signed()[0].checks
    assert [(each.rows, each.time) for each in kept] == [(500, NOON), (700, NOON + 86_400)]
    owner.drop_check(1, kept[0].fingerprint)
    assert owner.signed()[0].checks == kept[1:]


@on_one_database
def test_a_threshold_is_shown_as_it_was_signed(owner):
    sign_off = owner.signed()[0].sign_off
    report = check_report(checked(owner, patients(500, seed=1))).decode()
    (signed,) = (line for line in sign_off.said if "at least" in line and "Flag each" in line)
    assert signed in report and len(re.search(r"[\d.]+%", signed)[0]) <= len("20.412%")


@on_one_database
def test_a_sign_off_needs_a_name(owner):
    with pytest.raises(InputError, match="The name is empty"):
        sign(owner, "  ")


@pytest.mark.parametrize("kind", ["stakes", "classes"])
def test_every_kind_of_decision_is_signed_and_checked(store, kind):
    if kind == "stakes":
        frame = patients()
        table = scored(frame, scores=("risk",), amount="age", review=True)
        costs = CostMetric({"miss": 0, "missed_amount": 1, "false_alarm": 20, "review": 3})
        scenario = Scenario("Known", costs, Constraints(harms_at_most=(("review", 0.2),)))
    else:
        table = scored(frame := grades(), "grade", model="logistic")
        scenario = Scenario(
            "Known", whichmetric.GainMetric([[0, -1, -4], [-1, 0, -1], [-9, -3, 0]])
        )
    owner = store.create(Wording(), table)
    owner.adopt(scenario)
    sign(owner)
    copy = store.restore(owner.export())
    assert not moved(copy)
    assert checked(copy, frame).holds
