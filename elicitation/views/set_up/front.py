"""What the front page says and shows."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from markupsafe import Markup

from elicitation.search.questions import Question
from elicitation.storage.store import Listed
from elicitation.study.wording import Noun, Wording
from elicitation.views.interview import cards
from elicitation.views.kit.markup import paragraph, table, tag, title
from metrics import Confusion

_WORDING = Wording(
    case=Noun.guess("patient"),
    condition="have cancer",
    miss=Noun.guess("missed cancer"),
    false_alarm=Noun.guess("unneeded biopsy"),
)
_QUESTION = Question(Confusion(tp=47, fp=45, fn=3, tn=905), Confusion(tp=42, fp=15, fn=8, tn=935))


def promise() -> Iterator[Markup]:
    yield title("Which mistake is worse, and by how much?")
    yield paragraph(
        "Bring a table of past cases, and choose between a few pairs of systems. "
        "It needs no statistics."
    )
    yield paragraph(
        tag("b", "You leave with"),
        " what each mistake costs you, the best rule for those costs, and a report to sign.",
    )


def a_question() -> Markup:
    """A picture of a question, on made-up counts."""
    caption = tag("figcaption", "A question looks like this: which would you rather use?")
    return tag("figure", caption, cards.cards(_QUESTION, _WORDING), kind="specimen")


def studies(listed: Sequence[Listed]) -> Markup:
    rows = (
        [
            tag("a", study.title, href=f"?study={study.token}"),
            f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}",
            f"{study.answers:,}",
        ]
        for study in listed
    )
    return tag("div", table("Studies", ["Study", "Made", "Answers"], rows), kind="studies")
