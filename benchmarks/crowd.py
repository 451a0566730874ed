"""Simulated experts who speak Streamlit's protocol, since browsers would need all the processor."""

import asyncio
import random
import re
import time
from dataclasses import dataclass, field
from typing import Self

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from elicitation.search.interview import Picked, Response, Verdict
from elicitation.search.questions import Choice
from elicitation.views.interview.cards import CHOICES
from elicitation.views.interview.consequence import VERDICTS
from elicitation.views.interview.shortlist import NONE_STANDS_OUT

LABELS: dict[Response, str] = {**CHOICES, **VERDICTS}  # type: ignore[dict-item]
PATIENCE_SECONDS = 120
_SLIP, _LEAST_SECONDS_TO_READ = 0.1, 1
_USUAL_COSTS = {"miss": 4, "missed_amount": 0.001, "review": 0.2}


class Tab:
    """One browser tab. `source` is the loopback address that it comes from."""

    def __init__(self, url: str, query: str = "", source: str = "127.0.0.1") -> None:
        self._address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
        self._query, self._source, self._page = query, source, ""
        self._cached: set[str] = set()
        self.html = ""
        self.buttons: dict[str, tuple[str, str]] = {}
        """Each label's widget, and the fragment that it is in."""

    async def __aenter__(self) -> Self:
        self._socket = await connect(
            self._address,
            proxy=None,
            local_addr=(self._source, 0),
            open_timeout=PATIENCE_SECONDS,
            ping_interval=None,
        )
        await self._run(BackMsg())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._socket.close()

    async def click(self, label: str) -> None:
        request = BackMsg()
        widget, request.rerun_script.fragment_id = self.buttons[label]
        request.rerun_script.widget_states.widgets.add(id=widget, trigger_value=True)
        await self._run(request)

    async def _run(self, request: BackMsg) -> None:
        request.rerun_script.query_string = self._query
        request.rerun_script.page_script_hash = self._page
        request.rerun_script.cached_message_hashes.extend(self._cached)
        self.html, self.buttons = "", {}
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._socket.send(request.SerializeToString())
            while not self._take_in(ForwardMsg.FromString(await self._socket.recv(decode=False))):
                pass

    def _take_in(self, reply: ForwardMsg) -> bool:
        """Whether the page is now complete."""
        element = reply.delta.new_element
        if reply.metadata.cacheable:
            self._cached.add(reply.hash)
        if element.HasField("button"):
            self.buttons[element.button.label] = element.button.id, reply.delta.fragment_id
        elif "data-position=" in element.html.body:
            self.html = element.html.body
        elif reply.HasField("navigation"):
            self._page = reply.navigation.page_script_hash
        rerun = reply.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return reply.HasField("script_finished") and not rerun

    @property
    def position(self) -> int | None:
        """How many steps the interview on show has taken. None on a page that shows a failure."""
        found = re.search(r'data-position="(\d+)"', self.html)
        return int(found[1]) if found else None


@dataclass
class Person:
    """Holds costs of their own, slips now and then, and notes what the page said was saved."""

    seed: int
    saved: dict[tuple[str, int], Response] = field(default_factory=dict)
    """By the interview's token, and the step's position."""
    waits: list[tuple[float, float]] = field(default_factory=list)
    """When each answer was sent, and how long the next question took."""
    arrivals: list[float] = field(default_factory=list)
    """How long each first page took."""
    outages: list[float] = field(default_factory=list)
    """How long it took to get a question back, each time that the connection was lost."""
    refused: int = 0

    def __post_init__(self) -> None:
        self._rng = random.Random(self.seed)
        self._costs: dict[str, float] = {}

    def choose(self, tab: Tab) -> Response | None:
        """None when the interview is over."""
        if LABELS[Verdict.SIGN] in tab.buttons:
            return Verdict.SIGN
        if NONE_STANDS_OUT in tab.buttons:
            return Picked(())
        if LABELS[Choice.FIRST] not in tab.buttons:
            return None
        figures = re.findall(r'data-harm="([^"]+)">([\d,.]+)<', tab.html)
        a1, a2, b1, b2 = (self._cost(harm) * float(n.replace(",", "")) for harm, n in figures[:4])
        slips = self._rng.random() < _SLIP
        return Choice.FIRST if (a1 + a2 < b1 + b2) != slips else Choice.SECOND

    async def answer(self, tab: Tab, token: str, choice: Response) -> None:
        position, sent = tab.position, time.monotonic()
        await tab.click(NONE_STANDS_OUT if choice == Picked(()) else LABELS[choice])
        self.waits.append((sent, time.monotonic() - sent))
        if position is not None and tab.position == position + 1:
            self.saved[token, position] = choice
        else:
            self.refused += 1

    async def keep_answering(self, url: str, tokens: list[str], pace: float, until: float) -> None:
        """One answer every `pace` seconds, in one interview after another."""
        source = f"127.0.{1 + self.seed // 250}.{1 + self.seed % 250}"
        lost_at = None
        await asyncio.sleep(self._rng.random() * pace)
        while tokens and time.monotonic() + pace < until:  # Else there is no time for an answer.
            asked = time.monotonic()
            try:
                async with Tab(url, f"expert={tokens[0]}&started=1", source) as tab:
                    timings = self.outages if lost_at else self.arrivals
                    timings.append(time.monotonic() - (lost_at or asked))
                    lost_at = None
                    await self._sit(tab, tokens[0], pace, until)
                    if self.choose(tab):  # The time is up, and the interview is not over.
                        return
                tokens = tokens[1:]
            except (OSError, WebSocketException):
                lost_at = lost_at or time.monotonic()
                await asyncio.sleep(0.5)

    async def _sit(self, tab: Tab, token: str, pace: float, until: float) -> None:
        due = time.monotonic() + pace
        while (choice := self.choose(tab)) and due < until:
            await asyncio.sleep(max(due - time.monotonic(), _LEAST_SECONDS_TO_READ))
            due = time.monotonic() + pace
            await self.answer(tab, token, choice)

    def _cost(self, harm: str) -> float:
        drawn = _USUAL_COSTS.get(harm, 1) * self._rng.lognormvariate(0, 0.7)
        return self._costs.setdefault(harm, drawn)
