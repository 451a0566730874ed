"""Simulated panels."""

from dataclasses import replace

import numpy as np
import pytest

from elicitation import Choice
from elicitation.study.results.findings import find
from elicitation.study.results.panel import panel_of
from metrics import LinearMetric
from tests.simulation import expert
from tests.studies import answered, own_scores


class AlwaysFirst:
    def choose(self, _):
        return Choice.FIRST


def test_a_panel_in_agreement():
    study = answered(own_scores(), *(expert(6, waver=0.2, seed=seed) for seed in range(5)))
    panel = panel_of(study, own_scores())
    assert not panel.disagree
    assert panel.median.ratios[0] == pytest.approx(6, rel=0.15)
    assert max(panel.least_regret.regrets) <= max(panel.median.regrets) < 0.05


def test_two_camps_are_shown_and_settled_both_ways():
    ratios = np.array([2, 2, 2, 20, 20])
    study = answered(own_scores(), *map(expert, ratios))
    panel, scores = panel_of(study, own_scores()), own_scores().scores
    y, risk = scores.y[scores.tuning > 0] == 1, scores.values[scores.tuning > 0, 0]
    flags = risk >= np.unique(risk)[:, None]
    costs = ratios[:, None] * (~flags & y).sum(1) + (flags & ~y).sum(1)
    regrets, best = costs / costs.min(axis=1, keepdims=True) - 1, costs.argmin(axis=1)

    assert panel.disagree
    assert panel.changed == pytest.approx((flags[best[0]] != flags[best[-1]]).mean())
    assert panel.median.ratios[0] == pytest.approx(2, rel=0.02)
    assert panel.median.regrets == pytest.approx(regrets[:, best[0]], abs=0.03)
    # The settlement is a cost ratio's best rule, so it is a corner of the boundary.
    corners = {(r * (~flags & y).sum(1) + (flags & ~y).sum(1)).argmin() for r in range(2, 21)}
    least = regrets[:, list(corners)].max(axis=0).min()
    assert max(panel.least_regret.regrets) == pytest.approx(least, abs=0.01)

    exported = find(replace(study, adopted="least_regret"), own_scores()).decision
    assert exported.metric == LinearMetric.from_costs(panel.least_regret.ratios[0], 1)
    assert exported.estimates[0].interval == pytest.approx((2, 20), rel=0.02)


def test_a_careless_member_is_flagged_and_can_be_left_out():
    study = answered(own_scores(), expert(6), expert(6), AlwaysFirst())
    careless = study.sittings[2]
    careless = replace(careless, times=tuple(time / 10 for time in careless.times))
    study = replace(study, sittings=(*study.sittings[:2], careless))
    first, second, third = panel_of(study, own_scores()).members
    assert first.flags == second.flags == ()
    assert {"always picked one side", "answered too fast to have read"} <= set(third.flags)

    study = replace(study, sittings=(*study.sittings[:2], replace(careless, left_out=True)))
    panel = panel_of(study, own_scores())
    assert (len(panel.members), len(panel.counted), panel.disagree) == (3, 2, False)
