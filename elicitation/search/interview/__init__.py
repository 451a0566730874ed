"""A whole interview: a plan of what to ask, and a log of what was shown and answered."""

from elicitation.search.interview.cost_plan import CostPlan
from elicitation.search.interview.elicited import Elicited, Worth
from elicitation.search.interview.fixed_plan import FixedPlan
from elicitation.search.interview.interview import Interview, Plan
from elicitation.search.interview.log import (
    InterviewLog,
    Reply,
    Request,
    Response,
    Stage,
    Step,
    Turn,
)
from elicitation.search.interview.prompts import (
    NO_LIMIT,
    Consequence,
    Limit,
    LimitOption,
    LimitQuestion,
    Verdict,
)
from elicitation.search.interview.ratio_plan import RatioPlan

__all__ = [
    "NO_LIMIT",
    "Consequence",
    "CostPlan",
    "Elicited",
    "FixedPlan",
    "Interview",
    "InterviewLog",
    "Limit",
    "LimitOption",
    "LimitQuestion",
    "Plan",
    "RatioPlan",
    "Reply",
    "Request",
    "Response",
    "Stage",
    "Step",
    "Turn",
    "Verdict",
    "Worth",
]
