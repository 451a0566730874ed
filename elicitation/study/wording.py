"""A study's things in the domain's own words."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from elicitation.errors import InputError
from elicitation.study.data.actions import label_of
from elicitation.study.data.target import label_key
from elicitation.tables import Column, quoted
from metrics.decisions.decision import GAP, PASS_OR_FLAG, Decision, Harm, HarmSpec
from metrics.quantity import RAN_SHORT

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

        >>> [Noun.guess(one).many for one in ("unneeded biopsy", "loss", "loaf thrown away")]
        ['unneeded biopsies', 'losses', 'loaves thrown away']
        """
        after = r"to|of|for|in|on|who|that|with|\w+ed|sent|taken|lost|short|too|thrown|left|over"
        head = re.split(rf" (?:{after})\b", one)[0]
        ending = "es" if re.search(r"(s|x|z|ch|sh)$", head) else "s"
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(?<=oa|al|el)f$", "ve", head)) + ending
        return cls(one, plural + one[len(head) :])

    @property
    def heading(self) -> str:
        return self.many[:1].upper() + self.many[1:]

    def followed_by(self, words: str) -> Noun:
        return Noun(f"{self.one} {words}", f"{self.many} {words}")

    def after(self, number: float) -> str:
        return self.one if number == 1 else self.many

    def count(self, number: float, between: str = "") -> str:
        """
        >>> Noun("miss", "misses").count(1, "fewer"), Noun("miss", "misses").count(1200)
        ('1 fewer miss', '1,200 misses')
        """
        return " ".join(filter(None, (f"{number:,.0f}", between, self.after(round(number)))))


_UNITS = dict.fromkeys(["miss", "missed case"], Noun("unit short", "units short"))
_UNITS["false alarm"] = Noun("unit left over", "units left over")
"""What the default nouns become where the harms are units of a quantity."""


@dataclass(frozen=True)
class Actions:
    """Verbs such as "approve", "refer" and "decline". A quantity has only the last, as "bake"."""

    passing: str = "pass"
    reviewing: str = "review"
    flagging: str = "flag"


@dataclass(frozen=True)
class Wording:
    """`condition` finishes the sentence "Out of 1,000 patients, 373 …".

    `missed_amount` is what one unit of the amount at stake is called once it is lost, such as "euro
    lost". Without it, and without `classes`, the table's own names are used. `harms` holds
    the owner's nouns for any further harms.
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
    harms: tuple[tuple[str, Noun], ...] = ()

    def check(self) -> None:
        nouns = {"a case": self.case, "a miss": self.miss, "a false alarm": self.false_alarm}
        nouns["a review"] = self.review
        nouns |= {quoted(harm): noun for harm, noun in self.harms}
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
    Counts are shown out of `total` cases, and `known` holds the costs that the owner has stated.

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
    total: int = 1000
    known: Mapping[Harm, float] = field(default_factory=dict)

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
        classes, actions = wording.class_names(labels), decision.actions
        verbs = dict(zip(("pass", "review", "flag"), astuple(wording.actions), strict=True))
        if isinstance(actions[0], int):
            actions = classes
        elif decision.classes > 2:  # A cost table may spell a class in its own way.
            named = dict(zip(map(label_key, labels), classes, strict=True))
            actions = tuple(named.get(label_key(action), action) for action in actions)
        elif len(actions) == 1 and verbs["flag"] != "flag":
            actions = (verbs["flag"],)
        elif set(actions) <= set(verbs):
            actions = tuple(verbs[action] for action in actions)
        words = cls(wording, decision, classes, actions, {}, column_of)
        for spec in decision.specs:  # An amount comes after the harm that counts its cases.
            given = dict(wording.harms).get(str(spec.name))
            words.harms[spec.name] = given or words._noun(spec, amount_columns or {})
        return words

    def _noun(self, spec: HarmSpec, amount_columns: Mapping[Any, str]) -> Noun:
        wording, decision, harm = self.wording, self.decision, spec.name
        cases = wording.case.followed_by
        if harm == GAP:
            return cases(f"more to {self.actions[decision.favourable]} for the groups to be level")
        if harm in decision.labels:
            label = quoted(label_of(harm))
            return Noun(*(f"missed {label} {case}" for case in astuple(wording.case)))
        if harm == "missed_amount" and wording.missed_amount:
            return wording.missed_amount
        if harm == RAN_SHORT:
            return cases("that ran short")
        if spec.counted_by and spec.counted_by not in decision.harms:
            noun = getattr(wording, str(harm))
            return _UNITS.get(noun.one, noun)
        if spec.counted_by:
            column = quoted(amount_columns.get(harm, "amount"))
            counted = self.harms[spec.counted_by].many
            return Noun(f"unit of {column} in {counted}", f"of {column} in {counted}")
        if harm in ("miss", "review"):
            return getattr(wording, str(harm))
        true, action, _ = spec.cells[0]
        is_renamed = wording.false_alarm != Wording.false_alarm
        if harm == "false_alarm" and (is_renamed or decision.actions[action] == "flag"):
            return wording.false_alarm
        given = f"given {quoted(self.actions[action])}"
        if not isinstance(harm, tuple):
            return cases(given if decision.is_fee(harm) else f"needlessly {given}")
        if self.actions[action] in self.classes:
            return wording.mistake(self.classes[true], self.actions[action])
        return Noun(*(f"“{self.classes[true]}” {each}" for each in astuple(cases(given))))
