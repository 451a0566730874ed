import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from elicitation.study.rules.choose_threshold import gap_around, shortest

NUMBERS = st.floats(-1e12, 1e12) | st.fractions(0, 1, max_denominator=9).map(float)


@given(st.lists(NUMBERS, min_size=1, max_size=8), NUMBERS, st.sampled_from([1, 3]))
def test_a_rounded_cut_decides_every_score_as_the_real_one(scores, cut, digits):
    scores = np.unique(scores)
    short = shortest(gap_around(cut, scores), cut, digits)
    assert (scores >= float(repr(short))).tolist() == (scores >= cut).tolist()


def test_it_is_the_shortest_such_number():
    thirds = np.array([0, 1 / 3, 2 / 3, 1])
    assert shortest(gap_around(2 / 3, thirds), 2 / 3) == 0.6
    assert shortest(gap_around(1234.5, np.array([1190, 1234.5])), 1234.5) == 1200
    assert shortest(gap_around(0.12345, np.array([0.1234, 0.1235])), 0.12345) == 0.1235
