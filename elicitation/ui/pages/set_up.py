"""From an uploaded table to a study."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from elicitation.study.data import target as outcome
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.roles import roles_of
from elicitation.study.data.score_columns import guess_scores
from elicitation.study.data.settings import Settings
from elicitation.study.models.cluster import beside_the_server
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.tasks import task_for
from elicitation.study.wording import Wording
from elicitation.tables import Table
from elicitation.ui import routes, session
from elicitation.ui.widgets.page import choose, menu, refusals_shown, show
from elicitation.ui.widgets.reading import read_upload, remembered
from elicitation.ui.widgets.wording_form import ask_wording
from elicitation.views import data
from elicitation.views.markup import aside, heading, note, title

_MOST_VALUES = 1000
_MODELS = {"best": "The better of both", "logistic": "Logistic regression", "boosting": "Boosting"}
_METHODS = {
    "plugin": "Estimate a chance, then cut it (Algorithm 1)",
    "logistic_erm": "Weighted fit, logistic loss (Algorithm 2)",
    "hinge_erm": "Weighted fit, hinge loss (Algorithm 2)",
}
_SEARCHES = {
    "bisection": "The default: forgives a slip",
    "interval": "The published search",
    "ratio": "For a trade-off that shifts",
}
_WEIGHTS = {None: "Work it out", True: "Numbers of cases", False: "Importance, such as an amount"}
_NEXT = {
    "interview": "Start the interview",
    "panel": "Invite experts",
    "what-if": "I know my costs",
}


def page() -> None:
    menu("set-up")
    session.store().require_room(session.key())
    show(title("Set up a study"), heading("1. Your table"))
    file = st.file_uploader("CSV or other text, Excel or Parquet, with one row for each case")
    if file is None or (table := read_upload(file)) is None:
        return
    show(heading("2. What to predict"))
    settings, cases = _ask_settings(table, file.file_id), None
    with refusals_shown():
        with st.expander(data.columns_in_brief(uses := roles_of(table, settings))):
            show(data.columns(uses))
        cases = remembered("cases", (table, settings), lambda: examine(table, settings))
        show(*data.what_is_used(cases))

    # These fields are drawn even after a refusal, since a field that is not drawn loses its text.
    show(heading("3. Your words"), aside("The questions use them, so write as the experts speak."))
    guess = Wording.guess(PurePath(file.name).stem, settings.target, settings.positive)
    wording = ask_wording(guess, cases is not None and len(cases.classes) > 2, file.file_id)
    with st.container(horizontal=True):
        for name, label in _NEXT.items():
            kind: Any = "primary" if name == "interview" else "secondary"
            if st.button(label, type=kind, disabled=cases is None):
                st.session_state.going = cases, name
    wanted, destination = st.session_state.get("going", (None, ""))
    if cases is None:
        show(aside("Mend what step 2 says, and these buttons will work."))
    elif wanted is cases:
        _make_study(table, cases, file.name, wording, destination)


def _ask_settings(table: Table, key: str) -> Settings:
    names = [column.name for column in table.columns]
    left, right = st.columns(2)
    guess = names.index(outcome.guess_target(table))
    target = left.selectbox("The outcome", names, guess, key=f"{key}-target-{names[guess]}")
    values, suggested = remembered("values", (table, target), lambda: _values(table, target))
    positive = right.multiselect(
        "The values to be flagged (the positive outcome)",
        values,
        suggested,
        key=f"{key}-positive-{target}",
        placeholder="None: keep each value as a class",
    )
    others = [name for name in names if name != target]
    guessed = remembered("scores", table, lambda: guess_scores(table))
    left, right = st.columns(2)
    scores = left.multiselect(
        "Scores from a model of your own",
        others,
        [name for name in guessed if name != target],
        key=f"{key}-scores",
        placeholder="None: fit a model for me",
    )
    if scores:
        reverse = right.multiselect("Reverse these: low means positive", scores, key=f"{key}-low")
        chosen: dict[str, Any] = {"reverse": tuple(reverse)}
    else:
        ignore = right.multiselect("Columns to leave out", others, key=f"{key}-ignore")
        chosen = {"ignore": tuple(ignore)}
    with st.expander("Groups, time, weights, prevalence and methods"):
        rest = _ask_more(others, key, bool(scores))
    return Settings(target, tuple(positive), tuple(scores), **(rest | chosen))


def _values(table: Table, target: str) -> tuple[list[str], list[str]]:
    """The outcome's values, and which to suggest as positive."""
    labels = outcome.labels(table, target)
    values = list(labels.cat.categories)
    suggested = [outcome.suggest_positive(labels)] if len(values) == 2 else []
    return values if len(values) <= _MOST_VALUES else [], list(filter(None, suggested))


def _ask_more(names: list[str], key: str, own_scores: bool) -> dict[str, Any]:
    def column(where: Any, label: str, hint: str) -> str | None:
        return where.selectbox(
            label, names, None, key=f"{key}-{label}", placeholder="None", help=hint
        )

    a, b, c = st.columns(3)
    chosen: dict[str, Any] = {
        "split_by": column(a, "Group column", "One person's rows stay on one side of every split."),
        "time": column(b, "Time column", "The model learns from the past only."),
        "weight": column(c, "Weight column", "Each row's importance, or its number of cases."),
    }
    if chosen["weight"]:
        chosen["counts"] = choose(c.selectbox, "The weights are", _WEIGHTS)
    a, b, c = st.columns(3)
    hint = "The share of positives in real life, if the file is a balanced or case-control sample."
    prevalence = a.number_input(
        "Real prevalence, %",
        0.0001,
        99.9999,
        None,
        1.0,
        "%g",
        help=hint,
        placeholder="As in the file",
    )
    chosen["prevalence"] = prevalence and prevalence / 100
    chosen["search"] = choose(b.selectbox, "Search", _SEARCHES)
    chosen["seed"] = c.number_input("Seed", 0, 2**31 - 1)
    if not own_scores:
        a, b = st.columns([1, 2])
        chosen["model"] = choose(a.selectbox, "Model", _MODELS)
        chosen["method"] = choose(b.selectbox, "Method", _METHODS)
    return chosen


def _make_study(table: Table, cases: Cases, name: str, wording: Wording, destination: str) -> None:
    def score() -> ScoredTable:
        bar = st.progress(0.0)
        with beside_the_server(table.cells.size):
            dataset = score_table(table, cases.settings, name, bar.progress)  # type: ignore[arg-type]
        bar.empty()
        return dataset

    going = st.session_state.pop("going")
    wording.check()
    dataset = remembered("dataset", cases, score)
    if new := [
        warning for warning in dataset.summary.warnings if str(warning) not in map(str, cases.notes)
    ]:
        st.session_state.going = going
        show(*map(note, new))
        if not task_for(dataset).can_ask or not st.button("Go on all the same", type="primary"):
            return
    owner = session.store().create(wording, dataset, session.key())
    del st.session_state.remembered
    st.session_state.pop("going", None)
    routes.go(destination, study=owner.token)
