"""Links for experts: making them, showing them with their QR codes, and withdrawing them."""

import streamlit as st

from elicitation.storage.links import Links
from elicitation.storage.owner import Owner
from elicitation.study.record import Study
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT
from elicitation.ui import routes, session
from elicitation.ui.widgets.actions import action, confirmed
from elicitation.ui.widgets.page import download, show
from elicitation.ui.widgets.rounds import reveal
from elicitation.views.kit.markup import aside, heading, note, paragraph
from elicitation.views.panel.room import qr_code, qr_file


def invitations(owner: Owner, study: Study, links: Links) -> None:
    show(paragraph("A link leads to one person's questions. It shows no data and no names."))
    if "//127.0.0.1" in session.base_address() or "//localhost" in session.base_address():
        said = "These links open on this computer only. To share them, see the manual on hosting."
        show(note(said, "info"))
    _for_one(owner, study, links)
    _for_a_room(owner, study, links)
    _consent(owner, study)


def link(kind: str, token: str, place: str) -> st.delta_generator.DeltaGenerator:
    """Show a link beside its QR code, and give the row for its buttons."""
    address = session.address(kind, token)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width=144):
            show(qr_code(address))
        with st.container(key=f"link-{place}"):
            st.code(address, None, wrap_lines=True)
            buttons = st.container(horizontal=True)
    with buttons:
        download("Save the code", lambda: qr_file(address), "link.png", key=f"qr-{place}")
    return buttons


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
        paragraph("An open link gives each of its visitors an interview of their own."),
    )
    for token in links.open:
        with link("join", token, token):
            if st.button("Show on the projector", f"room-{token}", type="primary"):
                st.session_state.setdefault("rooms", {})[token] = owner.token
                routes.go("room", open=token)
            confirmed(
                "Revoke",
                "Nobody else can join by it, and its visitors cannot go on. Their answers stay.",
                "Revoke it for all its visitors",
                lambda token=token: owner.revoke(token),  # type: ignore[misc]
                "The open link is revoked.",
                key=f"revoke-{token}",
            )
    with st.container(horizontal=True):
        label = "Make another open link" if links.open else "Make an open link"
        action(label, owner.open_link, "The open link is ready.", key="open-link")
        if links.open:
            reveal(owner, study.options.revealed, help="On the projector, without names.")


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
