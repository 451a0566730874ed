import itertools

import numpy as np
import pytest

from elicitation import SimulatedExpert
from elicitation.search.interview import Interview, Picked, Plan, Reply, Request, Stage, Verdict
from elicitation.search.interview.simulated import Interviewee, finish
from elicitation.storage.formats.study import dump_step, load_step
from metrics import Constraints, DecisionProblem

RNG = np.random.default_rng(0)
CHANCE, AMOUNT = RNG.beta(1, 3, 3000), RNG.lognormal(7, 0.8, 3000)
LOANS = DecisionProblem.of_flags(RNG.random(3000) < CHANCE, CHANCE, AMOUNT, review=True)
LENDER = {"miss": 100, "missed_amount": 0.6, "false_alarm": 250, "review": 40}
CHANCES = RNG.dirichlet([0.6] * 3, 3000)
QUEUE = DecisionProblem.of_classes([RNG.choice(3, p=row) for row in CHANCES], CHANCES)
MODERATOR = {(0, 1): 1, (0, 2): 2, (1, 0): 3, (1, 2): 1, (2, 0): 20, (2, 1): 8}


def costs_of(interview):
    relative_costs = interview.elicited.relative_costs
    return {relative_costs[0].against: 1.0} | {
        relative.harm: relative.ratio for relative in relative_costs
    }


def loans_regret(costs):
    def by_action(c):
        passing = CHANCE * (c["miss"] + c["missed_amount"] * AMOUNT)
        return np.array([passing, (1 - CHANCE) * c["false_alarm"], 0 * CHANCE + c["review"]])

    true = by_action(LENDER)
    return true[by_action(costs).argmin(axis=0), range(3000)].sum() / true.min(axis=0).sum() - 1


def test_a_lenders_interview_ends_in_nearly_their_own_rule():
    done = finish(Interview(Plan(LOANS)), SimulatedExpert(LENDER))
    assert done.log.confirmed and not done.log.failed_checks
    assert loans_regret(costs_of(done)) < 0.025


@pytest.mark.parametrize(("problem", "costs"), [(LOANS, LENDER), (QUEUE, MODERATOR)])
def test_every_step_is_stored_whole_and_can_be_undone(problem, costs):
    done = finish(Interview(Plan(problem)), SimulatedExpert(costs))
    stages = {step.turn.stage for step in done.log.steps}
    assert stages - {Stage.GRAVEST} == {Stage.PRACTICE, Stage.SEARCH, Stage.CHECK, Stage.CONFIRM}
    assert (Stage.GRAVEST in stages) == (problem is QUEUE)
    assert [load_step(dump_step(step)) for step in done.log.steps] == list(done.log.steps)
    assert done.with_step(Request.UNDO).turn == done.log.steps[-1].turn


def test_an_experts_cap_on_reviews_is_asked_for_and_kept_to():
    cap = Constraints(harms_at_most=(("review", 0.05),))
    done = finish(Interview(Plan(LOANS)), Interviewee(SimulatedExpert(LENDER), cap))
    assert done.elicited.constraints == cap
    shown = done.log.steps[-1].turn.question
    assert shown.rule["review"] <= 0.05 * shown.total


def test_the_owners_cap_holds_in_every_question_and_is_not_the_experts():
    cap = Constraints(harms_at_most=(("review", 0.1),))
    done = finish(Interview(Plan(LOANS, constraints=cap)), SimulatedExpert(LENDER))
    for question in (reply.turn.question for reply in done.log.replies()):
        assert max(question.first["review"], question.second["review"]) <= 0.1 * question.total
    assert not done.elicited.constraints


@pytest.mark.parametrize("false_alarm", [0.1, 1, 10])
def test_each_neighbour_trades_one_harm_for_others_and_costs_the_expert_more(false_alarm):
    done = finish(Interview(Plan(LOANS)), SimulatedExpert(LENDER | {"false_alarm": false_alarm}))
    shown, costs = done.log.steps[-1].turn.question, costs_of(done)
    sizes = [system[shown.harm] for system in shown.systems.values()]
    assert len(sizes) > 1 and sizes == sorted(set(sizes))
    spent = {v: sum(costs[h] * system[h] for h in costs) for v, system in shown.systems.items()}
    assert min(spent, key=spent.get) is Verdict.SIGN


def test_choosing_the_first_neighbour_lessens_that_harm():
    last = finish(Interview(Plan(QUEUE)), SimulatedExpert(MODERATOR)).with_step(Request.UNDO)
    shown = last.turn.question
    moved = last.with_step(Reply(last.turn, Verdict.LESS_HARM))
    assert moved.turn.stage is Stage.SEARCH
    before, after = (QUEUE.harms_of(QUEUE.decide(costs_of(each))) for each in (last, moved))
    assert after[shown.harm] < before[shown.harm]


def test_a_catastrophe_is_named_on_the_opening_screen_and_found():
    costs = dict.fromkeys(QUEUE.harms, 1.0) | {(2, 0): 100.0}
    done = finish(Interview(Plan(QUEUE)), SimulatedExpert(costs))
    assert done.log.steps[1].choice == Picked(((2, 0),))
    assert QUEUE.regret(costs_of(done), costs) < 0.02
    pairs = (reply.turn.question.differing for reply in done.log.replies(Stage.SEARCH))
    assert max(len(list(run)) for _, run in itertools.groupby(pairs)) <= 3


def test_among_five_classes_the_worst_of_six_is_picked():
    rng = np.random.default_rng(1)
    chances = rng.dirichlet([0.4] * 5, 600)
    problem = DecisionProblem.of_classes([rng.choice(5, p=row) for row in chances], chances)
    costs = dict(zip(problem.harms, rng.lognormal(size=20), strict=True))
    start = Interview(Plan(problem))
    done = finish(start, SimulatedExpert(costs))
    for reply in done.log.replies(Stage.WORST):
        sizes = reply.turn.question.sizes
        assert len(sizes) == 6 and not reply.turn.accepts(Picked(tuple(sizes)[:2]))
        assert reply.choice == Picked((max(sizes, key=lambda harm: costs[harm] * sizes[harm]),))
    assert problem.regret(costs_of(done), costs) < 0.02 < problem.regret(costs_of(start), costs)
    assert [load_step(dump_step(step)) for step in done.log.steps] == list(done.log.steps)


def test_the_ranges_after_shortlists_cover_a_noisy_expert_s_costs():
    rng, covered = np.random.default_rng(0), []
    probabilities = rng.dirichlet([0.4] * 7, 400)
    y = [rng.choice(7, p=row) for row in probabilities]
    problem = DecisionProblem.of_classes(y, probabilities)
    for seed in range(6):
        of_a_class = rng.lognormal(size=7)
        costs = {harm: of_a_class[harm[0]] * rng.lognormal(0, 0.7) for harm in problem.harms}
        expert = SimulatedExpert(costs, slip=0.03, waver=0.5, seed=seed)
        for found in finish(Interview(Plan(problem, seed)), expert).elicited.relative_costs:
            low, high = found.interval
            covered.append(low <= costs[found.harm] / costs[found.against] <= high)
    assert np.mean(covered) >= 0.88
