"""Simulated panels."""

from dataclasses import replace

import numpy as np
import pytest

from elicitation import Choice, SimulatedExpert
from elicitation.search.interview import InterviewLog, RelativeCost
from elicitation.study.findings.findings import compute_findings
from elicitation.study.panel.members import Spread
from elicitation.study.panel.panel import by_mixtures, panel_of
from elicitation.views.kit import words
from elicitation.views.panel import panel as views
from metrics import Constraints
from tests.simulation import expert
from tests.studies import answered, own_scores, patients, task_on


class AlwaysFirst(SimulatedExpert):
    def choose(self, _):
        return Choice.FIRST


def test_a_panel_in_agreement():
    study = answered(own_scores(), *(expert(6, waver=0.2, seed=seed) for seed in range(5)))
    panel = panel_of(study, own_scores())
    assert not panel.disagree
    assert panel.median.relative_costs[0].ratio == pytest.approx(6, rel=0.15)
    assert max(panel.regrets(panel.least_regret)) <= max(panel.regrets(panel.median)) < 0.05


def test_two_camps_are_shown_and_settled_both_ways():
    ratios = np.array([2, 2, 2, 20, 20])
    study = answered(own_scores(), *map(expert, ratios))
    panel, scored = panel_of(study, own_scores()), own_scores().table.scored
    # The scores are true chances, so what a cut is expected to cost follows from them alone.
    risk = scored.values[scored.tuning > 0, 0]
    flags = risk >= np.unique(risk)[:, None]
    costs = ratios[:, None] * (~flags @ risk) + flags @ (1 - risk)
    regrets, best = costs / costs.min(axis=1, keepdims=True) - 1, costs.argmin(axis=1)

    assert panel.disagree
    assert panel.changed == pytest.approx((flags[best[0]] != flags[best[-1]]).mean(), abs=0.05)
    assert panel.median.relative_costs[0].ratio == pytest.approx(2, rel=0.25)
    assert panel.regrets(panel.median) == pytest.approx(regrets[:, best[0]], rel=0.25, abs=0.01)
    least = regrets.max(axis=0).min()
    assert max(panel.regrets(panel.least_regret)) == pytest.approx(least, abs=0.04)

    exported = compute_findings(replace(study, adopted="least_regret"), own_scores()).adopted
    settled = panel.least_regret.relative_costs[0].ratio
    assert exported.metric == panel.least_regret.metric
    assert exported.metric.cost_ratio == pytest.approx(settled, rel=0.01)
    assert exported.relative_costs[0].interval == pytest.approx((2, 20), rel=0.25)


def test_many_costs_are_settled_as_well_as_any_two_cuts_could():
    """Chances are uniform, and a rule reviews those from `low` to `high`."""
    ratios = np.array([[2, 0.1], [3, 0.4], [20, 0.15], [30, 0.6]])  # a miss and a review

    def costs(low, high):
        return ratios[:, 0] * low**2 / 2 + (1 - high) ** 2 / 2 + ratios[:, 1] * (high - low)

    def under(prices):
        return costs(prices[1] / prices[0], 1 - prices[1])

    least = np.array([under(prices)[place] for place, prices in enumerate(ratios)])
    best = by_mixtures(np.median(ratios, axis=0), ratios, least, lambda p: under(p) / least - 1)
    low, high = np.meshgrid(np.linspace(0, 0.3, 601), np.linspace(0.3, 1, 701))
    by_brute_force = (costs(low[..., None], high[..., None]) / least).max(axis=-1).min()
    assert (under(best) / least).max() == pytest.approx(by_brute_force, abs=0.003)


def test_a_median_that_rests_on_a_bound_is_a_bound():
    low, high = (
        RelativeCost("miss", "false_alarm", 2, (1, 3)),
        RelativeCost("miss", "false_alarm", 90, (50, 500)),
    )
    spread = Spread((low, replace(high, bound="at least")))
    assert (spread.at(60).bound, spread.at(60).known) == ("at least", 50)
    assert (spread.at(20).bound, spread.at(20).interval) == (None, (2, 50))


def test_a_panel_with_many_costs():
    task = task_on(patients(4000), scores=("risk",), probabilities=True, review=True)
    held = [(2, 0.1), (3, 0.4), (20, 0.5)]
    costs = ({"miss": miss, "false_alarm": 1, "review": review} for miss, review in held)
    panel = panel_of(answered(task, *map(SimulatedExpert, costs)), task)
    assert panel.disagree
    assert max(panel.regrets(panel.least_regret)) < 0.8 * max(panel.regrets(panel.median))


def with_limit(study, place, constraints):
    """The study, had this expert's interview ended in these limits."""
    experts = list(study.experts)
    *steps, last = experts[place].log.steps
    elicited = replace(last.conclusion.elicited, constraints=constraints)
    last = replace(last, conclusion=replace(last.conclusion, elicited=elicited))
    experts[place] = replace(experts[place], log=InterviewLog((*steps, last)))
    return replace(study, experts=tuple(experts))


def test_limits_are_kept_surely_or_on_average_or_not_and_the_page_says_which():
    task = own_scores()
    study, scored = answered(task, expert(2), expert(3)), task.table.scored
    risk, ill = scored.values[scored.tuning > 0, 0], scored.y[scored.tuning > 0] == 1
    least_flagged = (risk >= np.quantile(risk[ill], 0.1, method="lower")).mean()  # to find 90%
    study = with_limit(study, 0, Constraints(recall_at_least=0.9))

    def outcome(cap):
        panel = panel_of(with_limit(study, 1, Constraints(flagged_at_most=cap)), task)
        recalls = [
            (risk[ill] >= s.rule.threshold).mean() for s in (panel.median, panel.least_regret)
        ]
        return min(recalls), str(next(views.limits(panel)))

    recall, said = outcome(0.9)
    assert recall > 0.91
    assert "keeps to every expert" in said
    recall, said = outcome(least_flagged + 0.003)
    assert 0.9 <= recall < 0.91
    assert "only on average" in said
    recall, said = outcome(least_flagged - 0.05)
    assert recall < 0.9
    assert "conflict" in said
    assert all(name in said for name in ("Simulated expert 1", "Simulated expert 2"))


def test_panel_and_result_write_the_lowest_and_highest_expert_alike():
    for ratios in ((1.3, 6.3, 26), (0.07, 0.3, 0.6)):
        panel = panel_of(answered(own_scores(), *map(expert, ratios)), own_scores())
        (cost,) = views.costs(panel)
        low, *_, high = sorted(
            (cost.number(m.elicited.relative_costs[0]) for m in panel.counted), key=float
        )
        assert f" {low} to {high} " in views.headline(panel)
        assert f"({low} to {high})" in words.cost_in_words(
            panel.median.relative_costs[0], panel.vocabulary
        )


def test_a_careless_member_is_flagged_and_can_be_left_out():
    study = answered(own_scores(), expert(6), expert(6), AlwaysFirst(expert(1).metric))
    careless = study.experts[2]
    careless = replace(careless, times=tuple(time / 10 for time in careless.times))
    study = replace(study, experts=(*study.experts[:2], careless))
    first, second, third = panel_of(study, own_scores()).members
    assert first.flags == second.flags == ()
    assert {"always picked one side", "answered too fast to have read"} <= set(third.flags)

    study = replace(study, experts=(*study.experts[:2], replace(careless, left_out=True)))
    panel = panel_of(study, own_scores())
    assert (len(panel.members), len(panel.counted), panel.disagree) == (3, 2, False)
