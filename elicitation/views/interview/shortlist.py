"""The questions about several mistakes at once: which is the worst, and is any far worse?"""

from string import ascii_uppercase

from markupsafe import Markup

from elicitation.search.interview import Picked, Shortlist, Stage, Turn
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import terms
from elicitation.views.kit.markup import aside, paragraph, tag

NONE_STANDS_OUT = "No, none stands out"
GRAVEST = paragraph(
    "Some mistakes are in a class of their own. Mark any that you would call about ten times as "
    "bad as most of the others, or worse."
)


def choices(shortlist: Shortlist) -> dict[Picked, str]:
    letters = zip(shortlist.sizes, ascii_uppercase, strict=False)
    return {Picked((harm,)): letter for harm, letter in letters}


def options(shortlist: Shortlist, vocabulary: Vocabulary) -> Markup:
    items = (
        tag("li", terms.counted(harm, size, vocabulary)) for harm, size in shortlist.sizes.items()
    )
    said = aside("Weigh how bad each mistake is, and how many there are of it.")
    return tag("ol", *items, type="A", kind="shortlist") + said


def asked(turn: Turn, vocabulary: Vocabulary) -> str:
    """The question, for the record."""
    if turn.stage is Stage.GRAVEST:
        return "Is any mistake far worse than the rest?"
    sizes = turn.question.sizes.items()
    listed = "; ".join(terms.count(size, vocabulary.harms[harm]) for harm, size in sizes)
    return f"Which is worst? {listed}"


def answered(picked: Picked, vocabulary: Vocabulary) -> str:
    return "; ".join(vocabulary.harms[harm].heading for harm in picked.harms) or "None"
