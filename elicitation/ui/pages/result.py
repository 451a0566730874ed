"""The metric, the rule, the evidence for both, the sign-off, and the files to take away."""

import time
from collections.abc import Sequence

import streamlit as st

from elicitation.deploy.deployment import deployment_of, exported_model
from elicitation.deploy.predictions import predict, read_new
from elicitation.deploy.sign_off import Signed, drift, signed_file
from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.findings.findings import Findings, compute_findings
from elicitation.study.interviews import interview_of
from elicitation.study.kinds.task import Task
from elicitation.study.panel.panel import panel_of
from elicitation.study.record import Study
from elicitation.study.wording import LONGEST_NAME
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action
from elicitation.ui.widgets.form import on_request
from elicitation.ui.widgets.page import choose, download, open_study, refusals_shown, show
from elicitation.ui.widgets.reading import read_upload_with, remembered
from elicitation.views.geometry.picture import replay
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import aside, heading, note, paragraph, tag, title
from elicitation.views.panel import panel
from elicitation.views.result import headline, result
from elicitation.views.result.downloads import (
    REPORT,
    downloads,
    drift_note,
    freeze,
    sign_off_label,
    signed_record,
    snippet,
)


def page() -> None:
    owner, study = open_study("result")
    with st.spinner("Trying the rule on rows that it has not seen"):
        findings = compute_findings(study, task := owner.task())
    signed = owner.signed()
    if findings is None:
        _nothing_yet(owner, study, task)
        if signed:
            show(heading("Signed off"))
            _what_was_signed(owner, signed)
        return
    top = [tag("div", title("Result"), kind="unseen")]  # The menu says so already.
    if latest := signed and signed[-1].sign_off:
        moved = drift(latest.deployment, findings, task)
        top.append(drift_note(latest, moved, study.wording))
    show(*top, *result.summary(findings))
    if any(headline.one_expert(findings)):
        routes.link("panel", "→ Invite a colleague", study=owner.token)
    counted = [] if findings.adopted.scenario else findings.panel.counted
    if counted and interview_of(task, counted[0].expert).plan.boundary is not None:
        on_request("Replay the search, answer by answer", _replay, findings, task)
    with st.expander("How sure is this?"):
        _firmness(owner, findings, task)
    view = view_of(findings)
    with st.expander("How this works"):
        show(*view.in_depth(findings), *result.calibration(findings))
        routes.link("learn", "See it in a short lesson →", lesson=view.LESSON)
    if signed:
        show(heading("Signed off"))
        _what_was_signed(owner, signed)
        with st.expander("Sign off the result as it is now", key=f"again-{len(signed)}"):
            _offer_to_sign(owner, findings, task)
    _take_away(findings, task, is_signed=bool(signed))
    if not signed:
        show(heading("Sign it off"))
        _offer_to_sign(owner, findings, task)


def _nothing_yet(owner: Owner, study: Study, task: Task) -> None:
    show(title("No result yet"), paragraph(panel.why_empty(panel_of(study, task))))
    if task.can_ask:
        routes.link("interview", "→ Answer the questions yourself", study=owner.token)
        routes.link("panel", "→ Invite experts, or choose whose answers count", study=owner.token)
    routes.link("what-if", "→ Type in costs that you already know", study=owner.token)


def _replay(findings: Findings, task: Task) -> None:
    members = findings.panel.counted
    names = dict(enumerate(member.name for member in members))
    place = choose(st.selectbox, "Whose answers", names) if len(names) > 1 else 0
    show(replay(interview_of(task, members[place].expert), findings.study.wording))


def _firmness(owner: Owner, findings: Findings, task: Task) -> None:
    show(*result.firmness(findings))
    counted = findings.panel.counted
    if len(counted) == 1 and not findings.adopted.scenario:
        show(*panel.consistency(findings.panel, counted[0]))
    elif len(counted) > 1:
        routes.link("panel", "→ See where the experts differ", study=owner.token)
    if task.can_ask:
        routes.link("interview", "→ Answer more questions", study=owner.token)


def _take_away(findings: Findings, task: Task, is_signed: bool) -> None:
    show(heading("Take it with you"))
    if is_signed:
        show(aside("These files follow the result as it is now, and bear no signature."))
    with st.container(horizontal=True):
        for name, make in downloads(findings, task).items():
            kind = "primary" if name == REPORT and not is_signed else "secondary"
            download(f"Download {name}", make, name, type=kind)
    on_request("Use it from Python", lambda: st.code(snippet(findings, task)))
    with st.expander("Score a new file"):
        _decide_new_cases(findings, task)


def _offer_to_sign(owner: Owner, findings: Findings, task: Task) -> None:
    """Sign only the result that was read: an answer may come in before the click."""
    here, shown = session.of_this_page(), (result.lines(findings), findings.rule)
    read, here["result read"] = here.get("result read"), shown

    def sign() -> int:
        if read != shown:
            cause = "The result changed while this page was open, so nothing was signed."
            raise InputError(cause, "Read it again, and then sign.")
        with st.spinner("Freezing the rule, the figures and the files"):
            return owner.sign(*freeze(findings, task, name, time.time()))

    show(aside("It freezes this rule, its figures and its files. Later answers never change them."))
    with st.form("sign-off", border=False):
        name = st.text_input("Who signs", max_chars=LONGEST_NAME, width=400)
        submit = st.form_submit_button
        action("Sign it off", sign, "It is signed off.", of=name, button=submit, type="primary")


def choose_sign_off(signed: Sequence[Signed]) -> Signed:
    """Return the latest sign-off, unless the owner chooses another."""
    if len(signed) == 1:
        show(tag("p", sign_off_label(signed[0]).removeprefix("1. "), kind="rule"))
        return signed[0]
    labels = {each.number: sign_off_label(each) for each in reversed(signed)}
    return signed[choose(st.selectbox, "Sign-off", labels, key=f"signed-{len(signed)}") - 1]


def _what_was_signed(owner: Owner, signed: Sequence[Signed]) -> None:
    chosen = choose_sign_off(signed)
    number = chosen.number
    show(signed_record(chosen.sign_off))
    with st.container(horizontal=True, vertical_alignment="center"):
        download(
            "Download the signed report",
            lambda: signed_file(owner.bundle(number), REPORT),
            f"signed-report-{number}.html",
            type="primary",
        )
        download("Download all signed files", lambda: owner.bundle(number), f"signed-{number}.zip")
        routes.link("check", "Check it on new outcomes →", study=owner.token)


def _decide_new_cases(findings: Findings, task: Task) -> None:
    show(aside("The file needs the columns that the rule uses, in any order, and no outcome."))
    with refusals_shown():
        upload = read_upload_with(
            "The new cases",
            "new-cases",
            lambda content, layout: read_new(deployment_of(findings, task), content, layout),
            findings.rule,
        )
        if upload is None:
            return
        table, deployment = upload[1], deployment_of(findings, task)
        capacity = _capacity(deployment.actions)
        with st.spinner("Deciding the cases"):
            model = exported_model(task, findings.rule, deployment.actions)
            decided = remembered(
                "decided", (table, capacity), lambda: predict(deployment, model, table, capacity)
            )
        counts = (str(said) for said in decided.notes if said not in table.notes)
        show(note(" ".join([f"Decided {len(table.cells):,} rows.", *counts]), "good"))
        download("Download the decisions", decided.to_csv, "decisions.csv", type="primary")


def _capacity(actions: tuple[str, ...]) -> dict[str, str]:
    """Ask how many rows may get one action. A rule that has only one action needs no capacity."""
    if len(actions) < 2:
        return {}
    with st.container(horizontal=True):
        places = st.text_input("At most so many rows", placeholder="No limit", width=200)
        action = st.selectbox("get the action", actions, index=len(actions) - 1, width=250)
    return {action: places} if places.strip() else {}
