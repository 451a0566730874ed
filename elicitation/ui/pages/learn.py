"""The lessons. All their state is in the address, and nothing is stored."""

import re
import time
from itertools import pairwise
from typing import Any

import streamlit as st

from elicitation.study.wording import Wording
from elicitation.ui import routes
from elicitation.ui.widgets.page import choose, menu, show
from elicitation.views.interview import cards
from elicitation.views.kit.markup import note, paragraph, title
from elicitation.views.lessons import LESSONS, search
from elicitation.views.lessons.lesson import Knob

_TITLES = {name: f"{i}. {lesson.title}" for i, (name, lesson) in enumerate(LESSONS.items(), 1)}
_LESSON = Knob("lesson", "Lesson", _TITLES, "accuracy")
_WHO = Knob("who", "The expert", {"simulated": "Simulated", "you": "You"}, "simulated")
_SECONDS_A_STEP = 0.6


def page() -> None:
    menu("learn")
    controls, picture = st.container(key="wide").columns([1, 2.6], gap="large")
    with controls:
        lesson = LESSONS[name := _turn(_LESSON, st.selectbox)]
        show(title(lesson.title), paragraph(lesson.idea))
        by_student = lesson is search.LESSON and _turn(_WHO) == "you"
        values = {knob.name: _turn(knob) for knob in lesson.knobs if not by_student}
        playing = "step" in values and _play_button(values["step"])
    if not playing:  # The visitor may have left the lesson while it played.
        st.session_state.pop("playing", None)
    with picture:
        if by_student:
            _student_answers()
        else:
            show(*lesson.draw(**values))
        with st.expander("The mathematics"):
            st.markdown(lesson.mathematics)
        if following := dict(pairwise(LESSONS)).get(name):
            routes.link("learn", f"Next: {LESSONS[following].title} →", lesson=following)
    if playing:
        time.sleep(_SECONDS_A_STEP)
        _play_on(values["step"] + 1)
        st.rerun()


def _turn(knob: Knob, widget: Any = None) -> Any:
    """Draw a knob at the value in the address. Moving it rewrites the address."""
    key = f"knob-{knob.name}-{knob.label}"
    settings = st.query_params.to_dict() | st.session_state.get("playing", {})
    value = knob.read(settings.get(knob.name, str(knob.default)))
    if value is None:
        value = knob.default
        show(_fell_back(knob.name, knob.options[value]))

    def moved() -> None:
        _pause()
        if knob is _LESSON:
            st.query_params.clear()
        st.query_params[knob.name] = st.session_state[key]

    st.session_state[key] = value
    widget = widget or (st.radio if isinstance(value, str) else st.select_slider)
    return choose(widget, knob.label, knob.options, key=key, on_change=moved)


def _fell_back(name: str, instead: str) -> Any:
    return note(f"The address has a value for “{name}” that cannot be used. Showing: {instead}.")


def _play_button(step: int) -> bool:
    playing = "playing" in st.session_state
    pressed = _pause if playing else lambda: _play_on(step % search.STEPS)
    st.button("Pause" if playing else "Play", "play", on_click=pressed, type="primary")
    return playing


def _play_on(step: int) -> None:
    """While it plays, the step stays out of the address: each change there is one for Back."""
    st.session_state.playing = {"step": str(step)}
    if step == search.STEPS:
        _pause()


def _pause() -> None:
    st.query_params.update(st.session_state.pop("playing", {}))


def _student_answers() -> None:
    letters = st.query_params.get("answers", "")
    if not re.fullmatch(f"[{''.join(search.LETTERS)}]{{0,{search.STEPS}}}", letters):
        letters = ""
        show(_fell_back("answers", "the first question"))

    def button(label: str, then: str, **style: Any) -> None:
        key = f"step-{len(letters)}-{label}"
        st.button(label, key, on_click=lambda: st.query_params.update(answers=then), **style)

    question, blocks = search.as_expert(letters)
    if question:
        show(cards.cards(question, Wording()))
        with st.container(horizontal=True, wrap=False, key="choices"):
            for letter, choice in search.LETTERS.items():
                button(cards.CHOICES[choice], letters + letter, width="stretch")
    show(*blocks)
    if letters:
        with st.container(horizontal=True):
            button("Undo", letters[:-1])
            button("Start again", "")
