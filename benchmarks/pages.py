"""How quickly the pages respond in Chromium, beside a bare Streamlit page."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.common import show, verdict
from benchmarks.driving import LAPTOP, Server, chromium, press, question_on, settle, visit
from benchmarks.files import own_scores
from benchmarks.panels import answered
from elicitation import SimulatedExpert
from elicitation.storage.store import MAX_VISITORS, Store
from elicitation.study import examples
from elicitation.study.data.settings import Settings
from elicitation.study.models.scoring import score_table
from elicitation.study.wording import Wording
from elicitation.tables import read_table
from elicitation.views.interview.cards import CHOICES
from metrics import LinearMetric

BARE = """
import sklearn
import streamlit as st
st.session_state.clicks = st.session_state.get("clicks", 0) + st.button("Click")
st.html(f"<p class='wm-lead'>{st.session_state.clicks}</p>")
"""
# The milliseconds from the next click or key to the first frame that shows the watched parts anew.
_STOPWATCH = """selectors => {
    const read = selector => [...document.querySelectorAll(selector)].map(e => e.innerHTML).join()
    const before = selectors.map(read)
    window.stopwatch = new Promise((resolve, reject) => {
        let start
        setTimeout(reject, 60000, `Nothing was redrawn in one of ${selectors}.`)
        for (const kind of ['mouseup', 'keydown'])
            addEventListener(kind, () => start ??= performance.now(), {capture: true, once: true})
        const look = () => start && selectors.every((s, i) => read(s) && read(s) !== before[i])
            ? resolve(performance.now() - start) : requestAnimationFrame(look)
        look()
    })
}"""
_PLOT = ".wm-picture"


def response(page: Page, act: Callable[[int], object], watched: list[str], times: int) -> float:
    """The median seconds from an action until all that is watched has been redrawn."""
    taken = []
    for turn in range(times):
        page.wait_for_timeout(500)
        page.evaluate(_STOPWATCH, watched)
        act(turn)
        taken.append(page.evaluate("stopwatch") / 1000)
        settle(page)
    return statistics.median(taken)


def slide(page: Page) -> Callable[[int], object]:
    return lambda turn: page.get_by_role("slider").first.press("ArrowRight")


def cold_start(browser: Browser, server: Server, arrive: Callable[[Page], object]) -> float:
    page, start = browser.new_page(**LAPTOP), time.monotonic()
    with server:
        page.goto(server.url)
        arrive(page)
        seconds = time.monotonic() - start
    page.close()
    return seconds


def first_question(page: Page) -> None:
    page.get_by_role("button", name="Try infection alerts").click()
    page.get_by_role("button", name="I prefer A").wait_for()


def question(page: Page, server: Server, store: Store) -> float:
    owner = store.create(Wording(), examples.scored("infection"))
    visit(page, f"{server.url}/?expert={owner.invite('A simulated expert')}")
    press(page, "Start")
    expert = SimulatedExpert(LinearMetric.from_costs(7, 1))

    def answer(_: int) -> None:
        page.get_by_role("button", name=CHOICES[expert.choose(question_on(page))]).click()

    return response(page, answer, [".wm-cards"], 7)


def what_if(page: Page, server: Server, store: Store, rows: int) -> float:
    dataset = score_table(read_table(own_scores(rows)), Settings("y", scores=("score",)))
    visit(page, f"{server.url}/what-if?study={store.create(Wording(), dataset).token}")
    return response(page, slide(page), [".wm-tiles", _PLOT], 11)


def full_panel(page: Page, server: Server, store: Store) -> tuple[float, int]:
    """The seconds that Panel takes to open when it has never been opened, and its height."""
    ratios = enumerate(np.random.default_rng(0).lognormal(2, 0.8, MAX_VISITORS), 1)
    panel = {f"Simulated {n}": SimulatedExpert(LinearMetric.from_costs(r, 1)) for n, r in ratios}
    owner = answered(store, "infection", panel)
    visit(page, f"{server.url}/learn")
    start = time.monotonic()
    page.goto(f"{server.url}/panel?study={owner.token}")
    page.get_by_role("row", name=f"Simulated {MAX_VISITORS}").wait_for(state="attached")
    seconds = time.monotonic() - start
    settle(page)
    return seconds, page.locator(".stMain").evaluate("main => main.scrollHeight")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        (script := folder / "bare.py").write_text(BARE)
        bare_server, server = Server(folder, script=script), Server(folder)
        starts = [
            (
                cold_start(browser, bare_server, lambda page: page.get_by_text("Click").wait_for()),
                cold_start(browser, server, first_question),
            )
            for _ in range(5)
        ]
        bare_start, start = map(statistics.median, zip(*starts, strict=True))
        page = browser.new_page(**LAPTOP)
        with bare_server:
            visit(page, bare_server.url)
            bare = response(page, lambda _: page.get_by_text("Click").click(), [".wm-lead"], 15)
        with server:
            store = Store(str(server.database))
            asked = question(page, server, store)
            small, large = (what_if(page, server, store, rows) for rows in (1000, 10**6))
            panel, height = full_panel(page, server, store)

    comparisons = [
        ("Click to next question", asked, "a bare button", bare, 3),
        ("A what-if change, 1,000 rows", small, "a bare button", bare, 10),
        ("A what-if change, a million rows", large, "1,000 rows", small, 1.5),
        (f"Panel, 300 interviews, {height:,} pixels tall", panel, "two seconds", 2, 1),
        ("Command to first question", start, "a bare page", bare_start, 2),
    ]
    rows = [
        {
            "What": what,
            "Time": f"{seconds:.2f} s",
            "Beside": f"{other}, {theirs:.2f} s",
            "Ratio": f"{seconds / theirs:.2f}",
            "At most": most,
            "Met": verdict(seconds <= most * theirs),
        }
        for what, seconds, other, theirs, most in comparisons
    ]
    show("In Chromium", rows)


if __name__ == "__main__":
    main()
