"""Time and memory from a large file to its first question."""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.special import expit

from benchmarks.common import show
from elicitation.storage.store import Store
from elicitation.study.data.settings import Settings
from elicitation.study.models.fits import start_fit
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


def first_question(path: str) -> None:
    """Take the road that the app takes."""
    fit = start_fit(read_table(Path(path).read_bytes()), Settings("y"))
    while not fit.wait(1):
        pass
    owner = Store(f"{path}.db").create(Wording(), fit.result())
    assert owner.own_interview().screen().interview.turn


def measure(code: str) -> dict[str, str]:
    """Run the code in a fresh Python. Memory is the peak of its and its worker's resident sets."""
    before, start, peak = psutil.Process().cpu_times(), time.monotonic(), 0
    process = psutil.Popen([sys.executable, "-c", f"from benchmarks.files import *; {code}"])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.03)
    assert process.returncode == 0, code
    spent = np.subtract(psutil.Process().cpu_times(), before)
    return {
        "Time": f"{time.monotonic() - start:.0f} s",
        "Processor time": f"{spent[2:4].sum():.0f} s",  # the children's, as user and as system
        "Peak memory": f"{peak / 1e9:.2f} GB",
    }


def main() -> None:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)):
            (path := Path(folder, f"{rows}.csv")).write_bytes(wide_table(rows))
            found.append({"Rows": f"{rows:,}"} | measure(f"first_question({str(path)!r})"))
    show("From a CSV file of 30 columns to the first question", found)


if __name__ == "__main__":
    main()
