"""What an invited expert sees: a welcome, the questions, and their own answers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import streamlit as st

from elicitation.errors import InputError
from elicitation.storage.expert import ExpertAccess, Screen
from elicitation.storage.fair_lock import FairLock
from elicitation.storage.rounds import NextRound
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT
from elicitation.ui import routes, session
from elicitation.ui.widgets import device
from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.ui.widgets.questions import Questions, prepare_browser
from elicitation.views.interview import cards, interview
from elicitation.views.kit.markup import aside, note, when
from elicitation.views.panel import spread

_DRAWING, _PATIENCE = FairLock(), 3.0


def page() -> None:
    token = st.query_params["expert"]
    prepare_browser()
    _interview(token, session.store().expert(token), "started" in st.query_params)
    device.write_cookies()


@st.fragment  # A click redraws this alone, which a full lecture hall needs.
def _interview(token: str, access: ExpertAccess, started: bool) -> None:
    with refusals_shown():
        questions = Questions(access)
        screen = questions.screen
        with _one_at_a_time():
            turn = screen.interview.turn
            if turn and not screen.consent and (screen.position or started):
                questions.ask(turn)
                return
        if turn:
            _welcome(token, access, screen)
        else:
            _closing(token, access, questions)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Threads that work out questions together spend their time handing Python to each other.

    The order is only for speed, so nobody waits long behind a slow one.
    """
    with ExitStack() as stack:
        with suppress(TimeoutError):
            stack.enter_context(_DRAWING.take(_PATIENCE))
        yield


def _welcome(token: str, access: ExpertAccess, screen: Screen) -> None:
    show(interview.welcome(screen.wording, screen.consent, screen.interview.expected))
    # By its key, a click counts only for the text that was on show.
    if st.button(_start_label(screen.consent), f"start-{screen.consent}", type="primary"):
        if screen.consent:
            access.agree(screen.consent)
        routes.go("start", expert=token, started="1")


def _closing(token: str, access: ExpertAccess, questions: Questions) -> None:
    screen = questions.screen
    if screen.options.round > screen.expert.round and not screen.expert.own:
        _next_round(token)
        return
    questions.close()
    _comment(token, access, screen.expert.comment)
    with st.container(horizontal=True, vertical_alignment="center"):
        questions.afterthoughts()
    with st.expander("Your answers"):
        show(cards.answers(screen.interview, questions.terms))


def _next_round(token: str) -> None:
    coming = NextRound(session.store(), token)
    if not (following := coming.begun()):
        show(*spread.for_expert(coming.offer()))
        following = coming.begin() if st.button("Answer again", type="primary") else None
    if following:
        routes.go("start", expert=following, started="1")


def _comment(token: str, access: ExpertAccess, saved: str) -> None:
    """Saved as it is typed. A tab in which nothing was typed leaves another tab's text alone."""
    key = f"comment-{token}"
    if key not in st.session_state:
        st.session_state.comment_saved = saved
    with st.container(key="comment"):
        text = st.text_area("Anything to add? (optional)", saved, max_chars=LONGEST_TEXT, key=key)
        try:
            if text is not None and text != st.session_state.get("comment_saved"):
                access.comment(text)
                st.session_state.comment_saved = text
            show(aside(when(text, "Your comment is saved. ") + "You can close this page."))
        except InputError as error:
            show(note(f"Your comment was not saved. {error}", "error"))


def welcome_visitor() -> None:
    """An open link. The visitor's own interview is made on their click, not by a link preview."""
    link, store = st.query_params["join"], session.store()
    wording, options = store.invitation(link)
    show(interview.welcome(wording, options.consent))
    if names := device.begun_here(link):
        show(interview.been_here(names))
    with st.form(f"join-{options.consent}", clear_on_submit=True, border=False), refusals_shown():
        name = st.text_input("Your name (optional)", max_chars=LONGEST_NAME, autocomplete="off")
        if not st.form_submit_button(_start_label(options.consent), type="primary"):
            # The next visitor is shown the page first. The second half of a double click is not.
            st.session_state.pop("joined", None)
        else:
            if "joined" not in st.session_state:
                st.session_state.joined = store.join(link, name)
                device.remember(link, st.session_state.joined)
            if options.consent:
                store.expert(st.session_state.joined).agree(options.consent)
            routes.go("start", expert=st.session_state.joined, started="1")
    if names:
        forget = "Take these names off this device"
        st.button(forget, on_click=device.forget, args=(link,), type="tertiary")
    device.write_cookies()


def _start_label(consent: str) -> str:
    return "I agree. Start" if consent else "Start"
