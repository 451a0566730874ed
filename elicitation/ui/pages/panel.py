"""Invitations, and what the experts said."""

import streamlit as st

from elicitation.study.results.panel import Panel, panel_of
from elicitation.study.results.record import Scenario, Study
from elicitation.study.storage.owner import Links, Owner
from elicitation.study.wording import LONGEST_NAME
from elicitation.ui import session
from elicitation.ui.widgets.page import choose, open_study, refusals_shown, show
from elicitation.views import panel as views
from elicitation.views.markup import aside, heading, note, paragraph, title, when


def page() -> None:
    owner, study = open_study("panel")
    panel, links = panel_of(study, owner.dataset()), owner.links()
    show(title("Panel"))
    if panel.members:
        show(views.roster(study, panel))
        st.button("Look for new answers")
    if any(member.finished for member in panel.members):
        _compare(owner, study, panel)
    _invite(owner, links)
    if panel.members:
        _one_expert(owner, study, panel, links)


def _compare(owner: Owner, study: Study, panel: Panel) -> None:
    leg = 0
    if study.scoring.many_classes:
        leg = choose(st.selectbox, "Show", dict(enumerate(views.ratio_names(study))))
    left, right = st.columns(2)
    with left:
        show(views.ratios_chart(study, panel, leg))
    with right:
        show(views.on_the_boundary(study, panel, leg))
    show(*views.disagreement(study, panel))
    if len(panel.counted) > 1:
        by_scenario = isinstance(study.adopted, Scenario)
        index = None if by_scenario else list(views.SETTLEMENTS).index(str(study.adopted))
        label = "Which is exported?" + when(by_scenario, " At present, a scenario from What if.")
        key = f"settle-{index}"
        chosen = choose(st.radio, label, views.SETTLEMENTS, index=index, horizontal=True, key=key)
        if chosen not in (None, study.adopted):
            owner.adopt(chosen)
            st.rerun()


def _invite(owner: Owner, links: Links) -> None:
    show(
        heading("Invite experts"),
        paragraph("A link leads to one person's questions. It shows no data and no other answers."),
    )
    if "//127.0.0.1" in session.base_address() or "//localhost" in session.base_address():
        said = "These links open on this computer only. To share them, see the manual on hosting."
        show(note(said, "info"))
    with st.form("invite", clear_on_submit=True, border=False), refusals_shown():
        row = st.container(horizontal=True, vertical_alignment="bottom")
        name = row.text_input("The expert's name", max_chars=LONGEST_NAME)
        if row.form_submit_button("Make a link", type="primary"):
            st.session_state.expert = st.session_state.invited = owner.invite(name)
            st.rerun()
    if invited := st.session_state.pop("invited", None):
        show(aside("Send them this link. You can find it again under Links and answers."))
        st.code(session.address("expert", invited), None, wrap_lines=True)
    with refusals_shown():
        if st.button("Make an open link, for a class or a workshop"):
            owner.open_link()
            st.rerun()
    for token in links.open:
        show(aside("An open link. Each visitor gets an interview of their own."))
        _link(owner, "join", token, "Revoke it for all its visitors")


def _one_expert(owner: Owner, study: Study, panel: Panel, links: Links) -> None:
    tokens = dict(zip(study.sittings, links.sittings, strict=False))
    members = {tokens[member.sitting]: member for member in panel.members}
    names = {token: f"{i}. {m.sitting.name}" for i, (token, m) in enumerate(members.items(), 1)}
    show(heading("Links and answers"))
    token = choose(st.selectbox, "Expert", names, key="expert")
    sitting = members[token].sitting
    if not (sitting.own or sitting.revoked):
        _link(owner, "expert", token, "Revoke this link")
    label = "Count this interview again" if sitting.left_out else "Leave this interview out"
    if sitting.steps and st.button(label):
        owner.leave_out(token, not sitting.left_out)
        st.rerun()
    if sitting.steps:
        with st.expander("Their answers", expanded=bool(sitting.comment)):
            show(*views.transcript(study, members[token]))


def _link(owner: Owner, kind: str, token: str, revoke: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(session.address(kind, token), None, wrap_lines=True)
        if st.button(revoke, f"revoke-{token}"):
            owner.revoke(token)
            st.rerun()
