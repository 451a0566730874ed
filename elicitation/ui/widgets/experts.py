"""The table of experts, and what the owner can do about each."""

from collections.abc import Sequence

import streamlit as st

from elicitation.storage.links import Links
from elicitation.storage.owner import Owner
from elicitation.study.panel.panel import Member, Panel
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.invitations import link
from elicitation.ui.widgets.page import choose, show
from elicitation.views.kit.markup import aside, heading, tag, when
from elicitation.views.panel import panel as views
from elicitation.views.panel import roster
from elicitation.views.panel.spread import Cost

_SEARCHED_FROM = 6


def experts(owner: Owner, panel: Panel, links: Links, costs: Sequence[Cost]) -> None:
    rows = everyone = roster.rows_of(panel, costs)
    if len(everyone) >= _SEARCHED_FROM:
        with st.container(horizontal=True):
            sought = st.text_input("Search", placeholder="A name, a state or a warning")
            rows = roster.found(everyone, sought, st.selectbox("Sort by", list(roster.ORDERS)))
        if sought:
            show(aside(f"{len(rows)} of {len(everyone)} experts match."))
    if not rows:
        return
    show(tag("div", roster.roster(panel, costs, rows), kind="scrolled"))
    names = {row.member.person: row.member.name for row in rows}
    theirs = panel.people[choose(st.selectbox, "Expert", names, key="expert")]
    _controls(owner, theirs, links.experts[theirs[-1].place])
    answered = [member for member in theirs if member.expert.log.steps]
    if answered and (answers := st.expander("Their answers", on_change="rerun")).open:
        with answers:
            for member in answered:
                show(*[heading(f"Round {member.expert.round}")] * (len(theirs) > 1))
                show(*views.transcript(panel, member))


def _controls(owner: Owner, theirs: Sequence[Member], token: str) -> None:
    expert, name = theirs[-1].expert, theirs[-1].name
    has_link = not (expert.own or expert.revoked)
    with link("expert", token, "expert") if has_link else st.container(horizontal=True):
        if theirs[0].expert.log.steps:
            action(
                "Count this interview again" if expert.left_out else "Leave this interview out",
                lambda: owner.leave_out(token, not expert.left_out),
                f"{name} {'counts again' if expert.left_out else 'is left out of the result'}.",
                of=token,
            )
        if has_link:
            confirmed(
                "Revoke this link",
                f"{name} can no longer open it. Their answers stay, and you can make a new one.",
                "Revoke it",
                lambda: owner.revoke(token),
                f"The link of {name} is revoked.",
                key=f"revoke-{token}",
            )
        if expert.revoked:
            kept = when(expert.log.steps, " It leads to the answers that they gave.")
            notice = f"{name} has a new link.{kept}"
            action("Make a new link", lambda: owner.renew(token), notice, of=theirs[-1].person)
