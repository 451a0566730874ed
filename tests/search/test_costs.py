import math

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import norm

from elicitation import Answer, Choice, CostQuestion, CostSearch, SimulatedExpert
from elicitation.search.curvature import Curvature
from elicitation.search.gaussian_belief import (
    BANDS,
    BLURS,
    SLIPS,
    TEMPERAMENTS,
    Evidence,
    GaussianBelief,
)
from metrics import Constraints, CostMetric, DecisionProblem, GainMetric

LENDER = {"miss": 0.7, "missed_amount": 0.0031, "false_alarm": 1, "review": 0.37}


def loans(unit=1.0, rows=800, offset=-1.2):
    rng = np.random.default_rng(0)
    chance = expit(offset + 1.5 * rng.normal(size=rows))
    amount = rng.lognormal(7, 0.8, rows) * unit
    return DecisionProblem.of_flags(rng.random(rows) < chance, chance, amount, review=True)


def classes(count=4, rows=800, bias=0):
    rng = np.random.default_rng(0)
    chances = softmax(1.5 * rng.normal(size=(rows, count)) + bias, axis=1)
    y = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return DecisionProblem.of_classes(y, chances)


def any_costs(problem, seed=0):
    draws = np.random.default_rng(seed).lognormal(size=len(problem.harms))
    return {h: c / problem.typical_size(h) for h, c in zip(problem.harms, draws, strict=True)}


PROBLEMS = {
    "loans": loans(),
    "loans in millions": loans(1e-6),
    "rare": loans(rows=4000, offset=-7),
    "classes": classes(),
    "a class that is never chosen": classes(bias=[0, 0, 0, -5], rows=2000),
    "two cases": DecisionProblem.of_flags([0, 1], [0.3, 0.6]),
    "certain": DecisionProblem.of_classes([0, 1, 2], np.eye(3)),
    "no amounts at stake": DecisionProblem.of_flags([0, 1], [0.3, 0.6], [0, 0]),
}


def test_searches_that_share_a_problem_ask_what_each_would_ask_alone():
    ways = [
        {},
        {"seed": 1},
        {"grave": ["review"]},
        {"known": {"false_alarm": 1, "review": 0.05}},
        {"known": {"false_alarm": 1, "review": 0.9}},
        {"constraints": Constraints(recall_at_least=0.97, confidence=None)},
    ]

    def answers(problem, way):
        return SimulatedExpert(LENDER).take(CostSearch(problem, 4, **way))

    shared = loans()
    assert [answers(shared, way) for way in ways] == [answers(loans(), way) for way in ways]


@pytest.mark.parametrize("name", PROBLEMS)
def test_questions_are_new_round_and_possible(name):
    problem = PROBLEMS[name]
    search = CostSearch(problem, 15, stop_within=None)
    answers = SimulatedExpert(any_costs(problem), slip=0.1).take(search)
    questions = [answer.question for answer in answers]
    assert len({question.pair for question in questions}) == 15
    assert all(question.is_trade_off for question in questions)
    for question in [*questions, search.practice(0), search.check(answers, 0)]:
        assert sum(question.first[h] != question.second[h] for h in problem.harms) == 2
        sizes = np.bincount(problem.outcomes) / len(problem.outcomes) * question.total
        for system in (question.first, question.second):
            assert tuple(system) == problem.harms
            assert all(size >= 0 and float(f"{size:.2g}") == size for size in system.values())
            assert all(type(system[h]) is int for h in problem.harms if h not in problem.amounts)
            if "miss" in system:
                errors = system["false_alarm"], system["miss"]
                assert sum(errors) + system.get("review", 0) <= question.total
            else:
                errors = [sum(n for h, n in system.items() if h[0] == c) for c in problem.actions]
            assert np.all(errors <= sizes + 1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_the_same_figures_never_come_back_on_another_backdrop(seed):
    search = CostSearch(PROBLEMS["loans"], 45, seed, stop_within=None)
    questions = [a.question for a in SimulatedExpert(LENDER, waver=0.3, seed=seed).take(search)]
    shown = {
        (q.differing, *sorted(tuple(system[h] for h in q.differing) for system in q.pair))
        for q in questions
    }
    assert len(shown) == 45


@pytest.mark.parametrize(("name", "most"), [("loans", 0.02), ("classes", 0.05)])
def test_an_exact_expert_gets_nearly_the_best_rule(name, most):
    problem, regrets = PROBLEMS[name], []
    for seed in range(5):
        search, truth = CostSearch(problem, seed=seed), any_costs(problem, seed)
        estimate = search.estimate(SimulatedExpert(truth).take(search))
        regrets.append(problem.regret(estimate.costs, truth))
        assert estimate.costs[estimate.reference] == 1
        assert estimate.reference == search.estimate([]).reference
    assert max(regrets) < most


def test_it_stops_when_settled_and_is_pure():
    search = CostSearch(PROBLEMS["loans"])
    answers = SimulatedExpert(LENDER).take(search)
    assert 5 <= len(answers) < 30
    assert search.ask(answers) is None and search.ask(answers[:-1])
    assert CostSearch(loans()).ask(answers[:6]) == answers[6].question
    assert CostSearch(loans(), stop_within=None).ask(answers) is not None
    estimate = search.estimate(answers)
    assert estimate.metric == CostMetric(estimate.costs)
    assert all(low <= LENDER[harm] <= high for harm, (low, high) in estimate.intervals.items())


def test_later_answers_outvote_a_first_slip():
    search, expert = CostSearch(PROBLEMS["loans"], stop_within=None), SimulatedExpert(LENDER)
    rest = {"miss": 10, "missed_amount": 1000}
    sides = {"false_alarm": 60, "review": 40}, {"false_alarm": 20, "review": 60}
    question = CostQuestion(rest | sides[0], rest | sides[1], 1000)
    slip = Answer(question, SimulatedExpert(LENDER, slip=1).choose(question))
    estimate = search.estimate(expert.take(search, [slip]))
    assert estimate.costs["review"] == pytest.approx(0.37, rel=0.15)
    assert estimate.conflicts_with(slip)


def test_confusions_that_do_not_occur_are_never_asked_about():
    problem = classes(3)
    no_chance = np.c_[problem.probabilities, np.zeros(800)]
    problem = DecisionProblem.of_classes(problem.outcomes, no_chance, classes=range(4))
    search = CostSearch(problem)
    estimate = search.estimate(SimulatedExpert(any_costs(problem)).take(search))
    assert {(3, 0), (3, 1), (3, 2)} <= set(estimate.never_asked)
    assert estimate.reference in estimate.asked


@pytest.mark.parametrize("unit", [1e-6, 100, 7.3])
def test_the_unit_of_money_does_not_matter(unit):
    def found(unit):
        search = CostSearch(loans(unit))
        expert = SimulatedExpert(LENDER | {"missed_amount": 0.0031 / unit})
        costs = search.estimate(expert.take(search)).costs
        return costs | {"missed_amount": costs["missed_amount"] * unit}

    assert PROBLEMS["loans"].regret(found(unit), LENDER) < 0.01
    if unit != 7.3:  # Only a power of ten keeps the same numbers round.
        assert found(unit) == pytest.approx(found(1))


@pytest.mark.parametrize(
    ("limits", "keeps"),
    [
        (Constraints(harms_at_most=(("review", 0.055),)), lambda s, p: s["review"] <= 55),
        (Constraints(harms_at_most=(("review", 0),)), lambda s, p: s["review"] == 0),
        (
            Constraints(harms_at_most=(("missed_amount", 9),), confidence=None),
            lambda s, p: s["missed_amount"] <= 9e3,
        ),
        (Constraints(recall_at_least=0.97), lambda s, p: s["miss"] <= 0.03 * p),
        (
            Constraints(flagged_at_most=0.1, harms_at_most=(("review", 0),)),
            lambda s, p: p - s["miss"] + s["false_alarm"] <= 100,
        ),
    ],
)
def test_every_system_keeps_to_the_constraints(limits, keeps):
    problem = PROBLEMS["loans"]
    search = CostSearch(problem, 12, constraints=limits)
    answers = SimulatedExpert(LENDER).take(search)
    assert len(answers) >= 5
    questions = [*(answer.question for answer in answers), search.check(answers, 1)]
    systems = [search.system(LENDER), *(s for q in questions for s in (q.first, q.second))]
    assert all(keeps(system, 1000 * problem.outcomes.mean()) for system in systems)


def test_a_cost_that_a_cap_overrules_needs_no_settling():
    def questions_on_reviews(limits):
        answers = SimulatedExpert(LENDER).take(CostSearch(PROBLEMS["loans"], constraints=limits))
        return sum("review" in answer.question.differing for answer in answers)

    capped = Constraints(harms_at_most=(("review", 0.02),))
    assert questions_on_reviews(capped) < questions_on_reviews(None) / 2


def test_practice_and_checks_can_be_foretold():
    search = CostSearch(PROBLEMS["loans"])
    answers = SimulatedExpert(LENDER).take(search)
    estimate = search.estimate(answers)
    practice, checks = [*map(search.practice, (0, 1))], [search.check(answers, n) for n in (0, 1)]
    assert practice[0].pair != practice[1].pair
    assert not any(question.is_trade_off for question in practice)
    assert [check.leaning(check.choice_of(LENDER)) for check in checks] == [-1, 1]
    for question in (*practice, *checks):
        right, wrong = (SimulatedExpert(LENDER, slip).choose(question) for slip in (0, 1))
        assert not estimate.conflicts_with(Answer(question, right))
        assert estimate.conflicts_with(Answer(question, wrong))
    idle = [Answer(practice[0], "first"), Answer(checks[0], Choice.NEITHER)]
    assert search.estimate([*answers, *idle]) == estimate


def test_a_system_is_the_rules_totals_rounded():
    problem = DecisionProblem.of_flags([1, 0, 0], [0.1, 0.9, 0.1], [3702, 10, 10])
    costs = {"miss": 1, "missed_amount": 0, "false_alarm": 1}
    shown = {"miss": 330, "missed_amount": 1_200_000, "false_alarm": 330}
    assert CostSearch(problem).system(costs) == shown


def test_a_question_is_a_value_whatever_the_order_of_its_harms():
    one = CostQuestion({"miss": 1, "review": 9}, {"miss": 3, "review": 1}, 100)
    other = CostQuestion({"review": 9, "miss": 1}, {"review": 1, "miss": 3}, 100)
    assert len({one, other}) == 1 and one.slope == other.slope == 4
    choices = [other.choice_of({"miss": cost, "review": 1}).value for cost in (3, 4, 5)]
    assert choices == ["second", "equal", "first"]
    with pytest.raises(ValueError, match="differ in just two"):
        CostQuestion({"miss": 1, "review": 9}, {"miss": 1, "review": 1}, 100)
    with pytest.raises(ValueError, match="other harms"):
        CostSearch(PROBLEMS["loans"]).ask([Answer(one, "first")])


def test_an_expert_may_hold_its_costs_in_any_form():
    problem = PROBLEMS["classes"]
    costs = any_costs(problem)
    matrix = np.array([[costs.get((i, j), 0) for j in range(4)] for i in range(4)])
    forms = costs, CostMetric(costs), GainMetric(np.arange(4)[:, None] - matrix)
    search = CostSearch(problem, 8)
    one, *others = (SimulatedExpert(form, 0.2, 0.3, 0.1).take(search) for form in forms)
    assert others == [one, one]


def test_an_experts_faults_come_at_their_rates():
    question = CostQuestion({"miss": 1, "review": 9}, {"miss": 3, "review": 1}, 100)
    costs = {"miss": 4 * math.exp(0.3), "review": 1}

    def share(choice, **faults):
        experts = (SimulatedExpert(costs, seed=seed, **faults) for seed in range(1000))
        return np.mean([expert.choose(question) == choice for expert in experts])

    assert share("second", slip=0.1) == pytest.approx(0.1, abs=0.03)
    assert share("second", waver=0.3) == pytest.approx(norm.cdf(-1), abs=0.03)
    assert share("equal", waver=0.3, indifference=0.3) == pytest.approx(norm.cdf(2) - 0.5, abs=0.04)


@pytest.mark.parametrize("leaning", [-1, 0, 1])
def test_one_answer_moves_the_belief_as_bayes_rule_on_a_grid(leaning):
    gap = np.linspace(-12, 12, 24_001)
    mass = np.zeros_like(gap)
    for blur, slip, band, prior in zip(BLURS, SLIPS, BANDS, TEMPERAMENTS, strict=True):
        above, below = norm.cdf((gap - band) / blur), norm.cdf((-gap - band) / blur)
        seen = {1: above, -1: below, 0: 1 - above - below}[leaning]
        chance = (1 - 2 * slip) * seen + (slip if leaning else slip / 5)
        mass += prior * chance * norm.pdf(gap, 0.4, math.sqrt(2))
    mean = np.average(gap, weights=mass)
    spread = math.sqrt(np.average((gap - mean) ** 2, weights=mass))
    belief = GaussianBelief(np.array([0.4, 0]), np.eye(2)).after([Evidence(0, 1, 0.0, leaning)])
    assert belief.log_ratio(0, 1) == pytest.approx((mean, spread), abs=0.01)


@pytest.mark.parametrize("problem", [loans(rows=20_000), classes(rows=20_000)])
def test_the_curvature_foretells_regret(problem):
    prepared, count = Curvature.of(problem), len(problem.harms)
    centre = prepared.prior.mean
    curvature = prepared.at(GaussianBelief(centre, 0.01 * np.eye(count)), centre)
    errors = np.random.default_rng(0).normal(0, 0.15, (10, count))

    def costs(logs):
        return dict(zip(problem.harms, np.exp(logs), strict=True))

    measured = sum(problem.regret(costs(centre + error), costs(centre)) for error in errors)
    assert sum(e @ curvature @ e / 2 for e in errors) == pytest.approx(measured, rel=0.2)
