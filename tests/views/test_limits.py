"""A limit as an expert types it."""

import pytest

from elicitation.errors import InputError
from elicitation.search.interview import LimitOption, LimitQuestion
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.interview import limits

MISSES, FLAGGED = LimitOption("miss", 47, 233), LimitOption("flagged", 900, 10_000)
QUESTION = LimitQuestion((MISSES, FLAGGED))


@pytest.mark.parametrize(
    ("typed", "option", "at_most", "said"),
    [
        ("220", MISSES, 13, "At least 220 of the 233 found"),
        ("95 %", MISSES, 0.05 * 233, "At least 222 of the 233 found"),
        ("1,500", FLAGGED, 1500, "At most 1,500 cases to follow up"),
        ("7,5%", FLAGGED, 750, "At most 750 cases to follow up"),
    ],
)
def test_a_number_or_a_percentage(typed, option, at_most, said):
    limit = limits.read(typed, QUESTION, option)
    assert limit.at_most == pytest.approx(at_most)
    assert limits.stated(QUESTION, limit, Vocabulary.of(Wording())) == said


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("95", "95 of the 233 is only 41%"), ("234", "only 233"), ("most", "whole number")],
)
def test_what_cannot_be_meant(typed, cause):
    with pytest.raises(InputError, match=cause):
        limits.read(typed, QUESTION, MISSES)
