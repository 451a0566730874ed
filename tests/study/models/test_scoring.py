"""From a table to scores: what is split how, and what the owner is warned of."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from elicitation.study.data import splits
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings
from elicitation.study.models.exported import Refits
from elicitation.tables import read_table
from tests.studies import csv, fitted, patients, scored, task_on

ROWS = 600
DAYS = pd.date_range("2020-01-01", periods=ROWS // 3).strftime("%d %b %Y")
VISITS = patients(ROWS).assign(
    person=[f"p{i}" for i in np.random.default_rng(1).integers(0, 300, ROWS)],
    day=np.random.default_rng(2).choice(DAYS, ROWS),
)


def every_split(**settings):
    """Each pair of the rows that a model sees and the rows that it scores."""
    cases = examine(read_table(csv(VISITS)), Settings("ill", **settings))
    split = splits.hold_out(cases)
    pairs = [(split.training > 0, split.held_out > 0), *splits.folds(cases, split)]
    assert len(pairs) > 3
    return [(VISITS.iloc[seen], VISITS.iloc[unseen]) for seen, unseen in pairs]


@pytest.mark.parametrize("time", [None, "day"])
def test_a_group_stays_on_one_side_of_every_split(time):
    for seen, unseen in every_split(split_by="person", time=time):
        assert not set(seen.person) & set(unseen.person)


@pytest.mark.parametrize("group", [None, "person"])
def test_no_row_is_scored_by_a_model_that_saw_a_later_one(group):
    for seen, unseen in every_split(time="day", split_by=group):
        assert pd.to_datetime(seen.day).max() < pd.to_datetime(unseen.day).min()


def test_the_held_out_rows_play_no_part_in_the_boundary():
    frame, held = patients(), fitted().table.scored.held_out > 0
    frame.loc[held, "age"] = 50.0
    again = scored(frame, ignore=("risk",), model="logistic")
    assert np.array_equal(again.scored.values[~held], fitted().table.scored.values[~held])


def test_a_table_of_counts_is_its_expanded_rows():
    rows = patients(3000).assign(risk=lambda frame: frame.risk.round(1))[["risk", "ill"]]
    counts = rows.value_counts().reset_index()
    one, other = scored(rows, scores=("risk",)), scored(counts, scores=("risk",), weight="count")
    assert (
        one.summary.best_source.boundary.to_dict() == other.summary.best_source.boundary.to_dict()
    )
    billions = scored(
        counts.assign(count=counts["count"] * 10**6), scores=("risk",), weight="count"
    )
    assert billions.summary.best_source.boundary.prevalence == pytest.approx(
        (rows.ill == "yes").mean(), abs=1e-4
    )


def test_weights_reach_the_model():
    frame = patients(2000).assign(w=lambda f: np.where(f.ill == "yes", 3.5, 1))
    dataset = scored(frame, ignore=("risk",), weight="w", model="logistic")
    chance = np.average(dataset.scored.values[:, 0], weights=frame.w)
    assert chance == pytest.approx(np.average(frame.ill == "yes", weights=frame.w), abs=0.02)


def test_a_stated_prevalence_undoes_a_balanced_sample():
    frame = pd.DataFrame({"x": np.tile([1, 1, 2, 2], 100), "ill": ["yes", "no"] * 200})
    dataset = scored(frame, prevalence=0.02)
    assert dataset.scored.values == pytest.approx(0.02, abs=0.001)


def test_the_better_model_is_kept():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 1500))
    ring = scored(
        pd.DataFrame({"a": a, "b": b, "ill": (a * a + b * b + rng.normal(size=1500) > 2)})
    )
    assert ring.summary.model.name == "splines"
    crossed = scored(pd.DataFrame({"a": a, "b": b, "ill": a * b + rng.normal(0, 0.3, 1500) > 0}))
    assert crossed.summary.model.name == "boosting"
    assert scored(patients(), ignore=("risk",)).summary.model.name == "logistic"


def hard_column(kind, y, rng):
    if kind == "message":
        words = np.array(
            [["meeting", "notes", "lunch", "today"], ["prize", "cash", "win", "today"]]
        )
        return [
            f"Hello, {' '.join(rng.choice(words[label], 4))} number {i}"
            for i, label in enumerate(y)
        ]
    if kind == "date":
        days = pd.to_timedelta(rng.normal(200 * y, 80).round(), "D")
        return (pd.Timestamp("2022-01-01") + days).strftime("%d/%m/%Y")
    return [f"shop {2 * rng.integers(60) + label}" for label in y]


@pytest.mark.parametrize("kind", ["message", "date", "many categories"])
def test_one_awkward_column_is_enough_to_learn_from(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 1200)
    scores = scored(pd.DataFrame({"x": hard_column(kind, y, rng), "ill": y})).scored
    held = scores.held_out > 0
    assert roc_auc_score(y[held], scores.values[held, 0]) > 0.9


@pytest.mark.parametrize(
    ("frame", "settings", "words"),
    [
        (patients().assign(drug=lambda f: f.ill.map({"yes": "A", "no": "B"})), {}, "“drug” nearly"),
        (pd.concat([patients(300)] * 2), {"ignore": ("patient_id",)}, "300 of 600 rows are dup"),
        (pd.concat([patients(300)] * 2), {}, "“patient_id” looks like an identifier"),
        (VISITS, {"split_by": "person", "time": "day"}, "of 600 rows are not used"),
        (patients(100), {}, "too few for a firm answer"),
        (patients().assign(risk=lambda f: -f.risk), {"scores": ("risk",)}, "“risk” run backwards"),
    ],
)
def test_warnings(frame, settings, words):
    assert words in " ".join(map(str, scored(frame, model="logistic", **settings).summary.warnings))


def test_a_sound_table_draws_no_warning():
    assert scored(patients(), positive=("yes",), model="logistic").summary.warnings == ()


@pytest.mark.parametrize("filled", [1, 2])
def test_a_column_that_is_empty_in_some_fold_does_no_harm(filled):
    frame = patients(200)[["age", "ill"]].assign(rare=[1.5, 2.5][:filled] + [None] * (200 - filled))
    assert np.isfinite(scored(frame, model="boosting").scored.values).all()


def test_the_final_chances_are_those_of_the_held_out_rows_and_cover_the_rest():
    rows = fitted().table.scored
    held = rows.held_out > 0
    assert np.array_equal(rows.final[held], rows.values[held, 0])
    assert 0 < abs(rows.final - rows.values[:, 0]).mean() < 0.03


def test_a_final_model_that_is_fitted_beside_one_fold_is_the_exported_one(monkeypatch):
    monkeypatch.setattr(splits, "_MANY_ROWS", 0)
    monkeypatch.setattr(splits, "_ENOUGH_A_CLASS", 1)
    table = scored(patients(), ignore=("risk",), model="boosting")
    rows, refits = table.scored, Refits(table)
    assert np.count_nonzero(rows.tuning) == ROWS * 3 / 4 / splits.FOLDS
    assert rows.final == pytest.approx(refits.calibrated.predict_proba(refits.tidy)[:, 1])
    assert not np.isin(rows.values[rows.tuning > 0], rows.final).any()


def test_columns_that_are_nearly_empty_nearly_constant_or_huge_are_fitted():
    rows = np.arange(300)
    frame = patients(300).assign(
        sparse=np.where(rows < 7, 1.5 * rows, np.nan),
        zeros=np.where(rows % 40, 0, 1e9 * rows),
        huge=1e300 * np.sin(rows),
    )
    losses = scored(frame, ignore=("risk",)).summary.model.log_losses
    assert list(losses) == ["logistic", "splines", "boosting"]
    assert max(losses.values()) < 0.6


def test_a_wide_table_gets_a_stronger_penalty_and_a_narrow_one_does_not():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=400)
    truth = expit(1.5 * cause)
    frame = pd.DataFrame(cause[:, None] + 2 * rng.normal(size=(400, 80))).add_prefix("x")
    frame = frame.assign(ill=rng.random(400) < truth)
    table = scored(frame, model="logistic")
    assert table.summary.model.penalty >= 100
    assert abs(table.scored.final - truth).mean() < 0.07  # With a penalty of 1 it is 0.2.
    again = Refits(table)
    assert again.calibrated.predict_proba(again.tidy)[:, 1] == pytest.approx(table.scored.final)
    assert fitted().table.summary.model.penalty == 1


def test_a_model_of_the_wrong_form_is_calibrated_and_exported_by_a_broken_line():
    x = np.random.default_rng(0).uniform(-4, 1, 3000)
    truth = np.where(x < 0, 0.1, 0.1 + 0.8 * x)
    frame = pd.DataFrame({"x": x, "ill": np.random.default_rng(1).random(3000) < truth})
    task = task_on(frame, model="logistic")
    final = task.table.scored.final
    # A straight line in the log odds is off by 0.07 on average.
    assert abs(final - truth).mean() < 0.03
    assert task.refits.calibrated.predict_proba(task.refits.tidy)[:, 1] == pytest.approx(final)
    assert not fitted().summary.model.calibration.knots
