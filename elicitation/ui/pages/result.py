"""The metric, the rule, the evidence for both, and the files to take away."""

import streamlit as st

from elicitation.deploy.sign_off import drift
from elicitation.storage.owner import Owner
from elicitation.study.findings.findings import Findings, compute_findings
from elicitation.study.interviews import interview_of
from elicitation.study.kinds.task import Task
from elicitation.study.panel.panel import panel_of
from elicitation.study.record import Study
from elicitation.ui import routes
from elicitation.ui.widgets.new_cases import decide_new_cases
from elicitation.ui.widgets.page import choose, download, open_study, show
from elicitation.ui.widgets.sign_off import offer_to_sign, what_was_signed
from elicitation.views.geometry.replay import replay
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import aside, heading, paragraph, tag, title
from elicitation.views.panel import panel
from elicitation.views.result import evidence, headline, result, sign_off
from elicitation.views.result.downloads import REPORT, downloads
from elicitation.views.result.snippet import snippet


def page() -> None:
    owner, study = open_study("result")
    with st.spinner("Trying the rule on rows that it has not seen"):
        findings = compute_findings(study, task := owner.task())
    signed = owner.signed()
    if findings is None:
        _nothing_yet(owner, study, task)
        if signed:
            show(heading("Signed off"))
            what_was_signed(owner, signed)
        return
    top = [tag("div", title("Result"), kind="unseen")]  # The menu says so already.
    if latest := signed and signed[-1].sign_off:
        moved = drift(latest.deployment, findings, task)
        top.append(sign_off.standing(latest, moved, study.wording))
    show(*top, *result.summary(findings))
    if any(headline.one_expert(findings)):
        routes.link("panel", "→ Invite a colleague", study=owner.token)
    _replay(findings, task)
    with st.expander("How sure is this?"):
        _firmness(owner, findings, task)
    view = view_of(findings)
    with st.expander("How this works"):
        show(*view.in_depth(findings), *evidence.calibration(findings))
        routes.link("learn", "See it in a short lesson →", lesson=view.LESSON)
    if signed:
        show(heading("Signed off"))
        what_was_signed(owner, signed)
        with st.expander("Sign off the result as it is now", key=f"again-{len(signed)}"):
            offer_to_sign(owner, findings, task)
    _take_away(findings, task, is_signed=bool(signed))
    if not signed:
        show(heading("Sign it off"))
        offer_to_sign(owner, findings, task)


def _nothing_yet(owner: Owner, study: Study, task: Task) -> None:
    show(title("No result yet"), paragraph(panel.why_empty(panel_of(study, task))))
    if task.can_ask:
        routes.link("interview", "→ Answer the questions yourself", study=owner.token)
        routes.link("panel", "→ Invite experts, or choose whose answers count", study=owner.token)
    routes.link("what-if", "→ Type in costs that you already know", study=owner.token)


def _replay(findings: Findings, task: Task) -> None:
    """Offer each counted interview on its boundary. It is worked out only when it is opened."""
    members = findings.panel.counted
    if findings.adopted.scenario or not members:
        return
    if interview_of(task, members[0].expert).plan.boundary is None:
        return
    section = st.expander("Replay the search, answer by answer", key="replay", on_change="rerun")
    if section.open:
        with section:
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
    if (section := st.expander("Use it from Python", on_change="rerun")).open:
        section.code(snippet(findings, task))  # Its highlighter takes half a second to load.
    with st.expander("Score a new file"):
        decide_new_cases(findings, task)
