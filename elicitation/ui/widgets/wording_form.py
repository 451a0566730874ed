"""The fields in which an owner names things in their domain's words."""

from dataclasses import replace
from typing import Any

import streamlit as st

from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT, Noun, Wording
from elicitation.ui.widgets.page import show
from elicitation.views import cards


def ask_wording(start: Wording, many_classes: bool, key: str) -> Wording:
    def text(where: Any, label: str, value: str, name: str, hint: str | None = None) -> str:
        return where.text_input(label, value, LONGEST_NAME, f"{key}-{name}", help=hint).strip()

    def noun(what: str, now: Noun, hint: str) -> Noun:
        left, right = st.columns(2)
        one = text(left, f"Your word for a {what}", now.one, what, hint)
        # The key holds the singular, so a new singular gets a new guess at its plural.
        plural = now.many if one == now.one else Noun.guess(one).many
        return Noun(one, text(right, f"Its plural ({what})", plural, f"{what}-{one}"))

    wording = replace(
        start,
        title=text(st, "The study's title", start.title, "title"),
        case=noun("case", start.case, "What a row stands for: patient, payment, e-mail."),
    )
    if not many_classes:
        label, name = "Finish the sentence: Out of 1,000 cases, 50 …", f"is-{start.condition}"
        wording = replace(
            wording,
            condition=text(st, label, start.condition, name, "For example: have cancer."),
            miss=noun("miss", start.miss, "A positive case that is not flagged: missed cancer."),
            false_alarm=noun(
                "false alarm", start.false_alarm, "A flag on any other case: unneeded biopsy."
            ),
        )
        show(cards.specimen(wording))
    label = "An introduction for the experts (optional)"
    told = st.text_area(label, start.introduction, max_chars=LONGEST_TEXT, key=f"{key}-told")
    return replace(wording, introduction=told.strip())
