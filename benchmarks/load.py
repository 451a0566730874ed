"""Thirty simulated experts answer on one server, while an owner fits a large file on it.

Thirty browsers would need more processor than the server does, so the experts speak Streamlit's
protocol themselves. The owner uses Chromium.
"""

import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.common import show, verdict
from benchmarks.driving import LAPTOP, Server, chromium, visit
from benchmarks.files import wide_table
from elicitation.study import examples
from elicitation.study.storage.store import Store
from elicitation.study.wording import Wording

EXPERTS, SECONDS_AN_ANSWER, INTERVIEWS_EACH, ANSWERS_EACH = 30, 3, 5, 14
MOST_SECONDS, FLAT = 0.5, 1.1


def rerun(socket: ClientConnection, token: str, clicked: str = "") -> list[str]:
    """Run the expert's page, and return the identifiers of its two buttons that prefer."""
    request, buttons = BackMsg(), []
    request.rerun_script.query_string = f"expert={token}&started=1"
    if clicked:
        request.rerun_script.widget_states.widgets.add(id=clicked, trigger_value=True)
    socket.send(request.SerializeToString())
    while (reply := ForwardMsg.FromString(socket.recv(60))).WhichOneof("type") != "script_finished":
        if (button := reply.delta.new_element.button).label.startswith("I prefer"):
            buttons.append(button.id)
    return buttons


def interview(server: Server, token: str, rng: random.Random) -> Iterator[tuple[float, float]]:
    """When each answer was sent, and how long the next question took."""
    with connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None) as socket:
        buttons, due = rerun(socket, token), time.monotonic() + rng.random() * SECONDS_AN_ANSWER
        for _ in range(ANSWERS_EACH):
            time.sleep(max(due - time.monotonic(), 1))
            sent = time.monotonic()
            buttons, due = rerun(socket, token, rng.choice(buttons)), sent + SECONDS_AN_ANSWER
            yield sent, time.monotonic() - sent


def fit(server: Server, file: Path) -> tuple[float, float]:
    """From when to when an owner uploaded and fitted the file."""
    with chromium() as browser:
        page = browser.new_page(**LAPTOP)
        page.set_default_timeout(600_000)
        visit(page, f"{server.url}/set-up")
        start = time.monotonic()
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Start the interview").click()
        page.get_by_role("button", name="I prefer A").wait_for()
        return start, time.monotonic()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server:
        (file := Path(name) / "large.csv").write_bytes(wide_table(100_000))
        owner = Store(str(server.database)).create(Wording(), examples.scored("spam"))
        process = psutil.Process(server.process.pid)

        def expert(seed: int) -> list[tuple[float, float, int]]:
            rng, tokens = random.Random(seed), invitations[seed::EXPERTS]
            timings = (timing for token in tokens for timing in interview(server, token, rng))
            return [(*timing, process.memory_info().rss) for timing in timings]

        invitations = [owner.invite("Simulated") for _ in range(EXPERTS * INTERVIEWS_EACH)]
        with ThreadPoolExecutor(EXPERTS) as pool:
            answering = pool.map(expert, range(EXPERTS))
            time.sleep(20)
            start, end = fit(server, file)
            sent, waits, memory = np.transpose(sorted(t for each in answering for t in each))
        stored = sum(len(sitting.steps) for sitting in owner.study().sittings)

    def wait(what: str, seconds: np.ndarray) -> tuple[str, str, bool]:
        median, slow = np.quantile(seconds, [0.5, 0.95])
        said = f"{median:.2f} s / {slow:.2f} s"
        return f"{what} ({len(seconds):,} answers): median / 95%", said, slow <= MOST_SECONDS

    early, late = memory[sent > end + 10][0], memory[-1]
    findings = [
        ("Answers stored", f"{stored:,} of {len(sent):,}", stored == len(sent)),
        wait("The next question, throughout", waits),
        wait(f"During the fit of {end - start:.0f} s", waits[(sent >= start) & (sent <= end)]),
        (
            "Memory after the fit / at the end",
            f"{early / 1e6:.0f} / {late / 1e6:.0f} MB",
            late <= FLAT * early,
        ),
    ]
    show("Under load", [{"What": a, "Measured": b, "Met": verdict(c)} for a, b, c in findings])


if __name__ == "__main__":
    main()
