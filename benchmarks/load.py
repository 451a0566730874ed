"""A full lecture hall: how long simulated experts wait, and whether any answer is lost."""

import asyncio
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.common import show, verdict
from benchmarks.crowd import Person
from benchmarks.driving import LAPTOP, Server, chromium, free_port, visit, wait_for_port
from benchmarks.files import wide_table
from benchmarks.postgres import Postgres
from elicitation.search.interview import Reply
from elicitation.storage.store import MAX_VISITORS, Store
from elicitation.study import examples

SECONDS, INTERVIEWS_EACH, MOST_WAIT = 90, 3, 0.5
HOSTING = Path(__file__).parents[1] / "docs" / "hosting.md"


def hall(
    name: str,
    url: str,
    database: str,
    example: str,
    pace: float,
    meanwhile: Callable[[], object] = lambda: None,
    experts: int = MAX_VISITORS,
) -> dict[str, object]:
    store, people = Store(database), [Person(seed) for seed in range(experts)]
    owner = store.create(examples.EXAMPLES[example].wording, examples.scored(example))
    links = [[owner.invite("Simulated") for _ in range(INTERVIEWS_EACH)] for _ in people]

    async def everyone() -> None:
        until = time.monotonic() + SECONDS
        answering = (
            person.keep_answering(url, theirs, pace, until)
            for person, theirs in zip(people, links, strict=True)
        )
        await asyncio.gather(asyncio.to_thread(meanwhile), *answering)

    asyncio.run(everyone())
    stored = {
        (token, position): step.choice
        for token, expert in zip(owner.links().experts, owner.study().experts, strict=True)
        for position, step in enumerate(expert.log.steps)
        if isinstance(step, Reply)
    }
    store.database.close()
    lost = sum(stored.get(key) != said for each in people for key, said in each.saved.items())
    refused = sum(person.refused for person in people)
    waits = [wait for person in people for _, wait in person.waits]
    outages = [outage for person in people for outage in person.outages]
    return {
        "Hall": name,
        "Answers": f"{len(waits):,}",
        "Lost or refused": lost + refused,
        "Wait": _spread(waits),
        "First page": _spread([arrival for person in people for arrival in person.arrivals]),
        "Back after the kill": f"{len(outages)} in {_spread(outages)}" if outages else "–",
        "Met": verdict(not lost + refused, bool(np.median(waits) < MOST_WAIT)),
    }


def _spread(seconds: list[float]) -> str:
    return "{:.2f} s / {:.2f} s".format(*np.quantile(seconds, [0.5, 0.95]))


def on_one_process(
    name: str, example: str, pace: float, with_a_fit: bool = False, experts: int = MAX_VISITORS
) -> dict:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        file = Path(folder) / "large.csv"
        file.write_bytes(wide_table(100_000) if with_a_fit else b"")
        fit = (lambda: _fit(server, file)) if with_a_fit else lambda: None
        return hall(name, server.url, str(server.database), example, pace, fit, experts)


def _fit(server: Server, file: Path) -> None:
    """An owner uploads a file in Chromium, and waits for its first question."""
    time.sleep(15)
    with chromium() as browser:
        page = browser.new_page(**LAPTOP)
        page.set_default_timeout(600_000)
        visit(page, f"{server.url}/set-up")
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Start the interview").click()
        page.get_by_role("button", name="I prefer A").wait_for()


def behind_nginx(name: str, example: str, with_a_kill: bool = False) -> dict:
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        url, database = (
            f"http://127.0.0.1:{port}/metric",
            stack.enter_context(Postgres()).new_database(),
        )
        options = "--db", database, "--base-url", url
        servers = [stack.enter_context(Server(folder, *options)) for _ in range(2)]
        stack.enter_context(_nginx(folder, port, servers))

        def kill_one() -> None:
            time.sleep(SECONDS / 2)
            servers[0].process.kill()

        return hall(name, url, database, example, 5, kill_one if with_a_kill else lambda: None)


@contextmanager
def _nginx(folder: Path, port: int, servers: list[Server]) -> Iterator[None]:
    """With the manual's own settings, on loopback and without TLS."""
    (site,) = re.findall(r"```nginx\n(.*?)```", HOSTING.read_text("utf-8"), re.DOTALL)
    site = site.replace("443 ssl", f"127.0.0.1:{port}")
    for usual, server in zip((8501, 8502), servers, strict=True):
        site = site.replace(f":{usual};", f":{server.port};")
    frame = "daemon off; master_process off; pid nginx.pid; events { worker_connections 2048; }"
    (folder / "nginx.conf").write_text(f"{frame}\nhttp {{\n{site}}}\n")
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as nginx:
        try:
            wait_for_port(port, nginx)
            yield
        finally:
            nginx.terminate()


def main() -> None:
    rows = [
        on_one_process("One ratio, an answer every 5 s", "infection", 5),
        on_one_process("One ratio, every 3 s", "infection", 3),
        on_one_process("Many costs, 5 s", "moderation", 5),
        on_one_process("Many costs, 5 s, half a hall", "moderation", 5, experts=MAX_VISITORS // 2),
        on_one_process("One ratio, 5 s, during a fit of 100,000 rows", "infection", 5, True),
    ]
    if shutil.which("nginx") and shutil.which("initdb"):
        rows.append(behind_nginx("Many costs, 5 s, two processes", "moderation"))
        rows.append(behind_nginx("One ratio, 5 s, two processes, one killed", "infection", True))
    else:
        print("The runs with two processes need nginx and PostgreSQL's initdb on the PATH.")
    show(
        f"{MAX_VISITORS} experts for {SECONDS} s. Times are the median / the 95th percentile", rows
    )


if __name__ == "__main__":
    main()
