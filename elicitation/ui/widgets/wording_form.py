"""The fields in which an owner names things in their domain's words."""

from dataclasses import astuple, replace
from difflib import SequenceMatcher
from typing import Any

import streamlit as st

from elicitation.study.data.settings import Settings
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT, Actions, Noun, Wording
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import show
from elicitation.views.set_up import data

_ALIKE = 0.65


def ask_wording(
    form: Form, start: Wording, settings: Settings, classes: tuple[str, ...] = ()
) -> Wording:
    """Draws the words that every question uses, and the rest on request.

    `classes` are given only if there are more than two.
    """
    fields = _Fields(form)
    wording = replace(
        start,
        title=fields.word("title", "The study's title", start.title, more=True),
        case=fields.noun("a case", start.case, "What a row stands for: patient, loan, e-mail."),
    )
    wording = fields.of_classes(wording, classes) if classes else fields.of_flags(wording, settings)
    label = "An introduction for the experts"
    told = form.text("introduction", label, start.introduction, max_chars=LONGEST_TEXT, height=90)

    for row in fields.nouns:
        form.draw(*row, across=2)
    form.draw(*fields.first, across=2)
    show(data.how_it_reads(wording, settings, classes))
    with st.expander("More words: title, actions, introduction"):
        form.draw(*fields.more, across=2)
        form.draw("introduction")
    return replace(wording, introduction=told)


def only_corrects(old: Wording, new: Wording) -> bool:
    """Whether the new words differ only in the title, the plurals and the spelling of some words.

    >>> old = Wording(condition="have cancr")
    >>> [only_corrects(old, Wording(condition=c)) for c in ("have cancer", "have no cancer")]
    [True, False]
    """

    def words(wording: Wording) -> list[str]:
        nouns = (
            wording.case,
            wording.miss,
            wording.false_alarm,
            wording.review,
            wording.missed_amount,
        )
        texts = wording.condition, wording.introduction, *astuple(wording.actions), *wording.classes
        return " ".join([*texts, *(noun.one for noun in nouns if noun)]).casefold().split()

    before, after = words(old), words(new)
    return len(before) == len(after) and all(
        SequenceMatcher(None, *pair).ratio() >= _ALIKE for pair in zip(before, after, strict=True)
    )


class _Fields:
    """Names the fields, and sorts them by where they are drawn."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self.nouns: list[tuple[str, str]] = []
        self.first: list[str] = []
        self.more: list[str] = []

    def word(self, name: str, label: str, now: str, more: bool = False, **options: Any) -> str:
        (self.more if more else self.first).append(name)
        return self._text(name, label, now, now, **options)

    def noun(self, what: str, now: Noun, hint: str) -> Noun:
        """A singular beside its plural, which shows a guess for as long as it is left empty."""
        plural = f"{what}, plural"
        self.nouns.append((what, plural))

        def forget_plural() -> None:
            if self._form[plural]:
                self._form.update({plural: ""})

        label = f"Your word for {what}"
        one = self._text(what, label, now.one, now.one, help=hint, on_change=forget_plural)
        guess = now.many if one == now.one else Noun.guess(one).many
        return Noun(one, self._text(plural, f"The plural for {what}", "", guess))

    def _text(self, name: str, label: str, start: str, blank: str, **options: Any) -> str:
        typed = self._form.text(
            name, label, start, max_chars=LONGEST_NAME, placeholder=blank, **options
        )
        return typed or blank

    def of_classes(self, wording: Wording, classes: tuple[str, ...]) -> Wording:
        """A label cannot hold users' text, so each field is known by its number and first value."""
        names = tuple(
            self.word(f"class {i}", f"Your word for class {i}", name, about=classes)
            for i, name in enumerate(wording.class_names(classes), 1)
        )
        return replace(wording, classes=() if names == classes else names)

    def of_flags(self, wording: Wording, settings: Settings) -> Wording:
        label = "Finish the sentence: Out of 1,000 cases, 50 …"
        hint, about = "For example: have cancer.", wording.condition
        wording = replace(
            wording,
            condition=self.word("condition", label, wording.condition, about=about, help=hint),
            miss=self.noun("a miss", wording.miss, "One that is not found: missed cancer."),
            false_alarm=self.noun(
                "a false alarm", wording.false_alarm, "One flagged for nothing: unneeded biopsy."
            ),
        )
        if settings.amount:
            wording = replace(wording, missed_amount=self._amount(wording.missed_amount))
        if settings.review:
            hint = "A case that a person must look at: referral."
            wording = replace(wording, review=self.noun("a review", wording.review, hint))
        return replace(wording, actions=self._actions(wording.actions, settings.review))

    def _amount(self, now: Noun | None) -> Noun | None:
        hint = "One unit of what is at stake, once it is lost: euro lost."
        noun = self.noun("an amount lost", now or Noun("", ""), hint)
        return noun if noun.one else None

    def _actions(self, now: Actions, review: bool) -> Actions:
        def verb(name: str, label: str, word: str, example: str) -> str:
            return self.word(name, label, word, not review, help=f"For example: {example}.")

        passing = verb("passing", "Your verb for passing a case", now.passing, "approve")
        flagging = verb("flagging", "Your verb for flagging it", now.flagging, "decline")
        if not review:
            return Actions(passing, now.reviewing, flagging)
        reviewing = verb("reviewing", "Your verb for having it reviewed", now.reviewing, "refer")
        return Actions(passing, reviewing, flagging)
