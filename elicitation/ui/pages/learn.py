"""The lessons. All their state is in the address, and nothing is stored."""

from functools import partial
from itertools import pairwise

import streamlit as st

from elicitation.ui import routes
from elicitation.ui.widgets.page import download, menu, script, show
from elicitation.views.kit.markup import note
from elicitation.views.lessons.catalogue import LESSONS

_FIRST = next(iter(LESSONS))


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
        saved = partial(lesson.as_file, address)
        download("Save this lesson as one HTML file", saved, f"{lesson.name}.html")
        if following := dict(pairwise(LESSONS)).get(lesson.name):
            routes.link("learn", f"Next: {LESSONS[following].title} →", lesson=following)
