"""A capacity gives its places to the rows where they save most, as a search of all choices does."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import whichmetric
from tests.deploy.kinds import case_of
from tests.figures import patients

OWN = {"positive": "yes", "score": "risk", "time": "seen", "probabilities": True}


@pytest.fixture(scope="module")
def tiers():
    frame = patients.one_by_one().assign(loan=lambda rows: 5.0 + rows.index % 20)
    actions = ["Approve", "Refer,stops=80%,cost=1", "Decline,stops=1,needless=6"]
    return whichmetric.fit(frame, "ill", actions=actions, miss_cost="loan", **OWN)


@pytest.fixture(scope="module")
def reviewing():
    costs = {"miss_cost": 10, "false_alarm_cost": 4, "review_cost": 1}
    return whichmetric.fit(patients.one_by_one(), "ill", **costs, **OWN)


@pytest.mark.parametrize("seed", range(9))
def test_no_other_choice_within_the_capacity_costs_less(tiers, seed):
    rng, names, limited = np.random.default_rng(seed), ["Approve", "Refer", "Decline"], seed % 3
    p, loan, places = rng.random(8) ** 2, rng.uniform(5, 25, 8), int(rng.integers(3))
    costs = np.column_stack([p * loan, 1 + 0.2 * p * loan, 6 * (1 - p)])
    choices = np.array(list(product(range(3), repeat=8)))
    choices = choices[(choices == limited).sum(axis=1) <= places]
    best = choices[costs[np.arange(8), choices].sum(axis=1).argmin()]

    cases = pd.DataFrame({"risk": p, "loan": loan})
    decided = tiers.predict(cases, capacity={names[limited].upper(): places})
    assert decided.action.tolist() == [names[action] for action in best]
    savings = pd.Series(np.delete(costs, limited, 1).min(axis=1) - costs[:, limited])
    ranks = savings[savings > 0].rank(ascending=False)
    assert decided.priority.dropna().to_dict() == ranks.to_dict()


@pytest.mark.filterwarnings("ignore:.*no score")
def test_ties_go_by_the_order_of_rows_and_the_rest_wait(reviewing):
    """A review saves 1 at the risks 0.2 and 0.5, and 1.8 at 0.3."""
    cases = pd.DataFrame(
        {"risk": [0.5, 0.2, 0.04, 0.3, None, 0.5, 0.2, 0.9]}, index=range(9, 1, -1)
    )
    decided = reviewing.predict(cases, capacity="review=2")
    assert decided.priority.tolist() == [2, 3, pd.NA, 1, pd.NA, 4, 5, pd.NA]
    assert decided.action.fillna("").tolist() == [
        *("review", "pass", "pass", "review", "", "flag", "pass", "flag")
    ]
    assert decided.flagged.tolist() == [0, 0, 0, 0, pd.NA, 1, 0, 1]
    notes = [str(note) for note in reviewing.decisions(cases, capacity="review=2").notes]
    assert "2 of 8 rows get the action “review”." in notes
    assert "The waiting list for “review” has 3 more." in notes


@pytest.mark.parametrize(
    ("kind", "score", "sign"),
    [
        ("a model's cut", "probability", 1),
        ("a reversed cut", "safety", -1),
        ("flag everybody", "votes", 1),
    ],
)
def test_a_threshold_rule_flags_its_most_likely_rows(kind, score, sign):
    case = case_of(kind)
    decided = case.loaded.predict(case.folder / "new_cases.csv", capacity={"Flag": 20})
    scores = sign * (decided if score == "probability" else case.values)[score]
    ranks = scores[case.decided.flagged == 1].rank(ascending=False, method="first")
    assert len(ranks) > 20
    assert decided.priority.dropna().to_dict() == ranks.to_dict()
    assert decided.index[decided.flagged == 1].tolist() == ranks.index[ranks <= 20].tolist()


@pytest.mark.parametrize(
    "kind", ["a model of many classes", "a model with a table", "a model of labels"]
)
def test_a_capacity_that_is_not_reached_changes_nothing(kind):
    case = case_of(kind)
    commonest = max(case.decisions, key=case.decisions.count)
    for places, given in [("1,000", case.decisions.count(commonest)), (0, 0)]:
        decided = case.loaded.predict(case.folder / "new_cases.csv", capacity={commonest: places})
        assert (decided[case.column] == commonest).sum() == given
        assert (decided[case.column] == case.decisions)[decided.priority.isna()].all()


@pytest.mark.parametrize(
    ("capacity", "cause"),
    [
        ({"escalate": 3}, "no action “escalate”. Choose among “pass”, “flag”"),
        ({"review": -1}, "at least 0"),
        ({"review": 2.5}, "whole number"),
        ({"review": "10%"}, "no share"),
        *(({"review": wrong}, "capacity") for wrong in (None, True, "many", float("nan"), "")),
        *((wrong, "as in review=100") for wrong in (100, 0, "review", "=5")),
        (["review=1", "flag=1"], "Only one action"),
    ],
    ids=str,
)
def test_a_wrong_capacity_is_refused(reviewing, capacity, cause):
    with pytest.raises(whichmetric.InputError, match=cause):
        reviewing.predict(pd.DataFrame({"risk": [0.3]}), capacity=capacity)


def test_a_weighted_fit_cannot_rank():
    case = case_of("a weighted fit")
    with pytest.raises(whichmetric.InputError, match="takes no capacity"):
        case.loaded.predict(case.folder / "new_cases.csv", capacity="flag=3")
