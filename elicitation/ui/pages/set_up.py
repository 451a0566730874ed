"""From an uploaded table to a study."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import streamlit as st

from elicitation.errors import InputError, Notice
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.models.fits import Fit, start_fit
from elicitation.study.record import Options
from elicitation.study.wording import Wording
from elicitation.tables import Table, read_table
from elicitation.ui import drafts, routes, session
from elicitation.ui.drafts import Draft
from elicitation.ui.widgets.actions import action, once
from elicitation.ui.widgets.form import Form, Typed
from elicitation.ui.widgets.page import menu, refusals_shown, show
from elicitation.ui.widgets.reading import FILE_TYPES, Reading, Upload, remembered
from elicitation.ui.widgets.settings_form import SettingsFields, ask_current_cut, ask_thorough
from elicitation.ui.widgets.wording_form import ask_wording
from elicitation.views.kit.markup import Tone, aside, heading, note, title
from elicitation.views.set_up import data

_NEXT = {
    "interview": "Start the interview",
    "panel": "Invite experts",
    "what-if": "I know my costs",
}
# The fields around the place where a refusal shows, and those that are shown on request.
_OUTCOME, _STAKES = ("target", "positive", "scores"), ("amount", "review", "review_at_most")
_MORE = (
    *(
        "ignore",
        "ignore_outcome",
        "reverse",
        "split_by",
        "time",
        "weight",
        "weights_are",
        "prevalence",
    ),
    *("false_alarm_amount", "model", "method", "search", "seed"),
)
_LIMITS = "recall_at_least", "precision_at_least", "flag_at_most", "confidence"
_GROUPS = "fair_by", "favourable", "groups_in_rule", "impact_ratio_at_least", "recall_gap_at_most"


def page() -> None:
    menu("set-up")
    session.store().require_room(session.key())
    show(title("Set up a study"))
    if (draft := _draft()) is None:
        return
    if draft.study:  # A second click stopped the first on its way there.
        routes.go(draft.destination, study=draft.study)
    content = draft.upload.content
    reading = Reading(draft.upload, lambda layout, kinds: read_table(content, layout, kinds))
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
            drafts.drop(earlier)
            here["typed"] = {earlier.upload.name: earlier.typed}
        if file:  # A file that was mended and uploaded again keeps its settings and words.
            typed = here.get("typed", {}).get(file.name) or Typed()
            here["draft"] = Draft(Upload(file.name, file.getvalue()), typed)

    label = "Your table: one row for each case, and a column for what came true"
    st.file_uploader(label, key="table_file", on_change=change_file)
    draft = here.get("draft") or drafts.find(st.query_params.get("draft") or state.get("draft", ""))
    if draft is None:
        if "draft" in st.query_params:
            show(note("The file that you began with is no longer here. Upload it again.", "info"))
        show(aside(f"{FILE_TYPES}. It stays on this server."))
        return None
    here["draft"], state.draft = draft, draft.token
    if not draft.study:
        drafts.keep(draft)
    if st.query_params.get("draft") != draft.token:
        st.query_params["draft"] = draft.token
    return draft


class _SetUp:
    def __init__(self, draft: Draft, reading: Reading, table: Table) -> None:
        self.draft, self.reading, self.table = draft, reading, table
        self.form = Form(draft.typed)
        self.fields = SettingsFields(self.form, table)
        self.cases: Cases | None = None
        self.refusal: Notice | None = None
        try:
            self.cases = self._examine()
        except InputError as error:
            self.refusal = error.notice
        self.options = Options(thorough=ask_thorough(self.form), current_cut=self._ask_cut())

    def draw(self) -> None:
        self._draw_settings()
        show(heading("Your words"), aside("The questions use them, so write as the experts speak."))
        wording = self._ask_wording()
        with refusals_shown(lambda setting: self._remedy(Notice("", setting), "end")):
            self._go_on(wording)

    def _examine(self) -> Cases:
        table, settings = self.table, self.fields.settings()
        return remembered("cases", (table, settings), lambda: examine(table, settings))

    def _ask_cut(self) -> float | None:
        if not self.cases or len(self.cases.classes) > 2:
            return None
        return ask_current_cut(self.form, self.cases.cut_scores.threshold)

    def _draw_settings(self) -> None:
        form, own_scores = self.form, bool(self.fields.chosen["scores"])
        show(heading("What to decide"))
        form.draw(*_OUTCOME, across=3)
        with st.container():  # Of a changing length, so that the fields below keep their places.
            form.draw(*["ignore_outcome"] * self.fields.has_unknown, across=3, place="unknown")
            form.draw("probabilities")
            if self.cases:
                show(*data.what_is_used(self.cases))
            elif self.refusal:
                tone: Tone = "info" if self.fields.undecided else "error"
                show(note(self.refusal, tone))
                if self.refusal.setting not in (*_OUTCOME, *_STAKES, "probabilities"):
                    self._remedy(self.refusal, "refusal")
        with st.container():
            form.draw(*_STAKES, *["current_cut"] * own_scores, across=3)
            if own_scores and self.cases and (cut := self.options.current_cut) is not None:
                show(note(self.cases.cut_scores.effect_of(cut), "info"))
        with st.expander("More settings: columns, time, weights, limits, fairness", key="more"):
            form.draw(*_MORE, *["current_cut"] * (not own_scores), across=3)
            form.draw("thorough")
            show(aside("Limits that every rule must keep to, whatever the experts say:"))
            form.draw(*_LIMITS, across=4)
            form.draw(*_GROUPS, across=3)
            if self.fields.chosen.get("groups_in_rule", "never") != "never":
                show(note("This treats people differently by their group, which many laws forbid."))
            if self.cases:
                show(aside(data.columns_in_brief(self.cases.roles)), data.columns(self.cases.roles))

    def _remedy(self, notice: Notice, place: str) -> None:
        self.reading.remedy(notice, place)
        self.form.draw(notice.setting or "", across=2, place=place)

    def _ask_wording(self) -> Wording:
        fields, name = self.fields, PurePath(self.draft.upload.name).stem
        guess = Wording.guess(name, fields.target, fields.positive)
        stakes = {key: fields.chosen[key] for key in ("amount", "review") if key in fields.chosen}
        classes = self.cases.classes if self.cases and len(self.cases.classes) > 2 else ()
        return ask_wording(self.form, guess, Settings(fields.target, **stakes), classes)

    def _go_on(self, wording: Wording) -> None:
        draft, cases = self.draft, None if self.form.faults else self.cases
        wanted = cases and (self.reading.corrections, cases.settings)
        if draft.fitted_for != wanted:
            draft.stop_fit()
        with st.container(horizontal=True):
            kinds: Any = {"interview": "primary"}
            clicked = [
                name
                for name, label in _NEXT.items()
                if st.button(label, type=kinds.get(name, "secondary"), disabled=cases is None)
            ]
        if cases is None:
            show(aside(f"First: {next(iter(self.form.faults.values()), self.refusal)}"))
            return
        if clicked or draft.fit:
            wording.check()
        if clicked:
            draft.destination, draft.fitted_for = clicked[0], wanted
            draft.fit = draft.fit or start_fit(self.table, cases.settings, draft.upload.name)
        if draft.fit and _waited_for(draft.fit, draft.stop_fit):
            self._make_study(draft.fit, cases, wording)

    def _make_study(self, fit: Fit, cases: Cases, wording: Wording) -> None:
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
        if not task.can_ask:
            if not news:
                show(note("These scores carry no signal, so there is no trade-off to ask about."))
            return
        if task.constraints:  # Limits that no rule can keep are refused before anyone is asked.
            task.best_rule(task.metric_of(dict.fromkeys(task.decision.harms, 1)), task.constraints)
        if news and not st.button("Go on all the same", type="primary"):
            return
        draft, store, key = self.draft, session.store(), session.key()

        def create() -> None:
            draft.study = draft.study or store.create(wording, scored, key, self.options).token
            drafts.drop(draft)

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
