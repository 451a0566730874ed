"""The owner's own interview, with the search drawn below it."""

import streamlit as st

from elicitation.ui import routes
from elicitation.ui.widgets.page import open_study, show
from elicitation.ui.widgets.questions import Questions
from elicitation.views import cards, searching
from elicitation.views.markup import note, title


def page() -> None:
    owner, study = open_study("interview")
    if not study.scoring.legs:
        show(title("There is nothing to ask"), *map(note, study.scoring.warnings))
        return
    questions = Questions(owner.seat())
    interview, wordings = questions.screen.interview, questions.screen.wordings
    if turn := interview.turn:
        questions.ask(turn, introduce=True)
        show(*searching.so_far(interview, turn, wordings[turn.leg]))
        with st.expander("How this works"):
            show(searching.HOW_IT_WORKS)
        return
    questions.close()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See the result", type="primary"):
            routes.go("result", study=owner.token)
        questions.afterthoughts(owner=True)
    with st.expander("Your answers"):
        show(cards.answers(interview, wordings))
