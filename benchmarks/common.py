"""What the benchmarks share: the public data, and how results are shown."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).parent.parent / "assets"


def data_folder() -> Path:
    if not os.environ.get("WHICHMETRIC_DATA"):
        sys.exit("Set WHICHMETRIC_DATA to the folder of public data; see docs/benchmarks.md.")
    return Path(os.environ["WHICHMETRIC_DATA"])


def show(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"\n### {title}\n\n{table}", flush=True)


def verdict(*met: bool) -> str:
    return "yes" if all(met) else "NO"


def save_figure(figure: Any, name: str, width: int = 900, height: int = 420) -> None:
    """Draw a Plotly figure in Chromium, and keep it as assets/NAME.png."""
    from benchmarks.driving import chromium  # Only those who draw need a browser.

    figure.update_layout(template="plotly_white", width=width, height=height)
    with chromium() as browser:
        page = browser.new_page()
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".main-svg").first.screenshot(path=ASSETS / f"{name}.png")
