"""An interview as the person who answers sees it, be they the owner or an invited expert."""

from importlib.resources import files
from typing import Any

import streamlit as st
from markupsafe import Markup

from elicitation.errors import InputError
from elicitation.search.interview import (
    NO_LIMIT,
    LimitOption,
    LimitQuestion,
    Picked,
    Request,
    Response,
    Shortlist,
    Stage,
    Turn,
    Verdict,
)
from elicitation.search.questions import Choice
from elicitation.storage.answers import ExpertAccess, Screen
from elicitation.ui.widgets.page import refusals_shown, script, show
from elicitation.views.interview import cards, consequence, interview, limits, shortlist
from elicitation.views.kit.markup import aside, note, paragraph, tag

_MOST_RADIOS = 6
_SCRIPT = files(__package__).joinpath("questions.js").read_text("utf-8")


def prepare_browser() -> None:
    """Call it on any page that has `Questions`, outside the fragment that a click redraws."""
    script(_SCRIPT, again_for="", key="interview")


class Questions:
    def __init__(self, access: ExpertAccess) -> None:
        self._access = access
        self._handled: bool = st.session_state.pop("step_handled", False)
        if trouble := st.session_state.pop("step_trouble", None):
            show(trouble)
        just_saved = access.last_seen if self._handled and not trouble else None
        try:
            self.screen: Screen = just_saved or access.screen()
        except InputError:
            st.button("Try again")
            if trouble:
                st.stop()
            raise
        self.vocabulary = self.screen.vocabulary

    def begin_screen(self, top: Markup) -> None:
        """The browser moves the focus to its title whenever the position is a new one."""
        show(tag("div", top, kind="screen", data_position=self.screen.position))

    def ask(self, turn: Turn, introduce: bool = False) -> None:
        self.begin_screen(
            interview.question(self.screen.interview, turn, self.vocabulary, introduce)
        )
        if turn.stage is Stage.LIMIT:
            self._ask_for_limit(turn.question)
        elif turn.stage is Stage.GRAVEST:
            self._ask_for_gravest(turn.question)
        elif turn.stage is Stage.WORST:
            self._offer(shortlist.choices(turn.question))
        else:
            self._offer(consequence.VERDICTS if turn.stage is Stage.CONFIRM else cards.CHOICES)
        refusal = consequence.NOT_ACCEPTABLE if turn.stage is Stage.CONFIRM else cards.NEITHER
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            self._button(Choice.NEITHER, refusal, type="tertiary")
            self._button(NO_LIMIT, "I have no fixed limit", type="tertiary")
            self._button(Request.FINISH, "Skip to the end", type="tertiary")
            self._button(Request.UNDO, "Undo", type="tertiary")

    def close(self) -> None:
        """What the answers come to. Follow it with `afterthoughts`."""
        self.begin_screen(interview.closing(self.screen.interview, self.vocabulary))
        if self.screen.interview.log.suggests_shift:
            said = (
                "Your last answers suggest that you weigh these mistakes differently when there "
                "are many of them. A few more questions would settle that."
            )
            show(note(said, "info"))
            self._button(Request.SHIFT, "Ask me those", type="primary")

    def afterthoughts(self, owner: bool = False) -> None:
        self._button(Request.MORE, "Ask me more")
        if owner and not self.screen.interview.log.suggests_shift:
            self._button(Request.SHIFT, "Test whether one ratio is enough")
        self._button(Request.UNDO, "Undo", type="tertiary")

    def _offer(self, labels: dict[Any, str]) -> None:
        with st.container(horizontal=True, wrap=False, key="choices"):
            for choice, label in labels.items():
                plain = choice in (Choice.EQUAL, Verdict.LESS_HARM, Verdict.MORE_HARM)
                self._button(
                    choice, label, type="secondary" if plain else "primary", width="stretch"
                )

    def _ask_for_gravest(self, question: Shortlist) -> None:
        harms = {self.vocabulary.harms[harm].heading: harm for harm in question.sizes}
        key, hint = f"gravest-{self.screen.position}", "Choose any, or none"
        marked = st.multiselect("Far worse than the rest", harms, key=key, placeholder=hint)
        picked = Picked(tuple(harms[name] for name in marked))
        self._offer({picked: "These are far worse" if marked else shortlist.NONE_STANDS_OUT})

    def _ask_for_limit(self, question: LimitQuestion) -> None:
        if question.earlier and (option := question.option(question.earlier.harm)):
            with st.container(horizontal=True, key="choices"):
                self._button(question.earlier, "Yes, it stands", type="primary")
            with st.expander("Set another"):
                self._limit_form(question, option)
            return
        position = self.screen.position
        troubles = {limits.trouble(option, self.vocabulary): option for option in question.options}
        # A radio button's label is read as Markdown, which would alter some of the owner's words.
        plain = len(troubles) <= _MOST_RADIOS and all(map(_is_plain, troubles))
        picker: Any = st.radio if plain else st.selectbox
        chosen = picker("What was the trouble?", troubles, index=None, key=f"trouble-{position}")
        if chosen is not None:
            self._limit_form(question, troubles[chosen])

    def _limit_form(self, question: LimitQuestion, option: LimitOption) -> None:
        position = self.screen.position
        asked, turned_down = limits.ask(question, option, self.vocabulary)
        tightest = self.screen.interview.tightest(option)
        supported = limits.supported(question, option, tightest)
        show(paragraph(tag("b", asked)), aside(turned_down + supported))
        with st.form(f"limit-{position}-{option.harm}", border=False), refusals_shown():
            label = limits.field_label(question, option)
            hint = "A number, or a percentage with %"
            typed = st.text_input(
                label, max_chars=24, autocomplete="off", placeholder=hint, width=300
            )
            if st.form_submit_button("Set this limit", type="primary"):
                limit = limits.read(typed, question, option, tightest)
                if not self.screen.interview.accepts(limit):
                    raise InputError("No system can keep to that.", "Try a larger number.")
                self._take(position, limit)
                st.rerun()

    def _button(self, step: Response | Request, label: str, **style: Any) -> None:
        present = self.screen.interview
        if not (present.allows(step) if isinstance(step, Request) else present.accepts(step)):
            return
        arguments, key = (self.screen.position, step), f"step-{self.screen.position}-{label}"
        clicked = st.button(label, key, on_click=self._take, args=arguments, **style)
        if clicked and not self._handled:  # The server has restarted, and forgotten the callback.
            self._take(*arguments)
            st.rerun()

    def _take(self, position: int, step: Response | Request) -> None:
        st.session_state.step_handled = True
        try:
            if self._access.take(position, step):
                st.session_state.last_position = position
                return
            moved_on = self._access.screen().position != position
            if moved_on and st.session_state.get("last_position") != position:
                st.session_state.step_trouble = note(
                    "That question was already answered in another tab, so this click was not "
                    "counted. Here is where you are now."
                )
        except InputError as error:
            st.session_state.step_trouble = note(f"Your answer was not saved. {error}", "error")


def _is_plain(text: str) -> bool:
    return all(each.isalnum() or each in " ,'’“”" for each in text)
