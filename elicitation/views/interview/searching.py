"""A search while it runs, for the owner. An invited expert would be steered by it."""

from collections.abc import Iterator

from markupsafe import Markup

from elicitation.search.interview import FixedPlan, Interview, RatioPlan, Turn
from elicitation.search.questions import Question
from elicitation.views.geometry.boundary_chart import BoundaryChart
from elicitation.views.interview.terms import Terms
from elicitation.views.kit import words
from elicitation.views.kit.markup import Block, aside, paragraph

_ONE_RATIO = (
    "The shaded area holds every system that these scores allow. Its upper edge holds the best: "
    "along it, fewer misses always mean more false alarms.\n\n"
    "What a miss costs you in false alarms is the angle of a line that touches this edge. Each "
    "question is two systems on a line of some angle, so your choice says whether yours is steeper "
    "or flatter. A slip is outvoted by the answers that follow. The questions stop when the angles "
    "that are left all give much the same rule, and the last few only check the result."
)
_MANY_COSTS = (
    "Each pair differs in two things only, so your choice says which of the two weighs more with "
    "you. The next pair is about the two whose weights could still change the rule most. The "
    "questions stop when more answers would hardly change it, and what never matters is never "
    "asked about."
)


def has_boundary(interview: Interview) -> bool:
    return isinstance(interview.plan, FixedPlan | RatioPlan)


def how_it_works(interview: Interview) -> Markup:
    return paragraph(_ONE_RATIO if has_boundary(interview) else _MANY_COSTS)


def so_far(interview: Interview, turn: Turn, terms: Terms) -> Iterator[Block]:
    """The estimate as it stands, and for a pair on a boundary its picture."""
    worths, plan, question = interview.elicited.worths, interview.plan, turn.question
    if interview.answered:
        yield from map(paragraph, words.worths(worths, terms.harms))
    yield aside("Invited experts do not see this part.")
    if not (isinstance(plan, FixedPlan | RatioPlan) and isinstance(question, Question)):
        return
    boundary = plan.boundary if isinstance(plan, RatioPlan) else plan.boundaries[turn.leg]
    wording = terms.on_leg(interview, turn.leg).wording
    picture = BoundaryChart({None: boundary}, wording, question.first.total)
    picture.angles("Your line lies in here", boundary, *worths[turn.leg].interval)
    yield picture.mark("System A", question.first).mark("System B", question.second).draw(True, 360)
