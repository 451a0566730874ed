import pytest

from elicitation.views.lessons import LESSONS, threshold


@pytest.mark.parametrize("name", LESSONS)
def test_each_knob_moves_the_picture(name):
    lesson = LESSONS[name]
    defaults = {knob.name: knob.default for knob in lesson.knobs}
    for knob in lesson.knobs:
        first, *_, last = knob.options
        one, other = (next(lesson.draw(**defaults | {knob.name: end})) for end in (first, last))
        assert one.to_json() != other.to_json()
        assert knob.read(str(last)) == last


@pytest.mark.parametrize("metric", threshold.LESSON.knobs[0].options)
def test_brute_force_agrees_with_the_theorem(metric):
    assert "They are exactly the ones above the line" in list(threshold.draw(metric))[1]
