"""Sign a result off, and see what was signed."""

import time
from collections.abc import Sequence

import streamlit as st

from elicitation.deploy.sign_off import Signed, signed_file
from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.wording import LONGEST_NAME
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action
from elicitation.ui.widgets.page import choose, download, show
from elicitation.views.kit.markup import aside, tag
from elicitation.views.result import result
from elicitation.views.result import sign_off as views
from elicitation.views.result.downloads import REPORT


def offer_to_sign(owner: Owner, findings: Findings, task: Task) -> None:
    """A click draws the page afresh, and an answer may have come in since it was read."""
    here, shown = session.of_this_page(), (result.lines(findings), findings.rule)
    read, here["result read"] = here.get("result read"), shown

    def sign() -> int:
        if read != shown:
            cause = "The result changed while this page was open, so nothing was signed."
            raise InputError(cause, "Read it again, and then sign.")
        with st.spinner("Freezing the rule, the figures and the files"):
            return owner.sign(*views.freeze(findings, task, name, time.time()))

    show(aside("It freezes this rule, its figures and its files. Later answers never change them."))
    with st.form("sign-off", border=False):
        name = st.text_input("Who signs", max_chars=LONGEST_NAME, width=400)
        submit = st.form_submit_button
        action("Sign it off", sign, "It is signed off.", of=name, button=submit, type="primary")


def which_one(signed: Sequence[Signed]) -> Signed:
    """The latest, unless the owner chooses another."""
    if len(signed) == 1:
        show(tag("p", views.label(signed[0]).removeprefix("1. "), kind="rule"))
        return signed[0]
    labels = {each.number: views.label(each) for each in reversed(signed)}
    return signed[choose(st.selectbox, "Sign-off", labels, key=f"signed-{len(signed)}") - 1]


def what_was_signed(owner: Owner, signed: Sequence[Signed]) -> None:
    chosen = which_one(signed)
    number = chosen.number
    show(views.record(chosen.sign_off))
    with st.container(horizontal=True, vertical_alignment="center"):
        download(
            "Download the signed report",
            lambda: signed_file(owner.bundle(number), REPORT),
            f"signed-report-{number}.html",
            type="primary",
        )
        download("Download all signed files", lambda: owner.bundle(number), f"signed-{number}.zip")
        routes.link("check", "Check it on new outcomes →", study=owner.token)
