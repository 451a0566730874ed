"""The Streamlit pages. They hold no mathematics and no SQL."""

from importlib.resources import files

import streamlit as st

from elicitation.ui import routes, session
from elicitation.ui.page import refusals_shown, script
from elicitation.views.markup import STYLE

_STYLE = STYLE + files(__package__).joinpath("app.css").read_text("utf-8")


def main(announce: bool = False) -> None:
    """Draw the page that the address asks for. `announce` prints the key, as the command does."""
    st.set_page_config(page_icon="⚖️", layout="wide")
    st.html(f"<style>{_STYLE}</style>")
    page = routes.current()
    script("document.querySelector('.stMain').scrollTo(0, 0)", again_for=page.title, key="top")
    with refusals_shown():
        if announce:
            session.announce_key()
        page.run()
