"""What users stored with a release opens whole in every later one, and gives the same result.

Each folder in releases/ was written by that release, and never changes. All the tables are made
up and all the experts simulated. `expected.json` is what the release itself reported; for 0.1.0
it lies beside the folder.

0.1.0               a fitted model; one expert has finished and one is halfway
0.1.0-many-classes  three classes; one expert has finished and one is halfway
0.1.0-own-scores    two score columns with weights, of which the reversed one wins
0.1.0-panel         undo, more questions, one left out, a revoked link, an open link; least regret
0.1.0-scenario      money costs with a limit, a volume and a prevalence, adopted; two more saved
0.1.0-ratio-metric  an expert who holds F1 took the questions on a shifting trade-off
0.2.0-*             as releases_maker.py describes; each is signed off, and has had a check
"""

import hashlib
import io
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import joblib
import pandas as pd
import pytest
import sklearn

from elicitation import SimulatedExpert
from elicitation.cli import main
from elicitation.deploy.deployment import deployment_of, exported_model
from elicitation.deploy.predictions import own_predictions
from elicitation.errors import AccessError
from elicitation.storage.formats.metric_file import load_deployment
from elicitation.storage.store import Store
from elicitation.study.findings.findings import compute_findings
from elicitation.study.findings.scenarios import run_scenario
from tests.simulation import expert
from tests.studies import answer

RELEASES = sorted(path for path in (Path(__file__).parent / "releases").iterdir() if path.is_dir())


def for_each(folders):
    return pytest.mark.parametrize("release", folders, ids=lambda folder: folder.name)


# Only the functions down to `finished_ratios` know the insides. They give plain values.


def described_rule(rule):
    fields = {name: value for name, value in asdict(rule).items() if name != "rounded"}
    return json.loads(json.dumps(fields | {"kind": rule.kind}))


def described_estimates(interview):
    return [
        {"cost_ratio": e.ratio, "interval": list(e.interval), "bound": e.bound}
        for e in interview.elicited.worths
    ]


def described_interview(task, expert):
    interview = expert.interview(task)
    turn = interview.turn
    return {
        **{key: getattr(expert, key) for key in ("name", "comment", "own", "left_out", "revoked")},
        "steps": len(expert.log.steps),
        "choices": [str(reply.choice) for reply in interview.log.replies()],
        **{key: getattr(expert, key) for key in ("round", "follows", "consent", "consented")},
        "limits": json.loads(json.dumps(asdict(interview.elicited.constraints))),
        "estimates": described_estimates(interview) if interview.log.replies() else None,
        "next_question": turn and [list(turn.question.first), list(turn.question.second)],
    }


def described_scenario(task, scenario):
    outcome = run_scenario(task, scenario)
    return {
        **{key: getattr(scenario, key) for key in ("name", "volume", "prevalence")},
        "money": scenario.form == "money",
        "metric": scenario.metric.to_dict(),
        "limits": asdict(scenario.constraints),
        "rule": described_rule(outcome.rule),
        "matrix": outcome.tally.counts.tolist(),
    }


def described_sign_off(owner, signed):
    return {
        **{key: getattr(signed.sign_off, key) for key in ("name", "time", "hashes")},
        "said": list(signed.sign_off.said),
        "bundle": hashlib.sha256(owner.bundle(signed.number)).hexdigest(),
        "checks": json.loads(json.dumps([asdict(check) for check in signed.checks])),
    }


def described_study(owner):
    study, task = owner.study(), owner.task()
    findings = compute_findings(study, task)
    model = exported_model(task, findings.rule)
    return {
        "wording": asdict(study.wording),
        "classes": list(study.summary.classes),
        "interviews": [described_interview(task, expert) for expert in study.experts],
        "scenarios": [described_scenario(task, scenario) for scenario in study.scenarios],
        "adopted": getattr(study.adopted, "name", study.adopted),
        "options": json.loads(json.dumps(asdict(study.options))),
        "signed": [described_sign_off(owner, signed) for signed in owner.signed()],
        "metric": findings.adopted.metric.to_dict(),
        "rule": described_rule(findings.rule),
        "held_out": {
            trial.name: trial.evaluation.tally.counts.tolist() for trial in findings.trials
        },
        "rows": described_rows(
            own_predictions(deployment_of(findings, task), model, task).to_csv()
        ),
    }


def described_rows(predictions):
    """The columns that were added to a table, with None for an empty cell."""
    frame = pd.read_csv(io.BytesIO(predictions), dtype={"predicted": str})
    added = frame.filter(["probability", "flagged", "action", "predicted", "part"])
    return added.astype(object).where(added.notna(), None).to_dict("list")


def finished_ratios(access, ratios):
    """Go on to the end as simulated experts, one for each boundary, and give what was found."""
    experts = [expert(ratio) for ratio in ratios]
    while turn := (screen := access.screen()).interview.turn:
        assert access.take(screen.position, experts[turn.leg].choose(turn.question))
    return [worth.ratio for worth in screen.interview.elicited.worths]


def expected_of(release):
    inside, beside = release / "expected.json", release.with_name(f"{release.name}.expected.json")
    return json.loads((inside if inside.exists() else beside).read_text("utf-8"))


def assert_holds(found, expected, where="the study"):
    """All that is expected is found. A later release may add keys, but not items of a list."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} has no {key}"
            assert_holds(found[key], value, f"{where} > {key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for place, value in enumerate(expected):
            assert_holds(found[place], value, f"{where} > {place}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-9), where
    else:
        assert found == expected, where


def check_and_finish(store, owner, expected):
    assert_holds(described_study(owner), expected["study"])
    for unfinished in expected["unfinished"]:
        access = store.expert(owner.links().experts[unfinished["place"]])
        assert_holds(finished_ratios(access, unfinished["holds"]), unfinished["ends_at"])
    own = owner.own_interview()
    if own.screen().expert.plan != "fixed":
        harms = own.screen().harms
        answer(own, expert(5) if len(harms) == 2 else SimulatedExpert(dict.fromkeys(harms, 1.0)))
        assert own.screen().interview.finished


@pytest.fixture
def old_store(release, tmp_path, quick_clicks):
    store = Store(shutil.copy(release / "studies.db", tmp_path / "copy.db").as_posix())
    yield store
    store.database.close()


@for_each(RELEASES)
def test_a_database_gives_the_same_result_and_its_interviews_go_on(release, old_store):
    expected = expected_of(release)
    check_and_finish(old_store, old_store.owner(expected["links"]["study"]), expected)


@for_each(RELEASES)
def test_an_export_gives_the_same_result_and_its_interviews_go_on(release, store):
    owner = store.restore((release / "study.zip").read_bytes())
    check_and_finish(store, owner, expected_of(release))


@for_each(RELEASES)
def test_links_lead_where_they_did(release, old_store):
    expected = expected_of(release)
    links, title = expected["links"], expected["study"]["wording"]["title"]
    assert [listed.token for listed in old_store.listing(links["key"])] == [links["study"]]
    for token, interview in zip(links["experts"], expected["study"]["interviews"], strict=True):
        if interview["revoked"]:
            with pytest.raises(AccessError):
                old_store.expert(token).screen()
        else:
            assert old_store.expert(token).screen().expert.name == interview["name"]
    for token in links["open"]:
        assert old_store.invitation(token)[0].title == title


@for_each(RELEASES)
def test_a_metric_file_holds_the_same_metric_and_rule(release):
    expected = expected_of(release)["study"]
    stored = load_deployment((release / "metric.json").read_bytes())
    assert_holds(stored.metric.to_dict(), expected["metric"])
    assert_holds(described_rule(stored.rule), expected["rule"])
    assert list(stored.classes) == expected["classes"]


@for_each([release for release in RELEASES if (release / "cases.csv").exists()])
def test_a_saved_folder_decides_new_cases_as_it_did(release, tmp_path):
    expected, out = expected_of(release), tmp_path / "decisions.csv"
    has_model = (release / "model.joblib").exists()
    if has_model and expected["scikit-learn"] != sklearn.__version__:
        pytest.skip("A model loads only in the scikit-learn that saved it")
    with pytest.raises(SystemExit) as ended:
        main(["predict", str(release), str(release / "cases.csv"), "--out", str(out)])
    assert ended.value.code == 0
    assert_holds(described_rows(out.read_bytes()), expected["cases"])
    if has_model:
        cases = pd.read_csv(release / "cases.csv", dtype=str)
        decisions = expected["cases"].get("flagged") or expected["cases"]["predicted"]
        assert joblib.load(release / "model.joblib").predict(cases).tolist() == decisions
