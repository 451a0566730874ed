"""The owner's own scores: their columns, their cells, and the claim that they are chances."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from elicitation.errors import InputError
from elicitation.study.data.cases import examine
from elicitation.study.data.role_columns import require_probabilities
from elicitation.study.data.score_columns import guess_scores, in_class_order
from elicitation.study.data.settings import Settings
from elicitation.tables import Kind, read_table
from tests.studies import csv, patients, scored

CLASSES = ("not_urgent", "soon", "urgent")
COLUMNS = (".pred_Urgent", "p_not urgent", "SOON")


def queue(rows=800):
    """Three classes, each drawn with the chance in its column."""
    rng = np.random.default_rng(0)
    chances = softmax(rng.normal(0, 1.5, (rows, 3)), axis=1)
    drawn = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    frame = pd.DataFrame(chances[:, [2, 0, 1]].round(3), columns=COLUMNS)
    return frame.assign(need=np.array(CLASSES)[drawn])


def warnings_of(frame, *target, **settings):
    return " ".join(map(str, scored(frame, *target, **settings).summary.warnings))


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (CLASSES, ("not_urgent", "soon", "urgent")),
        (CLASSES, ("probNotUrgent", "probSoon", "probUrgent")),
        (CLASSES, ("P(not.urgent)", "P(soon)", "P(URGENT)")),
        (CLASSES, ("not_urgent_score", "soonScore", "need_urgent_PREDICTION")),
        (("0", "1", "10"), ("class_0_prob", "class_1_prob", "class_10_prob")),
        (("0", "1", "10"), ("p0", "p1", "p10")),
        (("0", "1", "2"), ("p_0.0", "p_1.0", "p_2.0")),
        (("-1", "0", "1"), ("p_-1", "p_0", "p_1")),
        (("A", "A+", "A-"), ("p_a", "p_a+", "p_a-")),
    ],
)
def test_columns_are_matched_by_the_class_in_their_names(classes, names):
    assert in_class_order(names[::-1], classes) == names


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("p_soon", "p_urgent"), "there is none for “not_urgent”"),
        (("p_soon", "p_not_urgent", "p_semiurgent"), "no class is named by “p_semiurgent”"),
        (("a_soon", "b_soon", "urgent", "not_urgent"), "“a_soon”, “b_soon” each name “soon”"),
    ],
)
def test_columns_that_do_not_match_are_refused_with_the_names(names, words):
    with pytest.raises(InputError, match=words):
        in_class_order(names, CLASSES)


def test_many_classes_keep_their_raw_scores_in_class_order():
    frame = queue()
    frame[list(COLUMNS)] = np.log(frame[list(COLUMNS)] + 0.001).round(3)
    found = scored(frame, "need", scores=COLUMNS)
    in_order = ["p_not urgent", "SOON", ".pred_Urgent"]
    assert list(found.summary.settings.scores) == in_order
    assert np.array_equal(found.scored.values, frame[in_order])
    held = np.bincount(found.scored.y, found.scored.held_out)
    assert held.tolist() == (frame.need.value_counts().sort_index() // 4).tolist()
    assert found.summary.warnings == ()


def test_score_columns_are_guessed():
    table = read_table(csv(queue().assign(risk=np.linspace(0, 1, 800))))
    assert guess_scores(table, CLASSES) == ("p_not urgent", "SOON", ".pred_Urgent")
    assert guess_scores(table, (*CLASSES, "never")) == ()
    assert guess_scores(table, ("not urgent", "urgent")) == (".pred_Urgent", "risk")


def test_chances_outside_0_to_1_are_refused_by_name():
    frame = patients()
    frame.loc[3, "risk"] = 1.2
    with pytest.raises(InputError, match=r"on line 5 the score in “risk” is 1\.2\."):
        scored(frame, scores=("risk",), probabilities=True)


def test_chances_must_add_up_within_rounding():
    names, lines = ["a", "b", "c"], np.array([2, 3])
    require_probabilities(np.array([[0.33, 0.33, 0.33], [0.2, np.nan, 0.1]]), names, lines)
    require_probabilities(np.array([[0.3, 0.3, 0.3], [1, 0, 0]]), names, lines)
    with pytest.raises(InputError, match=r"on line 3 those in “a”, “b”, “c” add up to 0\.97"):
        require_probabilities(np.array([[0.33, 0.33, 0.34], [0.33, 0.33, 0.31]]), names, lines)
    frame = queue().assign(SOON=lambda frame: frame.SOON / 2)
    with pytest.raises(InputError, match="add up to"):
        scored(frame, "need", scores=COLUMNS, probabilities=True)


def test_true_chances_draw_no_warning():
    frame, chances = patients(4000), {"scores": ("risk",), "probabilities": True}
    assert "contradict" not in warnings_of(frame, **chances)
    assert "contradict" not in warnings_of(queue(), "need", scores=COLUMNS, probabilities=True)
    turned = frame.assign(risk=(1 - frame.risk).round(4))
    assert "contradict" not in warnings_of(turned, reverse=("risk",), **chances)
    fewer_well = frame[(frame.ill == "yes") | (frame.index % 3 == 0)]
    assert "contradict" in warnings_of(fewer_well, **chances)
    prevalence = (frame.ill == "yes").mean()
    assert "contradict" not in warnings_of(fewer_well, prevalence=prevalence, **chances)


def test_contradicted_chances_are_shown_beside_the_outcomes():
    counts = {"p": [0.1, 0.1, 0.8, 0.8], "ill": [1, 0, 1, 0], "n": [300, 700, 800, 200]}
    said = warnings_of(pd.DataFrame(counts), scores=("p",), weight="n", probabilities=True)
    assert "in “p”: where these average 10%, 30% of cases have “1”" in said


def test_probabilities_that_rounding_put_past_0_or_1_are_clipped():
    frame = patients()
    frame.loc[:1, "risk"] = 1.0000001, -2e-9
    assert scored(frame, scores=("risk",), probabilities=True).scored.values[:2, 0].tolist() == [
        1,
        0,
    ]


def test_the_score_column_of_a_class_with_no_rows_is_guessed_too():
    frame = queue().rename(columns=dict(zip(COLUMNS, ("p_c", "p_a", "p_b"), strict=True)))
    frame = frame.assign(p_a=frame.p_a / 2, p_d=frame.p_a / 2)
    assert guess_scores(read_table(csv(frame)), "abc") == ("p_a", "p_b", "p_c", "p_d")
    assert guess_scores(read_table(csv(frame.assign(p_d=frame.p_b))), "abc") == (
        "p_a",
        "p_b",
        "p_c",
    )


def test_cells_that_are_no_numbers_are_left_out_only_if_their_outcomes_are_like_the_rest():
    frame, settings = patients(), Settings("ill", ("yes",), ("risk",))

    def examined(unread):
        marked = frame.assign(risk=frame.risk.astype(str).mask(unread, "high"))
        return examine(read_table(csv(marked), kinds={"risk": Kind.NUMBER}), settings)

    cases = examined(frame.index % 10 == 0)
    assert cases.warnings[0].text.startswith("Left out 60 rows with no score in “risk” (“high”, on")
    with pytest.raises(InputError, match=r"not numbers \(“high”, on .*differ in outcome"):
        examined(frame.risk > frame.risk.quantile(0.9))


def test_several_scores_are_said_to_do_better_together_only_if_they_do():
    rng = np.random.default_rng(0)
    harms, noise = rng.random((2000, 3)) < 0.1, rng.normal(size=(2000, 3))
    ill, names = harms.any(axis=1), ("a", "b", "c")
    one_for_each_harm = pd.DataFrame(2.5 * harms + noise, columns=names).assign(ill=ill)
    summary = scored(one_for_each_harm, scores=names).summary
    assert "A rule uses one of the 3 scores" in summary.notes[-1].text
    assert "Combined, the 3 scores do clearly better" in summary.warnings[-1].text

    best = 1.5 * ill + noise[:, 0]
    noisier_copies = pd.DataFrame(
        {"a": best, "b": best + noise[:, 1], "c": noise[:, 2], "ill": ill}
    )
    assert "Combined" not in warnings_of(noisier_copies, scores=names)


def test_a_nearly_perfect_model_or_score_is_questioned():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 2)), columns=["owed", "paid"])
    exact = frame.assign(ill=frame.owed > frame.paid, gap=frame.owed - frame.paid)
    assert "some columns together give away" in warnings_of(
        exact, ignore=("gap",), model="logistic"
    )
    assert "The scores nearly give away" in warnings_of(exact, scores=("gap",))
    noisy = frame.assign(ill=frame.owed + rng.normal(0, 0.4, 600) > frame.paid)
    assert "give away" not in warnings_of(noisy, model="logistic")
