"""What the front page says and shows."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache

from markupsafe import Markup

from elicitation.storage.store import Listed
from elicitation.study.examples import EXAMPLES, FIRST
from elicitation.views.geometry import population
from elicitation.views.kit.markup import paragraph, table, tag, title


def promise() -> Iterator[Markup]:
    yield title("Which mistake is worse, and by how much?")
    yield paragraph(
        "Bring a table of past cases, and choose between a few pairs of systems. It needs no "
        "statistics. ",
        tag("b", "You leave with"),
        " what each mistake costs you, the best rule for those costs, and a report to sign.",
    )


@cache
def the_idea() -> Markup:
    """The linked picture, on made-up cases in the words of the first example."""
    return population.linked_picture(EXAMPLES[FIRST].wording, ratio=3).draw()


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
