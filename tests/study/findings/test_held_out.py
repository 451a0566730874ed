"""What a rule is said to do on unseen rows, against plain scikit-learn and closed forms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elicitation.errors import InputError
from elicitation.study.findings.findings import compute_findings
from elicitation.study.findings.held_out import judge
from elicitation.study.models import outer
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from metrics import CostMetric, GainMetric, LinearMetric, named_metric
from tests.studies import fitted, grades, own_scores, patients, scored, task_on

FIVE_TO_ONE = LinearMetric.from_costs(5, 1)
AT_HALF = ThresholdRule(0.5, "risk")


def best_for(metric):
    return lambda task: {"Ours": task.final_rule(metric)}


def at_half(task):
    return {"Fixed": AT_HALF}


def accuracy(tally):
    return named_metric("accuracy")(tally.confusion)


def rounds_of(table):
    """For each round, the part that each row is in."""
    held_out = np.array([fold.table.scored.held_out for fold in outer.outer_folds(table)])
    return held_out.reshape(-1, outer.PARTS, held_out.shape[1]).argmax(axis=1)


def test_a_small_table_is_judged_as_a_plain_scikit_learn_loop_judges_it():
    frame = patients(400)[["age", "marker", "ill"]].dropna()
    task = task_on(frame, model="logistic")
    X, y = frame[["age", "marker"]].to_numpy(), (frame.ill == "yes").to_numpy(int)
    truth, chances = [], []
    for part in rounds_of(task.table):
        for seen, unseen in PredefinedSplit(part).split():
            model = make_pipeline(StandardScaler(), LogisticRegression())
            model = CalibratedClassifierCV(model, cv=PredefinedSplit(part[seen]), ensemble=False)
            chances.extend(model.fit(X[seen], y[seen]).predict_proba(X[unseen])[:, 1])
            truth.extend(y[unseen])

    found = judge(task, best_for(FIVE_TO_ONE))
    assert (found.repeats, found.row_count) == (3, len(frame))
    assert found.came_true.tolist() == truth
    assert found.given == pytest.approx(chances, abs=1e-3)
    mean_counts = confusion_matrix(truth, np.array(chances) >= 1 / 6) / 3
    assert found.trials[0].evaluation.tally.counts == pytest.approx(mean_counts)


def test_a_cut_on_own_scores_is_chosen_without_the_rows_that_judge_it():
    frame = patients(300)
    task, risk = task_on(frame, scores=("risk",)), frame.risk.to_numpy()
    cuts = []

    def flag_a_fifth(each):
        cuts.append(np.quantile(risk[each.table.scored.tuning > 0], 0.8))
        return {"": ThresholdRule(cuts[-1], "risk")}

    flagged = [
        risk[part == i] >= np.quantile(risk[part != i], 0.8)
        for part in rounds_of(task.table)
        for i in range(4)
    ]
    (trial,) = judge(task, flag_a_fifth).trials
    assert trial.decisions.tolist() == np.concatenate(flagged).tolist()
    assert trial.rule.threshold == cuts[0]


def test_no_outcome_reaches_the_rule_that_decides_its_row():
    """On noise, a model that had seen a row would rank it far better than chance."""
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 40))).assign(ill=rng.integers(2, size=200))
    found = judge(task_on(noise), best_for(LinearMetric.from_costs(1, 1)))
    assert roc_auc_score(found.came_true, found.given) == pytest.approx(0.5, abs=0.12)


KINDS = {
    "a model": (fitted, FIVE_TO_ONE),
    "weighted fit": (lambda: task_on(patients(200), method="logistic_erm"), FIVE_TO_ONE),
    "own scores": (lambda: task_on(patients(), scores=("risk", "age")), named_metric("f1")),
    "importance": (lambda: task_on(patients(), scores=("risk",), weight="age"), FIVE_TO_ONE),
    "stakes": (
        lambda: task_on(patients(), scores=("risk",), amount="age", review=True),
        CostMetric({"miss": 1, "missed_amount": 0.1, "false_alarm": 1, "review": 0.4}),
    ),
    "classes": (
        lambda: task_on(grades(), "grade", model="logistic"),
        GainMetric.from_miss_costs([1, 2, 3]),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_row_is_judged_once_a_round_and_the_held_out_tally_is_kept(kind):
    make, metric = KINDS[kind]
    task = make()
    rows, found = task.table.scored, judge(task, best_for(metric))
    (trial,), weights = found.trials, rows.training + rows.held_out
    assert found.repeats > 1
    assert np.bincount(found.places).tolist() == [found.repeats] * len(rows.y)
    assert found.rows.y.tolist() == rows.y[found.places].tolist()
    assert trial.evaluation.tally.class_sizes == pytest.approx(np.bincount(rows.y, weights))
    for amounts in found.rows.amounts.values():
        assert amounts.tolist() == rows.amounts["age"][found.places].tolist()

    held = rows.held_out > 0
    actions, labels = trial.rule.decide(task.rows(rows.held_out, trial.rule)), range(3)
    counts = confusion_matrix(rows.y[held], actions, labels=labels, sample_weight=weights[held])
    classes, choices = found.rows.shape
    assert trial.held_out.tally.counts == pytest.approx(counts[:classes, :choices])


def test_repeats_are_not_new_cases():
    frame = patients(400)
    (trial,) = judge(task_on(frame, scores=("risk",)), at_half).trials
    right = ((frame.risk >= 0.5) == (frame.ill == "yes")).mean()
    assert accuracy(trial.evaluation.tally) == pytest.approx(right)
    width = np.ptp(trial.evaluation.interval(accuracy))
    assert width == pytest.approx(2 * 1.645 * np.sqrt(right * (1 - right) / 400), rel=0.1)


@pytest.mark.parametrize(("copies", "people_judged"), [(5, 400), (9, 100)])
def test_a_group_is_resampled_whole(copies, people_judged):
    frame = pd.concat([patients(400)] * copies)
    (trial,) = judge(task_on(frame, scores=("risk",), split_by="patient_id"), at_half).trials
    right = accuracy(trial.evaluation.tally)
    expected = 2 * 1.645 * np.sqrt(right * (1 - right) / people_judged)
    assert np.ptp(trial.evaluation.interval(accuracy)) == pytest.approx(expected, rel=0.15)


def test_a_group_stays_in_one_part():
    person = np.random.default_rng(0).integers(80, size=300)
    table = scored(patients(300).assign(person=person), split_by="person", model="logistic")
    for part in rounds_of(table):
        assert (pd.Series(part).groupby(person).nunique() == 1).all()


def test_a_table_of_counts_is_judged_as_its_expanded_rows():
    rows = patients(900).assign(risk=lambda frame: frame.risk.round(1))[["risk", "ill"]]
    counted = task_on(rows.value_counts().reset_index(), scores=("risk",), weight="count")
    one, other = (
        judge(task, best_for(FIVE_TO_ONE)) for task in (task_on(rows, scores=("risk",)), counted)
    )
    ours, theirs = one.trials[0].evaluation, other.trials[0].evaluation
    assert ours.tally.counts == pytest.approx(theirs.tally.counts)
    assert ours.interval(accuracy) == pytest.approx(theirs.interval(accuracy), abs=0.006)
    assert other.cases_by_class.tolist() == np.bincount(rows.ill == "yes").tolist()


def only_on(task):
    def procedure(each):
        if each is not task:
            raise InputError("No rule can keep to this.")
        return at_half(each)

    return procedure


def default(task):
    equal = (
        GainMetric.from_miss_costs([1, 1, 1])
        if len(task.actions) == 3
        else LinearMetric.from_costs(1, 1)
    )
    return task.best_rule(equal)


def in_two_wards():
    frame = grades(300).assign(ward=np.arange(300) % 8)
    frame.loc[(frame.ward > 1) & (frame.grade == "11"), "grade"] = "10"
    return task_on(frame, "grade", split_by="ward", model="logistic")


@pytest.mark.parametrize("why", ["large", "many cases", "time", "limits", "a class in few groups"])
def test_where_the_held_out_quarter_must_do(why):
    small, own = patients(300).assign(day=range(300), n=11), {"scores": ("risk",)}
    task = {
        "large": own_scores,
        "many cases": lambda: task_on(small, weight="n", counts=True, **own),
        "time": lambda: task_on(small, time="day", **own),
        "limits": lambda: task_on(small, **own),
        "a class in few groups": in_two_wards,
    }[why]()
    found = judge(task, only_on(task) if why == "limits" else lambda each: {"": default(each)})
    assert found.repeats == 0
    assert found.places.tolist() == np.flatnonzero(task.table.scored.held_out).tolist()
    assert found.trials[0].evaluation is found.trials[0].held_out


def test_groups_and_a_stated_prevalence():
    frame = patients(400)
    found = judge(task_on(frame, scores=("risk",), prevalence=0.1), at_half)
    older, ill, flagged = (frame.age > 50).to_numpy(), frame.ill == "yes", frame.risk >= 0.5
    tallies = found.by_group(older.astype(int)).by_group
    assert tallies[1].counts == pytest.approx(confusion_matrix(ill[older], flagged[older]))
    assert found.trials[0].evaluation.tally.class_sizes == pytest.approx([360, 40])
    assert np.bincount(found.rows.y, found.weights) == pytest.approx([360, 40])


def test_the_calibration_curve_counts_each_case_once():
    frame = pd.DataFrame({"risk": np.repeat([0.2, 0.5, 0.9], [24, 20, 16])})
    frame["ill"] = np.repeat([1, 0, 1, 0, 1, 0], [3, 21, 11, 9, 12, 4])
    curve = judge(task_on(frame, scores=("risk",)), at_half).calibration
    assert curve.given == pytest.approx([0.2, 0.5, 0.9])
    assert curve.observed == pytest.approx([3 / 24, 11 / 20, 12 / 16])


def test_folds_made_in_the_background_are_those_made_on_demand():
    frame = patients(200)[["age", "ill"]]
    early, late = (scored(frame, model="logistic") for _ in range(2))
    outer.prepare(early)
    for one, other in zip(outer.outer_folds(early), outer.outer_folds(late), strict=True):
        assert np.array_equal(one.table.scored.values, other.table.scored.values)


@pytest.mark.parametrize("stated_by", ["study", "scenario"])
@pytest.mark.parametrize("scores", [(), ("risk",)])
def test_the_chances_are_carried_to_a_stated_prevalence(stated_by, scores):
    """The file has 32% positives. At 2%, calibrated chances must also average 2%."""
    stated = {"prevalence": 0.02}
    in_study, in_scenario = (stated, {}) if stated_by == "study" else ({}, stated)
    task = task_on(patients(4000), scores=scores, model="logistic", **in_study)
    scenario = Scenario("", LinearMetric.from_costs(9, 1), **in_scenario)
    judged = compute_findings(Study(Wording(), task.summary, adopted=scenario), task).judgement
    assert np.average(judged.came_true, weights=judged.weights) == pytest.approx(0.02)
    assert np.average(judged.given, weights=judged.weights) == pytest.approx(0.02, abs=0.004)


def test_own_scores_of_a_rare_class_are_judged_on_every_row():
    rng = np.random.default_rng(0)
    y = np.arange(7000) < 150
    task = task_on(pd.DataFrame({"s": rng.normal(2.0 * y), "ill": y}), scores=("s",))
    scenario = Scenario("", LinearMetric.from_costs(9, 1))
    judged = compute_findings(Study(Wording(), task.summary, adopted=scenario), task).judgement
    assert (judged.row_count, judged.repeats) == (7000, 5)


def test_folds_whose_rules_are_unlike_the_studys_do_not_speak_for_it():
    """The study's rule flags a fifth of the rows, and each fold's a half."""
    task = task_on(patients(), scores=("risk",))
    ours, theirs = (ThresholdRule(patients().risk.quantile(q), "risk") for q in (0.8, 0.5))
    judgement = judge(task, lambda each: {"Ours": ours if each is task else theirs})
    held_out = task.rows(task.table.scored.held_out)
    assert (judgement.repeats, judgement.row_count) == (0, len(held_out.y))
    assert judgement.trials[0].evaluation.tally.confusion.flagged == ours.decide(held_out).sum()
