"""Limits between groups, against brute force over each group's threshold."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from metrics import Constraints, DecisionProblem
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.enforce_limits import memberships
from metrics.decisions.tally import Tally

COSTS = {"miss": 2, "false_alarm": 1}


def applicants(rows=4000, groups=2, seed=0):
    """Each group's risk is higher than the last one's, and a proxy half tells the group."""
    rng = np.random.default_rng(seed)
    member = rng.integers(groups, size=rows)
    risk = expit(rng.normal(-1.8 + 1.6 * member / (groups - 1), 1.3))
    proxy = rng.normal(2 * member)
    inferred = np.exp(-((proxy[:, None] - 2 * np.arange(groups)) ** 2) / 2)
    return replace(
        DecisionProblem.of_flags(rng.random(rows) < risk, risk),
        decision=replace(PASS_OR_FLAG, groups=tuple("abcdefghij"[:groups])),
        member=member,
        inferred=inferred / inferred.sum(axis=1, keepdims=True),
    )


def actions(problem, constraints, on=None):
    on = on or problem
    prices, shifts = problem.within_groups(COSTS, problem.sample.aims(constraints))
    known = memberships(constraints.groups_in_rule, on.decision, on.member, on.inferred)
    return on.decision.choose(prices, on.probabilities, {}, shifts, known)


def cost(problem, flagged):
    risk = problem.probabilities[:, 1]
    return np.where(flagged, 1 - risk, 2 * risk).mean()


def rates(problem, chosen, among=True):
    groups = range(len(problem.decision.groups))
    return np.array([chosen[among & (problem.member == group)].mean() for group in groups])


def four_fifths(how, confidence=None):
    return Constraints(impact_ratio_at_least=0.8, groups_in_rule=how, confidence=confidence)


def test_the_gap_and_the_ratio_by_hand():
    decision = replace(PASS_OR_FLAG, groups=("a", "b")).with_gap()
    member, flagged = (
        np.repeat([0, 1, -1], [10, 20, 5]),
        np.repeat([0, 1, 0, 1, 1], [8, 2, 10, 10, 5]),
    )
    tally = Tally.of(np.zeros(35, int), flagged, decision, member=member)
    (limit,) = four_fifths("never").limits(decision)
    assert limit.share(tally) == pytest.approx(0.5 / 0.8)
    assert tally.harm("gap") == pytest.approx(6)  # 16 of 20 would be level with 8 of 10.
    assert not limit.kept_by(tally)


@pytest.mark.parametrize("groups", [2, 3, 6])
def test_reading_the_group_is_as_cheap_as_the_best_band_of_rates(groups):
    problem = applicants(groups=groups)
    flagged = actions(problem, four_fifths("read")) == 1
    passed = rates(problem, ~flagged)
    assert passed.min() >= 0.8 * passed.max()

    risk, free = problem.probabilities[:, 1], rates(problem, problem.probabilities[:, 1] < 1 / 3)

    def within(highest):
        shares = free.clip(0.8 * highest, highest)
        cuts = [np.quantile(risk[problem.member == g], s) for g, s in enumerate(shares)]
        return cost(problem, risk > np.array(cuts)[problem.member])

    assert cost(problem, flagged) <= 1.005 * min(map(within, np.linspace(0.4, 0.95, 111)))


def test_the_less_a_rule_may_know_the_more_it_costs():
    problem = applicants()
    flagged = {
        how: actions(problem, four_fifths(how)) == 1 for how in ("read", "inferred", "never")
    }
    for each in flagged.values():
        passed = rates(problem, ~each)
        assert 0.8 <= passed.min() / passed.max() < 0.81
    read, inferred, never = (cost(problem, each) for each in flagged.values())
    assert read < inferred < never
    risk = problem.probabilities[:, 1]
    assert risk[flagged["never"]].min() > risk[~flagged["never"]].max()  # One threshold for all


@pytest.mark.parametrize("how", ["read", "inferred", "never"])
def test_a_gap_in_recall_beside_a_floor(how):
    problem = applicants()
    limits = Constraints(
        recall_at_least=0.75, recall_gap_at_most=0.05, groups_in_rule=how, confidence=None
    )
    flagged, positive = actions(problem, limits) == 1, problem.outcomes == 1
    assert np.ptp(rates(problem, flagged, positive)) <= 0.05
    assert flagged[positive].mean() >= 0.75


def test_the_ratio_holds_on_the_population():
    population, held = applicants(60_000, seed=99), {0.95: [], None: []}
    for seed in range(25):
        for confidence, results in held.items():
            chosen = actions(
                applicants(1000, seed=seed), four_fifths("read", confidence), population
            )
            passed = rates(population, chosen == 0)
            results.append(passed.min() >= 0.8 * passed.max())
    assert sum(held[0.95]) >= 23
    assert sum(held[None]) <= 19


def test_limits_at_odds_are_refused_by_name():
    limits = replace(four_fifths("never"), recall_at_least=0.9, flagged_at_most=0.7)
    with pytest.raises(ValueError, match=r"recall_at_least=0\.9 and impact_ratio_at_least=0\.8"):
        actions(applicants(), limits)


def test_where_tied_scores_leave_no_other_way_everybody_is_favoured():
    problem = applicants(200)
    tied = np.where(problem.member, 0.6, 0.1)
    problem = replace(problem, probabilities=np.column_stack([1 - tied, tied]))
    limits = replace(four_fifths("read", 0.95), impact_ratio_at_least=0.99)
    assert not actions(problem, limits).any()
