"""Run the app and use it in Chromium as a person would. The browser tests use this too."""

import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Self
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, Locator, Page, WebSocket, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from elicitation import Question, SimulatedExpert
from elicitation.search.interview import Verdict
from elicitation.views.interview.cards import CHOICES
from elicitation.views.interview.consequence import VERDICTS
from elicitation.views.interview.shortlist import NONE_STANDS_OUT
from metrics import Confusion
from metrics.decisions.decision import Harm

LAPTOP: Any = {"viewport": {"width": 1366, "height": 700}}
PHONE: Any = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
CHROMIUM = shutil.which("chromium-headless-shell") or "chromium"
"""The shell is the same browser without the work of drawing its own tabs and menus."""
# A section hides its overflow while it slides open, and a click in it can then miss.
_IDLE = """() => document.querySelector('[data-test-script-state=notRunning]')
    && document.querySelector('.stHtml, .stButton')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && !document.querySelector('details[style*=overflow]')"""
_STAYS_IDLE = f"""async () => {{
    for (let looks = 0; looks < 4; looks++) {{
        await new Promise(resolve => setTimeout(resolve, 20))
        if (!({_IDLE})()) return false
    }}
    return true
}}"""
_AWAITS_A_RUN: WeakKeyDictionary[Page, bool] = WeakKeyDictionary()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port: int, process: subprocess.Popen) -> None:
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            if process.poll() is not None:
                raise
            time.sleep(0.02)


class Server:
    """The `whichmetric` command on loopback or, with `script`, `streamlit run` on that."""

    def __init__(self, folder: Path, *options: str, script: Path | None = None) -> None:
        self.port, self.database, self.log = free_port(), folder / "studies.db", folder / "app.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self._arguments: Sequence[object] = (
            ["streamlit", "run", script, f"--server.port={self.port}", "--server.headless=true"]
            if script
            else ["elicitation", "--port", self.port, "--db", self.database, "--no-browser"]
        )
        self._options, self._is_running = options, False

    def start(self, *options: str) -> Self:
        """Start it with any further `options`, unless it is running."""
        if not self._is_running:
            command = [sys.executable, "-m", *map(str, self._arguments), *self._options, *options]
            with self.log.open("a") as log:
                self.process = subprocess.Popen(command, stdout=log, stderr=log)
            wait_for_port(self.port, self.process)
            self._is_running = True
        return self

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._is_running = False

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # Without a graphics card, emulating one takes as much work as the page itself.
        options = ["--disable-gpu", "--disable-software-rasterizer"]
        yield playwright.chromium.launch(executable_path=shutil.which(CHROMIUM), args=options)


def _watch(page: Page, socket: WebSocket) -> None:
    """Note when the page asks for a run of the script, and when the server has finished one."""

    def sent(frame: Any) -> None:
        _AWAITS_A_RUN[page] |= BackMsg.FromString(frame).HasField("rerun_script")

    def received(frame: Any) -> None:
        message = ForwardMsg.FromString(frame)
        if message.HasField("script_finished"):
            _AWAITS_A_RUN[page] = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

    _AWAITS_A_RUN[page] = True
    socket.on("framesent", sent)
    socket.on("framereceived", received)


def settle(page: Page, seconds: float = 120) -> None:
    """Wait until the server has answered, and the page has been drawn and stays so."""
    deadline = time.monotonic() + seconds
    while not page.evaluate(_STAYS_IDLE) or _AWAITS_A_RUN.get(page):
        page.wait_for_function(_IDLE, polling=40, timeout=1000 * seconds)
        assert time.monotonic() < deadline, "The page never came to rest."


def visit(page: Page, address: str) -> None:
    if page not in _AWAITS_A_RUN:
        _AWAITS_A_RUN[page] = False
        page.on("websocket", lambda socket: _watch(page, socket))
    page.goto(address)
    settle(page)


def upload(page: Page, content: bytes, name: str = "cases.csv") -> None:
    """Give a file to the last uploader on the page."""
    file: Any = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator("input[type=file]").last.set_input_files(file)
    page.locator("[data-testid=stFileChipIconSpinner]").wait_for(state="detached")
    settle(page)


def downloaded(page: Page, label: str) -> Path:
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).click()
    return download.value.path()


def press(page: Page, name: str, role: Any = "button") -> None:
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def unfold(page: Page, label: str) -> None:
    page.locator("summary").get_by_text(label).click()
    settle(page)


def select(page: Page, label: str, option: str, within: str = "body") -> None:
    box = page.locator(within).get_by_role("combobox", name=label)
    box.click()
    if not box.evaluate("box => box.readOnly"):  # A short list on a phone takes no typing.
        box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    page.evaluate("document.activeElement.blur()")  # The field itself may be gone by now.
    settle(page)


def fill(page: Page, label: str, text: str, within: str = "body") -> None:
    page.locator(within).get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")
    settle(page)


def question_on(page: Page) -> Question:
    """The two systems, read off their cards. Harms that neither system does are left out."""
    cards = [page.get_by_role("region", name=f"System {name}") for name in "AB"]
    first, second = map(_harms_in, cards)
    if "ran_short" in first or not cards[0].locator(".wm-aside").count():
        same = _harms_in(page.locator(".wm-same"))
        total = re.search(r"the same ([\d,]+)", page.locator("p:has(+ .wm-cards)").inner_text())
        assert total
        return Question(same | first, same | second, int(_number(total[1])))

    def system(card: Locator, harms: dict[Harm, float]) -> Confusion:
        found, cleared = re.findall(r"\d[\d,]*", card.locator(".wm-aside").inner_text())
        counts = _number(found), harms["false_alarm"], harms["miss"], _number(cleared)
        return Confusion(*map(int, counts))

    return Question(system(cards[0], first), system(cards[1], second))


def _harms_in(part: Locator) -> dict[Harm, float]:
    figures = part.locator("[data-harm]").evaluate_all(
        "all => all.map(figure => [figure.dataset.harm, figure.textContent])"
    )
    return {_harm(name): _number(text) for name, text in figures}


def _harm(name: str) -> Harm:
    true, _, taken = name.partition("-")
    return (int(true), int(taken)) if taken else name


def _number(text: str) -> float:
    return float(text.replace(",", ""))


def answer(page: Page, expert: SimulatedExpert, questions: int = 200) -> None:
    """Answer so many questions, or as many as are left, and sign what they lead to.

    With many classes, the expert's metric is a mapping from (true, taken) to a cost.
    """
    for _ in range(questions):
        page.locator(".st-key-choices button, h1:has-text('Thank you')").first.wait_for()
        page.wait_for_function(_IDLE, polling=40)
        if page.locator(".wm-cards").count():
            label = CHOICES[expert.choose(question_on(page))]
        elif page.locator(".wm-shortlist").count():
            sizes = _harms_in(page.locator(".wm-shortlist"))
            stakes = [expert.metric[harm] * size for harm, size in sizes.items()]
            label = ascii_uppercase[stakes.index(max(stakes))]
        elif page.get_by_role("button", name=NONE_STANDS_OUT).count():
            label = NONE_STANDS_OUT
        elif page.locator(".wm-rules").count():
            label = VERDICTS[Verdict.SIGN]
        else:
            break
        clicked = page.get_by_role("button", name=label, exact=True).element_handle()
        clicked.click()
        page.wait_for_function("button => !button.isConnected", arg=clicked, polling=40)
    settle(page)
