"""What a study is made of, and how to adjust, reword, export or delete it."""

from functools import partial

import streamlit as st

from elicitation.storage.owner import Owner
from elicitation.study.record import Study
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.form import Form, Typed, grid, on_request
from elicitation.ui.widgets.invitations import to_copy
from elicitation.ui.widgets.page import download, open_study, show
from elicitation.ui.widgets.settings_form import ask_options, ask_thorough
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
    to_copy(session.address("study", owner.token), "study")
    with st.expander("The data, and how it was scored"):
        show(*data.facts(summary))
    with st.expander(data.columns_in_brief(summary.roles)):
        show(data.columns(summary.roles))

    form = Form(st.session_state.setdefault(f"typed-{owner.token}", Typed()))
    show(heading("Change it"))
    on_request("Change the settings", _change_options, form, owner, study)
    on_request("Change the words", _change_words, form, owner, study)
    _export_or_delete(owner, study)


def _change_options(form: Form, owner: Owner, study: Study) -> None:
    task = owner.task()
    is_binary = len(study.summary.classes) == 2 and not study.summary.settings.labels
    with grid("options"):
        scores = task.table.threshold_scale if is_binary else None
        options = ask_options(form, study.options, scores, task.in_money)
    if task.can_ask:
        options["thorough"] = ask_thorough(form, study.options.thorough)
        show(aside("An interview that has begun keeps its length."))
    save, notice = partial(owner.set_options, **options), "The settings are saved."
    action("Save these settings", save, notice, of=options, disabled=bool(form.faults))


def _change_words(form: Form, owner: Owner, study: Study) -> None:
    wording = ask_wording(form, study.wording, study.summary.settings, study.summary.classes)
    if study.frozen and not only_corrects(study.wording, wording):
        show(aside("Someone has answered, so other words make a new study. This one stays."))
        store, key = session.store(), session.key()

        def follow(reworded: Owner) -> None:
            del st.session_state[f"typed-{owner.token}"]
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
    save = partial(owner.correct_words, wording)
    action("Save these words", save, "The words are saved.", of=wording)


def _export_or_delete(owner: Owner, study: Study) -> None:
    about = "An export holds the table and every answer. Import it on any server's front page."
    show(heading("Export or delete"), paragraph(about))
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
