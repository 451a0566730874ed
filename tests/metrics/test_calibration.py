import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, ndtr
from scipy.stats import binomtest

from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, ChanceCurve, LinearMetric, cut_interval

CURVE = ChanceCurve((0, 10, 20, 30), (0.1, 0.2, 0.2, 0.8))


def normal_classes(rows, distance=1.5, prevalence=0.3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < prevalence
    return y, rng.normal(distance * y)


def true_chance(scores, distance=1.5, prevalence=0.3):
    return expit(logit(prevalence) + distance * scores - distance**2 / 2)


def test_a_curve_is_straight_between_knots_and_level_beyond():
    scores = [-np.inf, -1e308, 5, 15, 25, 1e308, np.inf, np.nan]
    assert CURVE(scores) == pytest.approx([0.1, 0.1, 0.15, 0.2, 0.5, 0.8, 0.8, np.nan], nan_ok=True)
    assert ChanceCurve((3,), (0.4,))([1, np.nan]) == pytest.approx([0.4, np.nan], nan_ok=True)
    assert {CURVE} == {ChanceCurve([0, 10, 20, 30], np.array([0.1, 0.2, 0.2, 0.8]))}


@pytest.mark.parametrize(
    ("chance", "cut"),
    [(0.1, FLAG_EVERYBODY), (0.15, 5), (0.2, 10), (0.5, 25), (0.8, 30), (0.81, FLAG_NOBODY)],
)
def test_cuts_worked_out_by_hand(chance, cut):
    assert CURVE.cut_for(chance) == pytest.approx(cut)


@pytest.mark.parametrize(
    ("scores", "chances"),
    [
        ((), ()),
        ((1, 2), (0.5,)),
        ((1, 1), (0.1, 0.2)),
        ((1, np.inf), (0.1, 0.2)),
        ((1, 2), (0.2, 0.1)),
        ((1, 2), (0.2, 1.1)),
        ((1, 2), (0.2, np.nan)),
    ],
)
def test_a_damaged_curve_is_refused(scores, chances):
    with pytest.raises(ValueError, match="A curve"):
        ChanceCurve(scores, chances)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.booleans(), st.floats(allow_nan=False), st.floats(1e-9, 1e9)), min_size=2
    ),
    st.booleans(),
    st.floats(0.01, 0.99),
)
@pytest.mark.filterwarnings("error")
def test_any_rows_give_a_curve_whose_cut_is_the_lowest_score_that_reaches(rows, counts, chance):
    y, scores, weights = map(np.array, zip(*rows, strict=True))
    y[:2] = False, True
    curve = ChanceCurve.fit(y, scores, weights, counts)
    cut = curve.cut_for(chance)
    assert len(curve.scores) <= 40
    if np.isfinite(cut):
        assert curve(np.nextafter(cut, -np.inf)) < chance <= curve(cut)
    else:
        assert np.all((curve(scores) >= chance) == (cut == FLAG_EVERYBODY))


def test_the_fit_finds_the_true_chances():
    scores = np.linspace(-1.5, 3, 50)
    curve = ChanceCurve.fit(*normal_classes(100_000))
    assert curve(scores) == pytest.approx(true_chance(scores), abs=0.015)


def test_it_bends_where_the_data_ask_for_it():
    rng = np.random.default_rng(0)
    scores = rng.random(50_000)

    def two_steps(at):
        return 0.1 + 0.3 * expit(30 * (at - 0.25)) + 0.5 * expit(30 * (at - 0.75))

    curve = ChanceCurve.fit(rng.random(len(scores)) < two_steps(scores), scores)
    at = np.linspace(0.05, 0.95, 19)
    assert curve(at) == pytest.approx(two_steps(at), abs=0.06)


@pytest.mark.parametrize(("distance", "wrong"), [(1.5, 0), (8, 0.02)])
def test_the_cut_costs_less_than_the_best_corner_even_across_a_gap(distance, wrong):
    def true_cost(cut, ratio):
        sizes, positive = np.array([0.7, 0.3]), np.array([wrong, 1 - wrong])
        passed = ndtr(cut - np.array([0, distance]))
        return sizes @ (ratio * positive * passed + (1 - positive) * (1 - passed))

    smooth = corner = 0
    for seed in range(15):
        y, scores = normal_classes(400, distance, seed=seed)
        y[: round(400 * wrong)] ^= True
        curve, boundary = ChanceCurve.fit(y, scores), Boundary.from_scores(y, scores)
        for ratio in (1, 3, 10):
            smooth += true_cost(curve.cut_for(1 / (1 + ratio)), ratio)
            corner += true_cost(boundary.best(LinearMetric.from_costs(ratio, 1)).threshold, ratio)
    assert smooth < corner


def test_the_scores_scale_does_not_change_the_decisions():
    y, scores = normal_classes(400)
    decided = [s >= ChanceCurve.fit(y, s).cut_for(0.2) for s in (scores, 1000 * scores - 7)]
    assert np.array_equal(*decided)
    skewed = np.exp(2 * scores)
    assert ChanceCurve.fit(y, skewed)(skewed) == pytest.approx(
        ChanceCurve.fit(y, scores)(scores), abs=0.03
    )


@pytest.mark.parametrize("digits", [0, 3])
def test_a_table_of_counts_gives_what_its_rows_do(digits):
    y, scores = normal_classes(2000)
    scores = scores.round(digits)
    cells, counts = np.unique(np.c_[y, scores], axis=0, return_counts=True)
    assert ChanceCurve.fit(*cells.T, counts, counts=True) == ChanceCurve.fit(y, scores)
    assert cut_interval(*cells.T, 0.2, counts, counts=True) == cut_interval(y, scores, 0.2)


def test_weights_count_by_their_proportions():
    y, scores = normal_classes(20_000)
    weights, at = np.where(y, 3.0, 1.0), np.linspace(-1, 2.5, 8)
    curve = ChanceCurve.fit(y, scores, weights)
    assert curve(at) == pytest.approx(true_chance(at, prevalence=0.9 / 1.6), abs=0.025)
    assert ChanceCurve.fit(y, scores, weights * 1e200)(at) == pytest.approx(curve(at))
    padded = ChanceCurve.fit([*y, 1], [*scores, -9], [*weights, 0])
    assert padded == curve


@pytest.mark.parametrize("each", [1e4, 1e9, 1e18])
@pytest.mark.parametrize("rates", [(0.1, 0.7), (0.05, 0.5, 0.55), (0.01, 0.3, 0.35, 0.4, 0.9)])
def test_a_few_common_values_get_their_own_rates(rates, each):
    values, rates = np.arange(len(rates)), np.array(rates)
    y, counts = np.repeat([1, 0], len(rates)), each * np.r_[rates, 1 - rates]
    curve = ChanceCurve.fit(y, np.tile(values, 2), counts, counts=True)
    assert curve(values) == pytest.approx(rates, abs=0.01)


@pytest.mark.parametrize("rows", [10, 400, 5000])
def test_classes_that_do_not_overlap_are_cut_between(rows):
    y, scores = normal_classes(rows, distance=12)
    curve = ChanceCurve.fit(y, scores)
    for chance in (0.05, 0.5, 0.95):
        assert np.array_equal(scores >= curve.cut_for(chance), y)


def test_scores_that_say_nothing_or_point_backwards_give_the_prevalence():
    y, scores = normal_classes(400)
    for useless in (np.ones(400), -scores):
        assert ChanceCurve.fit(y, useless)([-9, 9]) == pytest.approx(y.mean(), abs=1e-3)


@pytest.mark.parametrize("new", [0.001, 0.1, 0.9])
@pytest.mark.parametrize("curve", [CURVE, ChanceCurve((0, 30), (0, 1))])
def test_another_prevalence_multiplies_the_odds(curve, new):
    scores = np.linspace(0.3, 29.7, 99)
    moved = curve.at_prevalence(0.3, new)
    expected = logit(curve(scores)) + logit(new) - logit(0.3)
    assert logit(moved(scores)) == pytest.approx(expected, abs=0.1)
    assert len(moved.scores) <= 40


def test_the_interval_covers_the_true_cut_about_as_often_as_it_says():
    true_cut = (logit(0.2) - logit(0.3)) / 1.5 + 0.75
    intervals = np.array([cut_interval(*normal_classes(300, seed=s), 0.2) for s in range(20)])
    covered = np.sum((intervals[:, 0] <= true_cut) & (true_cut <= intervals[:, 1]))
    assert binomtest(covered, 20, 0.9).pvalue > 0.01
    narrow = np.ptp(cut_interval(*normal_classes(30_000), 0.2))
    assert 5 < np.median(np.ptp(intervals, axis=1)) / narrow < 20  # The root of 100 times the rows


def test_the_interval_says_flag_everybody_where_every_score_is_likely_enough():
    # With 30% positive, N(1.5, 2²) against N(0, 1), the probability is least at -0.5: 0.128.
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    scores = rng.normal(1.5 * y, 1 + y)
    assert cut_interval(y, scores, 1 / 11) == (FLAG_EVERYBODY, FLAG_EVERYBODY)


def test_the_interval_spans_a_gap_in_which_the_threshold_could_lie_anywhere():
    scores = np.concatenate([np.arange(60), np.arange(300, 360)])
    low, high = cut_interval(scores > 200, scores, 0.25)
    assert low == 60
    assert 300 <= high <= 303  # A resample lacks the first four positives in under 2% of draws.


def test_the_interval_on_a_coarse_scale_takes_in_no_score_that_is_surely_too_low():
    y, scores, counts = [0, 1] * 3, [1, 1, 2, 2, 3, 3], [990, 10, 900, 100, 400, 600]
    low, high = cut_interval(y, scores, 0.25, counts, counts=True)
    assert 2 < low < high == 3


def test_an_interval_is_open_where_flagging_nobody_may_be_best():
    y, scores = normal_classes(200, distance=0.5)
    assert cut_interval(y, scores, 0.9)[1] == FLAG_NOBODY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 1], [1, 2]), "only one class"),
        (([0, 1], [1, 2], [0, 1]), "only one class"),
        (([0, 1], [1, np.nan]), "scores are missing"),
        (([0, 1], [1, 2, 3]), "one score for each"),
        (([0, 1], [1, 2], [1, -1]), "negative"),
    ],
)
def test_bad_rows_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ChanceCurve.fit(*arguments)
