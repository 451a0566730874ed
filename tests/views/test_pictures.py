"""What pictures are given to draw, against counts over the rows."""

import html
import json
import re

import numpy as np
import pytest

from elicitation.study.wording import Wording
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.kit import charts
from metrics.binary.boundary import Sweep

SHAPES = {
    "probability": lambda x: 1 / (1 + np.exp(4 - 2 * x)),
    "reversed probability": lambda x: -1 / (1 + np.exp(x)),
    "saturated": lambda x: (0.2 + 0.4 * x).clip(0, 1),
    "log odds": lambda x: x,
    "skewed": lambda x: np.exp(4 * x),
    "narrow": lambda x: 1e6 + x / 100,
    "points": lambda x: x.round(),
    "yes or no": lambda x: (x > 1).astype(float),
    "constant": lambda x: 0 * x,
    "nearly all zero": lambda x: x * (x > 4),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_threshold_on_offer_has_exact_counts(shape):
    rng = np.random.default_rng(0)
    y, weights = rng.random(2000) < 0.2, rng.uniform(0.5, 2, 2000)
    scores = SHAPES[shape](rng.normal(1.5 * y))
    sweep = Sweep.from_scores(y, scores, weights)
    drawn = LinkedPicture(Scores(sweep), -np.inf, 3, Wording(), "", weights.sum()).draw()
    data = json.loads(html.unescape(re.search('data-json="([^"]*)"', drawn)[1]))
    first, *stops, last = data["stops"]
    assert len(stops) <= 160 and first["rule"][1] == last["rule"][0] == 0
    for stop in stops:
        flagged = scores >= stop["threshold"]
        assert stop["rule"] == pytest.approx([weights @ (y & flagged), weights @ (~y & ~flagged)])
    places = [stop["place"] for stop in data["stops"]]
    assert places == sorted(places) and (places[0], places[-1]) == (0, 1)
    assert all(0 <= place <= 1 for place, _ in data["ticks"])
    assert sum(data["bins"]["positives"]) == pytest.approx(1, abs=0.01)
    values, times = np.unique(scores, return_counts=True)
    assert not set(values[(times == 1) & (values != values.round())]) & {
        stop["threshold"] for stop in stops
    }


def test_a_chart_places_its_dots_and_leaves_users_text_alone():
    typed = "<b>R&D %{x} $5"
    dots = charts.dots([10], [0.25], typed, hover=[typed])
    across = charts.Axis(typed, (1, 1000), type="log")
    drawn = charts.chart(typed, [dots], across, charts.Axis("", (0, 1), tickformat="%"))
    assert "left:33.33%;bottom:25.0%" in drawn and ">40%<" in drawn
    assert "<b>" not in str(drawn) and html.unescape(str(drawn)).count(typed) == 4
