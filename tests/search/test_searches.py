import copy
import math
import pickle
from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import block_diag
from scipy.special import expit

from elicitation import (
    Answer,
    BisectionSearch,
    Choice,
    CostSearch,
    IntervalSearch,
    RatioSearch,
    SimulatedExpert,
)
from metrics import Boundary, DecisionProblem, LinearMetric, RatioMetric, Weights, named_metric
from tests.simulation import boundary_of, expert

BOUNDARIES = {
    "strong": boundary_of(0.37, 3.5, rows=500),
    "weak": boundary_of(0.3, 0.4),
    "rare": boundary_of(0.004, 2.2, rows=50_000),
    "common": boundary_of(0.93, 1.5),
    "perfect": Boundary.from_scores([0, 0, 1], [1, 2, 3]),
}
RATIOS = np.geomspace(1 / 20, 50, 60)


def are_mixtures_of_corners(boundary, systems):
    """Feasibility as a linear programme, apart from the code under test."""
    x, y = boundary.upper.false_alarm_rate, boundary.upper.recall
    corners = [np.r_[x, 1 - x], np.r_[y, 1 - y], np.ones(2 * len(x))]
    points = np.ravel([[system.false_alarm_rate, system.recall, 1] for system in systems])
    blocks = block_diag([np.array(corners)] * len(systems))
    return linprog(np.zeros(blocks.shape[1]), A_eq=blocks, b_eq=points).success


@pytest.mark.parametrize(
    "kind", [BisectionSearch, IntervalSearch, partial(RatioSearch, max_questions=4)]
)
@pytest.mark.parametrize("name", BOUNDARIES)
@pytest.mark.parametrize("ratio", [1e-6, 7, 1e6])
def test_questions_are_feasible_whole_new_trade_offs(kind, name, ratio):
    questions = [a.question for a in expert(ratio, slip=0.1).take(kind(BOUNDARIES[name]))]
    systems = [system for question in questions for system in question.pair]
    assert questions
    assert all(question.is_trade_off for question in questions)
    assert len({question.pair for question in questions}) == len(questions)
    assert all(type(cell) is int and cell >= 0 for system in systems for cell in system)
    assert len({(system.total, system.positives) for system in systems}) == 1
    assert are_mixtures_of_corners(BOUNDARIES[name], systems)


@pytest.mark.parametrize("kind", [BisectionSearch, IntervalSearch, RatioSearch])
def test_the_same_answers_give_the_same_question(kind):
    answers = expert(3).take(kind(BOUNDARIES["weak"], max_questions=4, seed=5))
    search = kind(BOUNDARIES["weak"], max_questions=4, seed=5)
    for count in reversed(range(len(answers))):
        assert search.ask(answers[:count]) == answers[count].question


@pytest.mark.parametrize(
    ("faults", "median", "ninetieth"),
    [({}, 1.02, 1.02), ({"slip": 0.1}, 1.05, 1.6), ({"waver": 0.3}, 1.13, 1.4)],
)
def test_bisection_reaches_its_accuracy(faults, median, ninetieth):
    errors, covered, search = [], [], BisectionSearch(BOUNDARIES["strong"])
    for seed, ratio in enumerate(RATIOS.repeat(2) if faults else RATIOS):
        estimate = search.estimate(expert(ratio, seed=seed, **faults).take(search))
        errors.append(math.exp(abs(math.log(estimate.cost_ratio / ratio))))
        covered.append(estimate.interval[0] <= ratio <= estimate.interval[1])
    assert np.median(errors) <= median
    assert np.quantile(errors, 0.9) <= ninetieth
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("ratio", [150, 400, 900])
def test_ratios_in_the_hundreds_on_rare_events(ratio):
    search = BisectionSearch(BOUNDARIES["rare"])
    estimate = search.estimate(expert(ratio).take(search))
    assert estimate.cost_ratio == pytest.approx(ratio, rel=0.05)
    assert estimate.bound is None


@pytest.mark.parametrize(("ratio", "bound"), [(1e9, "at least"), (1e-9, "at most")])
def test_the_end_of_what_can_be_asked_is_named(ratio, bound):
    search = BisectionSearch(BOUNDARIES["weak"])
    assert search.estimate(expert(ratio).take(search)).bound == bound


def test_about_the_same_draws_the_estimate_to_the_slope():
    search = BisectionSearch(BOUNDARIES["weak"])
    question = search.pairs.at_slope(20, [])
    assert search.estimate([Answer(question, Choice.EQUAL)] * 3).cost_ratio == pytest.approx(
        20, 0.1
    )


@pytest.mark.parametrize("weights", [(0.98, 0.17), (0.64, 0.77), (-0.50, -0.87)])
def test_the_published_search_recovers_the_published_weights(weights):
    eta = expit(-5 * np.linspace(-1, 1, 4001))
    boundary = Boundary.from_scores(
        np.repeat([1, 0], len(eta)), np.tile(eta, 2), np.r_[eta, 1 - eta]
    )
    search = IntervalSearch(boundary, total=10_000_000)
    answers = SimulatedExpert(LinearMetric(Weights(tp=weights[0], tn=weights[1]))).take(search)
    assert len(answers) <= 29
    assert search.estimate(answers).metric.weights == pytest.approx(weights, abs=0.011)


@pytest.mark.parametrize(
    "metric",
    [
        *map(named_metric, ["f0.5", "f1", "f2", "npv", "accuracy"]),
        RatioMetric(Weights(tp=0.5, tn=1), Weights(tp=0.5, fp=1, fn=6, tn=1)),
    ],
)
def test_ratio_search_recovers_the_ranking(metric):
    boundary, rng = boundary_of(0.3, 1.5), np.random.default_rng(0)
    search = RatioSearch(boundary)
    found = search.estimate(SimulatedExpert(metric).take(search)).metric
    a, b = (search.pairs.place(rng.random(3000), rng.random(3000) / 2) for _ in range(2))
    trade_off = (a.fn - b.fn) * (a.fp - b.fp) < 0
    assert ((metric(a) > metric(b)) == (found(a) > found(b)))[trade_off].mean() >= 0.97
    assert metric(boundary.best(metric).confusion) - metric(boundary.best(found).confusion) <= 0.005
    assert found.is_linear == metric.is_linear


def test_scores_without_signal_are_refused():
    with pytest.raises(ValueError, match="no signal"):
        BisectionSearch(Boundary.from_scores([0, 0, 0, 1], [0.3] * 4))


@pytest.mark.parametrize("turn", range(5))
@pytest.mark.parametrize("nudge", [0.999, 1.001])
def test_an_expert_who_never_errs_is_not_overruled(turn, nudge):
    """A ratio right beside a question's slope makes that answer look like a slip."""
    search = BisectionSearch(BOUNDARIES["weak"], max_questions=8)
    ratio = expert(19).take(search)[turn].question.slope * nudge
    assert search.estimate(expert(ratio).take(search)).cost_ratio == pytest.approx(ratio, rel=0.05)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
@pytest.mark.parametrize(
    "kind",
    [
        BisectionSearch,
        partial(BisectionSearch, stop_within=0.03),
        IntervalSearch,
        RatioSearch,
        CostSearch,
    ],
)
def test_a_search_in_use_and_its_estimate_can_be_copied(kind, copied):
    feasible, person = BOUNDARIES["weak"], expert(3)
    if kind is CostSearch:
        feasible = DecisionProblem.of_flags(np.arange(50) % 3 == 0, np.linspace(0, 1, 50))
        person = SimulatedExpert({"miss": 3, "false_alarm": 1})
    search = kind(feasible, max_questions=2)
    answers = person.take(search)
    twin, estimate = copied(search), search.estimate(answers)
    assert twin.ask(answers[:1]) == answers[1].question
    assert twin.estimate(copied(answers)) == copied(estimate) == estimate
