"""Time and memory on large files: in the app, and for each command."""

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


def first_question(path: str, *scores: str) -> None:
    """Take the road that the app takes."""
    fit = start_fit(read_table(Path(path).read_bytes()), Settings("y", scores=scores))
    while not fit.wait(1):
        pass
    owner = Store(f"{path}.db").create(Wording(), fit.result())
    assert owner.own_interview().screen().interview.turn


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds, and the peak gigabytes of a fresh Python together with its workers."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak = time.monotonic(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.03)
    assert process.returncode == 0, arguments
    return time.monotonic() - start, peak / 1e9


def steps(content: bytes, *scores: str) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        (data := Path(name) / "table.csv").write_bytes(content)
        out, command = Path(name) / "out", ("-m", "elicitation")
        code = f"from benchmarks.files import *; first_question(*{[str(data), *scores]})"
        options = "--target=y", "--cost-ratio=5", *(f"--score={score}" for score in scores)
        return {
            "To the first question": measure("-c", code),
            "`fit --out`": measure(*command, "fit", data, *options, "--out", out),
            "`predict`": measure(*command, "predict", out, data, "--out", f"{data}.decided.csv"),
            "`check`": measure(*command, "check", out, data),
        }


def main() -> None:
    rows = []
    for kind, make, scores in (
        ("30 columns", wide_table, []),
        ("Own scores", own_scores, ["score"]),
    ):
        small, large = (steps(make(size), *scores) for size in (100_000, 1_000_000))
        for step in small:
            growth = np.divide(large[step], small[step])
            rows.append(
                {
                    "Table": kind,
                    "Step": step,
                    "100,000 rows": "{:.1f} s, {:.2f} GB".format(*small[step]),
                    "A million": "{:.1f} s, {:.2f} GB".format(*large[step]),
                    "Growth": "×{:.1f}, ×{:.1f}".format(*growth),
                    "Met": verdict(*growth <= 10),
                }
            )
    show("Time and peak memory, which may grow as the rows do", rows)


if __name__ == "__main__":
    main()
