"""What an invited expert sees: a welcome, the questions, and their own answers."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from elicitation.errors import AccessError, InputError
from elicitation.storage.answers import ExpertAccess, Screen
from elicitation.storage.rounds import NextRound
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT
from elicitation.ui import routes, session
from elicitation.ui.widgets import device
from elicitation.ui.widgets.page import refusals_shown, script, show
from elicitation.ui.widgets.questions import Questions, prepare_browser
from elicitation.views.interview import cards, interview
from elicitation.views.kit.markup import aside, note, paragraph, when
from elicitation.views.panel import spread

_PATIENCE_SECONDS = 2
_last_in_line: threading.Event | None = None
_turn_began = 0.0


def page() -> None:
    token = st.query_params["expert"]
    prepare_browser()
    _interview(token, session.store().expert(token), "started" in st.query_params)


@st.fragment  # A click redraws this alone, which a full lecture hall needs.
def _interview(token: str, access: ExpertAccess, started: bool) -> None:
    with refusals_shown():
        questions = Questions(access)
        screen = questions.screen
        with _one_at_a_time():
            turn = screen.interview.turn
            if asking := turn and not screen.consent and (screen.position or started):
                questions.ask(turn)
        if not turn:
            _closing(token, access, questions)
        elif not asking:
            _welcome(token, access, screen)
    device.write_cookies()


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Threads that work out questions together lose time in switching, so they take turns.

    Each waits for the one before it. That is only for speed, so none waits in a line that is stuck.
    """
    global _last_in_line, _turn_began
    done = threading.Event()
    ahead, _last_in_line = _last_in_line, done
    try:
        while ahead and not ahead.wait(_PATIENCE_SECONDS):
            if time.monotonic() - _turn_began > _PATIENCE_SECONDS / 2:
                break
        _turn_began = time.monotonic()
        yield
    finally:
        done.set()


def _welcome(token: str, access: ExpertAccess, screen: Screen) -> None:
    show(interview.welcome(screen.wording, screen.consent, screen.interview.expected))
    # By its key, a click counts only for the text that was on show.
    if st.button(_start_label(screen.consent), f"start-{screen.consent}", type="primary"):
        if screen.consent:
            access.agree(screen.consent)
        routes.go("start", expert=token, started="1")


def _closing(token: str, access: ExpertAccess, questions: Questions) -> None:
    screen, coming = questions.screen, NextRound(session.store(), token)
    device.forget_interview(token)
    # The comment keeps its place on both screens, so that it stays put when a round begins.
    top, comment, rest = st.container(), st.container(key="comment"), st.container()
    is_invited_again = coming.number(screen) is not None
    with comment:
        advice = when(not is_invited_again, "You can close this page.")
        _comment(token, access, screen.expert.comment, advice)
    if is_invited_again:
        with top:
            _next_round(coming)
    else:
        with top:
            questions.close()
        with rest.container(horizontal=True, vertical_alignment="center"):
            questions.afterthoughts()
        with rest.expander("Your answers"):
            show(cards.answers(screen.expert.log, questions.vocabulary))
    if link := session.store().came_through(token):
        _hand_over(token, link)


def _next_round(coming: NextRound) -> None:
    if not (following := coming.begun()):
        show(*spread.for_expert(coming.offer()))
        following = coming.begin() if st.button("Answer again", type="primary") else None
    if following:
        routes.go("start", expert=following, started="1")


def _comment(token: str, access: ExpertAccess, stored: str, advice: str) -> None:
    """It is saved as it is typed. A tab in which nothing was typed leaves another's text alone."""
    key = f"comment-{token}"

    def save() -> None:
        if (text := st.session_state[key]) != st.session_state.get("comment_saved"):
            access.comment(text)
            st.session_state.comment_saved = text

    def save_early() -> None:
        """Another tab may have moved the interview on, and then the box is not drawn again."""
        with suppress(InputError):
            save()

    if key not in st.session_state:
        st.session_state.comment_saved = stored
    label = "Anything to add? (optional)"
    text = st.text_area(label, stored, max_chars=LONGEST_TEXT, key=key, on_change=save_early)
    try:
        save()
        show(aside(when(text, "Your comment is saved. ") + advice))
    except InputError as error:
        show(note(f"Your comment was not saved. {error}", "error"))


def _hand_over(token: str, link: str) -> None:
    """A browser's history holds the interview's address, so that address must stop working."""
    with st.expander("Is someone else going to use this device?"):
        said = (
            "Then close your interview. Your answers are kept, but this page's address stops "
            "working, so that nobody can go back to it. Neither can you."
        )
        show(paragraph(said))
        if st.button("Close it, and start the next person"):
            session.store().hand_over(token)
            script(f"location.replace({json.dumps(f'?join={link}')})", token, key="hand-over")


def welcome_visitor() -> None:
    """An open link. The visitor's own interview is made on their click, not by a link preview."""
    link, store = st.query_params["join"], session.store()
    wording, options = store.invitation(link)
    show(interview.welcome(wording, options.consent))
    with st.container():
        _offer_unfinished(device.recall("interview", link))
    with st.form(f"join-{options.consent}", clear_on_submit=True, border=False), refusals_shown():
        name = st.text_input("Your name (optional)", max_chars=LONGEST_NAME, autocomplete="off")
        remember = st.checkbox("This is my own device: remember my place until I finish")
        if not st.form_submit_button(_start_label(options.consent), type="primary"):
            # The next visitor is shown the page first. The second half of a double click is not.
            st.session_state.pop("joined", None)
        else:
            if "joined" not in st.session_state:
                st.session_state.joined = store.join(link, name)
            if remember:
                device.remember_interview(link, st.session_state.joined)
            if options.consent:
                store.expert(st.session_state.joined).agree(options.consent)
            routes.go("start", expert=st.session_state.joined, started="1")
    device.write_cookies()


def _offer_unfinished(token: str) -> None:
    with suppress(AccessError):  # None is remembered, or its link no longer works.
        if session.store().expert(token).screen().expert.log.last_finished:
            return
        with st.container(border=True):
            show(paragraph("This device was asked to remember an unfinished interview."))
            row = st.container(horizontal=True, vertical_alignment="center")
            if row.button("It is mine: go on"):
                routes.go("start", expert=token, started="1")
            row.button("Forget it", on_click=device.forget_interview, args=(token,))


def _start_label(consent: str) -> str:
    return "I agree. Start" if consent else "Start"
