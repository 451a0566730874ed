"""The Streamlit pages. They hold no mathematics and no SQL."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

import streamlit as st
from starlette.middleware import Middleware

from elicitation import serve
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import finish_page
from elicitation.ui.widgets.page import Html, refusals_shown, scroll_to_top
from elicitation.views.kit.markup import STYLE

_STYLE = STYLE + files(__package__).joinpath("app.css").read_text("utf-8")

# The libraries' objects never die, and looking through them would stop every visitor for a quarter
# of a second. Those of a click die young, if the collector waits for it to end.
gc.freeze()
gc.set_threshold(20_000)


GUARDS = [Middleware(lambda app: serve.OriginGuard(app, st.get_option("server.address") or "::"))]


@asynccontextmanager
async def announcing(_: st.App) -> AsyncIterator[None]:
    """Print the server's key as it starts, as the command does."""
    names = "address", "port", "baseUrlPath", "headless"
    host, port, path, headless = (st.get_option(f"server.{name}") for name in names)
    serve.announce(host or "::", port, path.strip("/"), browser=not headless)
    yield


def main() -> None:
    """Draw the page that the address asks for."""
    st.set_page_config(page_icon="⚖️", layout="wide")
    st.html(Html(f"<style>{_STYLE}</style>"))
    page = routes.current()
    session.begin_run(page.title)
    scroll_to_top(again_for=page.title, key="top")
    with refusals_shown():
        page.run()
    finish_page()
