"""What an invited expert sees: a welcome, the questions, and their own answers."""

import streamlit as st

from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT
from elicitation.ui import routes, session
from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.ui.widgets.questions import Questions
from elicitation.views import cards, interview
from elicitation.views.markup import heading, note


def page() -> None:
    token = st.query_params["expert"]
    access = session.store().expert(token)
    questions = Questions(access)
    screen = questions.screen
    if not screen.position and "started" not in st.query_params:
        show(interview.welcome(screen.wording, "", screen.interview.expected))
        if st.button("Start", type="primary"):
            routes.go("start", expert=token, started="1")
    elif turn := screen.interview.turn:
        questions.ask(turn)
    else:
        questions.close()
        with st.container(horizontal=True, vertical_alignment="center"):
            questions.afterthoughts()
        with st.form("comment", border=False), refusals_shown():
            label = "Anything to add? (optional)"
            text = st.text_area(label, screen.expert.comment, max_chars=LONGEST_TEXT, key="said")
            if st.form_submit_button("Send comment"):
                access.comment(text)
                show(note("Your comment is saved. You can close this page.", "good"))
        show(heading("Your answers"), cards.answers(screen.interview, questions.terms))


def welcome_visitor() -> None:
    """An open link. The visitor's own interview is made on their click, not by a link preview."""
    token = st.query_params["join"]
    show(interview.welcome(session.store().invitation(token), ""))
    with st.form("join", border=False), refusals_shown():
        name = st.text_input("Your name (optional)", max_chars=LONGEST_NAME)
        if st.form_submit_button("Start", type="primary"):
            routes.go("start", expert=session.store().join(token, name), started="1")
