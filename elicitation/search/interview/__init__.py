"""A whole interview: a plan of what to ask, and a log of what was shown and answered."""

from elicitation.search.interview.conclusion import Conclusion, Elicited, RelativeCost
from elicitation.search.interview.interview import Interview, Narrowing
from elicitation.search.interview.last_screen import Consequence, Verdict
from elicitation.search.interview.log import InterviewLog, Reply, Request, Step
from elicitation.search.interview.plan import Plan
from elicitation.search.interview.turns import (
    NO_LIMIT,
    LimitOption,
    LimitQuestion,
    Picked,
    Response,
    Shortlist,
    Stage,
    StatedLimit,
    Turn,
)

__all__ = [
    "NO_LIMIT",
    "Conclusion",
    "Consequence",
    "Elicited",
    "Interview",
    "InterviewLog",
    "LimitOption",
    "LimitQuestion",
    "Narrowing",
    "Picked",
    "Plan",
    "RelativeCost",
    "Reply",
    "Request",
    "Response",
    "Shortlist",
    "Stage",
    "StatedLimit",
    "Step",
    "Turn",
    "Verdict",
]
