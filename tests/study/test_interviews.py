"""A study's interviews: what is signed, what is stored, and what a later round asks."""

import math
from dataclasses import replace

import pytest
from scipy.stats import binom

from elicitation import BisectionSearch, Choice, SimulatedExpert
from elicitation.search.interview import (
    NO_LIMIT,
    Interview,
    Reply,
    Request,
    Stage,
    StatedLimit,
    Verdict,
)
from elicitation.search.interview.simulated import finish, reply_of
from elicitation.storage.rounds import NextRound
from elicitation.storage.store import Store
from elicitation.study.findings.findings import compute_findings
from elicitation.study.interviews import plan_of, verify
from elicitation.study.record import Expert, Study
from elicitation.study.wording import Wording
from elicitation.views.interview import interview as screens
from tests.figures.reading import Page
from tests.simulation import expert
from tests.studies import answer, answered, fitted, grades, own_scores, patients, task_on

LENDER = {"miss": 1, "missed_amount": 0.1, "false_alarm": 1, "review": 0.3}
MARKER = {(0, 1): 1, (0, 2): 2, (1, 0): 3, (1, 2): 1, (2, 0): 9, (2, 1): 4}


def say(interview, choice):
    assert interview.accepts(choice)
    return interview.with_step(Reply(interview.turn, choice))


def with_a_floor(task, share):
    interview = Interview(plan_of(task, 0))
    interview = say(interview.with_step(reply_of(interview, expert(2))), Choice.NEITHER)
    positives = interview.turn.question.option("miss").out_of
    return say(interview, StatedLimit("miss", round((1 - share) * positives)))


def signed_at_once(interview, person):
    while interview.turn.stage is not Stage.CONFIRM:
        interview = interview.with_step(reply_of(interview, person))
    return say(interview, Verdict.SIGN).log


STUDIES = {
    "plain": lambda: (fitted(), expert(4)),
    "loans": lambda: (
        task_on(patients(), scores=("risk",), amount="age", review=True),
        SimulatedExpert(LENDER),
    ),
    "classes": lambda: (task_on(grades(), "grade", model="logistic"), SimulatedExpert(MARKER)),
}


@pytest.mark.parametrize("name", [*STUDIES, "floor"])
def test_what_is_signed_is_the_estimate_that_result_gives(name):
    task, person = STUDIES.get(name, STUDIES["plain"])()
    start = with_a_floor(task, 0.85) if name == "floor" else Interview(plan_of(task, 0))
    log = signed_at_once(start, person)
    signer = Expert("A simulated expert", 0, log=log, times=(0.0,) * len(log.steps))
    findings = compute_findings(Study(Wording(), task.summary, (signer,)), task)
    shown = log.steps[-1].turn.question
    assert shown.total == findings.total
    sizes = shown.rule if name in ("loans", "classes") else {"miss": shown.rule.fn}
    assert sizes == pytest.approx({harm: findings.expected.harm(harm) for harm in sizes})


def test_a_better_search_changes_no_finished_result(store, location, monkeypatch):
    owner = store.create(Wording(), own_scores().table)
    finished, halfway = owner.invite("Finished"), owner.invite("Halfway")
    answer(store.expert(finished), expert(8.3))
    answer(store.expert(halfway), expert(8.3), questions=6)
    before = store.expert(halfway).screen().interview.elicited.relative_costs[0].ratio
    found = compute_findings(owner.study(), owner.task()).adopted

    estimate = BisectionSearch.estimate
    monkeypatch.setattr(
        BisectionSearch, "estimate", lambda *given: replace(estimate(*given), cost_ratio=1000.0)
    )
    restarted = Store(location)
    for again in (restarted.owner(owner.token), restarted.restore(owner.export())):
        assert compute_findings(again.study(), again.task()).adopted == found
    assert (
        restarted.expert(finished).screen().interview.elicited.relative_costs
        == found.relative_costs
    )
    assert (
        restarted.expert(halfway).screen().interview.elicited.relative_costs[0].ratio
        == 1000
        != before
    )
    restarted.database.close()


def test_an_undone_end_takes_its_conclusion_with_it():
    done = finish(Interview(plan_of(own_scores(), 0)), expert(3))
    undone = done.with_step(Request.UNDO)
    assert undone.turn.stage is Stage.CONFIRM and undone.log.last_finished == done.log
    assert done.with_step(Request.MORE).with_step(Request.UNDO).log.elicited == done.log.elicited


def test_a_conclusion_about_other_harms_is_refused():
    (signer,) = answered(own_scores(), expert(3)).experts
    *earlier, last = signer.log.steps
    elicited = last.conclusion.elicited
    elicited = replace(
        elicited, relative_costs=(replace(elicited.relative_costs[0], harm="review"),)
    )
    last = replace(last, conclusion=replace(last.conclusion, elicited=elicited))
    verify(own_scores(), [signer])
    with pytest.raises(ValueError, match="other harms"):
        verify(own_scores(), [replace(signer, log=replace(signer.log, steps=(*earlier, last)))])


@pytest.mark.parametrize("stands", [True, False])
def test_a_floor_of_round_one_is_put_to_the_expert_in_round_two(store, stands):
    owner = store.create(Wording(), own_scores().table)
    token = owner.invite("A simulated expert")
    first = store.expert(token)
    answer(first, expert(2), questions=1)
    first.take(1, Choice.NEITHER)
    positives = first.screen().interview.turn.question.option("miss").out_of
    assert first.take(2, floor := StatedLimit("miss", 30))
    answer(first, expert(2))

    owner.open_round(2)
    second = store.expert(NextRound(store, token).begin())
    answer(second, expert(2), questions=1)
    screen = second.screen()
    page = Page(screens.question(screen.interview, screen.interview.turn, screen.vocabulary))
    assert page.says("At least # of the # found") == [positives - 30, positives]
    assert second.take(1, floor if stands else NO_LIMIT)
    answer(second, expert(2))
    floors = [each.log.elicited.constraints.recall_at_least for each in owner.study().experts[1:]]
    recall = pytest.approx(1 - 30 / positives)
    assert floors == [recall, recall if stands else None]


def test_a_replay_narrows_the_range_to_the_conclusion():
    done = finish(Interview(plan_of(own_scores(), 0)), expert(8.3))
    steps = done.replay()
    assert [(each.first, each.choice) for each in steps] == [
        (reply.turn.question.first, reply.choice) for reply in done.log.replies()
    ]
    assert [each.before for each in steps[1:]] == [each.after for each in steps[:-1]]
    assert steps[-1].after == done.elicited.relative_costs[0].interval
    assert steps[0].before[0] < 1 < 7 <= steps[-1].after[1] < steps[0].before[1]


def test_a_floor_is_offered_as_far_as_the_data_support_it_and_shown_with_its_margin():
    task, start = fitted(), Interview(plan_of(fitted(), 0))
    asked = say(start.with_step(reply_of(start, expert(2))), Choice.NEITHER)
    option = asked.turn.question.option("miss")
    cases = (task.table.scored.y[task.table.scored.tuning > 0] == 1).sum()
    least = math.ceil(option.out_of * (1 - 0.05 ** (1 / cases)))  # No miss at all, at 95%.
    assert asked.tightest(option) == least and not asked.accepts(StatedLimit("miss", least - 1))

    most_missed = binom.ppf(0.05, cases, 0.15) / cases
    pairs = signed_at_once(with_a_floor(task, 0.85), expert(2)).replies()[1:]
    recalls = [system.recall for reply in pairs for system in reply.turn.systems]
    assert min(recalls) >= 1 - most_missed > 0.88
