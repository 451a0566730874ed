"""What every page is made of: a menu, views, downloads, and refusals in plain words.

Streamlit reads Markdown in labels and alerts, so users' text goes only through `show`, or into a
select box's options.
"""

import hashlib
import logging
import mimetypes
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st
from markupsafe import Markup

from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.record import Study
from elicitation.ui import routes, session
from elicitation.views.geometry.picture import SCRIPT
from elicitation.views.kit.markup import Block, note, tag

_STUDY_PAGES = ("interview", "result", "what-if", "panel", "check", "study")
_PAGES_WITHOUT_EXPERTS = ("result", "what-if", "check", "study")
_CLICK_WHEN_DRAWN = """(function click(tries) {
    const button = document.querySelector('.st-key-script-%s button:enabled')
    if (button) button.click()
    else if (tries) setTimeout(click, 50, tries - 1)
})(600)"""
_KEEP_KEY = (
    "document.cookie = '%s=%s; SameSite=Strict' + (location.protocol == 'https:' ? '; Secure' : '')"
)
_PASS_THRESHOLD_ON = """export default function ({ setTriggerValue }) {
    const pass = event => setTriggerValue('threshold', event.detail)
    document.addEventListener('wm-threshold', pass)
    return () => document.removeEventListener('wm-threshold', pass)
}"""


class Html(str):
    """Streamlit would search a plain string for indentation, and look for a file of that name."""

    def _repr_html_(self) -> str:
        return str(self)


def show(*blocks: Block) -> None:
    if blocks:
        st.html(Html(Markup().join(blocks)))


def script(code: str, again_for: object, key: str) -> None:
    """Run our own JavaScript now, and again whenever `again_for` changes."""
    with st.container(key=f"script-{key}"):
        st.html(f"<script>{code} // {again_for}</script>", unsafe_allow_javascript=True)


def scroll_to_top(again_for: object, key: str) -> None:
    if again_for:
        script("document.querySelector('.stMain').scrollTo(0, 0)", again_for, key)


def on_threshold(take: Callable[[float], object]) -> None:
    """Call `take` before the next run, when a linked picture's "Use this threshold" is pressed."""

    def pressed() -> None:
        threshold = st.session_state.picture.threshold
        if isinstance(threshold, int | float):
            take(float(threshold))

    listener = st.components.v2.component("threshold_listener", js=_PASS_THRESHOLD_ON)
    with st.container(key="script-threshold"):
        listener(key="picture", on_threshold_change=pressed)


@contextmanager
def refusals_shown(remedy: Callable[[str], object] | None = None) -> Iterator[None]:
    """Ends the block at a refusal and shows it. The rest of the page is still drawn.

    `remedy` is given the setting that the refusal names, and draws its field under the message.
    """
    try:
        yield
    except InputError as error:
        show(note(str(error), "error"))
        if remedy and error.setting:
            remedy(error.setting)
    except Exception:
        logging.getLogger("whichmetric").exception("A page failed")
        said = "Something went wrong in whichmetric. What was saved is safe. The log says more."
        show(note(said, "error"))


def choose(widget: Any, label: str, names: Mapping[Any, str], **options: Any) -> Any:
    """A radio group or select box over the keys of `names`."""
    return widget(label, list(names), format_func=names.__getitem__, **options)


def menu(here: str, title: str = "") -> None:
    """The pages of the study that is open, which Learn keeps as the way back, or else Set up."""
    if here in ("start", "set-up"):
        st.session_state.pop("open_study", None)
    pages = st.session_state.get("open_study", {"set-up": session.with_key()}) | {"learn": {}}
    with st.container(horizontal=True, vertical_alignment="center", gap=None, key="menu"):
        with st.container(width="content", key="home"):
            routes.link("start", "whichmetric", **session.with_key())
        for name, query in pages.items():
            with st.container(width="content", key="here" if name == here else None):
                routes.link(name, **query)
        if title:
            show(tag("p", title, kind="study"))
        script(SCRIPT, again_for="", key="pictures")
        if (key := st.query_params.get("key")) and session.store().is_key(key):
            script(_KEEP_KEY % (session.cookie_name(), key), again_for="", key="key")


def open_study(here: str) -> tuple[Owner, Study]:
    """The study that the address names, under its menu."""
    session.recall_key()
    try:
        owner = session.store().owner(st.query_params.get("study"))
        study = owner.study()
    except InputError:
        menu("start")
        raise
    needs_no_expert = study.summary.settings.known_costs and owner.task().stated_metric
    pages = _PAGES_WITHOUT_EXPERTS if needs_no_expert else _STUDY_PAGES
    st.session_state.open_study = {name: {"study": owner.token} for name in pages}
    menu(here, study.wording.title)
    return owner, study


def download(label: str, content: bytes | Callable[[], bytes], name: str, **options: Any) -> None:
    """A button that saves a file. `content` may be a function, which is called on the click.

    Streamlit's own button points at something that the server forgets when it restarts or the
    connection rests. So this is a plain button, whose click makes a fresh one and presses it.
    """
    if st.button(label, **options):
        save_file(content, name)


def save_file(content: bytes | Callable[[], bytes], name: str) -> None:
    """Have the browser save a file now."""
    with refusals_shown():
        with st.spinner("Making the file"):
            data = content() if callable(content) else content
        # Streamlit tells large files apart by their type and a few samples of their bytes.
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        mime = f"{kind}; sha256={hashlib.sha256(data).hexdigest()}"
        click = secrets.token_hex(8)
        with st.container(key=f"script-{click}"):
            st.download_button("Save", data, name, mime, key=click, on_click="ignore")
        script(_CLICK_WHEN_DRAWN % click, again_for=click, key=f"press-{click}")
