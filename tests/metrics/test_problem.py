import itertools
from functools import partial

import numpy as np
import pytest

from metrics import Constraints, DecisionProblem

LOANS = {"miss": 1, "missed_amount": 0.004, "false_alarm": 1, "review": 0.4}
on_average = partial(Constraints, confidence=None)


def loans(rows=600, decimals=6, **options):
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 2.5, rows).round(decimals)
    y, amount = rng.random(rows) < chance, rng.lognormal(6, 1, rows)
    return DecisionProblem.of_flags(y, chance, amount, review=True, **options), y, amount


def queue(rows=600):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1, 1, 1], rows)
    y = np.array([rng.choice(["fine", "spam", "threat"], p=p) for p in chances])
    return DecisionProblem.of_classes(y, chances, classes=["fine", "spam", "threat"]), y, chances


@pytest.mark.parametrize("seed", range(5))
def test_no_choice_of_actions_beats_the_rule_for_flags(seed):
    rng = np.random.default_rng(seed)
    p, (lost, wasted, fee) = rng.random(6), rng.lognormal(size=(3, 6))
    problem = DecisionProblem.of_flags(
        p > 0.5, p, lost, review=True, false_alarm_amount=wasted, review_amount=fee
    )
    c = dict(zip(problem.harms, rng.lognormal(size=6) * [1, 1, 1, 1, 0.3, 0.3], strict=True))
    expected = {
        "pass": p * (c["miss"] + c["missed_amount"] * lost),
        "flag": (1 - p) * (c["false_alarm"] + c["false_alarm_amount"] * wasted),
        "review": c["review"] + c["review_amount"] * fee,
    }

    def cost(actions):
        return sum(expected[action][row] for row, action in enumerate(actions))

    best = min(itertools.product(expected, repeat=6), key=cost)
    assert tuple(problem.decide(c)) == best
    totals = problem.totals(c, expected=True)
    assert sum(c[harm] * totals[harm] for harm in c) == pytest.approx(cost(best) / 6)


@pytest.mark.parametrize("seed", range(5))
def test_no_choice_of_classes_beats_the_rule(seed):
    problem, y, chances = queue(rows=7)
    costs = dict(zip(problem.harms, np.random.default_rng(seed).lognormal(size=6), strict=True))

    def cost(chosen):
        return sum(
            chance * costs.get((true, label), 0)
            for row, label in zip(chances, chosen, strict=True)
            for true, chance in zip(problem.actions, row, strict=True)
        )

    best = min(itertools.product(problem.actions, repeat=7), key=cost)
    assert tuple(problem.decide(costs)) == best
    made = list(zip(y, best, strict=True))
    assert problem.totals(costs) == pytest.approx({h: made.count(h) / 7 for h in problem.harms})


def test_harms_and_actions_are_plain_values_in_order():
    problem = DecisionProblem.of_classes(np.array([7, 2]), [[0.5, 0.5], [0.9, 0.1]])
    assert repr((problem.harms, problem.actions)) == "(((2, 7), (7, 2)), (2, 7))"
    assert problem.decide({(2, 7): 1, (7, 2): 1}).tolist() == [2, 2]
    plain = DecisionProblem.of_flags(["ok", "bad"], [0.1, 0.9], pos_label="bad")
    assert (plain.harms, plain.actions) == (("miss", "false_alarm"), ("pass", "flag"))
    assert loans()[0].harms == ("miss", "missed_amount", "false_alarm", "review")


@pytest.mark.parametrize("ratio", [1 / 3, 0.5, 1, 2, 4, 7, 9, 19, 999])
def test_a_chance_at_the_threshold_is_flagged(ratio):
    cut, costs = 1 / (1 + ratio), {"miss": ratio, "false_alarm": 1}
    assert DecisionProblem.of_flags([0, 1], [cut - 1e-9, cut]).action_codes(costs).tolist() == [
        0,
        1,
    ]


def test_a_review_must_be_strictly_better():
    costs = {"miss": 3, "false_alarm": 1, "review": 0.3}
    problem = DecisionProblem.of_flags([0, 0, 1, 1], [0.1, 0.11, 0.69, 0.7], review=True)
    assert problem.action_codes(costs).tolist() == [0, 2, 2, 1]


def test_totals_and_regret_by_hand():
    problem = DecisionProblem.of_flags(
        [1, 0, 1, 0], [0.1, 0.4, 0.4, 0.8], [50, 0, 0, 0], review=True, sample_weight=[2, 1, 1, 4]
    )
    costs = {"miss": 1, "missed_amount": 0, "false_alarm": 1, "review": 0.3}
    assert problem.totals(costs) == pytest.approx(
        {"miss": 2 / 8, "missed_amount": 100 / 8, "false_alarm": 4 / 8, "review": 2 / 8}
    )
    # With dear reviews, the two doubtful cases pass: each expects 0.4 in place of 0.3.
    assert problem.regret(costs | {"review": 1}, costs) == pytest.approx(0.2 / 1.6)
    assert problem.regret(costs | {"review": 1}, costs, expected=False) == pytest.approx(0.4 / 6.6)


@pytest.mark.parametrize("decimals", [1, 6])
@pytest.mark.parametrize("cap", [0, 0.05, 0.2])
def test_a_cap_on_reviews_keeps_those_that_save_most(cap, decimals):
    rng = np.random.default_rng(1)
    chance = rng.random(400).round(decimals)
    problem = DecisionProblem.of_flags(rng.random(400) < chance, chance, review=True)
    costs = {"miss": 3, "false_alarm": 1, "review": 0}
    priced = problem.within(costs, Constraints(harms_at_most=(("review", cap),), confidence=None))

    saved = np.minimum(3 * chance, 1 - chance).round(9)
    price = min(price for price in saved if np.mean(saved > price) <= cap)
    assert (problem.decide(priced) == "review").tolist() == (saved > price).tolist()
    assert problem.totals(priced)["review"] == np.mean(saved > price)
    if cap:
        assert priced == pytest.approx(costs | {"review": price}, rel=1e-5)
    else:  # None, also among the cases that this sample lacks
        every = DecisionProblem.of_flags([0] * 9999, np.linspace(0, 1, 9999), review=True)
        assert "review" not in every.decide(priced)


@pytest.mark.parametrize("decimals", [1, 6])
def test_several_limits_are_kept_together_and_none_is_overdone(decimals):
    problem, y, amount = loans(decimals=decimals)

    def burdens(costs):
        actions = problem.decide(costs)
        lost = amount * y * (actions == "pass")
        return np.mean([actions == "flag", actions == "review", lost], axis=1)

    # Some rule keeps to these, since they leave a tenth more than one rule needs.
    most = 1.1 * burdens({"miss": 1, "missed_amount": 0.012, "false_alarm": 2, "review": 1.1})
    caps = (("review", most[1]), ("missed_amount", most[2]))
    limits = on_average(flagged_at_most=most[0], harms_at_most=caps)

    def keeps(costs):
        return all(burdens(costs) <= most)

    priced = problem.within(LOANS, limits)
    assert keeps(priced) and not keeps(LOANS)
    for harm, cost in LOANS.items():
        assert priced[harm] == cost or not keeps(priced | {harm: priced[harm] * 0.99})


def test_costs_that_keep_to_the_limits_are_unchanged():
    assert loans()[0].within(LOANS, on_average(recall_at_least=0.1, flagged_at_most=0.9)) == LOANS


def test_limits_can_overrule_a_model_that_is_certain():
    problem = DecisionProblem.of_flags([1, 0, 0, 1], [0, 0, 1, 1])
    costs = {"miss": 1, "false_alarm": 1}
    assert set(problem.decide(problem.within(costs, on_average(recall_at_least=1)))) == {"flag"}
    assert set(problem.decide(problem.within(costs, on_average(flagged_at_most=0.3)))) == {"pass"}


def test_a_floor_on_precision():
    problem, y, _ = loans()
    costs = LOANS | {"review": 9}
    flagged = problem.decide(problem.within(costs, on_average(precision_at_least=0.55))) == "flag"
    assert y[problem.decide(costs) == "flag"].mean() < 0.55 <= y[flagged].mean()


def test_a_cap_on_one_confusion():
    problem, y, _ = queue()
    costs, harm = dict.fromkeys(problem.harms, 1), ("threat", "spam")
    priced = problem.within(costs, on_average(harms_at_most=((harm, 0.01),)))
    assert np.sum((y == "threat") & (problem.decide(priced) == "spam")) == 6
    assert priced | {harm: 1} == costs


def test_limits_at_odds_are_named():
    _, y, _ = loans()
    problem = DecisionProblem.of_flags(y, loans()[0].probabilities[:, 1])
    with pytest.raises(ValueError, match=r"flagged_at_most=0.1 and recall_at_least=0.9\. Loosen"):
        problem.within({"miss": 1, "false_alarm": 1}, Constraints(0.1, 0.9))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: DecisionProblem.of_flags([0, 1], [0.2, 80]), "chance is outside 0 to 1 in 1 of 2"),
        (lambda: DecisionProblem.of_flags([0, 1], [0.2, None]), "chance is missing"),
        (lambda: DecisionProblem.of_flags([0, 1], [0.2]), "chance has shape"),
        (lambda: DecisionProblem.of_flags([], []), "no cases"),
        (lambda: DecisionProblem.of_flags([0, 1], [0, 1], [5, -1]), "amount is negative.*index 1"),
        (lambda: DecisionProblem.of_flags([0, 1], [0, 1], [np.nan, 1]), "amount is missing"),
        (lambda: DecisionProblem.of_flags([0, 1], [0, 1], [np.inf, 1]), "amount is infinite"),
        (lambda: DecisionProblem.of_flags([0, 1], [0, 1], ["a", 1]), "amount must hold a number"),
        (lambda: DecisionProblem.of_flags([0, 1], [0, 1], review_amount=[1, 1]), "review=True"),
        (lambda: DecisionProblem.of_classes([0, 1], [[0.5, 0.4], [0, 1]]), "do not add up to 1"),
        (lambda: DecisionProblem.of_classes([0, 1], np.eye(3)[:2]), r"\(2, 3\), not \(2, 2\)"),
        (lambda: DecisionProblem.of_classes([0, 1], np.eye(2), classes=[1, 0]), "sorted order"),
        (lambda: DecisionProblem.of_classes([0, 2], np.eye(2), classes=[0, 1]), "every outcome"),
        (lambda: DecisionProblem.of_classes(["a", None], np.eye(2)), "missing"),
        (lambda: DecisionProblem.of_classes([1, np.nan], np.eye(2)), "missing"),
        (lambda: loans()[0].decide({"miss": 1}), "leave out 'missed_amount', 'false_alarm'"),
        (lambda: loans()[0].decide(LOANS | {"mis": 1}), "no harm 'mis'"),
        (lambda: loans()[0].decide(LOANS | {"review": -1}), "cost of 'review' is -1"),
        (lambda: loans()[0].within(LOANS, Constraints(harms_at_most=(("x", 1),))), "no harm 'x'"),
    ],
)
def test_bad_input_is_refused_by_name(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
