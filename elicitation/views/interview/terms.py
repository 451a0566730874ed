"""The words in which an interview speaks of harms."""

from markupsafe import Markup

from elicitation.search.cost_pairs import sums_of
from elicitation.search.questions import FLAGGED, System, harms_of
from elicitation.study.wording import Noun, Vocabulary
from elicitation.views.kit import numerals
from elicitation.views.kit.markup import tag
from metrics.decisions.decision import Harm
from metrics.quantity import RAN_SHORT


def sums(vocabulary: Vocabulary) -> set[Harm]:
    """The harms that are sums, such as money lost. Every other harm counts cases."""
    return sums_of(vocabulary.decision).keys() - {RAN_SHORT}


def told(system: System, vocabulary: Vocabulary) -> dict[Harm, float]:
    """A system's harms. Where each label's misses are told, those of any label add nothing."""
    repeated = "miss" if vocabulary.decision.labels and not vocabulary.known.get("miss", 1) else ""
    return {harm: size for harm, size in harms_of(system).items() if harm != repeated}


def noun(harm: Harm, vocabulary: Vocabulary) -> Noun:
    if harm == FLAGGED:
        case = vocabulary.wording.case
        return Noun(f"{case.one} to follow up", f"{case.many} to follow up")
    return vocabulary.harms[harm]


def has_no_unit(name: Noun) -> bool:
    """Whether it names an amount by its column alone, as in "500 of “size” in misses"."""
    return name.many.startswith("of ")


def count(size: float, name: Noun) -> str:
    """
    >>> count(1200, Noun("miss", "misses")), count(5.83, Noun("miss", "misses"))
    ('1,200 misses', '5.8 misses')
    """
    figure = numerals.amount(size)
    return f"{figure} {name.one if figure == '1' else name.many}"


def less(name: Noun) -> str:
    return f"{'less' if has_no_unit(name) else 'fewer'} {name.many}"


def figure(harm: Harm, size: float) -> Markup:
    """A number that says which harm it measures."""
    name = "-".join(map(str, harm)) if isinstance(harm, tuple) else harm
    return tag("b", numerals.amount(size), data_harm=name)


def counted(harm: Harm, size: float, vocabulary: Vocabulary) -> Markup:
    return figure(harm, size) + f" {vocabulary.harms[harm].after(size)}"
