"""Costs and limits in sentences, and users' text in charts."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elicitation.search.interview import Worth
from elicitation.study.wording import Noun, Wording
from elicitation.views.geometry.boundary_chart import BoundaryChart
from elicitation.views.kit import charts, words
from elicitation.views.kit.svg import to_svg
from metrics import Boundary, Confusion
from metrics.decisions.tally import Breach

HARMS = {"miss": Wording.miss, "false_alarm": Wording.false_alarm}


def numbers(text):
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.?\d*", text)]


@given(st.floats(1e-6, 1e6), st.floats(1.001, 30), st.floats(0.9, 30))
def test_a_range_holds_its_figure_and_the_interval(ratio, below, above):
    found = Worth("miss", "false_alarm", ratio, (ratio / below, ratio * above))
    for text in (words.worth(found, HARMS), words.worth_figure(found)):
        figure, low, high = numbers(text)
        assert low <= figure <= high
    assert low <= ratio / below * (1 + 1e-8)
    assert high >= ratio * above * (1 - 1e-8)


@pytest.mark.parametrize(
    ("ratio", "interval", "bound", "sentence", "figure"),
    [
        (1300, (696, 9e3), "at least", "miss is as bad as at least 690 false", "at least 690"),
        (0.001, (1e-4, 0.02), "at most", "false alarm is as bad as at least 50 m", "at most 0.02"),
        (3, (0.25, 900), "at least", "false alarm is as bad as at most 4 m", "at least 0.25"),
        (0.5, (1e-3, 2.01), "at most", "miss is as bad as at most 2.1 false", "at most 2.1"),
        (6.3, (4.9, 8.2), None, "about 6 false alarms (4 to 9)", "6 (4 to 9)"),
        (12.04, (11.9, 12.1), None, "about 12 false alarms (11 to 13)", "12 (11 to 13)"),
    ],
)
def test_no_more_is_said_than_is_known(ratio, interval, bound, sentence, figure):
    found = Worth("miss", "false_alarm", ratio, interval, bound)
    assert sentence in words.worth(found, HARMS)
    assert words.worth_figure(found) == figure


def test_a_narrow_breach_gets_the_digits_that_show_it():
    assert numbers(words.breach(Breach("recall", 0.95, 0.9497), Wording(), {})) == [95, 94.97]


@pytest.mark.parametrize("typed", ["R&D <b>", "%{x}", "$5 to $9", "Radiology (--night) lead"])
def test_users_text_is_never_altered_in_a_chart(typed):
    boundary = Boundary.from_scores([0, 1, 0, 1], [1, 2, 3, 4])
    picture = BoundaryChart({None: boundary}, Wording(miss=Noun(typed, typed)))
    figure = picture.mark(typed, Confusion(1, 1, 1, 1)).draw()
    assert f"{typed}: 250 {typed}" in figure.layout.meta
    assert html.unescape(figure.data[-1].name) == typed
    assert not re.search(r"<|%\{|\$", figure.data[-1].name + figure.data[-1].hovertext[0])
    assert html.unescape(str(to_svg(figure))).count(typed) == 3  # The legend, and the alt twice


def test_a_long_name_ends_in_an_ellipsis():
    assert charts.literal("x" * 30, 24) == "x" * 23 + "…"
