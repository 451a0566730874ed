"""What it costs to be sure of a limit, against figures worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.kit.words import margin_in_words
from metrics import Constraints
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.tally import Tally


def test_a_floor_on_recall():
    sure, on_average, with_more = (
        Tally.of_counts([[800 - false_alarms, false_alarms], [misses, 200 - misses]])
        for false_alarms, misses in [(360, 6), (300, 10), (325, 8)]
    )
    (limit,) = Constraints(recall_at_least=0.95).limits(PASS_OR_FLAG)
    margin = SafetyMargin(0.95, limit, 0.97, sure, on_average, 1000, with_more)
    assert margin_in_words(margin, Vocabulary.of(Wording()), 1000) == [
        "To be 95% sure of finding 95%, it aims at 97%.",
        "That costs 60 more false alarms in 1,000; with 1,000 cases that are positive it would cost 25.",  # noqa: E501
    ]


@pytest.mark.parametrize(
    ("bound", "said"),
    [
        ({"impact_ratio_at_least": 0.8}, "an impact ratio of 0.8, it aims at 0.9."),
        ({"recall_gap_at_most": 0.1}, "a gap in recall under 10%, it aims at 5%."),
    ],
)
def test_a_limit_between_groups(bound, said):
    decision = replace(PASS_OR_FLAG, groups=("a", "b"))
    flagged, member = np.repeat([0, 1, 0, 1], [50, 50, 45, 55]), np.repeat([0, 1], 100)
    tally = Tally.of(np.ones(200, int), flagged, decision, member=member)
    (limit,) = Constraints(**bound).limits(decision)
    margin = SafetyMargin(0.95, limit, limit.bound, tally, tally, 1000, tally)
    words = margin_in_words(margin, Vocabulary.of(Wording(), decision), 1000)
    assert words == [f"To be 95% sure of {said}"]
