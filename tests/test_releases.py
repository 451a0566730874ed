"""What users stored with a release opens whole in every later one.

All that people said and signed is the same. What was only worked out, such as a live threshold, may
move a little.

Each folder in releases/ was written by that release, and never changes. All the tables are made
up and all the experts simulated. `expected.json` is what the release itself reported; for 0.1.0
it lies beside the folder.

0.1.0               a fitted model; one expert has finished and one is halfway
0.1.0-many-classes  three classes; one expert has finished and one is halfway
0.1.0-own-scores    two score columns with weights, of which the reversed one wins
0.1.0-panel         undo, more questions, one left out, a revoked link, an open link; least regret
0.1.0-scenario      money costs with a limit, a volume and a prevalence, adopted; two more saved
0.1.0-ratio-metric  an expert who holds F1 took the questions on a shifting trade-off
0.2.0-*, 0.3.0-*    as releases_maker.py describes; each is signed off, and has had a check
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
from elicitation.storage.formats.files import load_deployment
from elicitation.storage.store import Store
from elicitation.study.findings.findings import compute_findings
from metrics import Constraints
from tests.simulation import expert
from tests.studies import answer

RELEASES = sorted(path for path in (Path(__file__).parent / "releases").iterdir() if path.is_dir())
DECISIONS = "action", "predicted", "planned", "flagged"


def for_each(folders):
    return pytest.mark.parametrize("release", folders, ids=lambda folder: folder.name)


# Only the functions down to `described_rows` know the insides. They give plain values.


def plain(value):
    return json.loads(json.dumps(asdict(value)))


def described_interview(expert):
    log, keys = expert.log, ("name", "comment", "own", "left_out", "revoked")
    held = log.last_finished and log.last_finished.elicited
    return {
        **{
            key: getattr(expert, key) for key in (*keys, "round", "follows", "consent", "consented")
        },
        "steps": len(log.steps),
        "choices": [str(reply.choice) for reply in log.replies()],
        "limits": plain(held.constraints if held else Constraints()),
        "estimates": held
        and [{"harm": str(each.harm), "cost_ratio": each.ratio} for each in held.relative_costs],
    }


def described_scenario(scenario):
    return {
        **{key: getattr(scenario, key) for key in ("name", "volume", "prevalence")},
        "money": scenario.form == "money",
        "metric": scenario.metric.to_dict(),
        "limits": plain(scenario.constraints),
    }


def described_sign_off(owner, signed):
    return {
        **{key: getattr(signed.sign_off, key) for key in ("name", "time", "hashes")},
        "said": list(signed.sign_off.said),
        "bundle": hashlib.sha256(owner.bundle(signed.number)).hexdigest(),
        "checks": list(map(plain, signed.checks)),
    }


def described_study(owner):
    study, task = owner.study(), owner.task()
    findings = compute_findings(study, task)
    deployment = deployment_of(findings, task)
    model = exported_model(task, findings.rule, deployment.actions)
    return {
        "wording": asdict(study.wording),
        "classes": list(study.summary.classes),
        "interviews": [described_interview(expert) for expert in study.experts],
        "scenarios": [described_scenario(scenario) for scenario in study.scenarios],
        "adopted": getattr(study.adopted, "name", study.adopted),
        "options": plain(study.options),
        "signed": [described_sign_off(owner, signed) for signed in owner.signed()],
        "metric": findings.adopted.metric.to_dict(),
        "rows": described_rows(own_predictions(deployment, model, task).to_csv()),
    }


def described_rows(predictions):
    """The columns that were added to a table, with None for an empty cell."""
    frame = pd.read_csv(io.BytesIO(predictions), dtype={"predicted": str})
    added = frame.filter(["probability", "flagged", "action", "predicted", "planned", "part"])
    return added.astype(object).where(added.notna(), None).to_dict("list")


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


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def stated_in(study):
    """What people said and signed, without what a release works out from that."""
    stated = without(study, "metric", "rule", "held_out", "rows") | {
        "interviews": [without(each, "estimates", "next_question") for each in study["interviews"]],
        "scenarios": [without(each, "rule", "matrix") for each in study["scenarios"]],
    }
    return stated | {"options": without(study.get("options", {}), "cut", "revealed")}


def assert_same_conclusions(found, expected):
    for now, then in zip(found["interviews"], expected["interviews"], strict=True):
        if now["estimates"] and len(now["estimates"]) == len(then["estimates"]):
            ratios = [[each["cost_ratio"] for each in one["estimates"]] for one in (now, then)]
            assert ratios[0] == pytest.approx(ratios[1], rel=0.05), now["name"]
        if "next_question" in then:
            assert bool(now["estimates"]) == (then["next_question"] is None), now["name"]
    if "rows" in expected:
        column = next(key for key in DECISIONS if key in expected["rows"])
        now, then = (pd.Series(each["rows"][column]) for each in (found, expected))
        if column == "action":  # Files now call the actions by the owner's names.
            names = expected["wording"]["actions"].values()
            then = then.replace(dict(zip(("pass", "review", "flag"), names, strict=True)))
        assert (now == then).mean() > 0.9


def check_and_finish(store, owner, expected):
    found = described_study(owner)
    assert_holds(found, stated_in(expected["study"]))
    assert_same_conclusions(found, expected["study"])
    assert bool(owner.study().adopted_rule) == bool(owner.study().adopted_scenario)
    for unfinished in expected["unfinished"]:
        access, (ratio, *others) = (
            store.expert(owner.links().experts[unfinished["place"]]),
            unfinished["holds"],
        )
        answer(access, expert(ratio) if not others else indifferent(access))
        costs = access.screen().expert.log.elicited.relative_costs
        assert others or costs[0].ratio == pytest.approx(ratio, rel=0.25)
    if owner.task().can_ask:
        own = owner.own_interview()
        answer(own, expert(5) if len(own.screen().vocabulary.harms) == 2 else indifferent(own))
        assert own.screen().expert.log.finished


def indifferent(access):
    return SimulatedExpert(dict.fromkeys(access.screen().vocabulary.harms, 1.0))


@pytest.fixture
def old_store(release, tmp_path, quick_clicks):
    store = Store(shutil.copy(release / "studies.db", tmp_path / "copy.db").as_posix())
    yield store
    store.database.close()


@for_each(RELEASES)
def test_a_database_gives_the_same_result_and_its_interviews_go_on(release, old_store):
    expected = expected_of(release)
    assert_links_lead_where_they_did(old_store, expected)
    check_and_finish(old_store, old_store.owner(expected["links"]["study"]), expected)


@for_each(RELEASES)
@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_an_export_gives_the_same_result_and_its_interviews_go_on(release, store):
    owner = store.restore((release / "study.zip").read_bytes())
    check_and_finish(store, owner, expected_of(release))


def assert_links_lead_where_they_did(old_store, expected):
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
    if expected["rule"]["kind"] == "cut":
        assert_holds(plain(stored.rule), without(expected["rule"], "kind"))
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
        decisions = next(expected["cases"][key] for key in DECISIONS if key in expected["cases"])
        assert joblib.load(release / "model.joblib").predict(cases).tolist() == decisions
