"""Interviews of a study that names groups: with a limit between them, and with a price instead."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import streamlit as st

from elicitation import Choice, Question, SimulatedExpert
from elicitation.search.interview import Interview, Reply, Request, Stage, StatedLimit, Verdict
from elicitation.search.interview.simulated import finish, reply_of
from elicitation.storage.store import Store
from elicitation.study.findings.findings import compute_findings
from elicitation.study.interviews import plan_of, verify
from elicitation.study.panel.panel import settle
from elicitation.study.wording import Wording
from elicitation.views.interview import cards
from elicitation.views.interview import interview as screens
from metrics.decisions.limits import NO_LIMITS
from tests.figures import patients as by_hand
from tests.figures.reading import Page
from tests.figures.surfaces import Tab
from tests.studies import answer, answered, patients, task_on

CARING = {"miss": 3, "false_alarm": 1, "gap": 2}
UNCARING = CARING | {"gap": 0}


@cache
def task_with(**settings):
    frame = patients(2000)
    frame["generation"] = np.where(frame.age > 52, "older", "younger")
    settings = {"scores": ("risk",), "probabilities": True, "fair_by": "generation"} | settings
    return task_on(frame.assign(seen=frame.index), **{"time": "seen"} | settings)


def signed(log):
    return dict(log.replies(Stage.CONFIRM)[-1].turn.question.rule)


def expected(findings):
    return {harm: pytest.approx(findings.expected.harm(harm)) for harm in findings.harms}


def test_a_card_gives_the_rates_that_its_counts_imply():
    """Of 1,500, the day has 900 and the night 600. 1,150 pass: 750 by day, and 400 by night."""
    frame = by_hand.one_by_one()
    frame["shift"] = frame.risk.map({0.04: "day", 0.3: "night", 0.6: "night", 0.9: "day"})
    task = task_on(frame, scores=("risk",), time="seen", probabilities=True, fair_by="shift")
    tally = task.tally(task.best_rule(task.metric_of({"miss": 1.25, "gap": 0})))
    wide = {harm: round(tally.harm(harm)) for harm in task.decision.harms}
    assert wide["gap"] == 100  # The night would need 500 passed.
    level = wide | {"false_alarm": wide["false_alarm"] + 25, "gap": 0}
    question, gap = Question(level, wide, 1500), plan_of(task, 0).gap
    assert gap.rates(wide, 1500) == pytest.approx((750 / 900, 400 / 600))
    text = Page(cards.cards(Interview(plan_of(task, 0)), question, task.vocabulary(Wording()))).text
    assert "25 more false alarms, but it will pass “night” 100% as often as “day”" in text
    assert "against B's 80%" in text
    assert "“night”: 75 in 100" in text and "“night”: 67 in 100" in text


def test_a_panel_prices_the_gap_through_the_store(quick_clicks):
    task, store = task_with(groups_in_rule="read"), Store.from_environment()
    owner = store.create(Wording(), task.table)
    for number, costs in enumerate((CARING, CARING | {"gap": 0.2})):
        answer(store.expert(owner.invite(f"Simulated expert {number}")), SimulatedExpert(costs))
    study = Store.from_environment().owner(owner.token).study()
    verify(task, study.experts)
    keen, mild = (each.log.elicited.relative_costs[-1] for each in study.experts[-2:])
    assert keen.harm == "gap" and keen.asked and mild.asked
    assert 1 < keen.ratio < 4 and 0.1 < mild.ratio < 0.4
    settled = compute_findings(study, task).adopted.metric.costs["gap"]
    assert settled == pytest.approx((keen.ratio * mild.ratio) ** 0.5)
    st.cache_resource.clear()  # The app holds on to the database that it first met.
    for page in ("result", "panel"):
        assert "for the groups to be level" in Tab(page, owner.token).page.text


@pytest.mark.parametrize("how", ["never", "read"])
def test_the_gap_closes_only_for_an_expert_who_minds_it(how):
    task = task_with(groups_in_rule=how)
    studies = [answered(task, SimulatedExpert(costs)) for costs in (CARING | {"gap": 8}, UNCARING)]
    caring, uncaring = (signed(study.experts[0].log) for study in studies)
    assert caring["gap"] < uncaring["gap"] / 2
    assert caring == expected(compute_findings(studies[0], task))


@pytest.mark.parametrize(
    "settings", [{}, {"review": True, "amount": "age"}, {"fair_by": "ward"}], ids=str
)
def test_every_screen_shows_possible_rates_and_no_skip_comes_before_the_gap(settings):
    task, costs = task_with(**settings), CARING | {"review": 0.4, "missed_amount": 0.02}
    expert = SimulatedExpert({harm: costs[harm] for harm in task.decision.harms})
    interview, vocabulary = Interview(plan_of(task, 1)), task.vocabulary(Wording())
    while turn := interview.turn:
        assert screens.question(interview, turn, vocabulary)
        for system in turn.systems if turn.is_pair else ():
            leading, rest = interview.plan.gap.rates(system, interview.plan.total)
            assert -1e-6 <= rest <= leading <= 1 + 1e-6
        if interview.allows(Request.FINISH):
            assert interview.elicited.relative_costs[-1].asked
        interview = interview.with_step(reply_of(interview, expert))
    assert "for the groups to be level" in screens.closing(interview, vocabulary)


def test_a_gap_that_was_not_asked_about_costs_nothing():
    task = task_with()
    relative_costs = Interview(plan_of(task, 0)).elicited.relative_costs
    assert settle(task, relative_costs, NO_LIMITS).metric.costs["gap"] == 0
    asked = [replace(each, asked=True) for each in relative_costs]
    assert settle(task, asked, NO_LIMITS).metric.costs["gap"] > 0


def test_an_expert_can_limit_a_mistake_and_still_price_the_gap():
    expert, interview = SimulatedExpert(CARING), Interview(plan_of(task_with(), 0))
    interview = interview.with_step(reply_of(interview, expert))
    interview = interview.with_step(Reply(interview.turn, Choice.NEITHER))
    assert {option.harm for option in interview.turn.question.options} == {"miss", "false_alarm"}
    interview = interview.with_step(Reply(interview.turn, StatedLimit("miss", 100)))
    held, task = finish(interview, expert).elicited, task_with()
    settled = settle(task, held.relative_costs, held.constraints)
    assert settled.metric.costs["gap"] > 0 and settled.tally.per(1000).harm("miss") <= 100


@pytest.mark.parametrize("how", ["never", "read"])
def test_with_a_limit_between_groups_the_real_rule_is_signed(how):
    task = task_with(groups_in_rule=how, impact_ratio_at_least=0.8)
    study = answered(task, SimulatedExpert({"miss": 3, "false_alarm": 1}))
    findings = compute_findings(study, task)
    assert signed(study.experts[0].log) == expected(findings)
    assert "gap" not in findings.harms
    favoured = task.tally(findings.rule).favoured
    assert favoured.min() >= 0.8 * favoured.max()


@pytest.mark.parametrize("how", ["never", "read"])
def test_the_rule_for_a_priced_gap_is_near_the_best_of_all_thresholds(how):
    """A rule that is the same for all may pass more to level the groups, but never fewer."""
    task = task_with(groups_in_rule=how)
    risk, member = task.problem.probabilities[:, 1], task.problem.member
    cuts, sizes = np.linspace(0, 1, 101), np.bincount(member)
    passed = [risk[member == group] < cuts[:, None] for group in (0, 1)]
    errors = [
        passed[group] @ (3 * risk[member == group]) + ~passed[group] @ (1 - risk[member == group])
        for group in (0, 1)
    ]
    ahead = np.subtract.outer(passed[0].mean(axis=1), passed[1].mean(axis=1))
    gaps = np.maximum(ahead * sizes[1], -ahead * sizes[0])
    for price in (0.1, 0.4, 1, 8):
        totals = np.add.outer(*errors) + price * gaps
        least = (totals if how == "read" else totals.diagonal()[cuts >= 1 / 4]).min()
        costs = CARING | {"gap": price}
        done = task.expected(task.best_rule(task.metric_of(costs)))
        assert sum(costs[harm] * done.harm(harm) for harm in costs) < 1.03 * least


@pytest.mark.parametrize("settings", [{}, {"favourable": "flag"}], ids=str)
def test_the_smaller_gap_has_the_better_ratio_even_at_a_high_price(settings):
    search = plan_of(task_with(**settings), 0).unlimited
    answers = SimulatedExpert(CARING | {"gap": 20}).take(search)
    about_it = [each.question for each in answers if "gap" in each.question.differing]
    assert len(about_it) >= 3
    for question in about_it:
        narrow, wide = sorted(question.pair, key=lambda system: system["gap"])
        assert search.gap.ratio(narrow, search.total) > search.gap.ratio(wide, search.total)


def test_choosing_the_narrower_gap_on_the_last_screen_raises_its_price():
    interview = Interview(plan_of(task_with(groups_in_rule="read"), 0))
    while interview.turn.stage is not Stage.CONFIRM:
        expert = SimulatedExpert(CARING | {"gap": 0.2}, waver=0.5)
        interview = interview.with_step(reply_of(interview, expert))
    after = interview.with_step(Reply(interview.turn, Verdict.LESS_HARM))
    assert after.elicited.relative_costs[-1].ratio > interview.elicited.relative_costs[-1].ratio
    assert "A rule with a narrower gap" in cards.answers(
        after.log, task_with().vocabulary(Wording())
    )
