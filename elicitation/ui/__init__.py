"""The Streamlit pages. They hold no mathematics and no SQL."""

import gc
from importlib.resources import files

import streamlit as st

from elicitation.study.models.outer import prepare
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import finish_page
from elicitation.ui.widgets.page import refusals_shown, script
from elicitation.views.kit.markup import STYLE

_STYLE = STYLE + files(__package__).joinpath("app.css").read_text("utf-8")

# The libraries' objects never die, and looking through them would stop every visitor for a quarter
# of a second. Those of a click die young, if the collector waits for it to end.
gc.freeze()
gc.set_threshold(20_000)


def main(announce: bool = False) -> None:
    """Draw the page that the address asks for. `announce` prints the key, as the command does."""
    st.set_page_config(page_icon="⚖️", layout="wide")
    st.html(f"<style>{_STYLE}</style>")
    page = routes.current()
    session.begin_run(page.title)
    script("document.querySelector('.stMain').scrollTo(0, 0)", again_for=page.title, key="top")
    with refusals_shown():
        if announce:
            session.announce_key()
        page.run()
    finish_page()
    if table := st.session_state.pop("to_prepare", None):  # Last, so that the page need not wait.
        prepare(table)
