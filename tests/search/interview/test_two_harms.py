import itertools
import math

import numpy as np
import pytest

from elicitation import BisectionSearch, Choice, Question, SimulatedExpert
from elicitation.search.interview import (
    NO_LIMIT,
    Interview,
    Plan,
    Reply,
    Request,
    Stage,
    StatedLimit,
    Verdict,
)
from elicitation.search.interview.simulated import Interviewee, finish, reply_of
from elicitation.storage.formats.study import dump_step, load_step
from metrics import Constraints, named_metric
from tests.simulation import boundary_of, expert

BOUNDARY = boundary_of(0.3, 1.8)
START = Interview(Plan(BOUNDARY))
ROUND = {1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300}


def say(interview, choice):
    assert interview.accepts(choice)
    return interview.with_step(Reply(interview.turn, choice))


def up_to(stage, person, interview=START):
    while interview.turn.stage is not stage:
        interview = interview.with_step(reply_of(interview, person))
    return interview


def ratio_of(interview):
    return interview.elicited.relative_costs[0].ratio


def least_cost(ratio, recall=0.0):
    """By trying every corner, and every mixture of neighbours that just meets the floor."""
    corners = BOUNDARY.upper
    found = np.union1d(corners.tp, [recall * corners.positives[0]])
    found = found[found >= recall * corners.positives[0]]
    false_alarms = np.interp(found, *(corners.tp, corners.fp))
    return (ratio * (corners.positives[0] - found) + false_alarms).min()


@pytest.mark.parametrize("ratio", [0.12, 0.8, 2.4, 8.3, 37])
def test_it_asks_round_ratios_and_stops_when_the_rule_is_settled(ratio):
    search = BisectionSearch(BOUNDARY, stop_within=0.03)
    answers = expert(ratio).take(search)
    assert 5 <= len(answers) < 12
    assert {round(max(a.question.slope, 1 / a.question.slope), 6) for a in answers} <= ROUND
    estimate = search.estimate(answers)
    assert estimate.interval[0] <= ratio <= estimate.interval[1]
    rule = BOUNDARY.best(estimate.metric).confusion
    assert ratio * rule.fn + rule.fp <= 1.03 * least_cost(ratio)


@pytest.mark.parametrize("ratio", [1, 3, 7, 20])
def test_someone_whose_ratio_is_a_round_one_is_not_asked_its_neighbours_over_and_over(ratio):
    slopes = [a.question.slope for a in expert(ratio).take(BisectionSearch(BOUNDARY, 12, 0, 0.03))]
    assert ratio in slopes and len(slopes) <= 8


def test_the_first_question_varies_by_seed():
    searches = (BisectionSearch(BOUNDARY, seed=seed, stop_within=0.03) for seed in range(20))
    assert len({search.ask([]).slope for search in searches}) >= 3


def test_about_the_same_is_a_band_that_repeating_does_not_narrow():
    search = BisectionSearch(BOUNDARY, stop_within=0.03)
    answers = expert(4.7, indifference=math.log(1.5)).take(search)
    same = [answer for answer in answers if answer.choice is Choice.EQUAL]
    low, high = search.estimate(answers).interval
    assert same and all(low <= answer.question.slope <= high for answer in same)
    assert search.estimate(answers + same * 5).interval == (low, high)


@pytest.mark.parametrize("ratio", [0.1, 1, 40])
def test_every_system_could_be_real_and_fits_the_pictures_scale(ratio):
    done = finish(START, expert(ratio))
    for reply in done.log.replies():
        for system in reply.turn.question.pair:
            assert BOUNDARY.contains(system)
            assert system.recall >= 0.2 and system.false_alarm_rate <= 0.7
            assert system.fn <= START.plan.scale["miss"]
            assert system.fp <= START.plan.scale["false_alarm"]


def test_practice_search_checks_and_the_consequence_with_honest_progress():
    interview, promised = START, []
    while interview.turn:
        promised.append(interview.expected)
        interview = interview.with_step(reply_of(interview, expert(7)))
    stages = [stage for stage, _ in itertools.groupby(s.turn.stage for s in interview.log.steps)]
    assert stages == ["practice", "search", "check", "confirm"]
    assert all(fewest <= interview.answered <= most for fewest, most in promised)
    assert (
        interview.log.confirmed and not interview.log.conflicts and not interview.log.suggests_shift
    )


@pytest.mark.parametrize("distance", [0.15, 1, 6])
def test_one_practice_system_is_better_on_both_errors(distance):
    boundary = boundary_of(0.1, distance)
    pair = Interview(Plan(boundary)).turn.question.pair
    better, worse = sorted(pair, key=lambda system: system.fn)
    assert 0 < better.fn < worse.fn and 0 < better.fp < worse.fp
    assert boundary.contains(better) and boundary.contains(worse)


def test_a_missed_practice_gets_one_more_try():
    once = say(START, Choice.EQUAL)
    assert once.turn.stage is Stage.PRACTICE and once.turn != START.turn
    assert say(once, Choice.EQUAL).turn.stage is Stage.SEARCH


def test_undo_returns_to_the_same_question():
    done = finish(START, expert(7))
    back = done.with_step(Request.UNDO).with_step(Request.UNDO)
    assert back.turn == done.log.steps[-2].turn and not back.finished


def test_a_failed_check_is_outvoted_and_reported():
    searched = up_to(Stage.CHECK, expert(8.3))
    done = finish(searched.with_step(reply_of(searched, expert(1000))), expert(8.3))
    assert 7 <= ratio_of(done) <= 10
    assert [reply.answer.leaning for reply in done.log.failed_checks] == [1]


def test_the_consequence_lies_between_rules_with_fewer_and_more_misses():
    last = up_to(Stage.CONFIRM, expert(7))
    shown, best = last.turn.question, BOUNDARY.best(expert(ratio_of(last)).metric).confusion
    assert tuple(shown.rule) == pytest.approx(tuple(best.per(shown.total)), abs=1)
    assert shown.with_less.fn < shown.rule.fn < shown.with_more.fn
    assert shown.with_less.fp > shown.rule.fp > shown.with_more.fp


def test_choosing_a_neighbour_counts_and_the_interview_goes_on():
    last = up_to(Stage.CONFIRM, expert(7))
    moved = say(last, Verdict.LESS_HARM)
    assert moved.turn.stage is Stage.SEARCH and moved.log.confirmed is False
    assert ratio_of(last) <= ratio_of(moved) < ratio_of(finish(moved, expert(20)))
    assert finish(moved, expert(9)).log.confirmed


def test_one_slip_on_the_last_screen_is_outvoted_but_insisting_is_not():
    last = up_to(Stage.CONFIRM, expert(8.3))
    again = up_to(Stage.CONFIRM, expert(8.3), say(last, Verdict.MORE_HARM))
    assert 7 <= ratio_of(again) <= 10
    shown = again.turn.question
    breaks_even = Question(shown.with_more, shown.rule).slope
    assert ratio_of(say(again, Verdict.MORE_HARM)) < breaks_even


@pytest.mark.parametrize("side", [Verdict.LESS_HARM, Verdict.MORE_HARM])
def test_turning_back_restores_the_answers_that_were_overruled(side):
    interview, back = START, Verdict.MORE_HARM if side is Verdict.LESS_HARM else Verdict.LESS_HARM
    for verdict in (side, side, back):
        interview = say(up_to(Stage.CONFIRM, expert(8.3), interview), verdict)
    assert interview.finished and 7 <= ratio_of(interview) <= 10


def test_someone_who_turns_down_three_rules_ends_unconfirmed():
    interview = START
    for _ in range(3):
        interview = say(up_to(Stage.CONFIRM, expert(7), interview), Verdict.LESS_HARM)
    assert interview.finished and interview.log.confirmed is False


@pytest.mark.parametrize("seed", range(4))
def test_a_floor_is_asked_for_and_kept_to(seed):
    boundary, floor = BOUNDARY, Constraints(recall_at_least=0.95)
    done = finish(Interview(Plan(boundary, seed=seed)), Interviewee(expert(11), floor))
    assert done.elicited.constraints.recall_at_least == pytest.approx(0.95, abs=0.005)
    stages = [step.turn.stage for step in done.log.steps]
    for reply in done.log.steps[stages.index(Stage.LIMIT) + 1 : -1]:
        assert all(system.recall >= 0.95 for system in reply.turn.question.pair)
    signed = done.log.steps[-1].turn.question.rule.per(boundary.upper[0].total)
    assert signed.recall >= 0.95
    assert 11 * signed.fn + signed.fp <= 1.03 * least_cost(11, recall=0.95)
    assert [load_step(dump_step(step)) for step in done.log.steps] == list(done.log.steps)


@pytest.mark.parametrize("prevalence", [0.3, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_a_cap_is_asked_for_and_kept_to(prevalence, seed):
    start = Interview(Plan(boundary_of(prevalence, 1.8), seed=seed))
    done = finish(start, Interviewee(expert(11), Constraints(flagged_at_most=0.2)))
    assert done.elicited.constraints == Constraints(flagged_at_most=0.2)
    assert done.log.steps[-1].turn.question.rule.per(1).flagged <= 0.2


def test_an_expert_with_no_limit_is_given_none():
    asked = say(up_to(Stage.SEARCH, expert(7)), Choice.NEITHER)
    assert asked.turn.stage is Stage.LIMIT and not asked.accepts(StatedLimit("miss", -1))
    assert not finish(say(asked, NO_LIMIT), expert(7)).elicited.constraints


def test_asking_for_more_keeps_the_finished_result_until_it_ends():
    done = finish(START, expert(7))
    more = done.with_step(Request.MORE)
    assert not more.finished and more.log.last_finished == done.log
    assert finish(more, expert(7)).answered == done.answered + 4


@pytest.mark.parametrize("name", ["f0.5", "f1", "f2"])
def test_an_f_measure_fails_a_check_and_is_then_found(name):
    holder = SimulatedExpert(named_metric(name))
    linear = finish(START, holder)
    assert linear.log.suggests_shift
    found = finish(linear.with_step(Request.SHIFT), holder).elicited.metric
    assert not found.is_linear
    best, ours = (BOUNDARY.best(metric).confusion for metric in (holder.metric, found))
    assert holder.metric(best) - holder.metric(ours) <= 0.005


@pytest.mark.parametrize("ratio", [0.15, 1, 7, 40])
def test_what_two_systems_trade_is_enough_to_matter(ratio):
    for reply in finish(START, expert(ratio)).log.replies():
        question = reply.turn.question
        in_all = question.slope * question.first.fn + question.first.fp
        assert abs(question.first.fp - question.second.fp) >= 0.04 * in_all


@pytest.mark.parametrize("new_ratio", [1.2, 45])
def test_someone_who_changes_their_mind_at_the_last_screen_gets_their_way(new_ratio):
    done = finish(up_to(Stage.CONFIRM, expert(8.3)), expert(new_ratio))
    assert done.log.confirmed and not done.log.tired
    assert ratio_of(done) == pytest.approx(new_ratio, rel=0.35)


def test_someone_who_insists_without_paying_attention_keeps_their_earlier_result():
    interview = START
    for _ in range(2):
        interview = say(up_to(Stage.CONFIRM, expert(8.3), interview), Verdict.MORE_HARM)
    assert interview.turn.foretold is expert(8.3).choose(interview.turn.question)
    guessed = say(interview, expert(8.3, slip=1).choose(interview.turn.question))
    assert guessed.seems_tired and guessed.turn.stage is Stage.CONFIRM
    assert 7 <= ratio_of(guessed) <= 10 and say(guessed, Verdict.SIGN).log.tired


def tired_at_the_last_screen(thorough):
    """Five true answers, and then a fixed pattern of answers, whatever is asked."""
    interview = Interview(Plan(BOUNDARY, thorough=thorough))
    for _ in range(6):
        interview = interview.with_step(reply_of(interview, expert(8.3)))
    sides = itertools.cycle([expert(1e-6), expert(1e6), expert(1e6), expert(1e-6)])
    while interview.turn.stage is not Stage.CONFIRM:
        interview = interview.with_step(reply_of(interview, next(sides)))
    return interview


def test_a_thorough_interview_ends_early_for_someone_who_tires_and_keeps_their_result():
    last = tired_at_the_last_screen(thorough=True)
    assert last.seems_tired and last.answered < 16 and not last.log.replies(Stage.CHECK)
    assert 5 <= ratio_of(last) <= 15


@pytest.mark.parametrize(("thorough", "checks"), [(False, 6), (True, 10)])
def test_insisting_late_takes_more_checks_of_attention(thorough, checks):
    last = up_to(Stage.CONFIRM, expert(8.3), Interview(Plan(BOUNDARY, thorough=thorough)))
    done = finish(last, expert(1.2))
    assert sum(bool(reply.turn.foretold) for reply in done.log.replies()) == checks
    assert ratio_of(done) == pytest.approx(1.2, rel=0.35)
