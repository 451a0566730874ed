"""The front page, and the door for every kind of link."""

from datetime import datetime
from functools import cache, partial
from typing import NoReturn

import streamlit as st

from elicitation.storage import archive
from elicitation.storage.owner import Owner
from elicitation.storage.store import Listed
from elicitation.study.examples import EXAMPLES, FIRST, scored
from elicitation.study.findings.findings import adopted_metric
from elicitation.ui import routes, session
from elicitation.ui.pages import expert
from elicitation.ui.widgets.actions import action
from elicitation.ui.widgets.form import grid
from elicitation.ui.widgets.page import menu, open_study, refusals_shown, show
from elicitation.ui.widgets.reading import remembered
from elicitation.views.geometry import population
from elicitation.views.kit.markup import Block, aside, heading, note, paragraph, table, tag, title
from elicitation.views.set_up import data


def page() -> None:
    if "expert" in st.query_params:
        return expert.page()
    if "join" in st.query_params:
        return expert.welcome_visitor()
    if "study" in st.query_params:
        _open(open_study("start")[0])
    menu("start")
    store, key = session.store(), session.key()
    bring = "Bring a table of past cases, and choose between a few pairs of systems. "
    leave = " what each mistake costs you, the best rule for those costs, and a report to sign."
    promise = paragraph(bring, "It needs no statistics. ", tag("b", "You leave with"), leave)
    show(title("Which mistake is worse, and by how much?"), promise)
    with st.container(horizontal=True, vertical_alignment="center"):
        if store.may_create(key) and st.button("Set up a study", type="primary"):
            routes.go("set-up", **session.with_key())
        with st.container(width="content", key="watch"):
            routes.link("learn", "▶ Watch one in half a minute", lesson="tour")
    if not store.may_create(key):
        show(note("New studies on this server need its key. Your own link still works.", "info"))
    show(_the_idea())
    if store.is_key(key) and (listed := store.listing(key)):
        studies = table("Studies", ["Study", "Made", "Answers"], map(_row_of, listed))
        show(heading("Studies on this server"), tag("div", studies, kind="studies"))
    elif key and not store.is_key(key):
        show(note("The key in this address is not this server's, so no studies are listed."))
    if store.may_create(key):
        _examples()
        with st.expander("Import a study that was exported"), refusals_shown():
            _import()
    return None


@cache
def _the_idea() -> Block:
    """The linked picture, on made-up cases in the words of the first example."""
    return population.linked_picture(EXAMPLES[FIRST].wording, ratio=3).draw()


def _row_of(study: Listed) -> list[str]:
    made = f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}"
    return [tag("a", study.title, href=f"?study={study.token}"), made, f"{study.answers:,}"]


def _open(owner: Owner) -> NoReturn:
    decided = adopted_metric(owner.study(), owner.task()) is not None
    routes.go("result" if decided else "interview", study=owner.token)


def _examples() -> None:
    show(heading("Or try an example"))
    with grid("examples"):
        for name, example in EXAMPLES.items():
            with st.container(border=True, height="stretch", vertical_alignment="distribute"):
                about = paragraph(tag("b", example.name), "\n", example.about)
                show(about, aside(f"Generated data: {example.size}."))
                create = partial(_create, name, session.key())
                action(f"Try {example.name.lower()}", create, then=_open, width="stretch")


def _create(name: str, key: str | None) -> Owner:
    with st.spinner("Scoring its cases"):
        return session.store().create(EXAMPLES[name].wording, scored(name), key)


def _import() -> None:
    file = st.file_uploader("The export's zip file")
    if file is None:
        return
    store, key = session.store(), session.key()
    study = remembered("export", file.file_id, lambda: archive.unpack(file.getvalue()).study)
    show(
        paragraph(tag("b", study.wording.title), "\n", data.study_in_brief(study)),
        aside("Importing makes a copy on this server, with new links. No other study changes."),
    )
    action(
        "Import",
        lambda: store.restore(file.getvalue(), key),
        f"“{study.wording.title}” is imported. It has new links, so keep this page's address.",
        then=_open,
        of=file.file_id,
        type="primary",
    )
