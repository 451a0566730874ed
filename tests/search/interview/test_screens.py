"""The screens of an interview."""

from elicitation.search.interview import Consequence
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.interview.consequence import comparison
from elicitation.views.interview.pictures import Pictures
from metrics import Confusion
from metrics.decisions.decision import Decision
from tests.figures.reading import Page


def test_of_many_mistakes_those_that_move_are_shown_and_the_rest_are_added_up():
    sizes = {
        (0, 1): (4, 5, 6),
        (0, 2): (90, 90, 90),
        (1, 0): (30, 20, 10),
        (1, 2): (50, 50, 51),
        (2, 0): (9, 6, 2),
        (2, 1): (0, 0, 0),
    }
    systems = [{harm: each[place] for harm, each in sizes.items()} for place in range(3)]
    vocabulary = Vocabulary.of(Wording(), Decision.of_classes(range(3)), "abc")
    shown = comparison(Consequence((0, 1), *systems, 1000), vocabulary, systems[0])
    taken = ("“{}” cases taken for “{}” # # #".format(*pair) for pair in ("ab", "ba", "ca"))
    rows = " ".join([*taken, "All other mistakes # # #"])
    assert Page(shown).says(rows) == [4, 5, 6, 30, 20, 10, 9, 6, 2, 140, 140, 141]


def test_each_neighbour_is_named_by_what_it_does():
    systems = [Confusion(100 - fn, fp, fn, 900 - fp) for fn, fp in ((2, 90), (5.83, 40), (12, 20))]
    shown = Consequence("miss", *systems, 1000)
    page = Page(comparison(shown, Vocabulary.of(Wording()), systems[0]))
    assert "A: fewer misses Your rule B: fewer false alarms" in page.text
    assert page.says("lead to # misses and # false alarms") == [5.83, 40]


def test_two_sums_share_a_scale():
    most = {"missed_amount": 220_000, "false_alarm_amount": 40_000}
    scale = Pictures(list(most), Vocabulary.of(Wording(), Decision.of_flags(most)), most)
    assert "25.00%" in scale.picture("missed_amount", 55_000, "miss")
    assert "10.00%" in scale.picture("false_alarm_amount", 22_000, "alarm")
