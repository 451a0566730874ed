"""What every page is made of: a menu, views, and refusals in plain words.

Streamlit reads Markdown in labels and alerts, so users' text goes only through `show`, or into a
select box's options.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import streamlit as st
from markupsafe import Markup

from elicitation.errors import InputError
from elicitation.study.results.record import Study
from elicitation.study.storage.owner import Owner
from elicitation.ui import routes, session
from elicitation.views.markup import Block, note, tag

_STUDY_PAGES = ("interview", "result", "what-if", "panel", "check", "study")


def show(*blocks: Block) -> None:
    for is_text, run in groupby(blocks, lambda block: isinstance(block, Markup)):
        if is_text:
            st.html(str(Markup().join(run)))
        else:
            for figure in run:
                chart(figure)


def chart(figure: Any, **options: Any) -> Any:
    config = {"displayModeBar": False}
    return st.plotly_chart(figure, alt=figure.layout.meta, config=config, **options)


def script(code: str, again_for: object, key: str) -> None:
    """Run our own JavaScript now, and again whenever `again_for` changes."""
    with st.container(key=f"script-{key}"):
        st.html(f"<script>{code} // {again_for}</script>", unsafe_allow_javascript=True)


@contextmanager
def refusals_shown() -> Iterator[None]:
    """Ends the block at a refusal and shows it. The rest of the page is still drawn."""
    try:
        yield
    except InputError as error:
        show(note(str(error), "error"))
    except Exception:
        logging.getLogger("whichmetric").exception("A page failed")
        said = (
            "Something went wrong in whichmetric. What was saved is safe. Its log has the details."
        )
        show(note(said, "error"))


def choose(widget: Any, label: str, names: Mapping[Any, str], **options: Any) -> Any:
    """A radio group or select box over the keys of `names`."""
    return widget(label, list(names), format_func=names.__getitem__, **options)


def menu(
    here: str, pages: Iterable[str] = ("set-up", "learn"), title: str = "", **query: str
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap=None, key="menu"):
        with st.container(width="content", key="home"):
            routes.link("start", "whichmetric", **session.with_key())
        for name in pages:
            with st.container(width="content", key="here" if name == here else None):
                routes.link(name, **(session.with_key() if name == "set-up" else query))
        if title:
            show(tag("p", title, kind="study"))


def open_study(here: str) -> tuple[Owner, Study]:
    """The study that the address names, under its menu."""
    try:
        owner = session.store().owner(st.query_params.get("study"))
        study = owner.study()
    except InputError:
        menu(here)
        raise
    menu(here, _STUDY_PAGES, study.wording.title, study=owner.token)
    return owner, study


def download(label: str, content: Any, name: str, **options: Any) -> None:
    """`content` may be a function, which is called on the click."""
    st.download_button(label, content, name, on_click="ignore", **options)
