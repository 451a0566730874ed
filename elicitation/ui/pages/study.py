"""What a study is made of, and how to adjust, reword, export or delete it."""

import streamlit as st

from elicitation.storage.owner import Owner
from elicitation.study.record import Study
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.form import Form, Typed
from elicitation.ui.widgets.page import download, open_study, show
from elicitation.ui.widgets.settings_form import ask_current_cut, ask_thorough
from elicitation.ui.widgets.wording_form import ask_wording, only_corrects
from elicitation.views.kit.markup import aside, heading, lead, note, paragraph, title
from elicitation.views.set_up import data


def page() -> None:
    owner, study = open_study("study")
    summary = study.summary
    show(
        title("Study"),
        lead(data.study_in_brief(study)),
        *map(note, summary.warnings),
        paragraph("Keep this address. Whoever has it owns the study, so give experts their own."),
    )
    st.code(session.address("study", owner.token), None, wrap_lines=True)
    with st.expander("The data, and how it was scored"):
        show(*data.facts(summary))
    with st.expander(data.columns_in_brief(summary.roles)):
        show(data.columns(summary.roles))

    form = Form(st.session_state.setdefault(f"typed-{owner.token}", Typed()))
    show(heading("Change it"))
    _change_options(form, owner, study)
    with st.expander("Change the words"):
        _change_words(form, owner, study)
    _export_or_delete(owner, study)


def _change_options(form: Form, owner: Owner, study: Study) -> None:
    options: dict = {"thorough": ask_thorough(form, study.options.thorough)}
    two_classes = len(study.summary.classes) == 2
    with st.expander("The interview's length" + ", and today's cut" * two_classes):
        if two_classes:
            scores = owner.task().table.cut_scores
            options["current_cut"] = cut = ask_current_cut(
                form, scores.threshold, study.options.current_cut
            )
            form.draw("current_cut", across=3)
            if cut is not None:
                show(note(scores.effect_of(cut), "info"))
        form.draw("thorough")
        show(aside("An interview that has begun keeps its length."))
        action(
            "Save these settings",
            lambda: owner.set_options(**options),
            "The settings are saved.",
            of=options,
            disabled=bool(form.faults),
        )


def _change_words(form: Form, owner: Owner, study: Study) -> None:
    classes = study.summary.classes
    wording = ask_wording(
        form, study.wording, study.summary.settings, classes if len(classes) > 2 else ()
    )
    if study.frozen and not only_corrects(study.wording, wording):
        show(aside("Someone has answered, so other words make a new study. This one stays."))
        store, key = session.store(), session.key()

        def follow(reworded: Owner) -> None:
            form.clear()
            routes.go("interview", study=reworded.token)

        action(
            "Make a new study with these words",
            lambda: store.reword(owner, wording, key),
            "This is the new study. The first one stays, at its own address.",
            then=follow,
            of=wording,
        )
        return
    if study.frozen:
        show(aside("You can mend a typo, a plural or the title. The answers so far are kept."))
    action(
        "Save these words", lambda: owner.correct_words(wording), "The words are saved.", of=wording
    )


def _export_or_delete(owner: Owner, study: Study) -> None:
    show(
        heading("Export or delete"),
        paragraph(
            "An export holds the table and every answer. Import it on any server's front page."
        ),
    )
    with st.container(horizontal=True):
        download("Export the study", owner.export, "study.zip")
        confirmed(
            "Delete the study",
            "The table, the links, every answer and every sign-off go. This cannot be undone.",
            "Delete it for good",
            owner.delete,
            f"“{study.wording.title}” is deleted.",
            then=lambda _: routes.go("start", **session.with_key()),
        )
