"""The pages' addresses. People keep links, so these names never change."""

from importlib import import_module
from typing import Any, NoReturn

import streamlit as st

TITLES = {
    "start": "Start",
    "set-up": "Set up",
    "learn": "Learn",
    "interview": "Interview",
    "result": "Result",
    "what-if": "What if",
    "panel": "Panel",
    "check": "Check",
    "study": "Study",
    "room": "Room",
}


def _page(name: str) -> Any:
    def draw() -> None:  # Imported late, so that a page waits only for what it needs.
        import_module(f"elicitation.ui.pages.{name.replace('-', '_')}").page()

    title = "whichmetric" if name == "start" else f"{TITLES[name]} · whichmetric"
    return st.Page(draw, title=title, url_path=name, default=name == "start")


def current() -> Any:
    return st.navigation([_page(name) for name in TITLES], position="hidden")


def go(name: str, **query: str) -> NoReturn:
    st.switch_page(_page(name), query_params=query)


def link(name: str, label: str = "", **query: str) -> None:
    st.page_link(_page(name), label=label or TITLES[name], query_params=query)
