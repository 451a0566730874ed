"""An interview as the person who answers sees it, be they the owner or an invited expert."""

import streamlit as st

from elicitation.errors import InputError
from elicitation.search.interviews import SHIFT_QUESTIONS, Request, Stage, Turn
from elicitation.search.questions import Choice
from elicitation.study.storage.expert import ExpertAccess, Screen
from elicitation.ui.widgets.page import script, show
from elicitation.views import cards, words
from elicitation.views.markup import aside, lead, note, title


class Questions:
    def __init__(self, seat: ExpertAccess) -> None:
        self._seat = seat
        self._handled: bool = st.session_state.pop("step_handled", False)
        if trouble := st.session_state.pop("step_trouble", None):
            show(trouble)
        try:
            self.screen: Screen = seat.screen()
        except InputError:
            st.button("Try again")
            if trouble:
                st.stop()
            raise

    def ask(self, turn: Turn, introduce: bool = False) -> None:
        interview, wording = self.screen.interview, self.screen.wordings[turn.leg]
        blocks, slips = [cards.banner(interview)], interview.missed_practice
        if slips and slips[-1] is interview.replies(*Stage)[-1]:
            blocks.append(note(cards.practice_lesson(slips[-1], self.screen.wordings[0]), "info"))
        elif introduce and turn.stage is Stage.PRACTICE and wording.introduction:
            blocks.append(aside(wording.introduction))
        show(*blocks, cards.cards(turn.question, wording))
        with st.container(horizontal=True, wrap=False, key="choices"):
            for choice, label in cards.CHOICES.items():
                kind = "secondary" if choice is Choice.EQUAL else "primary"
                self._button(choice, label, type=kind, width="stretch")
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            self._button(Request.UNDO, "Undo", type="tertiary")
            self._button(
                Request.FINISH, "Finish now: more answers would change little", type="tertiary"
            )
        self._move_focus()

    def close(self) -> None:
        """What the answers come to. Follow it with `afterthoughts`."""
        interview = self.screen.interview
        verdicts = map(words.verdict, interview.estimates, self.screen.wordings)
        show(
            title("That's all. Thank you."),
            aside(
                "Your answers are saved. Here is what they say, with a likely range in brackets."
            ),
            *map(lead, verdicts),
        )
        if interview.suggests_shift:
            said = (
                "Your last answers suggest that the trade-off changes for you as mistakes become "
                f"more common. {SHIFT_QUESTIONS} more questions would settle that."
            )
            show(note(said, "info"))
            self._button(Request.SHIFT, f"Ask me those {SHIFT_QUESTIONS}", type="primary")
        self._move_focus()

    def afterthoughts(self, owner: bool = False) -> None:
        self._button(Request.MORE, "Ask me more")
        if owner and not self.screen.interview.suggests_shift:
            self._button(Request.SHIFT, "Test whether one ratio is enough")
        self._button(Request.UNDO, "Undo", type="tertiary")

    def _button(self, step: Choice | Request, label: str, **style: object) -> None:
        if isinstance(step, Request) and not self.screen.interview.allows(step):
            return
        arguments, key = (self.screen.position, step), f"step-{self.screen.position}-{step}"
        clicked = st.button(label, key, on_click=self._take, args=arguments, **style)  # type: ignore[arg-type]
        if clicked and not self._handled:  # The server has restarted, and forgotten the callback.
            self._take(*arguments)
            st.rerun()

    def _take(self, position: int, step: Choice | Request) -> None:
        st.session_state.step_handled = True
        try:
            if self._seat.take(position, step):
                st.session_state.last_position = position
            elif st.session_state.get("last_position") != position != self._seat.screen().position:
                st.session_state.step_trouble = note(
                    "That question was already answered in another tab, so this click was not "
                    "counted. Here is where you are now."
                )
        except InputError as error:
            st.session_state.step_trouble = note(f"Your answer was not saved. {error}", "error")

    def _move_focus(self) -> None:
        """The button that had it is gone, so a keyboard or screen reader starts from the top."""
        focus = "document.querySelector('h1.wm-title')?.focus({preventScroll: true})"
        script(focus, again_for=self.screen.position, key="focus")
