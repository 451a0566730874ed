"""What users stored with a release opens whole in every later one.

Each folder in releases/ was written by that release, and never changes. Its study is of made-up
patients. One simulated expert, who holds a ratio of 7, has finished, and one of 3 is halfway.
"""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from elicitation.study.results import exports
from elicitation.study.results.findings import find
from elicitation.study.storage.store import Store
from tests.simulation import expert
from tests.studies import answer

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def check_and_finish(store, owner, release):
    study = owner.study()
    assert [(s.name, len(s.steps)) for s in study.sittings] == [("The owner", 18), ("Halfway", 7)]
    assert [scenario.name for scenario in study.scenarios] == ["Capped", "Today"]
    assert (study.wording.miss.many, study.sittings[0].comment) == ("missed illnesses", "A remark.")

    findings = find(study, dataset := owner.dataset())
    stored = exports.MetricFile.from_bytes((release / "metric.json").read_bytes())
    assert findings.rule.threshold == pytest.approx(stored.rule.threshold, rel=0.01)
    assert stored.metric.cost_ratio == pytest.approx(7, rel=0.02)
    decided = pd.read_csv(io.BytesIO(exports.own_predictions(findings, dataset)))
    assert decided.probability.to_numpy() == pytest.approx(dataset.scores.values[:, 0], abs=0.15)

    answer(seat := store.seat(owner.links().sittings[1]), expert(3))
    assert seat.screen().interview.estimates[0].cost_ratio == pytest.approx(3, rel=0.02)


def test_a_database(release, tmp_path, quick_clicks):
    store = Store(shutil.copy(release / "studies.db", tmp_path / "copy.db").as_posix())
    (listed,) = store.listing(store.database.key)
    check_and_finish(store, store.owner(listed.token), release)


def test_an_export(release, store):
    check_and_finish(store, store.restore((release / "study.zip").read_bytes()), release)
