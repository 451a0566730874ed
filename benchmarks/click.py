"""The server's processor time for one click in an interview, beside a bare Streamlit button."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

import psutil

from benchmarks.common import show, verdict
from benchmarks.crowd import Person, Tab
from benchmarks.driving import Server
from elicitation.storage.answers import DOUBLE_CLICK_SECONDS
from elicitation.storage.store import Store
from elicitation.study import examples

EXPERTS, ROUNDS, MOST_TIMES = 40, 7, 1.5
EXAMPLES = {"One ratio": "infection", "Many costs": "moderation"}
BARE = "A bare button"
_BARE_SCRIPT = "import streamlit as st\n\nst.button('Click')\n"
_SETTINGS = ["--runner.postScriptGC=false", "--runner.magicEnabled=false"]
_SETTINGS += ["--server.address=127.0.0.1", "--server.fileWatcherType=none"]

Click = Callable[[], Awaitable[None]]


def processor_seconds(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


async def _bare_click(tabs: AsyncExitStack, server: Server) -> Click:
    tab = await tabs.enter_async_context(Tab(server.url))
    return lambda: tab.click("Click")


async def _expert_click(tabs: AsyncExitStack, server: Server, token: str, seed: int) -> Click:
    tab = await tabs.enter_async_context(Tab(server.url, f"expert={token}&started=1"))
    person = Person(seed)

    async def click() -> None:
        choice = person.choose(tab)
        assert choice, "No interview ends so soon."
        await person.answer(tab, token, choice)
        assert not person.refused

    return click


async def measure(app: Server, bare: Server) -> dict[str, float]:
    """Seconds for each click. The kinds take turns, so that all meet the same machine."""
    store, everyone = Store(str(app.database)), range(EXPERTS)
    async with AsyncExitStack() as tabs:
        clicks = {BARE: [await _bare_click(tabs, bare) for _ in everyone]}
        for kind, name in EXAMPLES.items():
            owner = store.create(examples.EXAMPLES[name].wording, examples.scored(name))
            clicks[kind] = [
                await _expert_click(tabs, app, owner.invite("Simulated"), seed) for seed in everyone
            ]
        spent = dict.fromkeys(clicks, 0.0)
        for _ in range(ROUNDS):
            for kind, each in clicks.items():
                server = bare if kind == BARE else app
                before = processor_seconds(server)
                await asyncio.gather(*(_in_turn(click, place) for place, click in enumerate(each)))
                spent[kind] += processor_seconds(server) - before
            time.sleep(DOUBLE_CLICK_SECONDS)
    return {kind: seconds / (EXPERTS * ROUNDS) for kind, seconds in spent.items()}


async def _in_turn(click: Click, place: int) -> None:
    """As in a hall of 300 who each answer every 5 seconds."""
    await asyncio.sleep(place * 5 / 300)
    await click()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (script := Path(name) / "bare.py").write_text(_BARE_SCRIPT)
        with Server(Path(name)) as app, Server(Path(name), *_SETTINGS, script=script) as bare:
            seconds = asyncio.run(measure(app, bare))
    rows = [
        {
            "Click": kind,
            "Processor": f"{1000 * each:.1f} ms",
            "Times a bare button": f"{each / seconds[BARE]:.2f}",
            "Met": verdict(each <= MOST_TIMES * seconds[BARE]) if kind != BARE else "",
        }
        for kind, each in seconds.items()
    ]
    show(f"One click, the mean of {EXPERTS * ROUNDS}", rows)


if __name__ == "__main__":
    main()
