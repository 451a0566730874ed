"""Every kind of decision, through the one protocol, against brute force."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from elicitation import SimulatedExpert
from elicitation.errors import InputError
from elicitation.study.findings.evaluation import tally_of
from elicitation.study.findings.findings import compute_findings
from elicitation.study.wording import Wording
from metrics import Constraints, CostMetric, GainMetric, LinearMetric
from tests.studies import answered, task_on

RNG = np.random.default_rng(0)
RISK, AMOUNT = RNG.beta(1, 3, 4000).round(4), RNG.lognormal(7, 0.8, 4000).round()
LOANS = pd.DataFrame({"risk": RISK, "amount": AMOUNT, "bad": (RNG.random(4000) < RISK) + 0})
LOANS["points"] = 600 - 50 * np.log(RISK / (1 - RISK) + 1e-6)
LENDER = {"miss": 100, "missed_amount": 0.6, "false_alarm": 250, "review": 40}

CHANCES = RNG.dirichlet([0.6] * 3, 4000)
POSTS = pd.DataFrame(CHANCES, columns=["p_fine", "p_spam", "p_threat"])
POSTS["kind"] = [RNG.choice(["fine", "spam", "threat"], p=row) for row in CHANCES]
MATRIX = np.array([[0, 1, 2], [3, 0, 1], [20, 8, 0]])


@cache
def loans(**settings):
    return task_on(LOANS, "bad", positive=("1",), **{"scores": ("risk",)} | settings)


def lending(**settings):
    return loans(amount="amount", review=True, **{"probabilities": True} | settings)


@cache
def queue(probabilities=True):
    return task_on(POSTS, "kind", scores=tuple(POSTS.columns[:3]), probabilities=probabilities)


def decisions(task, rule):
    return rule.decide(task.rows(np.ones(4000)))


def cheapest_for_loans(review=LENDER["review"]):
    """By the true risks: pass, flag or review."""
    costs = [RISK * (100 + 0.6 * AMOUNT), (1 - RISK) * 250, np.full(4000, review)]
    return np.array(costs)


def test_the_settings_decide_the_kind_and_its_harms():
    kinds = {
        task.name: list(task.vocabulary(Wording()).harms) for task in (loans(), lending(), queue())
    }
    assert kinds == {
        "flag": ["miss", "false_alarm"],
        "stakes": ["miss", "missed_amount", "false_alarm", "review"],
        "classes": list(itertools.permutations(range(3), 2)),
    }


def test_chances_are_cut_by_the_formula():
    rule = loans(probabilities=True).best_rule(LinearMetric.from_costs(4, 1))
    assert rule.threshold == pytest.approx(0.2)


def test_each_loan_gets_the_action_that_is_expected_to_cost_least():
    actions = decisions(lending(), lending().best_rule(CostMetric(LENDER)))
    costs = cheapest_for_loans()
    assert costs[actions, range(4000)] == pytest.approx(costs.min(axis=0))
    assert set(actions) == {0, 1, 2}


def test_scores_on_any_scale_and_either_way_round_lead_to_nearly_the_same_cost():
    task = lending(scores=("points",), reverse=("points",), probabilities=False)
    costs = cheapest_for_loans()
    spent = costs[decisions(task, task.best_rule(CostMetric(LENDER))), range(4000)]
    assert spent.sum() < 1.01 * costs.min(axis=0).sum()


def test_a_cap_keeps_the_reviews_that_save_most():
    task = lending(review_at_most=0.1)
    actions = decisions(task, task.best_rule(CostMetric(LENDER), task.constraints))
    tuning, saved = task.table.scored.tuning > 0, cheapest_for_loans()[:2].min(axis=0)
    most = stats.binom.ppf(0.05, tuning.sum(), 0.1) - 1  # To be 95% sure of at most a tenth
    assert most - 3 <= (actions[tuning] == 2).sum() <= most
    assert saved[actions == 2].min() >= saved[actions != 2].max()


def test_the_best_single_cut_is_the_best_of_all_cuts():
    task, rows = lending(), lending().table.scored.tuning > 0
    bad, amount, risk = (LOANS[name].to_numpy()[rows] for name in ("bad", "amount", "risk"))

    def cost(cut):
        return np.where(risk >= cut, 250 * (1 - bad), bad * (100 + 0.6 * amount)).sum()

    found = task.best_single_threshold(CostMetric(LENDER)).threshold
    assert cost(found) == pytest.approx(min(map(cost, np.unique(risk))))


def test_a_tally_counts_cases_and_amounts():
    task = lending()
    rule, rows = task.best_rule(CostMetric(LENDER)), task.rows(np.ones(4000))
    tally, actions = tally_of(rows, rule.decide(rows)), cheapest_for_loans().argmin(axis=0)
    assert tally.counts.tolist() == pd.crosstab(LOANS["bad"], actions).to_numpy().tolist()
    assert tally.harm("missed_amount") == AMOUNT[(actions == 0) & (LOANS["bad"] == 1)].sum()


def test_each_post_gets_the_class_that_is_expected_to_cost_least():
    actions = decisions(queue(), queue().best_rule(GainMetric.from_costs(MATRIX)))
    assert actions.tolist() == (CHANCES @ MATRIX).argmin(axis=1).tolist()


def test_scores_for_many_classes_are_calibrated_unless_they_are_said_to_be_chances():
    overconfident = POSTS.assign(
        **{name: expit(np.log(POSTS[name]) * 2) for name in POSTS.columns[:3]}
    )
    task = task_on(overconfident, "kind", scores=tuple(POSTS.columns[:3]))
    costs = CHANCES @ MATRIX
    spent = costs[range(4000), decisions(task, task.best_rule(GainMetric.from_costs(MATRIX)))]
    as_given = costs[range(4000), (overconfident.to_numpy()[:, :3] @ MATRIX).argmin(axis=1)]
    assert spent.sum() < min(1.02 * costs.min(axis=1).sum(), as_given.sum())


def test_an_interview_leads_to_nearly_the_experts_own_rule():
    moderator = {(i, j): MATRIX[i, j] for i, j in itertools.permutations(range(3), 2)}
    for task, held, costs in [
        (lending(), LENDER, cheapest_for_loans().T),
        (queue(), moderator, CHANCES @ MATRIX),
    ]:
        rule = compute_findings(answered(task, SimulatedExpert(held)), task).rule
        assert costs[range(4000), decisions(task, rule)].sum() < 1.025 * costs.min(axis=1).sum()


@pytest.mark.parametrize(
    ("task", "metric"),
    [
        (loans, GainMetric.from_costs(MATRIX)),
        (loans, CostMetric(LENDER)),
        (lending, GainMetric.from_costs(MATRIX)),
        (lending, LinearMetric.from_costs(5, 1)),
        (queue, LinearMetric.from_costs(5, 1)),
        (queue, GainMetric.from_costs(1 - np.eye(4))),
    ],
)
def test_a_metric_for_another_kind_is_refused(task, metric):
    with pytest.raises(InputError):
        task().best_rule(metric)


def test_limits_that_no_rule_can_keep_are_refused():
    impossible = Constraints(flagged_at_most=0.01, recall_at_least=0.99)
    with pytest.raises(InputError, match="No rule can keep"):
        loans().best_rule(LinearMetric.from_costs(5, 1), impossible)
