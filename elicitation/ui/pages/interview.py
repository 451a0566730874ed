"""The owner's own interview, with the search beside it on request."""

import streamlit as st

from elicitation.search.interview import Turn
from elicitation.ui import routes
from elicitation.ui.widgets.page import open_study, show
from elicitation.ui.widgets.questions import Questions, prepare_browser
from elicitation.views.interview import cards
from elicitation.views.interview.interview import so_far
from elicitation.views.kit.markup import note, title


def page() -> None:
    owner, study = open_study("interview")
    if not owner.task().can_ask:
        show(title("There is nothing to ask"), *map(note, study.summary.warnings))
        return
    prepare_browser()
    questions = Questions(owner.own_interview())
    interview = questions.screen.interview
    if turn := interview.turn:
        _ask(questions, turn)
        return
    questions.close()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("See the result", type="primary"):
            routes.go("result", study=owner.token)
        questions.afterthoughts(owner=True)
    with st.expander("Your answers"):
        show(cards.answers(interview.log, questions.vocabulary))


def _ask(questions: Questions, turn: Turn) -> None:
    interview, beside = questions.screen.interview, st.session_state.get("beside")
    columns = st.container(key="wide").columns(2, gap="large") if beside else [st.container()]
    with columns[0]:
        questions.ask(turn, introduce=True)
        st.toggle("Show the search beside the questions", key="beside")
    if beside:
        with columns[1]:
            show(*so_far(interview, questions.vocabulary))
            lesson = "costs" if interview.plan.boundary is None else "search"
            routes.link("learn", "See it in a short lesson →", lesson=lesson)
