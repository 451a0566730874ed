"""The lessons. All their state is in the address, and nothing is stored."""

from itertools import pairwise

import streamlit as st

from elicitation.ui import routes
from elicitation.ui.widgets.page import menu, save_file, script, show
from elicitation.views.kit.markup import note
from elicitation.views.lessons.catalogue import LESSONS, Lesson

_FIRST = next(iter(LESSONS))
_SAVE_BUTTON = '<button class="wm-button">Save this lesson as one HTML file</button>'
_SEND_SETTINGS = """export default function ({ parentElement, setTriggerValue }) {
    const settings = () => JSON.parse(document.querySelector('[data-settings]').dataset.settings)
    parentElement.querySelector('button').onclick = () => setTriggerValue('settings', settings())
}"""


def page() -> None:
    menu("learn")
    asked = st.query_params.get("lesson", _FIRST)
    lesson = LESSONS.get(asked, LESSONS[_FIRST])
    with st.container(horizontal=True, gap=None, key="lessons"):
        for number, each in enumerate(LESSONS.values(), 1):
            with st.container(width="content", key="this-lesson" if each is lesson else None):
                routes.link("learn", f"**{number}** {each.topic}", lesson=each.name)
    if asked not in LESSONS:
        show(note("The address has a value for “lesson” that cannot be used. This is the first."))
    with st.spinner("Preparing the lesson"):
        drawn = lesson.draw()
    show(drawn)
    script(lesson.script, again_for="", key="lesson")
    with st.container(horizontal=True, horizontal_alignment="distribute", key="lesson-end"):
        _offer_to_save(lesson)
        if following := dict(pairwise(LESSONS)).get(lesson.name):
            routes.link("learn", f"Next: {LESSONS[following].title} →", lesson=following)


def _offer_to_save(lesson: Lesson) -> None:
    """A lesson's settings change in the browser alone, so the button sends them along."""
    button = st.components.v2.component(
        "save_lesson", html=_SAVE_BUTTON, js=_SEND_SETTINGS, isolate_styles=False
    )
    settings = button(on_settings_change=lambda: None, width="content").settings
    if isinstance(settings, dict):
        save_file(lesson.as_file(settings), f"{lesson.name}.html")
