import pytest

from elicitation import Choice, SimulatedExpert
from elicitation.search.interviews import Interview, Reply, Request, Stage
from metrics import named_metric
from tests.simulation import boundary_of, expert, finish, then

BOUNDARY = boundary_of(0.3, 1.8)
START = Interview((BOUNDARY,))


def test_practice_then_search_then_checks():
    done = finish(START, expert(7))
    assert [step.turn.stage for step in done.steps] == ["practice"] + ["search"] * 12 + [
        "check"
    ] * 3
    assert done.estimates[0].cost_ratio == pytest.approx(7, rel=0.03)
    assert (done.conflicts, done.missed_practice, done.suggests_shift) == ([], [], False)
    assert {reply.turn.question.slope > 7 for reply in done.replies(Stage.CHECK)} == {True, False}


@pytest.mark.parametrize("distance", [0.15, 1, 6])
def test_one_practice_system_is_better_on_both_errors(distance):
    boundary = boundary_of(0.1, distance)
    better, worse = sorted(Interview((boundary,)).turn.question.pair, key=lambda system: system.fn)
    assert 0 < better.fn < worse.fn and 0 < better.fp < worse.fp
    assert boundary.contains(better) and boundary.contains(worse)


def test_a_missed_practice_gets_one_more_try():
    once = then(START, Reply(START.turn, Choice.EQUAL))
    assert once.turn.stage is Stage.PRACTICE and once.turn != START.turn
    assert then(once, Reply(once.turn, Choice.EQUAL)).turn.stage is Stage.SEARCH


def test_undo_returns_to_the_same_question():
    done = finish(START, expert(7))
    back = then(then(done, Request.UNDO), Request.UNDO)
    assert back.turn == done.steps[-2].turn


def test_checks_do_not_feed_the_estimate_and_failures_are_reported():
    searched = Interview((BOUNDARY,), steps=finish(START, expert(7)).steps[:13])
    done = finish(searched, expert(0.01))
    assert done.estimates == searched.estimates
    assert [reply.answer.leaning for reply in done.failed_checks] == [-1, -1]


def test_finishing_early_and_asking_for_more():
    interview = START
    while not interview.allows(Request.FINISH):
        interview = then(
            interview, Reply(interview.turn, expert(7).choose(interview.turn.question))
        )
    assert 5 <= len(interview.replies()) < 12
    stopped = then(interview, Request.FINISH)
    assert stopped.turn is None
    resumed = finish(then(stopped, Request.MORE), expert(7))
    assert len(resumed.replies()) == 15
    assert len(finish(then(resumed, Request.MORE), expert(7)).replies()) == 19


@pytest.mark.parametrize("name", ["f0.5", "f1", "f2"])
def test_an_f_measure_fails_the_checks_and_is_then_found(name):
    holder = SimulatedExpert(named_metric(name))
    linear = finish(START, holder)
    assert linear.suggests_shift
    done = finish(then(linear, Request.SHIFT), holder)
    assert len(done.replies()) == 23
    assert not done.estimates[0].metric.is_linear
    best, found = (BOUNDARY.best(m).confusion for m in (holder.metric, done.estimates[0].metric))
    assert holder.metric(best) - holder.metric(found) <= 0.005


def test_eight_questions_a_class_find_each_ratio():
    ratios = [0.2, 3, 17]
    legs = tuple(boundary_of(0.3, 1.5, seed=seed) for seed in range(3))
    done = finish(Interview(legs, many_classes=True), *map(expert, ratios))
    assert len(done.replies(Stage.SEARCH)) == 24
    assert [e.cost_ratio for e in done.estimates] == pytest.approx(ratios, rel=0.1)
