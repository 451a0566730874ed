"""A study's things in the domain's own words."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from elicitation.errors import InputError
from elicitation.tables import Column, quoted
from metrics.decisions.decision import GAP, PASS_OR_FLAG, Decision, Harm

LONGEST_NAME, LONGEST_TEXT = 200, 2000


def checked(text: str, what: str, longest: int = LONGEST_NAME, required: bool = False) -> str:
    """The text without padding or NUL, which PostgreSQL cannot hold, if its length is allowed."""
    text = text.replace("\0", "").strip()
    if len(text) > longest:
        raise InputError(f"{what} has {len(text):,} characters.", f"Shorten it to {longest:,}.")
    if required and not text:
        raise InputError(f"{what} is empty.", "Fill it in.")
    return text


@dataclass(frozen=True)
class Noun:
    one: str
    many: str

    @classmethod
    def guess(cls, one: str) -> Noun:
        """With its likely plural.

        >>> [Noun.guess(one).many for one in ("unneeded biopsy", "loss", "call to a customer")]
        ['unneeded biopsies', 'losses', 'calls to a customer']
        """
        head = re.split(r" (?:to|of|for|in|on|who|that|with|\w+ed|sent|taken|lost)\b", one)[0]
        ending = "es" if re.search(r"(s|x|z|ch|sh)$", head) else "s"
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", head) + ending
        return cls(one, plural + one[len(head) :])

    @property
    def heading(self) -> str:
        return self.many[:1].upper() + self.many[1:]

    def after(self, number: float) -> str:
        return self.one if number == 1 else self.many

    def count(self, number: float, between: str = "") -> str:
        """
        >>> Noun("miss", "misses").count(1, "fewer"), Noun("miss", "misses").count(1200)
        ('1 fewer miss', '1,200 misses')
        """
        return " ".join(filter(None, (f"{number:,.0f}", between, self.after(round(number)))))


@dataclass(frozen=True)
class Actions:
    """What is done with a case, as verbs: "approve", "refer" and "decline"."""

    passing: str = "pass"
    reviewing: str = "review"
    flagging: str = "flag"


@dataclass(frozen=True)
class Wording:
    """`condition` finishes the sentence "Out of 1,000 patients, 373 …".

    `missed_amount` is what one unit of the amount at stake is called once it is lost, such as "euro
    lost". Without it, and without `classes`, the table's own names are used.
    """

    title: str = "Untitled study"
    case: Noun = Noun("case", "cases")
    condition: str = "are positive"
    miss: Noun = Noun("miss", "misses")
    false_alarm: Noun = Noun("false alarm", "false alarms")
    introduction: str = ""
    review: Noun = Noun("review", "reviews")
    missed_amount: Noun | None = None
    actions: Actions = Actions()
    classes: tuple[str, ...] = ()

    def check(self) -> None:
        nouns = {"a case": self.case, "a miss": self.miss, "a false alarm": self.false_alarm}
        nouns["a review"] = self.review
        if self.missed_amount:
            nouns["the amount"] = self.missed_amount
        for word in (*astuple(self.actions), *self.classes):
            checked(word, "The word for an action or a class", required=True)
        for what, names in {"classes": self.classes, "actions": astuple(self.actions)}.items():
            if len(set(names)) < len(names):
                raise InputError(f"Two {what} have the same name.", "Give each its own.")
        for what, noun in nouns.items():
            checked(noun.one, f"The word for {what}", required=True)
            checked(noun.many, f"The plural for {what}", required=True)
        checked(self.title, "The title", required=True)
        checked(self.condition, "The condition", required=True)
        checked(self.introduction, "The introduction", LONGEST_TEXT)

    @classmethod
    def guess(cls, title: str, target: str, positive: Sequence[str]) -> Wording:
        values = " or ".join(f"“{value[:30]}”" for value in positive[:3])
        condition = f"have {target[:60]} {values}" if positive else cls.condition
        return cls(title[:LONGEST_NAME], condition=condition, miss=Noun.guess("missed case"))

    def class_names(self, labels: Sequence[str]) -> tuple[str, ...]:
        """What the classes with these labels in the table are called."""
        return self.classes if len(self.classes) == len(labels) else tuple(labels)

    def mistake(self, true: str, taken: str) -> Noun:
        """Taking one of many classes for another."""
        one, many = (f"“{true}” {case} taken for “{taken}”" for case in astuple(self.case))
        return Noun(one, many)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What the owner calls each class, action and harm of one decision. Every view reads this.

    `column_of` gives a column by its name, so that a threshold is spelled as its cells are.

    >>> words = Vocabulary.of(Wording(actions=Actions("approve", "refer", "decline")))
    >>> words.actions, words.harms["miss"].many
    (('approve', 'decline'), 'misses')
    """

    wording: Wording
    decision: Decision
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    harms: dict[Harm, Noun]
    column_of: Callable[[str], Column] | None = None

    @classmethod
    def of(
        cls,
        wording: Wording,
        decision: Decision = PASS_OR_FLAG,
        labels: Sequence[str] = (),
        amount_columns: Mapping[Any, str] | None = None,
        column_of: Callable[[str], Column] | None = None,
    ) -> Vocabulary:
        """`labels` are the classes as the table spells them."""
        classes = wording.class_names(labels)
        verbs = dict(zip(("pass", "review", "flag"), astuple(wording.actions), strict=True))
        named = {"miss": wording.miss, "false_alarm": wording.false_alarm, "review": wording.review}

        def noun(harm: Harm) -> Noun:
            if isinstance(harm, tuple):
                return wording.mistake(classes[harm[0]], classes[harm[1]])
            if harm == GAP:
                case, favourable = wording.case, actions[decision.favourable]
                more = f"more to {favourable} for the groups to be level"
                return Noun(f"{case.one} {more}", f"{case.many} {more}")
            if harm not in decision.amounts:
                return named.get(harm) or Noun.guess(harm.replace("_", " "))
            if harm == "missed_amount" and wording.missed_amount:
                return wording.missed_amount
            column = quoted((amount_columns or {}).get(harm, "amount"))
            cases = noun(decision.amounts[harm]).many
            return Noun(f"unit of {column} in {cases}", f"of {column} in {cases}")

        actions = tuple(verbs.get(action, action) for action in decision.actions)
        harms = {harm: noun(harm) for harm in decision.harms}
        return cls(
            wording,
            decision,
            classes,
            classes if decision.classes > 2 else actions,
            harms,
            column_of,
        )
