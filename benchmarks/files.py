"""The time and memory from a file to a stored study's first question."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.special import expit

from benchmarks.common import show, verdict
from elicitation.study.data.settings import Settings
from elicitation.study.models.cluster import beside_the_server
from elicitation.study.models.scoring import score_table
from elicitation.study.storage.store import Store
from elicitation.study.wording import Wording
from elicitation.tables import read_table, write_csv


def wide_table(rows: int) -> bytes:
    """Thirty columns: an identifier, 23 of numbers with gaps, five of categories, the outcome."""
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(rows, 23)).round(3), rng.integers(0, 8, (rows, 5))
    logit = numbers[:, :4].sum(axis=1) + numbers[:, 4] * numbers[:, 5] + (codes[:, 0] == 0) - 3
    numbers[rng.random(numbers.shape) < 0.02] = np.nan
    frame = pd.DataFrame(numbers).add_prefix("x")
    frame[[f"kind{i}" for i in range(5)]] = np.array([f"kind {c}" for c in "ABCDEFGH"])[codes]
    frame.insert(0, "id", range(rows))
    return write_csv(frame.assign(y=(rng.random(rows) < expit(logit)).astype(int)))


def own_scores(rows: int) -> bytes:
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.1).astype(int)
    return write_csv(pd.DataFrame({"id": range(rows), "score": expit(rng.normal(1.5 * y)), "y": y}))


def first_question(path: str, *scores: str) -> None:
    """Take the road that the app takes, and print the seconds that it took."""
    start = time.monotonic()
    table = read_table(Path(path).read_bytes())
    with beside_the_server(table.cells.size):
        dataset = score_table(table, Settings("y", scores=scores))
    owner = Store(f"{path}.db").create(Wording(), dataset)
    assert owner.seat().screen().interview.turn
    print(time.monotonic() - start)


def measure(content: bytes, *scores: str) -> tuple[float, float]:
    """The seconds, and the peak gigabytes of a fresh process together with its workers."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "table.csv").write_bytes(content)
        code = f"from benchmarks.files import *; first_question(*{[str(path), *scores]})"
        process, peak = psutil.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE), 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            time.sleep(0.03)
    return float(process.stdout.read()), peak / 1e9


def main() -> None:
    def row(name: str, seconds: float, gigabytes: float, most: tuple[float, float]) -> dict:
        return {
            "File": name,
            "Time": f"{seconds:.1f} s",
            "Peak memory": f"{gigabytes:.2f} GB",
            "Target": "{:.0f} s, {:.1f} GB".format(*most),
            "Met": verdict(seconds <= most[0], gigabytes <= most[1]),
        }

    small = measure(wide_table(100_000))
    rows = [
        row("100,000 rows × 30 columns", *small, (30, 1.5)),
        row("Ten times the rows", *measure(wide_table(10**6)), (12 * small[0], 12 * small[1])),
        row("A million own scores", *measure(own_scores(10**6), "score"), (10, 1)),
    ]
    show("From a file to the first question", rows)


if __name__ == "__main__":
    main()
