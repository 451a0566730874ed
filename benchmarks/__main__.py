"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own."""

import subprocess
import sys
import time

from benchmarks.common import data_folder

OURS = (
    *("interview", "experts", "people", "searches", "questions", "ratio_search", "costs"),
    *("own_scores", "classifier", "check", "coverage", "limits", "groups", "gap"),
    *("labels", "quantity"),
    *("boundary", "files", "pages", "click", "load"),
)
PAPERS = ("figure_1", "tables", "consistency", "reweighting", "recommender")
MODULES = {name: name for name in OURS} | {name: f"reproductions.{name}" for name in PAPERS}


def main(arguments: list[str]) -> None:
    flags = [argument for argument in arguments if argument == "--draw"]
    names = [argument for argument in arguments if argument not in flags] or list(MODULES)
    if not set(names) <= set(MODULES):
        sys.exit(
            f"Choose from: {', '.join(MODULES)}. With --draw, the plots in assets/ are redrawn."
        )
    if len(names) == len(MODULES):
        data_folder()  # Say now that it is missing, and not after the first few.
    for name in names:
        print(f"\n## {name}", flush=True)
        start = time.monotonic()
        subprocess.run([sys.executable, "-m", f"benchmarks.{MODULES[name]}", *flags], check=True)
        print(f"\nThat took {time.monotonic() - start:.0f} s.", flush=True)


main(sys.argv[1:])
