"""What the experts said, how that is settled, and the links that invite them."""

from collections.abc import Sequence

import streamlit as st

from elicitation.storage.links import Links
from elicitation.storage.owner import Owner
from elicitation.study.panel.panel import Member, Panel, panel_of
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.form import on_request
from elicitation.ui.widgets.invitations import invitations, link, next_round
from elicitation.ui.widgets.page import choose, open_study, show
from elicitation.views.kit.markup import aside, heading, lead, paragraph, tag, title, when
from elicitation.views.panel import panel as views
from elicitation.views.panel import roster
from elicitation.views.panel.spread import Cost

_EXPERTS, _SETTLE, _INVITE, _ROUNDS = "Experts", "Settle it", "Invite", "Rounds"
_COLUMNS, _SEARCHED_FROM = 3, 6


def page() -> None:
    owner, study = open_study("panel")
    panel, links = panel_of(study, owner.task()), owner.links()
    costs = views.costs(panel)
    with st.container(horizontal=True, vertical_alignment="center"):
        show(title("Panel"))
        if panel.members or links.open:
            st.button("Look for new answers")
    with st.container():
        if panel.counted:
            show(lead(views.headline(panel)), *views.picture(panel))
            show(*views.agreement(panel), *views.limits(panel))
        elif panel.members:
            show(lead(views.why_empty(panel)))
        else:
            show(lead("Invite experts, and see here how far they agree."))

    # The first tab is chosen once, so that the page stays put when someone answers.
    st.session_state.setdefault("part", _EXPERTS if panel.members else _INVITE)
    if not panel.members:
        invitations(owner, study, links)
        return
    tabs = st.tabs([_EXPERTS, _SETTLE, _INVITE, _ROUNDS], key="part", on_change="rerun")
    _, settled, invited, rounds = tabs
    with next(tab for tab in tabs if tab.open):
        if invited.open:
            invitations(owner, study, links)
        elif rounds.open:
            _rounds(owner, panel, links)
        elif settled.open:
            _settle(owner, panel, costs)
        else:
            _experts(owner, panel, links, _columns(panel, costs))


def _experts(owner: Owner, panel: Panel, links: Links, costs: Sequence[Cost]) -> None:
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
    if any(member.expert.log.steps for member in theirs):
        on_request("Their answers", _answers, panel, theirs)


def _answers(panel: Panel, theirs: Sequence[Member]) -> None:
    for member in theirs:
        if member.expert.log.steps:
            name = [heading(f"Round {member.expert.round}")] * (len(theirs) > 1)
            show(*name, *views.transcript(panel, member))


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


def _columns(panel: Panel, costs: Sequence[Cost]) -> Sequence[Cost]:
    """The costs that the table shows: all if they fit, and otherwise the one that is chosen."""
    if len(costs) < 2:
        return costs
    cost = _one_of(costs)
    if 1 < len(panel.counted) <= views.FEW:
        show(views.by_name(panel, cost))
    fit = len(costs) * len(panel.rounds) <= _COLUMNS
    return [cost, *(other for other in costs if fit and other != cost)]


def _one_of(costs: Sequence[Cost]) -> Cost:
    by_place = {cost.place: cost for cost in costs}
    names = {place: cost.label for place, cost in by_place.items()}
    return by_place[choose(st.selectbox, "Cost", names, key="cost")] if costs[1:] else costs[0]


def _settle(owner: Owner, panel: Panel, costs: Sequence[Cost]) -> None:
    if len(panel.counted) < 2:
        show(paragraph("There is something to settle once two experts have finished."))
        return
    adopted, ways = panel.study.adopted, views.SETTLEMENTS
    index = None if panel.study.adopted_scenario else list(ways).index(panel.how)
    show(
        paragraph(
            "The median takes the middle answer. The least worst regret is the compromise that is "
            "kindest to whoever loses most by it."
            + when(index is None, " At present a scenario from What if is the result.")
        )
    )
    label, key = "Which is exported?", f"settle-{index}"
    chosen = choose(st.radio, label, ways, index=index, horizontal=True, key=key)
    if chosen not in (None, adopted):
        owner.adopt(chosen)
        st.rerun()
    left, right = st.columns(2, gap="large")
    with left, st.spinner("Trying each expert's own rule"):
        show(*views.compared(panel, costs))
    with right:
        show(views.trade_off(panel, _one_of(costs)))


def _rounds(owner: Owner, panel: Panel, links: Links) -> None:
    said = (
        "In a further round, experts see each other's answers without names and answer again, on "
        "the links that they already have. Every round is kept, and each person's latest counts."
    )
    show(paragraph(said))
    tokens = dict(zip(panel.study.open_links, links.open, strict=False))
    cohorts = views.cohorts(panel)
    for name, cohort in cohorts.items():
        members, now = panel.cohort(cohort), (cohort or panel.study.options).round
        finished = [member for member in members if member.finished]
        done = sum(member.expert.round == now for member in finished)
        everyone = len({member.person for member in finished})
        said = f"{done} of {len({member.person for member in members})} have finished round {now}."
        said += when(done < everyone, " Until the others do, their earlier answers count.")
        show(*[heading(name)] * (len(cohorts) > 1), paragraph(said), *views.rounds(panel, cohort))
        if done and everyone > 1:
            next_round(owner, tokens[cohort] if cohort else None, now)
