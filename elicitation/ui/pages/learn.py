"""The lessons. All their state is in the address, and nothing is stored."""

from itertools import pairwise
from urllib.parse import parse_qsl

import streamlit as st

from elicitation.ui import routes
from elicitation.ui.widgets.page import menu, save_file, script, show
from elicitation.views.kit.markup import note
from elicitation.views.lessons.catalogue import LESSONS
from elicitation.views.lessons.lesson import Lesson

_FIRST = next(iter(LESSONS))
_SAVE_BUTTON = '<button class="wm-button">Save this lesson as one HTML file</button>'
_SEND_ADDRESS = """export default function ({ parentElement, setTriggerValue }) {
    parentElement.querySelector('button').onclick = () => setTriggerValue('query', location.search)
}"""


def page() -> None:
    menu("learn")
    address = st.query_params.to_dict()
    asked = address.get("lesson", _FIRST)
    lesson = LESSONS.get(asked, LESSONS[_FIRST])
    with st.container(horizontal=True, gap=None, key="lessons"):
        for number, each in enumerate(LESSONS.values(), 1):
            with st.container(width="content", key="this-lesson" if each is lesson else None):
                routes.link("learn", f"**{number}** {each.topic}", lesson=each.name)
    if asked not in LESSONS:
        show(note("The address has a value for “lesson” that cannot be used. This is the first."))
    with st.spinner("Preparing the lesson"):
        drawn = lesson.draw(address)
    show(drawn)
    script(lesson.script, again_for="", key="lesson")
    with st.container(horizontal=True, horizontal_alignment="distribute", key="lesson-end"):
        _offer_to_save(lesson)
        if following := dict(pairwise(LESSONS)).get(lesson.name):
            routes.link("learn", f"Next: {LESSONS[following].title} →", lesson=following)


def _offer_to_save(lesson: Lesson) -> None:
    """The server does not see a lesson rewrite its address, so the button sends that along."""
    button = st.components.v2.component(
        "save_lesson", html=_SAVE_BUTTON, js=_SEND_ADDRESS, isolate_styles=False
    )
    query = button(on_query_change=lambda: None, width="content").query
    if isinstance(query, str):
        save_file(lesson.as_file(dict(parse_qsl(query.lstrip("?")))), f"{lesson.name}.html")
