import itertools

import numpy as np
import pytest

from elicitation import Answer, CostQuestion
from elicitation.views.lessons import costs

_, MISSES, REVIEWS = (knob.options for knob in costs.LESSON.knobs)


def test_what_is_left_is_worked_out_by_hand():
    """A miss above 2 and a review below 1/2 leave a rectangle."""
    usual = {"miss": 10, "false_alarm": 10, "review": 10}
    answers = [
        Answer(CostQuestion(usual, usual | {"miss": 5, "false_alarm": 20}, 100), "second"),
        Answer(CostQuestion(usual, usual | {"review": 20, "false_alarm": 5}, 100), "second"),
    ]
    left = costs.costs_left(answers, np.log([3, 0.1]))
    assert left.volume == pytest.approx(np.log(100 / 2) * np.log(0.5 / 0.02))


def test_before_any_answer_the_whole_picture_is_left():
    assert "100% of the picture is left" in list(costs.draw(0, 6.1, 0.23))[1]


@pytest.mark.parametrize(("miss", "review"), list(itertools.product(MISSES, REVIEWS)))
def test_the_area_drawn_holds_the_hidden_costs(miss, review):
    picture, _, question = costs.draw(costs.STEPS, miss, review)
    area = picture.data[0]
    assert min(area.x) < miss < max(area.x) and min(area.y) < review < max(area.y)
    assert "would rather have" in question


def test_an_answer_in_words():
    question = CostQuestion({"miss": 1, "review": 90}, {"miss": 4, "review": 20}, 1000)
    said = costs._question_in_words(question, Answer(question, "second").choice)
    assert "rather have 4 misses and 20 reviews than 1 miss and 90 reviews." in said
