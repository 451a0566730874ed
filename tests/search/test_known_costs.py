"""Known costs, the owner's own actions, and several labels."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from elicitation import CostSearch, SimulatedExpert
from elicitation.search.gaussian_belief import GaussianBelief
from elicitation.search.interview import Interview, Plan, Stage
from elicitation.search.interview.simulated import finish
from metrics import Constraints, DecisionProblem
from metrics.decisions.decision import ActionSpec, Decision

RNG = np.random.default_rng(0)
EACH = expit(1.5 * RNG.normal(size=800) + RNG.normal(-3.5, 1.2, (6, 800)))
HAS, CHANCE = RNG.random(EACH.shape) < EACH, 1 - np.prod(1 - EACH, axis=0)
LOANS = DecisionProblem.of_flags(HAS.any(axis=0), CHANCE, RNG.lognormal(8, 1, 800), review=True)
LENDER = {"miss": 0, "missed_amount": 0.6, "false_alarm": 900, "review": 130}
ACTIONS = (
    ActionSpec("wait"),
    ActionSpec("visit", stops=0.8, fee="visit"),
    ActionSpec("call", stops=0.4, fee="call", needless="needless call"),
    ActionSpec("write", stops=0.1, fee="write"),
)
CARE = replace(LOANS, decision=Decision.of_actions(ACTIONS), amounts={})
CARER = {"miss": 1000, "visit": 260, "needless call": 25, "call": 30, "write": 400}
LABELS = [f"missed {name}" for name in "abcdef"]
POSTS = replace(
    LOANS,
    decision=Decision.of_actions(ACTIONS, labels=dict.fromkeys(LABELS, (0, 0.8, 0.4, 0.1))),
    amounts=dict(zip(LABELS, EACH / CHANCE, strict=True)),
    realised=dict(zip(LABELS, 1.0 * HAS, strict=True)),
)
MODERATOR = CARER | {"miss": 0} | dict(zip(LABELS, (200, 300, 500, 700, 900, 9000), strict=True))


def only(costs, *harms):
    return {harm: costs[harm] for harm in harms}


@pytest.mark.parametrize(
    ("problem", "costs", "harms"),
    [
        (LOANS, LENDER, ("miss",)),
        (LOANS, LENDER, ("miss", "missed_amount")),
        (LOANS, LENDER, ("miss", "missed_amount", "review")),
        (CARE, CARER, ()),
        (CARE, CARER, ("visit", "call", "write")),
        (POSTS, MODERATOR, ("miss", "visit", "call")),
    ],
)
def test_an_interview_finds_the_costs_that_are_not_known(problem, costs, harms):
    known = only(costs, *harms)
    done = finish(Interview(Plan(problem, known=known)), SimulatedExpert(costs))
    for turn in (step.turn for step in done.log.steps):
        if turn.is_pair:
            assert not {*turn.question.differing} <= {*known}
            assert all(costs[harm] for harm in turn.question.differing)
        for system in turn.systems:
            assert system.get("needless call", 0) <= system.get("call", 0)
    ratios = done.elicited.relative_costs
    against = ratios[0].against
    assert {each.harm for each in ratios} == costs.keys() - {*known, against}
    assert (against in known) == any(known.values())
    assert done.log.confirmed and done.log.steps[-1].turn.question.harm not in known
    found = costs | {each.harm: each.ratio * costs[against] for each in ratios}
    assert problem.regret(found, costs) < 0.015


@pytest.mark.parametrize("false_alarm", [20, 900, 50_000])
def test_one_unknown_cost_is_found_in_money_in_a_few_questions(false_alarm):
    costs, known = LENDER | {"false_alarm": false_alarm}, {"miss": 0, "missed_amount": 0.6}
    problem = DecisionProblem.of_flags(LOANS.outcomes, CHANCE, LOANS.amounts["missed_amount"])
    search = CostSearch(problem, 12, known=known, stop_within=None)
    estimate = search.estimate(SimulatedExpert(costs).take(search))
    assert estimate.costs == known | {"false_alarm": pytest.approx(false_alarm, rel=0.15)}
    assert estimate.intervals["missed_amount"] == (0.6, 0.6) and not estimate.never_asked


def test_with_every_cost_known_nothing_is_asked():
    search = CostSearch(CARE, known=CARER)
    assert search.ask([]) is None and search.estimate([]).metric.costs == CARER


def test_known_costs_condition_the_prior():
    """With no unit of its own, the third log cost is the others' mean, with variance 1 + 1/2."""
    belief = GaussianBelief(np.zeros(4), np.eye(4)).given({0: 10, 1: 1000, 3: 0})
    assert belief.log_ratio(2, 0) == pytest.approx((math.log(10), math.sqrt(1.5)), rel=1e-4)


@pytest.mark.parametrize(
    ("known", "cause"), [({"fee": 1}, "no harm 'fee'"), ({"miss": -1}, "0 or more")]
)
def test_a_known_cost_that_cannot_be(known, cause):
    with pytest.raises(ValueError, match=cause):
        CostSearch(LOANS, known=known)


def test_the_gravest_is_chosen_among_the_costs_that_are_asked():
    plan = Plan(POSTS, known=only(MODERATOR, "miss", "visit", "call", "needless call", "write"))
    (opening,) = finish(Interview(plan), SimulatedExpert(MODERATOR)).log.replies(Stage.GRAVEST)
    assert [*opening.turn.question.sizes] == LABELS and opening.choice.harms == ("missed f",)


def test_a_cap_on_an_action_holds_in_every_pair():
    search = CostSearch(CARE, 12, constraints=Constraints(harms_at_most=(("call", 0.1),)))
    systems = [s for answer in SimulatedExpert(CARER).take(search) for s in answer.question.pair]
    assert systems and all(s["needless call"] <= s["call"] <= 100 for s in systems)
