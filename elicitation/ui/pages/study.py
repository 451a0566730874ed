"""What a study is made of, and how to reword, export or delete it."""

import streamlit as st

from elicitation.ui import routes, session
from elicitation.ui.widgets.page import download, open_study, refusals_shown, show
from elicitation.ui.widgets.wording_form import ask_wording
from elicitation.views import data
from elicitation.views.markup import aside, heading, note, paragraph, title


def page() -> None:
    owner, study = open_study("study")
    show(
        title("Study"),
        paragraph("Keep this address. Whoever has it owns the study, so give experts their own."),
    )
    st.code(session.address("study", owner.token), None, wrap_lines=True)
    show(heading("The data"), *map(note, study.summary.warnings), *data.facts(study.summary))
    with st.expander(data.columns_in_brief(study.summary.roles)):
        show(data.columns(study.summary.roles))

    show(heading("The words"))
    with st.expander("Change the words"), refusals_shown():
        wording = ask_wording(study.wording, study.summary.classes[2:] != (), owner.token)
        if study.frozen:
            show(aside("Someone has answered, so new words make a new study. This one stays."))
        label = "Make a new study with these words" if study.frozen else "Save these words"
        if st.button(label, disabled=wording == study.wording):
            routes.go(
                "interview", study=session.store().reword(owner, wording, session.key()).token
            )

    show(
        heading("Export or delete"),
        paragraph(
            "An export holds the table and every answer. Import it on any server's front page."
        ),
    )
    with st.container(horizontal=True):
        download("Export the study", owner.export, "study.zip")
        with st.popover("Delete the study"):
            show(paragraph("The table, the links and every answer go. This cannot be undone."))
            if st.button("Delete it for good", type="primary"):
                owner.delete()
                routes.go("start", **session.with_key())
