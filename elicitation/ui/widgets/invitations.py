"""Links for experts: making, showing and withdrawing them, and running their rounds."""

from functools import partial
from typing import Any

import streamlit as st

from elicitation.storage.links import Links
from elicitation.storage.owner import Owner
from elicitation.storage.rounds import room_key
from elicitation.study.record import Study
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT
from elicitation.ui import session
from elicitation.ui.widgets import device
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.page import download, script, show
from elicitation.views.kit.markup import aside, heading, note, paragraph, tag
from elicitation.views.panel.spread import qr_code, qr_file

# The newer call for copying is refused on a server without HTTPS.
_COPY = """window.whichmetricCopy ??= ({ target }) => {
    if (!target.matches('.wm-link button')) return
    getSelection().selectAllChildren(target.previousSibling)
    if (document.execCommand('copy')) target.textContent = 'Copied'
}
document.addEventListener('click', whichmetricCopy)"""


def to_copy(address: str, place: str) -> None:
    """Show an address with a button to copy it. `st.code` would load 1.5 MB of script for this."""
    show(tag("p", tag("code", address), tag("button", "Copy", kind="button"), kind="link"))
    script(_COPY, again_for="", key=f"copy-{place}")


def invitations(owner: Owner, study: Study, links: Links) -> None:
    show(paragraph("A link leads to one person's questions. It shows no data and no names."))
    if "//127.0.0.1" in session.base_address() or "//localhost" in session.base_address():
        said = "These links open on this computer only. To share them, see the manual on hosting."
        show(note(said, "info"))
    _for_one(owner, study, links)
    _for_a_room(owner, study, links)
    _consent(owner, study)


def link(kind: str, token: str, place: str) -> st.delta_generator.DeltaGenerator:
    """Show a link beside its QR code, and return a container for its buttons."""
    address = session.address(kind, token)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width=144):
            show(qr_code(address))
        with st.container(key=f"link-{place}"):
            to_copy(address, place)
            buttons = st.container(horizontal=True)
    with buttons:
        download("Save the code", lambda: qr_file(address), "link.png", key=f"qr-{place}")
    return buttons


def reveal(owner: Owner, link: str, revealed: bool, **options: Any) -> None:
    label = "Hide the answers" if revealed else "Reveal the answers"
    key = f"reveal-{link}-{revealed}"
    action(label, lambda: owner.reveal(link, not revealed), key=key, **options)


def next_round(owner: Owner, link: str | None, present: int) -> None:
    """`link` is an open link, or None for the experts who were invited by name."""
    who = "this link's visitors" if link else "the experts whom you invited by name"
    confirmed(
        f"Start round {present + 1}",
        f"Each of {who} who has finished will see the others' answers, without names, and be "
        "asked to answer again. That cannot be taken back.",
        "Start it",
        lambda: owner.open_round(present + 1, link),
        f"Round {present + 1} has begun. Experts find it on the links that they already have.",
        key=f"round-{link}-{present}",
    )


def _for_one(owner: Owner, study: Study, links: Links) -> None:
    with st.form("invite", clear_on_submit=True, border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        name = row.text_input("The expert's name", max_chars=LONGEST_NAME)
        action(
            "Make a link",
            lambda: owner.invite(name),
            then=lambda token: st.session_state.update(invited=token),
            of=name,
            button=row.form_submit_button,
            type="primary",
        )
    experts = dict(zip(links.experts, study.experts, strict=False))
    expert = experts.get(token := st.session_state.get("invited", ""))
    if expert and not expert.revoked:
        show(aside(f"Send this link to {expert.name}. You can find it again under Experts."))
        link("expert", token, "invited")


def _for_a_room(owner: Owner, study: Study, links: Links) -> None:
    show(
        heading("A class or a workshop"),
        paragraph("An open link gives each of its visitors an interview. Make one for each class."),
    )
    for number, (token, state) in enumerate(zip(links.open, study.open_links, strict=False), 1):
        if state.revoked:
            continue
        if len(links.open) > 1:
            show(paragraph(tag("b", f"Open link {number}")))
        with link("join", token, token):
            if st.button("Show on the projector", f"room-{token}", type="primary"):
                device.open_projector(token, room_key(owner, token))
            reveal(owner, token, state.revealed, help="On the projector, without names.")
            confirmed(
                "Revoke",
                "Nobody else can join by it, and its visitors cannot go on. Their answers stay.",
                "Revoke it for all its visitors",
                partial(owner.revoke, token),
                "The open link is revoked.",
                key=f"revoke-{token}",
            )
    label = "Make another open link" if links.open else "Make an open link"
    action(label, owner.open_link, "The open link is ready.", key="open-link")


def _consent(owner: Owner, study: Study) -> None:
    with st.expander("Ask for consent first"), st.form("consent", border=False):
        label = "What an expert must agree to before the first question (optional)"
        text = st.text_area(label, study.options.consent, max_chars=LONGEST_TEXT)
        show(aside("The text that each one agreed to is kept with their answers, with the time."))
        action(
            "Save the text",
            lambda: owner.set_options(consent=text),
            "Experts will be asked to agree to this." if text.strip() else "No consent is asked.",
            of=text,
            button=st.form_submit_button,
        )
