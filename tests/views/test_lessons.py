"""What the lessons are given to draw. The drawing is tested in a browser."""

import numpy as np
import pytest

from elicitation.views.lessons import data


@pytest.mark.parametrize("name", data.METRICS)
def test_brute_force_agrees_with_the_theorem(name):
    lesson = data.every_rule()
    metric, eta = lesson["metrics"][name], np.array(lesson["probabilities"])
    flagged = [metric["best"] >> kind & 1 for kind in range(10)]
    assert flagged == (eta >= metric["threshold"]).tolist()


def test_the_boundary_of_twenty_cases_is_worked_out_by_hand():
    """The outcomes, from the highest score down, are +++ −++ −+ −−+ −−−+ −−−−−."""
    corners = [[0, 12], [3, 12], [5, 11], [6, 10], [7, 8], [8, 5], [8, 0]]
    assert data.twenty_cases()["boundary"] == corners


def test_the_first_example_clearly_beats_the_usual_threshold():
    tour = data.tour()
    low, high = tour["interview"]["run"]["questions"][-1]["range"]
    assert low < np.arctan2(1, 6) < high
    assert "fewer missed infections" in tour["verdict"] and "% less than" in tour["verdict"]
    assert "may do just as well" not in tour["verdict"]
