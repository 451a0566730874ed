"""The front page, and the door for every kind of link."""

from datetime import datetime

import streamlit as st

from elicitation.study import examples
from elicitation.study.results.findings import adopted_metric
from elicitation.ui import routes, session
from elicitation.ui.widgets.page import menu, open_study, refusals_shown, show
from elicitation.views.markup import aside, heading, note, paragraph, table, tag, title


def page() -> None:
    if "expert" in st.query_params or "join" in st.query_params:
        from elicitation.ui.pages import expert

        return expert.page() if "expert" in st.query_params else expert.welcome_visitor()
    if "study" in st.query_params:
        owner, study = open_study("start")
        decided = adopted_metric(study, owner.task()) is not None
        routes.go("result" if decided else "interview", study=owner.token)
    menu("start")
    show(
        title("Which mistake is worse, and by how much?"),
        paragraph(
            "Choose between pairs of systems about fifteen times, and whichmetric works out what "
            "a miss costs you in false alarms, then fits the classifier that is best for you."
        ),
    )
    store, key = session.store(), session.key()
    if store.may_create(key):
        _ways_to_begin()
    else:
        show(note("New studies on this server need its key. Your own link still works.", "info"))
    if store.is_key(key):
        _studies()
    elif key:
        show(note("The key in this address is not this server's, so no studies are listed."))
    return None


def _ways_to_begin() -> None:
    show(heading("Try an example"))
    chosen = None
    for column, (name, example) in zip(st.columns(4), examples.EXAMPLES.items(), strict=True):
        with column.container(border=True, height="stretch", vertical_alignment="distribute"):
            show(paragraph(tag("b", example.name), "\n", example.about), aside(example.source))
            if st.button(f"Try {example.name.lower()}", width="stretch"):
                chosen = name
    if chosen:
        with refusals_shown(), st.spinner("Scoring the example's cases"):
            wording = examples.EXAMPLES[chosen].wording
            owner = session.store().create(wording, examples.scored(chosen), session.key())
            routes.go("interview", study=owner.token)
    show(
        heading("Use your own data"),
        paragraph(
            "A table with one row a case and a column for the outcome. It stays on this server."
        ),
    )
    if st.button("Set up a study", type="primary"):
        routes.go("set-up", **session.with_key())
    with st.expander("Import a study that was exported"), refusals_shown():
        file = st.file_uploader("The export's zip file")
        if file and st.button("Import"):
            owner = session.store().restore(file.getvalue(), session.key())
            routes.go("start", study=owner.token)


def _studies() -> None:
    rows = [
        [
            tag("a", study.title, href=f"?study={study.token}"),
            f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}",
            f"{study.answers:,}",
        ]
        for study in session.store().listing(session.key())
    ]
    if rows:
        show(
            heading("Studies on this server"), table("Studies", ["Study", "Made", "Answers"], rows)
        )
