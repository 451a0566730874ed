"""An open link on the projector. Its address holds only that link, which the class has anyway."""

import streamlit as st

from elicitation.storage.room import room_of
from elicitation.ui import session
from elicitation.ui.widgets.actions import finish_page
from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.ui.widgets.rounds import next_round, reveal
from elicitation.views.panel.room import wall

_REFRESH_SECONDS = 2


def page() -> None:
    with st.container(key="wide"):
        _live(st.query_params.get("open", ""))


@st.fragment(run_every=_REFRESH_SECONDS)
def _live(token: str) -> None:
    with refusals_shown():
        room = room_of(session.store(), token)
        show(wall(room, session.address("join", token)))
        # Panel leaves the owner's link with the server, for this browser tab alone.
        if teacher := st.session_state.get("rooms", {}).get(token):
            owner = session.store().owner(teacher)
            with st.container(horizontal=True, horizontal_alignment="right"):
                reveal(owner, room.revealed, type="secondary" if room.revealed else "primary")
                if room.revealed and room.finished:
                    next_round(owner, room.round)
    if st.session_state.get("outdated"):
        finish_page()
