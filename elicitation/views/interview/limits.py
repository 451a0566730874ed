"""The follow-up to "neither is acceptable": what is there too much of, and how much would do?

A limit is always stored as "at most so much of a harm". Misses in a yes-or-no decision are asked
about the other way round, as people hold them: how many must be found?
"""

import math
import re

from elicitation.errors import InputError
from elicitation.search.interview import LimitOption, LimitQuestion, StatedLimit
from elicitation.search.questions import FLAGGED
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import terms
from elicitation.views.kit import numerals

_NUMBER = re.compile(r"(\d{1,3}(?:[, ]\d{3})+|\d{1,15})|(\d{1,3}(?:[.,]\d{1,2})?) ?%")


def trouble(option: LimitOption, vocabulary: Vocabulary) -> str:
    """What the expert may be objecting to."""
    return f"Too {_so_much(option, vocabulary)}"


def ask(question: LimitQuestion, option: LimitOption, vocabulary: Vocabulary) -> tuple[str, str]:
    """The question, and what the systems that were turned down did."""
    out_of, wording = numerals.amount(option.out_of), vocabulary.wording
    if _is_floor(question, option):
        found = numerals.amount(option.out_of - option.shown)
        return (
            f"How many of the {out_of} who {wording.condition} must be found, at least?",
            f"What you turned down found {found} at best.",
        )
    shown = numerals.amount(option.shown)
    if option.harm == FLAGGED:
        return (
            f"Out of {wording.case.count(option.out_of)}, how many can be followed up, at most?",
            f"That counts all whom the system picks out, rightly or not. What you turned down "
            f"picked out {shown} or more.",
        )
    return (
        f"How {_so_much(option, vocabulary)} could you accept, at most?",
        f"What you turned down had {shown} or more, of a possible {out_of}.",
    )


def field_label(question: LimitQuestion, option: LimitOption) -> str:
    return "At least" if _is_floor(question, option) else "At most"


def read(
    typed: str, question: LimitQuestion, option: LimitOption, tightest: int = 0
) -> StatedLimit:
    """The limit that was typed, as a whole number or a percentage, and no less than `tightest`.

    >>> misses, flagged = LimitOption("miss", 30, 370), LimitOption("flagged", 400, 1000)
    >>> read("95%", LimitQuestion((misses, flagged)), misses)
    StatedLimit(harm='miss', at_most=18.5)
    """
    floor, out_of = _is_floor(question, option), numerals.amount(option.out_of)
    if not (match := _NUMBER.fullmatch(typed.strip())):
        example = numerals.about(option.out_of - option.shown if floor else option.shown)
        raise InputError(f"Type a whole number, such as {example}, or a percentage.")
    if match[1]:
        number: float = int(re.sub(r"\D", "", match[1]))
        if floor:
            _require_no_percentage(number, option)
    else:  # It stays exact, so that the result speaks of 95% and not of 95.3%.
        number = round(float(match[2].replace(",", ".")) / 100 * option.out_of, 6)
    if number > option.out_of:
        raise InputError(f"There are only {out_of} in all.", "Type a smaller number.")
    limit = StatedLimit(option.harm, option.out_of - number if floor else number)
    if limit.at_most < tightest:
        best = option.out_of - tightest if floor else tightest
        raise InputError(
            "On these data, no system can be relied on to do that, along with any other limit.",
            f"Type {numerals.amount(best)} or {'fewer' if floor else 'more'}.",
        )
    return limit


def supported(question: LimitQuestion, option: LimitOption, tightest: int) -> str:
    """How far a limit can go, as a sentence to append, if that is not all the way."""
    if _is_floor(question, option):
        best = f"at most {numerals.amount(option.out_of - tightest)}"
    else:
        best = f"no less than {numerals.amount(tightest)}"
    return f" The data can vouch for {best}." if tightest else ""


def _require_no_percentage(floor: float, option: LimitOption) -> None:
    """A count such as 95 that asks for less than was turned down may well lack its sign."""
    if 50 <= floor <= min(100, option.out_of - option.shown) and option.out_of > 100:
        share = numerals.percent(floor / option.out_of)
        raise InputError(
            f"{floor} of the {numerals.amount(option.out_of)} is only {share}.",
            f"If you mean that, type {share}. Otherwise type {floor}%.",
        )


def stated(question: LimitQuestion, limit: StatedLimit, vocabulary: Vocabulary) -> str:
    """A limit, the way round in which it was asked for."""
    option = question.option(limit.harm)
    if option is None:
        return "No limit"
    if _is_floor(question, option):
        found = numerals.amount(math.ceil(round(option.out_of - limit.at_most, 6)))
        return f"At least {found} of the {numerals.amount(option.out_of)} found"
    is_sum = option.harm in terms.sums(vocabulary)
    most = limit.at_most if is_sum else math.floor(limit.at_most)
    if most == 0 and not is_sum:
        return f"No {terms.noun(option.harm, vocabulary).many}"
    return f"At most {terms.count(most, terms.noun(option.harm, vocabulary))}"


def _so_much(option: LimitOption, vocabulary: Vocabulary) -> str:
    name = terms.noun(option.harm, vocabulary)
    return f"{'much' if terms.has_no_unit(name) else 'many'} {name.many}"


def _is_floor(question: LimitQuestion, option: LimitOption) -> bool:
    return option.harm == "miss" and question.option(FLAGGED) is not None
