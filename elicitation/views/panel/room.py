"""A link as a QR code, and what a class sees on the projector."""

import io
from collections.abc import Iterator

import segno
from markupsafe import Markup

from elicitation.storage.rounds import Room
from elicitation.views.kit.markup import paragraph, tag, when
from elicitation.views.panel import spread


def qr_code(address: str) -> Markup:
    """Black on white whatever the page's colours, since some phones read nothing else."""
    picture = segno.make_qr(address).svg_data_uri(light="#fff", omitsize=True)
    return Markup('<img class="wm-qr" src="{}" alt="A QR code for this link">').format(picture)


def qr_file(address: str) -> bytes:
    """A PNG, for a slide or a handout."""
    segno.make_qr(address).save(file := io.BytesIO(), kind="png", scale=16)
    return file.getvalue()


def wall(room: Room, address: str) -> Markup:
    """The code fills the wall until there are answers to show, and then steps aside."""
    way_in = tag("div", qr_code(address), tag("p", address, kind="address"))
    kind = "wall" + when(room.answers.rounds, " answered")
    return tag("div", way_in, tag("div", *_state(room)), kind=kind)


def _state(room: Room) -> Iterator[Markup]:
    yield tag("h1", room.title, kind="title")
    if room.visitors:
        done = f" {'has' if room.finished == 1 else 'have'} finished"
        count = tag("b", f"{room.finished} of {room.visitors}")
        done += when(room.round > 1, f" round {room.round}")
        yield tag("p", count, done, kind="count", role="status")
    else:
        yield tag("p", "Nobody has joined yet", kind="count", role="status")
    if room.answers.rounds:
        yield from spread.pictures(room.answers, room.round)
    if not room.revealed:
        yield paragraph(
            "Reload the page on which you answered, and press “Answer again”."
            if room.answers.rounds
            else "Point your phone's camera at the code. The answers will be shown without names."
        )
