"""The owner's own actions and several labels, in the command and in Python, by brute force."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whichmetric
from elicitation.storage.store import Store
from tests.studies import answer
from whichmetric import Action, InputError


def customers(rows=400):
    rng = np.random.default_rng(0)
    p = rng.beta(1, 2, rows).round(4)
    columns = {"value": rng.uniform(20, 900, rows).round(), "postage": rng.uniform(5, 40, rows)}
    return pd.DataFrame(
        {"p": p, **columns, "churned": (rng.random(rows) < p) * 1, "t": range(rows)}
    )


def posts(rows=400):
    rng = np.random.default_rng(1)
    p = rng.beta(0.6, 2, (rows, 2)).round(4)
    has = (rng.random(p.shape) < p) * 1
    return pd.DataFrame(
        {"p_spam": p[:, 0], "p_threat": p[:, 1], "spam": has[:, 0], "threat": has[:, 1]}
    )


CUSTOMERS, POSTS = customers(), posts()
P, VALUE = CUSTOMERS.p, CUSTOMERS.value
OWN = {"score": "p", "probabilities": True, "time": "t"}
OFFER = [Action("wait"), Action("offer", stops=0.25, cost=20)]
FIT = "fit data.csv --target churned --score p --probabilities --time t --json --out out "
TIERS = "--action wait --action call,stops=40%,cost=8 --action visit,stops=1,cost=5,needless=60 "
TABLE = "churned,wait,call,visit\n0,0,8,65\n1,100,68,5\n"
BY_TIER = {"wait": 100 * P, "call": 8 + 60 * P, "visit": 5 + 60 * (1 - P)}
LABELS = "fit posts.csv --target spam --target threat --json --out out "
SCORED = LABELS + "--score p_spam --score p_threat --probabilities "
MODERATE = "--action keep --action warn,stops=0.5,needless=1 --action remove,stops=1,needless=9 "


def cheapest(expected):
    return pd.DataFrame(expected).idxmin(axis=1).tolist()


def decided(run, name="data", flags=""):
    run(f"predict out {name}.csv --out decided.csv {flags}")
    return pd.read_csv("decided.csv")


def test_an_offer_is_made_where_a_quarter_of_the_value_at_risk_pays_for_it(tmp_path):
    result = whichmetric.fit(CUSTOMERS, "churned", miss_cost="value", actions=OFFER, **OWN)
    best = np.where(0.25 * P * VALUE >= 20, "offer", "wait")
    assert result.predict(CUSTOMERS).action.tolist() == best.tolist()

    lost = CUSTOMERS.churned * VALUE
    spent = np.where(best == "offer", 20 + 0.75 * lost, lost)[300:]
    values = result.summary["held_out_value"]
    assert values["This rule"] == pytest.approx(-spent.mean())
    assert values["“wait” for all"] == pytest.approx(-lost[300:].mean())

    result.save(tmp_path)
    assert whichmetric.load(tmp_path).predict(CUSTOMERS).action.tolist() == best.tolist()
    again = whichmetric.fit(CUSTOMERS, "churned", metric=tmp_path, **OWN)
    assert again.summary["held_out_value"] == values


def test_an_actions_cost_may_be_a_column(run):
    flags = "--miss-cost value --action wait --action offer,stops=1/4,cost=postage"
    run(FIT + flags, data=CUSTOMERS)
    expected = {"wait": P * VALUE, "offer": CUSTOMERS.postage + 0.75 * P * VALUE}
    assert decided(run).action.tolist() == cheapest(expected)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeffWhat it costs\r\n\r\n;visit;wait;call\r\n1;5,0;100;68\r\n0;65;0;8,0\r\n",
        "y;wait;call;visit\n0;0,0;8.000,0;65.000\n1;100.000;68.000;5.000,0\n",
        "churned\twait\tcall\tvisit\n0\t-100\t-92\t-35\n1\t100\t68\t5\n",  # With gains
    ],
)
def test_actions_and_their_table_give_the_same_rule(run, table):
    run(FIT + TIERS + "--miss-cost 100", data=CUSTOMERS)
    assert decided(run).action.tolist() == cheapest(BY_TIER)
    run(FIT + "--costs costs.csv", costs=table.encode())
    assert decided(run).action.tolist() == cheapest(BY_TIER)
    assert set(cheapest(BY_TIER)) == set(BY_TIER)


WITH_GAINS = {  # Each has the rows, the options, the table, and each case's rows in the table.
    "two classes": (
        CUSTOMERS,
        {"target": "churned", **OWN},
        {"churned": [0, 1], "wait": [-100, 100], "call": [-92, 68], "visit": [-35, -5]},
        np.eye(2)[CUSTOMERS.churned],
    ),
    "labels": (
        POSTS.assign(t=range(400)),
        OWN | {"target": ["spam", "threat"], "score": ["p_spam", "p_threat"]},
        {"label": ["none", "spam", "threat"], "keep": [-2, 3, 20], "remove": [7, -1, -4]},
        np.column_stack([1 - (POSTS.spam | POSTS.threat), POSTS.spam, POSTS.threat]),
    ),
    "three classes": (
        pd.DataFrame(np.eye(3)[np.arange(400) // 7 % 3] * 0.4 + 0.2, columns=["p0", "p1", "p2"])
        .assign(grade=np.arange(400) // 6 % 3)
        .assign(t=range(400)),
        OWN | {"target": "grade", "score": ["p0", "p1", "p2"]},
        {"grade": [0, 1, 2], "sell": [-30, -5, 40], "mend": [-10, -12, 15], "scrap": [2, 2, 2]},
        np.eye(3)[np.arange(400) // 6 % 3],
    ),
}


@pytest.mark.parametrize("kind", WITH_GAINS)
def test_the_totals_of_a_table_with_gains_are_those_that_the_table_gives(kind, tmp_path):
    cases, options, table, rows = WITH_GAINS[kind]
    table = pd.DataFrame(table)
    result = whichmetric.fit(cases, costs=table, **options)
    costs = pd.DataFrame(rows @ table.iloc[:, 1:].to_numpy(), columns=table.columns[1:])[300:]
    actions = result.predict(cases).action[300:]
    spent = np.mean([costs.at[row, action] for row, action in actions.items()])
    values, first = result.summary["held_out_value"], costs.columns[0]
    assert values["This rule"] == pytest.approx(-spent)
    assert values[f"“{first}” for all"] == pytest.approx(-costs[first].mean())
    assert result.findings.adopted.cost(result.findings.trial.held_out) == pytest.approx(spent)

    checked = result.check(cases[300:]).summary
    assert checked["signed_cost"] == pytest.approx(spent)
    changes_outcomes = bool(result.deployment.decision.changing)  # Then the cost is unseen.
    assert checked["cost"] == (None if changes_outcomes else pytest.approx(spent))

    result.save(tmp_path)
    stored = whichmetric.load_metric(tmp_path)
    assert stored.of_tally(result.findings.trial.held_out) == pytest.approx(-spent)
    if kind == "two classes":
        assert stored.score([0, 0, 1], ["wait", "call", "visit"]) == pytest.approx(197 / 3)


def test_a_saved_table_is_used_again_but_never_with_the_other_class_as_positive(run):
    first = run(FIT + "--costs costs.csv", data=CUSTOMERS, costs=TABLE.encode())
    assert run(FIT + "--metric out/metric.json")["held_out"] == first["held_out"]
    assert "change places" in run(FIT + "--metric out/metric.json --positive 0", status=2)


def test_a_table_of_costs_is_a_frame_or_a_path(tmp_path):
    frame = pd.read_csv(io.StringIO(TABLE))
    frame.to_parquet(path := tmp_path / "costs.parquet")
    for costs in (frame, frame.set_index("churned"), pl.from_pandas(frame), path):
        result = whichmetric.fit(CUSTOMERS, "churned", costs=costs, **OWN)
        assert result.predict(CUSTOMERS).action.tolist() == cheapest(BY_TIER)


def test_many_classes_get_a_review_from_a_table(run):
    rng = np.random.default_rng(2)
    p = rng.dirichlet([0.6] * 3, 300)
    data = pd.DataFrame(p, columns=["p_1", "p_2", "p_3"])
    data["y"] = [rng.choice([1, 2, 3], p=row) for row in p]
    costs = pd.DataFrame({"y": [1, 2, 3], 1: [0, 4, 9], 2: [2, 0, 5], 3: [3, 2, 0], "ask": 1})
    scores = "--score p_1 --score p_2 --score p_3 --probabilities"
    run(f"fit data.csv --target y {scores} --costs costs.csv --out out", data=data, costs=costs)
    assert decided(run).action.tolist() == list(
        map(str, cheapest(data.iloc[:, :3].values @ costs.iloc[:, 1:]))
    )


def test_a_cap_goes_to_the_cases_that_gain_most_and_a_new_one_takes_its_place(run):
    flags = "--miss-cost value --action wait --action offer,stops=25%,cost=20 --confidence average"
    run(f"{FIT}{flags} --at-most Offer=10%", data=CUSTOMERS)
    offered = np.flatnonzero(decided(run).action[:300] == "offer")
    assert set(offered) == set((P * VALUE)[:300].nlargest(30).index)
    run(FIT + "--metric out/metric.json --at-most offer=20%")
    assert (decided(run).action[:300] == "offer").sum() == 60


def test_a_capacity_gives_the_batch_its_least_cost(run):
    run(FIT + TIERS + "--miss-cost 100", data=CUSTOMERS)
    batch, costs = CUSTOMERS.head(12), pd.DataFrame(BY_TIER).head(12)
    batch.to_csv("batch.csv", index=False)
    otherwise = costs[["wait", "call"]].min(axis=1)
    best = min(combinations(range(12), 2), key=lambda two: (costs.visit - otherwise)[[*two]].sum())
    rows = decided(run, "batch", "--capacity visit=2")
    assert cheapest(costs).count("visit") > 2
    assert tuple(np.flatnonzero(rows.action == "visit")) == best
    in_python = whichmetric.load("out").predict(batch, capacity={"visit": 2})
    assert in_python.action.tolist() == rows.action.tolist()
    assert sorted(in_python.priority[[*best]]) == [1, 2]
    assert "(--capacity)" in run("predict out batch.csv --out a.csv --capacity see=2", status=2)


@pytest.mark.parametrize(
    ("flags", "spam", "threat"),
    [
        (MODERATE + "--miss-cost 2 --miss-cost 20", 2, 20),
        (MODERATE + "--miss-cost 7", 7, 7),
        ("--costs costs.csv", 2, 20),
    ],
)
def test_each_label_has_its_own_cost_of_a_miss(run, flags, spam, threat):
    table = b"label,keep,warn,remove\nthreat,20,10,0\nnone,0,1,9\nspam,2,1,0\n"
    run(SCORED + flags, posts=POSTS, costs=table)
    rows = decided(run, "posts")
    missed, clean = spam * rows.p_spam + threat * rows.p_threat, 1 - rows.probability
    expected = {"keep": missed, "warn": missed / 2 + clean, "remove": 9 * clean}
    assert rows.action.tolist() == cheapest(expected)


def test_labels_are_flagged_by_fitted_models_at_a_ratio():
    result = whichmetric.fit(POSTS, ["spam", "threat"], cost_ratio=2, model="logistic")
    rows = result.predict(POSTS.drop(columns=["spam", "threat"]))
    missed = 2 * (rows.probability_spam + rows.probability_threat)
    assert rows.flagged.tolist() == (missed >= 1 - rows.probability).tolist()


def test_the_costs_of_labels_may_go_by_their_names():
    def fit(costs):
        options = {"score": ["p_spam", "p_threat"], "false_alarm_cost": 1}
        return whichmetric.fit(POSTS, ["spam", "threat"], miss_cost=costs, **options)

    assert fit({"threat": 9, "spam": 2}).metric.costs["missed threat"] == 9
    with pytest.raises(InputError, match="do not match the labels"):
        fit({"threat": 9})


def test_the_favourable_action_goes_by_the_owners_name(run):
    data = CUSTOMERS.assign(sex=np.where(P + CUSTOMERS.postage / 40 > 0.9, "f", "m"))
    flags = "--fair-by sex --impact-ratio-at-least 0.9 --groups-in-rule read --confidence average"
    line = f"{FIT}{TIERS}--miss-cost 100 {flags} --favourable"
    run(line, "Call", data=data)
    shares = (decided(run).action == "call")[:300].groupby(data.sex).mean()
    assert shares.min() >= 0.9 * shares.max() > 0
    assert "“call”" in run(line, "pass", status=2)


ACTIONS = FIT + "--miss-cost 100 --action wait --action "


@pytest.mark.parametrize(
    ("line", "words", "flag"),
    [
        (ACTIONS + "offer,stops=1.5", "at most 1", "action"),
        (ACTIONS + "offer,stops=25,cost=20", "at most 1", "action"),
        (ACTIONS + "Wait,stops=1", "twice", "action"),
        (ACTIONS + "offer,stop=0.2", "not an action", "action"),
        (ACTIONS + "offer,stops=0.2,cost=-3", "at least 0", "action"),
        (ACTIONS + "offer,stops=0.2,cost=?", "left to be asked", "action"),
        (ACTIONS + "offer,stops=0.2,cost=stamp", "no column “stamp”", None),
        (FIT + "--miss-cost 9 --action wait", "2 to 6", "action"),
        (FIT + TIERS, "what a miss costs", "miss-cost"),
        (FIT + TIERS + "--miss-cost 4 --miss-cost 5", "2 costs", "miss-cost"),
        (FIT + TIERS + "--cost-ratio 4", "Leave it out", "cost-ratio"),
        (FIT + TIERS + "--metric f1", "Leave it out", "metric"),
        (FIT + TIERS + "--miss-cost 4 --review-cost 1", "Leave it out", "review-cost"),
        (FIT + TIERS + "--miss-cost 4 --false-alarm-cost 1", "Leave it out", "false-alarm-cost"),
        (FIT + TIERS + "--miss-cost 4 --at-most see=0.1", "no action “see”", "at-most"),
        (FIT + TIERS + "--miss-cost 4 --at-most call=10", "at most 1", "at-most"),
        (FIT + TIERS + "--miss-cost 4 --at-most 10%", "not a cap", "at-most"),
        (FIT + TIERS + "--costs costs.csv", "either the table", "costs"),
        (FIT + "--costs costs.csv --miss-cost 4", "either the table", "costs"),
        (FIT + "--costs costs.csv --at-most see=1%", "no action “see”", "at-most"),
        (SCORED + MODERATE + "--miss-cost 1 " * 3, "one for each", "miss-cost"),
        (SCORED + MODERATE + "--miss-cost p_spam", "a number", "miss-cost"),
        (SCORED + "--metric f1", "“missed spam”", "metric"),
        (SCORED + "--cost-ratio 2 --current-cut 0.5", "single outcome", "current-cut"),
        (SCORED + "--costs costs.csv", "“none”", "costs"),
        (LABELS + "--score p_spam --cost-ratio 2", "2 columns of scores", "score"),
        (LABELS + "--target Spam --cost-ratio 2", "each once", "target"),
        (LABELS + "--target abuse --cost-ratio 2", "no column “abuse”", None),
    ],
)
def test_bad_flags_are_refused_with_a_remedy(run, line, words, flag):
    said = run(line, status=2, data=CUSTOMERS, posts=POSTS, costs=TABLE.encode())
    assert words in said
    assert flag is None or f"(--{flag})" in said


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("y,wait,call\n1,100,68\n", "no row for “0”"),
        (TABLE + "2,1,1,1\n", "unknown “2”"),
        (TABLE + "1,1,1,1\n", "two rows for “1”"),
        (TABLE.replace("visit", "call"), "twice"),
        (TABLE.replace("68", ""), "empty"),
        (TABLE.replace("68", "dear"), "dear"),
        ("y,wait\n0,0\n1,9\n", "2 to 6"),
        (TABLE.replace("68", "68%"), "68%"),
        ("y;wait;call\n0;0;8\n1;1,200;68\n", "1,200"),
        ("", "unreadable"),
    ],
)
def test_a_bad_table_of_costs_is_refused(run, table, words):
    said = run(FIT + "--costs costs.csv", status=2, data=CUSTOMERS, costs=table.encode())
    assert words in said
    assert "(--costs)" in said


def test_a_study_is_asked_only_for_the_costs_that_are_left_open(quick_clicks):
    actions = [Action("wait"), Action("offer", stops=0.25, cost=None)]
    link = whichmetric.create_study(CUSTOMERS, "churned", miss_cost="value", actions=actions, **OWN)
    with pytest.raises(InputError, match="Nobody has finished"):
        link.metric()
    expert = whichmetric.SimulatedExpert(
        whichmetric.fit(CUSTOMERS, "churned", miss_cost="value", actions=OFFER, **OWN).metric
    )
    answer(Store.from_environment().expert(link.rpartition("=")[2]), expert)
    costs = link.metric().costs
    assert (costs["miss"], costs["missed_amount"]) == (0, 1)
    assert costs["offer"] == pytest.approx(20, rel=0.3)


def test_a_study_whose_costs_are_all_known_has_its_result_at_once():
    with pytest.warns(UserWarning, match="no expert is asked"):
        link = whichmetric.create_study(CUSTOMERS, "churned", miss_cost=200, actions=OFFER, **OWN)
    assert whichmetric.load_study(link).owner_link == link.owner_link != link
    offered = link.result().predict(CUSTOMERS).action == "offer"
    assert offered.tolist() == (P >= 0.4).tolist()
