"""From an uploaded table to a study."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st
from cachetools import TTLCache

from elicitation.errors import InputError, Notice
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.models.fits import Fit, start_fit
from elicitation.study.record import Options
from elicitation.study.wording import Wording
from elicitation.tables import Table, read_table
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action, once
from elicitation.ui.widgets.form import Form, Typed
from elicitation.ui.widgets.page import menu, refusals_shown, show
from elicitation.ui.widgets.reading import FILE_TYPES, Reading, Upload, remembered
from elicitation.ui.widgets.settings_form import SettingsForm, ask_options, ask_thorough
from elicitation.ui.widgets.wording_form import ask_wording, usual_nouns
from elicitation.views.kit.markup import aside, heading, note, title
from elicitation.views.set_up import data

_NEXT = {
    "interview": "Start the interview",
    "panel": "Invite experts",
    "what-if": "I know my costs",
}
_IN_VIEW = "target", "labels", "quantity", "positive", "scores", "probabilities", "costs"
_KEPT_SECONDS, _MOST_BYTES, _MOST_DRAFTS = 3600, 500_000_000, 50


@dataclass(eq=False)
class Draft:
    """What an owner has done in Set up, kept in the server's memory so that a reload loses nothing.

    `fit` was started for `fitted_for`, and becomes the `study`, which opens at `destination`.
    """

    upload: Upload
    typed: Typed
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    fit: Fit | None = None
    fitted_for: object = None
    destination: str = ""
    study: str = ""

    def stop_fit(self) -> None:
        if fit := self.fit:
            self.fit = None
            fit.cancel()

    def forget(self) -> None:
        with _lock:
            _kept.pop(self.token, None)


def _size(draft: Draft) -> int:
    """Return a draft's size in the cache. It has a minimum, which caps the number of drafts."""
    return min(max(len(draft.upload.content), _MOST_BYTES // _MOST_DRAFTS), _MOST_BYTES)


_kept: TTLCache[Any, Draft] = TTLCache(_MOST_BYTES, _KEPT_SECONDS, getsizeof=_size)
_lock = threading.Lock()


def page() -> None:
    menu("set-up")
    session.store().require_room(session.key())
    show(title("Set up a study"))
    if (draft := _draft()) is None:
        return
    if draft.study:  # A second click stopped the first on its way there.
        routes.go(draft.destination, study=draft.study)
    reading = Reading(draft.upload, partial(read_table, draft.upload.content))
    reading.draw()
    if reading.table is None:
        draft.stop_fit()
        return
    _SetUp(draft, reading, reading.table).draw()


def _draft() -> Draft | None:
    """Return the draft of the uploaded file or, after a reload, the one that the address names."""
    state, here = st.session_state, session.of_this_page()

    def change_file() -> None:
        earlier, file = here.pop("draft", None), state.table_file
        st.query_params.pop("draft", None)
        if earlier:
            earlier.stop_fit()
            earlier.forget()
            here["typed"] = {earlier.upload.name: earlier.typed}
        if file:  # A file that was mended and uploaded again keeps its settings and words.
            typed = here.get("typed", {}).get(file.name) or Typed()
            here["draft"] = Draft(Upload(file.name, file.getvalue()), typed)

    label = "Your table: one row for each case, and a column for what came true"
    st.file_uploader(label, key="table_file", on_change=change_file)
    with _lock:  # The drafts used last are kept. An open page also holds on to its own.
        draft = here.get("draft") or _kept.get(st.query_params.get("draft") or state.get("draft"))
        if draft and not draft.study:
            _kept[draft.token] = draft
    if draft is None:
        if "draft" in st.query_params:
            show(note("The file that you began with is no longer here. Upload it again.", "info"))
        show(aside(f"{FILE_TYPES}. It stays on this server."))
        return None
    here["draft"], state.draft = draft, draft.token
    if st.query_params.get("draft") != draft.token:
        st.query_params["draft"] = draft.token
    return draft


class _SetUp:
    def __init__(self, draft: Draft, reading: Reading, table: Table) -> None:
        self.draft, self.reading, self.table, self.form = draft, reading, table, Form(draft.typed)

    def draw(self) -> None:
        show(heading("What to decide"))
        fields = SettingsForm(self.form, self.table)
        with fields.messages:
            cases = self._examine(fields)
        options = self._ask_options(fields, cases) if cases else Options()
        show(heading("Your words"), aside("The questions use them, so write as the experts speak."))
        chosen, name = fields.chosen, PurePath(self.draft.upload.name).stem
        wording = Wording.guess(name, chosen["target"] or "", chosen["positive"])
        settings, classes = (cases.settings, cases.classes) if cases else (Settings(""), ())
        wording = replace(wording, **fields.words, **usual_nouns(settings.decision))
        wording = ask_wording(self.form, wording, settings, classes)
        with refusals_shown(lambda setting: self._remedy(Notice("", setting), "end")):
            self._go_on(None if self.form.faults else cases, wording, options)

    def _examine(self, fields: SettingsForm) -> Cases | None:
        """Show which rows and columns the settings would use, or why they make no study."""
        try:
            inputs = self.table, fields.settings()
            cases = remembered("cases", inputs, lambda: examine(*inputs))
        except InputError as error:
            self.form.faults.append(error)
            is_question = error.setting in ("positive", "labels") and not fields.chosen["positive"]
            with fields.below if error.setting in ("actions", "costs") else st.container():
                show(note(error, "info" if is_question else "error"))
            if error.setting not in _IN_VIEW:
                self._remedy(error.notice, "refusal")
            return None
        show(*data.what_is_used(cases))
        return cases

    def _ask_options(self, fields: SettingsForm, cases: Cases) -> Options:
        """Today's threshold is folded away, unless it is on the owner's own scores."""
        settings, scores = cases.settings, cases.threshold_scale if fields.is_binary else None
        with fields.beside if settings.scores else fields.more:
            options = ask_options(self.form, Options(), scores, in_money=False)
        with fields.beside:
            options |= ask_options(self.form, Options(), None, any(settings.known_costs.values()))
        with fields.more:
            thorough = ask_thorough(self.form)
            show(aside(data.columns_in_brief(cases.roles)), data.columns(cases.roles))
        return Options(thorough, **options)

    def _remedy(self, notice: Notice, place: str) -> None:
        self.reading.remedy(notice, place)
        self.form.again(notice.setting, place)

    def _go_on(self, cases: Cases | None, wording: Wording, options: Options) -> None:
        draft, pages = self.draft, _NEXT
        wanted = cases and (self.reading.corrections, cases.settings)
        if draft.fitted_for != wanted:
            draft.stop_fit()
        if cases and set(cases.settings.decision.harms) <= set(cases.settings.known_costs):
            pages = {"result": "See the result"}
        with st.container(horizontal=True):
            styles: Any = ["primary", "secondary", "secondary"]
            clicked = [
                name
                for name, style in zip(pages, styles, strict=False)
                if st.button(pages[name], type=style, disabled=cases is None)
            ]
        if cases is None:
            show(aside(f"First: {self.form.faults[0]}"))
            return
        if clicked or draft.fit:
            wording.check()
        if clicked:
            draft.destination, draft.fitted_for = clicked[0], wanted
            draft.fit = draft.fit or start_fit(self.table, cases.settings, draft.upload.name)
        if draft.fit and _waited_for(draft.fit, draft.stop_fit):
            self._make_study(draft.fit, cases, wording, options)

    def _make_study(self, fit: Fit, cases: Cases, wording: Wording, options: Options) -> None:
        try:
            scored = fit.result()
        except Exception:
            self.draft.stop_fit()  # So that the next click tries again.
            raise
        news = [warning for warning in scored.summary.warnings if warning not in cases.warnings]
        for place, warning in enumerate(news):
            show(note(warning))
            if all(warning.setting != earlier.setting for earlier in news[:place]):
                self._remedy(warning, "warning")
        task = task_for(scored)
        if not (task.can_ask or task.stated_metric):
            if not news:
                show(note("These scores carry no signal, so there is no trade-off to ask about."))
            return
        if task.constraints:  # Limits that no rule can keep are refused before anyone is asked.
            task.best_rule(task.metric_of(dict.fromkeys(task.decision.harms, 1)), task.constraints)
        if news and not st.button("Go on all the same", type="primary"):
            return
        draft, store, key = self.draft, session.store(), session.key()

        def create() -> None:
            draft.study = draft.study or store.create(wording, scored, key, options).token
            draft.forget()

        with st.spinner("Saving the study"):
            once("create", create, of=draft.token)
        routes.go(draft.destination, study=draft.study)


def _waited_for(fit: Fit, cancel: Callable[[], None]) -> bool:
    """Show the fit's place in the line, and then its progress. False if the owner cancels it."""
    if fit.wait(0):
        return True
    line = st.empty()
    with line.container(horizontal=True, vertical_alignment="center"):
        bar = st.container().empty()
        if action("Cancel", cancel, "The fit is cancelled. Your settings are kept.", of=id(fit)):
            return False
    while not fit.wait(0.2):
        share, doing = fit.progress
        bar.progress(share, data.place_in_line(fit.place) if fit.place else doing)
    line.empty()
    return True
