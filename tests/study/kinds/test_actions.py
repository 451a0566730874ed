"""The owner's own actions, cost tables and several labels, against costs added up by hand."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from elicitation.errors import InputError
from elicitation.storage.formats.base import SCHEMAS
from elicitation.storage.formats.study import SUMMARY
from elicitation.storage.formats.values import StoredOwnCostMetric
from elicitation.study.data.actions import Action
from elicitation.study.data.cost_table import CostTable
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.models.scoring import score_table
from elicitation.study.wording import Wording
from elicitation.tables import read_table
from metrics import CostMetric
from tests.studies import csv, grades, patients

OWN = {"score": "risk", "probabilities": True}
LABELS = ["spam", "threat", "insult"]
TIERS = ["observe,stops=60%,cost=1", "admit,stops=1,needless=9", "discharge"]


def task_of(frame, target, **options):
    return task_for(score_table(read_table(csv(frame)), Settings.of(target, options)))


def table(text):
    return read_table(text.encode())


def chosen(task, rule=None):
    rule = rule or task.best_rule(task.stated_metric)
    return np.array(task.decision.actions)[rule.decide(task.sample)]


def comments(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3)) + rng.normal(size=(rows, 1))
    chances = expit(1.5 * x - [2, 4, 3]).round(4)
    return pd.DataFrame(
        np.hstack([x.round(3), chances, rng.random((rows, 3)) < chances]),
        columns=[*"abc", *(f"p_{label}" for label in LABELS), *LABELS],
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_actions_get_the_least_expected_cost(seed):
    rng, frame = np.random.default_rng(seed), patients(300, seed)
    stops, fees, needless = rng.random((3, 2 + seed % 5)) * (rng.random((3, 2 + seed % 5)) < 0.7)
    actions = [
        Action(f"a{i}", *each) for i, each in enumerate(zip(stops, fees, needless, strict=True))
    ]
    actions[1] = Action("a1", stops[1], cost="age", needless=needless[1])
    frame["age"] /= 100
    task = task_of(frame, "ill", actions=actions, known={"miss": 3}, **OWN)

    p, age = task.sample.scores["risk"][:, None], task.sample.amounts["a1_amount"]
    expected = fees + p * (1 - stops) * 3 + (1 - p) * needless
    expected[:, 1] += age - fees[1]
    got = [int(name[1]) for name in chosen(task)]
    assert expected[np.arange(len(got)), got] == pytest.approx(expected.min(axis=1))


def test_a_tally_counts_the_share_that_is_not_stopped():
    task = task_of(patients(), "ill", actions=TIERS, known={"miss": 10}, **OWN)
    ill, got = task.sample.y == 1, chosen(task)
    by_hand = 10 * (ill & (got == "discharge")).sum() + 4 * (ill & (got == "observe")).sum()
    by_hand += (got == "observe").sum() + 9 * (~ill & (got == "admit")).sum()
    tally = task.tally(task.best_rule(task.stated_metric))
    assert -task.stated_metric.of_tally(tally) * len(ill) == pytest.approx(by_hand)
    assert task.stated_metric.score(ill, got) * len(ill) == pytest.approx(-by_hand)
    order = [task.decision.actions[each] for each in task.decision.by_probability]
    assert order == ["discharge", "observe", "admit"]
    assert not task.can_ask


def test_known_costs_give_their_unit_to_those_that_are_asked():
    task = task_of(patients(), "ill", actions=["wait", "offer,stops=25%,cost=20"], **OWN)
    assert task.can_ask
    assert task.metric_of({"miss": 15}).costs == {"miss": 300, "offer": 20}
    assert task.vocabulary(Wording()).harms["offer"].many == "cases given “offer”"


def test_pass_review_and_flag_are_three_such_actions():
    actions = ["pass", "review,stops=1,cost=?", "flag,stops=1,needless=?"]
    own, standard = (Settings.of("y", each) for each in ({"actions": actions}, {"review": True}))
    assert own.decision == standard.decision


def test_an_action_may_be_named_like_a_limit():
    actions = ["clear", "recall,stops=1,needless=1"]
    options = {"at_most": "Recall=10%", "recall_at_least": 0.1, "confidence": "average"}
    task = task_of(patients(), "ill", actions=actions, known={"miss": 9}, **options, **OWN)
    rule = task.best_rule(task.stated_metric, task.constraints)
    assert 0.09 < np.mean(chosen(task, rule) == "recall") <= 0.1


@pytest.mark.parametrize("seed", range(8))
def test_a_table_of_two_outcomes_decides_and_costs_as_its_cells(seed):
    cells = np.random.default_rng(seed).integers(0, 30, (2, 4)).astype(float)
    costs = pd.DataFrame(cells, ["no", "yes"], list("wxyz")).iloc[::-1]
    task = task_of(patients(300), "ill", costs=costs, **OWN)
    p, got = task.sample.scores["risk"], ["wxyz".index(name) for name in chosen(task)]
    expected = np.column_stack([1 - p, p]) @ cells
    assert expected[np.arange(len(p)), got] == pytest.approx(expected.min(axis=1))
    tally = task.tally(task.best_rule(task.stated_metric))
    assert -task.stated_metric.of_tally(tally) == pytest.approx(cells[task.sample.y, got].mean())


def test_many_classes_get_a_review_from_a_table():
    costs = table("grade,ask,11,10,9\n9,0.4,3,1,0\n10,0.4,1,0,1\n11,0.4,0,2,5\n")
    task = task_of(grades(), "grade", costs=costs, model="logistic", at_most={"ask": 0.5})
    cells = np.array([[0, 1, 3, 0.4], [1, 0, 1, 0.4], [5, 2, 0, 0.4]])
    rule = task.best_rule(task.stated_metric)
    assert task.decision.actions == ("9", "10", "11", "ask")
    assert (rule.decide(task.sample) == (task.sample.probabilities @ cells).argmin(axis=1)).all()
    capped = task.best_rule(task.stated_metric, task.constraints)
    assert 0 < np.mean(capped.decide(task.sample) == 3) <= 0.5
    assert "Likeliest class" in task.baselines(rule, task.stated_metric)
    assert StoredOwnCostMetric.of(task.stated_metric).value() == task.stated_metric
    assert CostMetric.from_json(task.stated_metric.to_json()) == task.stated_metric


BY_LABEL = "label,allow,warn,remove\nthreat,40,30,0\nspam,2,0.5,0\nNone,0,0.5,3\ninsult,6,2,0.5\n"
CELLS = np.array([[0, 0.5, 3], [2, 0.5, 0], [40, 30, 0], [6, 2, 0.5]])


def test_a_case_costs_the_sum_of_its_labels():
    scores = [f"p_{label}" for label in LABELS]
    task = task_of(comments(), LABELS, score=scores, probabilities=True, costs=table(BY_LABEL))
    rows, rule = task.sample, task.best_rule(task.stated_metric)
    got = [["allow", "warn", "remove"].index(name) for name in chosen(task)]
    none = rule.probabilities(rows)[:, 0]
    expected = np.column_stack([none, *(rows.scores[name] for name in scores)]) @ CELLS
    assert (expected.argmin(axis=1) == got).all()
    assert none.mean() == pytest.approx(1 - rows.y.mean(), abs=0.02)

    truth = comments()[LABELS].to_numpy()[task.table.scored.tuning > 0]
    spent = np.choose(got, (np.column_stack([~truth.any(axis=1), truth]) @ CELLS).T).mean()
    assert -task.stated_metric.of_tally(task.tally(rule)) == pytest.approx(spent)
    assert SCHEMAS[type(rule)].of(rule).value() == rule
    assert SUMMARY.load(SUMMARY.dump(task.summary)).settings == task.summary.settings


def test_the_exported_model_of_several_labels_decides_as_the_rule():
    frame = comments(600).drop(columns=[f"p_{label}" for label in LABELS])
    task = task_of(frame, LABELS, costs=table(BY_LABEL), model="logistic")
    rule, held = task.best_rule(task.stated_metric), task.table.scored.held_out
    dumped = pickle.dumps(rule.export(task.refits, task.decision.actions))
    assert b"elicitation" not in dumped
    model, rows = pickle.load(io.BytesIO(dumped)), task.rows(held)
    assert (
        model.predict(frame[held > 0]) == np.array(task.decision.actions)[rule.decide(rows)]
    ).all()
    assert rule.model_outputs(model, frame[held > 0]) == pytest.approx(rows.probabilities)


def test_every_case_may_have_a_label():
    frame = comments().query("spam + threat + insult > 0")
    task = task_of(frame, LABELS, score=["a", "b", "c"], costs=table(BY_LABEL))
    assert set(chosen(task)) <= {"remove", "warn"}
    assert task.baselines(None, task.stated_metric)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": ["a"]}, "only one action"),
        ({"actions": list("abcdefg")}, "7 actions"),
        ({"actions": ["a", "A,stops=1"]}, "given twice"),
        ({"actions": ["a", "b,stops=25"]}, "at most 1"),
        ({"actions": ["a", "b,stop=1"]}, "not an action"),
        ({"actions": ["a", "b,0.5"]}, "not an action"),
        ({"actions": ["a", "b,cost=-1"]}, "at least 0"),
        ({"actions": ["a", "b,cost=price"]}, "price"),
        ({"actions": ["a", "b,cost=ill"]}, "two roles"),
        ({"actions": ["a", "b"], "at_most": "c=5%"}, "no action “c”"),
        ({"actions": ["a", "b"], "review": True}, "one of the actions"),
        ({"at_most": {"review": 0.1}}, "no case can be reviewed"),
        ({"known": {"mis": 1}}, "no harm “mis”"),
        ({"costs": "ill,a,b\nno,0,1\nmaybe,1,1\n"}, "no row for “yes”"),
        ({"costs": "ill,a,b\nno,0,1\nyes,1,0\nmaybe,1,1\n"}, "unknown “maybe”"),
        ({"costs": "ill,a,b\nno,0,1\nyes,1,0\nYes,1,1\n"}, "two rows"),
        ({"costs": "ill,a,b,b\nno,0,1,2\nyes,1,0,0\n"}, "given twice"),
        ({"costs": "ill,a,b\nno,0,\nyes,1,0\n"}, "is empty"),
    ],
)
def test_bad_actions_are_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        costs = {"costs": CostTable.of(table(options["costs"]))} if "costs" in options else {}
        task_of(patients(200), "ill", **options | costs, **OWN)
