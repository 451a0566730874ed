"""The owner's own interview, with the search behind it shown on request."""

import streamlit as st

from elicitation.ui import routes
from elicitation.ui.widgets.page import open_study, show
from elicitation.ui.widgets.questions import Questions, prepare_browser
from elicitation.views.interview import cards, searching
from elicitation.views.kit.markup import note, title


def page() -> None:
    owner, study = open_study("interview")
    if not owner.task().can_ask:
        show(title("There is nothing to ask"), *map(note, study.summary.warnings))
        return
    prepare_browser()
    questions = Questions(owner.own_interview())
    interview, terms = questions.screen.interview, questions.terms
    if turn := interview.turn:
        questions.ask(turn, introduce=True)
        behind = st.expander(
            "How this works, and the search so far", key="behind", on_change="rerun"
        )
        if behind.open:
            with behind:
                show(*searching.so_far(interview, turn, terms), searching.how_it_works(interview))
                lesson = "search" if searching.has_boundary(interview) else "costs"
                routes.link("learn", "See the lesson", lesson=lesson)
        return
    questions.close()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See the result", type="primary"):
            routes.go("result", study=owner.token)
        questions.afterthoughts(owner=True)
    with st.expander("Your answers"):
        show(cards.answers(interview, terms))
