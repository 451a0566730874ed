"""An open link on the projector. Its address holds only that link, which the class has anyway."""

import streamlit as st

from elicitation.storage.rounds import room_of
from elicitation.ui import session
from elicitation.ui.widgets import device
from elicitation.ui.widgets.actions import finish_page
from elicitation.ui.widgets.invitations import next_round, reveal
from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.views.panel.spread import wall

_REFRESH_SECONDS = 2


def page() -> None:
    with st.container(key="wall"):
        _live(st.query_params.get("open", ""))


@st.fragment(run_every=_REFRESH_SECONDS)
def _live(link: str) -> None:
    with refusals_shown():
        room = room_of(session.store(), link, device.recall("projector", link))
        show(wall(room, session.address("join", link)))
        if room.owner:
            with st.container(horizontal=True, horizontal_alignment="right"):
                style = "secondary" if room.revealed else "primary"
                reveal(room.owner, link, room.revealed, type=style)
                if room.revealed and room.finished:
                    next_round(room.owner, link, room.round)
    if st.session_state.get("outdated"):
        finish_page()
