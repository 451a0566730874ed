"""What an invited expert sees: a welcome, the questions, and their own answers."""

import streamlit as st

from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT, Wording
from elicitation.ui import routes, session
from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.ui.widgets.questions import Questions
from elicitation.views import cards
from elicitation.views.markup import aside, heading, note, paragraph, title


def page() -> None:
    token = st.query_params["expert"]
    seat = session.store().seat(token)
    questions = Questions(seat)
    screen = questions.screen
    if not screen.position and "started" not in st.query_params:
        _welcome(screen.wordings[0], f"about {screen.interview.expected} pairs")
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
            text = st.text_area(label, screen.sitting.comment, max_chars=LONGEST_TEXT, key="said")
            if st.form_submit_button("Send comment"):
                seat.comment(text)
                show(note("Your comment is saved. You can close this page.", "good"))
        show(heading("Your answers"), cards.answers(screen.interview, screen.wordings))


def welcome_visitor() -> None:
    """An open link. The visitor's own interview is made on their click, not by a link preview."""
    token = st.query_params["join"]
    _welcome(session.store().invitation(token), "a short series of pairs")
    with st.form("join", border=False), refusals_shown():
        name = st.text_input("Your name (optional)", max_chars=LONGEST_NAME)
        if st.form_submit_button("Start", type="primary"):
            joined = st.session_state.setdefault("joined", {})  # A double click joins once.
            joined[token] = joined.get(token) or session.store().join(token, name)
            routes.go("start", expert=joined[token], started="1")


def _welcome(wording: Wording, how_many: str) -> None:
    show(
        title(wording.title),
        *[paragraph(wording.introduction)] * bool(wording.introduction),
        paragraph(
            f"You will see {how_many} of systems. Each makes some mistakes of two kinds. "
            "Pick the one that you would rather use. There is no right answer: it is your "
            "judgement that is wanted."
        ),
        aside(
            "Each answer is saved at once, and the study's owner can see it. To stop and come back "
            "later, keep the address of the page with your questions."
        ),
    )
