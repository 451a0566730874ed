"""A search while it runs, for the owner."""

from collections.abc import Iterator

from elicitation.search.interviews import Interview, Turn
from elicitation.study.wording import Wording
from elicitation.views import words
from elicitation.views.boundary_chart import BoundaryChart
from elicitation.views.markup import Block, aside, heading, paragraph, when

HOW_IT_WORKS = paragraph(
    "The shaded area holds every system that these scores allow. Its upper edge holds the best: "
    "along it, fewer misses always mean more false alarms.\n\n"
    "What a miss costs you in false alarms is the angle of a line that touches this edge. Each "
    "question is two systems on a line of some angle, so your choice says whether yours is steeper "
    "or flatter. That halves the range, and a slip is outvoted by the answers that follow. The "
    "last three questions only check the result."
)


def so_far(interview: Interview, turn: Turn, wording: Wording) -> Iterator[Block]:
    boundary, question = interview.boundaries[turn.leg], turn.question
    estimate = interview.estimates[turn.leg]
    picture = BoundaryChart({None: boundary}, wording, question.first.total)
    picture.angles("Your line lies in here", boundary, *estimate.interval)
    yield heading("The search so far")
    worth = f"{wording.miss.one} is worth {words.span(*estimate.interval)}"
    known = when(interview.replies(), f"One {worth} {wording.false_alarm.many}. ")
    yield aside(f"{known}Invited experts do not see this part.")
    yield picture.mark("System A", question.first).mark("System B", question.second).draw(True, 360)
