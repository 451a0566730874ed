"""What a rule is said to do on new cases, against closed forms and plain loops."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, roc_auc_score

import whichmetric
from elicitation.errors import InputError
from elicitation.study.findings import held_out
from elicitation.study.findings.findings import compute_findings, expected_tally
from elicitation.study.findings.intervals import bootstrap
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, named_metric
from tests.studies import fitted, grades, own_scores, patients, task_on

FIVE_TO_ONE = LinearMetric.from_costs(5, 1)
AT_HALF = ThresholdRule(0.5, "risk")


def best_for(metric):
    return lambda task: {"Ours": task.final_rule(metric)}


def at_half(task):
    return {"Fixed": AT_HALF}


def accuracy(tally):
    return named_metric("accuracy")(tally.confusion)


def judge(task, procedure):
    return held_out.judge(task, procedure(task), procedure)


def width(evaluation):
    return np.ptp(bootstrap(accuracy, evaluation)[1:])


def test_a_fixed_rule_is_simply_counted_on_every_row_of_a_small_table():
    frame = patients(400)
    (trial,) = judge(task_on(frame, scores=("risk",)), at_half).trials
    ill, flagged = frame.ill == "yes", frame.risk >= 0.5
    assert trial.evaluation.tally.counts.tolist() == confusion_matrix(ill, flagged).tolist()
    exact = binomtest(round((ill == flagged).sum() / 2), 200).proportion_ci()  # Rows count half.
    assert bootstrap(accuracy, trial.evaluation)[1:] == approx(tuple(exact), abs=0.008)


def test_the_luck_of_choosing_a_rule_is_taken_off():
    """A cut at the lowest of 15 positives misses none of them, and 1 in 16 of all positives."""

    def miss_none(task):
        rows = task.rows(task.table.scored.tuning)
        return {"": ThresholdRule(rows.scores["s"][rows.y == 1].min(), "s")}

    y, missed = np.arange(60) < 20, []
    for seed in range(40):
        frame = pd.DataFrame({"s": np.random.default_rng(seed).normal(y), "ill": y})
        task = task_on(frame, scores=("s",), seed=seed)
        tally = held_out.estimate(task, miss_none(task)[""], lambda each: miss_none(each)[""])
        missed.append(1 - tally.confusion.recall)
    assert np.mean(missed) == approx(1 / 16, abs=0.015)  # Uncorrected, it would be 1 in 64.


def test_an_error_that_did_not_occur_is_not_called_impossible():
    frame = pd.DataFrame({"risk": np.repeat([0.1, 0.9], 50), "ill": np.repeat([0, 1], 50)})
    (trial,) = judge(task_on(frame, scores=("risk",)), at_half).trials
    misses = bootstrap(lambda tally: tally.confusion.fn, trial.evaluation)
    assert misses == (0, 0, approx(100 * (1 - 0.025 ** (1 / 50)), rel=0.15))


def test_no_outcome_reaches_the_rule_that_decides_its_row():
    """On noise, a model that had seen a row would rank it far better than chance."""
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 40))).assign(ill=rng.integers(2, size=200))
    found = judge(task_on(noise), best_for(LinearMetric.from_costs(1, 1)))
    assert roc_auc_score(found.came_true, found.given) == approx(0.5, abs=0.12)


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
def test_what_an_expert_is_shown_is_what_result_gives(kind):
    make, metric = KINDS[kind]
    task = make()
    findings = compute_findings(Study(Wording(), task.summary, adopted=Scenario("", metric)), task)
    assert expected_tally(task, metric, Constraints()).sums == approx(findings.expected.sums)
    assert findings.expected.total == approx(1000)

    rows, trial = task.table.scored, findings.trial
    judged = rows.held_out if kind == "weighted fit" else rows.training + rows.held_out
    assert trial.evaluation.tally.class_sizes == approx(np.bincount(rows.y, judged))
    assert trial.evaluation.tally.sums.min() >= 0

    held = rows.held_out > 0
    actions, weights = trial.rule.decide(task.rows(rows.held_out, trial.rule)), rows.held_out[held]
    counts = confusion_matrix(rows.y[held], actions, labels=range(3), sample_weight=weights)
    classes, choices = task.decision.shape
    assert trial.held_out.counts == approx(counts[:classes, :choices])


@pytest.mark.parametrize(("copies", "people_judged"), [(5, 400 / 2), (9, 100)])
def test_a_group_is_resampled_whole(copies, people_judged):
    frame = pd.concat([patients(400)] * copies)
    (trial,) = judge(task_on(frame, scores=("risk",), split_by="patient_id"), at_half).trials
    right = accuracy(trial.evaluation.tally)
    expected = 2 * 1.96 * np.sqrt(right * (1 - right) / people_judged)
    assert width(trial.evaluation) == approx(expected, rel=0.15)


def test_a_group_is_held_out_whole():
    person, held = np.random.default_rng(0).integers(80, size=300), []
    task = task_on(patients(300).assign(person=person), split_by="person", scores=("risk",))
    judge(task, lambda each: held.append(each.table.scored.held_out) or at_half(each))
    assert len(held) == 9
    assert all((pd.Series(part).groupby(person).nunique() == 1).all() for part in held)


def test_a_table_of_counts_is_judged_as_its_expanded_rows():
    rows = patients(900).assign(risk=lambda frame: frame.risk.round(1))[["risk", "ill"]]
    counted = task_on(rows.value_counts().reset_index(), scores=("risk",), weight="count")
    one, other = (
        judge(task, best_for(FIVE_TO_ONE)) for task in (task_on(rows, scores=("risk",)), counted)
    )
    ours, theirs = one.trials[0].evaluation, other.trials[0].evaluation
    assert ours.tally.counts == approx(theirs.tally.counts)
    assert width(ours) == approx(width(theirs), rel=0.1)
    assert other.cases_by_class.tolist() == np.bincount(rows.ill == "yes").tolist()


def test_folds_in_which_no_rule_keeps_to_the_limits_are_passed_over():
    task = task_on(patients(300), scores=("risk",))

    def only_on_the_study(each):
        if each is not task:
            raise InputError("No rule can keep to this.")
        return at_half(each)

    one, other = (judge(task, each).trials[0].evaluation for each in (only_on_the_study, at_half))
    assert one.tally.counts == approx(other.tally.counts)


@pytest.mark.parametrize("why", ["large", "many cases", "time"])
def test_where_the_held_out_quarter_must_do(why):
    small, own = patients(300).assign(day=range(300), n=11), {"scores": ("risk",)}
    task = {
        "large": own_scores,
        "many cases": lambda: task_on(small, weight="n", weights_are="counts", **own),
        "time": lambda: task_on(small, time="day", **own),
    }[why]()
    found = judge(task, best_for(FIVE_TO_ONE))
    assert found.repeats == 0
    assert found.rows.y.tolist() == task.table.scored.y[task.table.scored.held_out > 0].tolist()
    assert found.trials[0].evaluation.tally.counts == approx(found.trials[0].held_out.counts)


def test_a_stated_prevalence():
    frame = patients(400)
    found = judge(task_on(frame, scores=("risk",), prevalence=0.1), at_half)
    assert found.trials[0].evaluation.tally.class_sizes == approx([360, 40])
    assert np.bincount(found.rows.y, found.weights) == approx([360, 40])


def test_the_calibration_curve_counts_each_case_once():
    frame = pd.DataFrame({"risk": np.repeat([0.2, 0.5, 0.9], [24, 20, 16])})
    frame["ill"] = np.repeat([1, 0, 1, 0, 1, 0], [3, 21, 11, 9, 12, 4])
    given, observed = judge(task_on(frame, scores=("risk",)), at_half).calibration
    assert given == approx([0.2, 0.5, 0.9])
    assert observed == approx([3 / 24, 11 / 20, 12 / 16])


@pytest.mark.parametrize("stated_by", ["study", "scenario"])
@pytest.mark.parametrize("scores", [(), ("risk",)])
def test_the_chances_are_carried_to_a_stated_prevalence(stated_by, scores):
    """The file has 32% positives. At 2%, calibrated chances must also average 2%."""
    stated = {"prevalence": 0.02}
    in_study, in_scenario = (stated, {}) if stated_by == "study" else ({}, stated)
    task = task_on(patients(4000), scores=scores, model="logistic", **in_study)
    scenario = Scenario("", LinearMetric.from_costs(9, 1), **in_scenario)
    judged = compute_findings(Study(Wording(), task.summary, adopted=scenario), task).judgement
    assert np.average(judged.came_true, weights=judged.weights) == approx(0.02)
    assert np.average(judged.given, weights=judged.weights) == approx(0.02, abs=0.004)


def test_own_scores_of_a_rare_class_are_judged_on_every_row():
    rng = np.random.default_rng(0)
    y = np.arange(7000) < 150
    task = task_on(pd.DataFrame({"s": rng.normal(2.0 * y), "ill": y}), scores=("s",))
    scenario = Scenario("", LinearMetric.from_costs(9, 1))
    judged = compute_findings(Study(Wording(), task.summary, adopted=scenario), task).judgement
    assert (judged.row_count, judged.repeats) == (7000, 2)


def test_the_signed_cost_is_as_sure_as_a_mean_of_all_the_rows():
    """With a wider interval, later checks would miss a real rise."""
    frame = patients(2000)
    result = whichmetric.fit(frame, "ill", score="risk", probabilities=True, cost_ratio=5)
    ill, flagged = frame.ill == "yes", frame.risk >= 1 / 6
    costs = 5 * (ill & ~flagged) + (~ill & flagged)
    signed = result.deployment.figures
    assert signed.cost == approx(costs.mean())
    assert np.ptp(signed.cost_interval) == approx(2 * 1.645 * costs.sem(), rel=0.1)
