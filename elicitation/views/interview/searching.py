"""A search while it runs, for the owner. An invited expert would be steered by it."""

from collections.abc import Iterator

from elicitation.search.interview import Interview
from elicitation.study.wording import Vocabulary
from elicitation.views.geometry.replay import replay
from elicitation.views.kit import words
from elicitation.views.kit.markup import Block, aside, paragraph

_ONE_RATIO = (
    "The shaded area holds every system that these scores allow. What a miss costs you in false "
    "alarms is the angle of a line that touches its edge. Each pair lies on a chord of some angle, "
    "so your choice says on which side yours is. The questions stop when the angles that are left "
    "all give much the same rule."
)
_MANY_COSTS = (
    "Each pair differs in two things only, so your choice says which of the two weighs more with "
    "you. The next pair is about the two whose weights could still change the rule most. The "
    "questions stop when more answers would hardly change it, and what never matters is never "
    "asked about."
)


def so_far(interview: Interview, vocabulary: Vocabulary) -> Iterator[Block]:
    """The estimate as it stands, its picture if there is one cost ratio, and how it is found."""
    if interview.plan.boundary is not None:
        yield replay(interview, vocabulary.wording, live=True)
    if interview.answered:
        yield from map(
            paragraph, words.elicited_costs(interview.elicited.relative_costs, vocabulary)
        )
    how = _MANY_COSTS if interview.plan.boundary is None else _ONE_RATIO
    yield aside(f"{how} Invited experts do not see this part.")
