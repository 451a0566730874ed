"""Whether a signed rule still holds on new outcomes, and what earlier checks found."""

import time

import streamlit as st

from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from elicitation.deploy.sign_off import Signed, signed_model
from elicitation.storage.owner import Owner
from elicitation.tables import quoted
from elicitation.ui import routes
from elicitation.ui.pages.result import choose_sign_off
from elicitation.ui.widgets.actions import confirmed
from elicitation.ui.widgets.page import choose, download, open_study, refusals_shown, show
from elicitation.ui.widgets.reading import read_upload_with, remembered
from elicitation.views.check import check as views
from elicitation.views.check.check import history, label, to_keep
from elicitation.views.kit.markup import aside, heading, lead, paragraph, title, when
from elicitation.views.kit.words import joined
from elicitation.views.result.rule_words import in_words


def page() -> None:
    owner, _ = open_study("check")
    show(title("Check"))
    if not (signed := owner.signed()):
        show(
            lead("Once a rule is at work, see here whether it still holds."),
            paragraph("A check compares new outcomes with the figures that were signed off."),
        )
        routes.link("result", "→ Sign the result off first", study=owner.token)
        return

    chosen = choose_sign_off(signed)
    deployment = chosen.sign_off.deployment
    show(paragraph(in_words(deployment.rule, deployment.vocabulary).full))
    with refusals_shown():
        _new_outcomes(owner, chosen)
    _history(owner, owner.signed()[chosen.number - 1])
    show(aside(views.METHOD))


def _new_outcomes(owner: Owner, signed: Signed) -> None:
    deployment, uploader, verdict = signed.sign_off.deployment, st.container(), st.container()
    outcome = joined(list(map(quoted, deployment.outcome_columns)))
    with uploader:
        needs = f"The file needs the rule's columns, and the outcome in {outcome}."
        done = when(deployment.decision.changing, " A column “action” can say what was done.")
        show(aside(f"{needs} Include every case, and leave unknown outcomes empty.{done}"))
        upload = read_upload_with(
            "A file of newer cases, with what came true",
            f"outcomes-{signed.number}",
            lambda content, layout: read_outcomes(deployment, content, layout),
            signed.number,
            preview=False,
        )
    if upload is None:
        return
    name, table = upload

    def run() -> Check:
        found = Check(deployment, lambda: signed_model(signed.sign_off, owner.task()), table)
        with refusals_shown():
            kept = to_keep(found, name, table.fingerprint, time.time())
            owner.keep_check(signed.number, kept)
        return found

    with verdict:
        with st.spinner("Trying the rule on these cases"):
            found = remembered("check", table, run)
        show(*views.check_blocks(found))
        download("Download this check", lambda: views.check_report(found, name), "check.html")


def _history(owner: Owner, signed: Signed) -> None:
    if not signed.checks:
        return
    show(heading("All checks of this rule"), *history(signed.checks))
    with st.expander("Remove a check of the wrong file"):
        numbered = reversed(list(enumerate(signed.checks, 1)))
        labels = {past.fingerprint: label(n, past) for n, past in numbered}
        chosen = choose(st.selectbox, "Check", labels)
        confirmed(
            "Remove it",
            f"{labels[chosen]} leaves the history. Its file can be checked again.",
            "Yes, remove it",
            lambda: owner.drop_check(signed.number, chosen),
            "The check is removed.",
        )
