"""A picture is an element that holds its data. A script finds it on the page, and draws it."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from elicitation.study.wording import Wording
from elicitation.views.kit.markup import sentence_case, tag
from metrics import Boundary, Confusion

_MOST_CORNERS = 500
SOURCES = [
    Path(__file__).with_name(f"{name}.js")
    for name in ("elements", "plot", "feasible", "linked", "player", "replay")
]


def bundle(name: str, sources: Iterable[Path]) -> str:
    """Join scripts into one that keeps its names to itself, and runs once for each page."""
    code = "\n".join(source.read_text("utf-8") for source in sources)
    return f"window.{name} ??= (() => {{\n{code}\nreturn true\n}})()"


SCRIPT = bundle("whichmetricPictures", SOURCES)


def picture(kind: str, data: dict[str, Any], *fallback: str) -> Markup:
    """`kind` names the function that draws `data`. `fallback` is shown where no script runs."""
    packed = htmlsafe_json_dumps(data, json.dumps, separators=(",", ":"), allow_nan=False)
    return tag("div", *fallback, kind="picture", data_picture=kind, data_json=str(packed))


def points(rules: Confusion, total: float) -> list[Any]:
    """A rule as the point [TP, TN] out of `total` cases, or an array of rules as a list of them."""
    scaled = rules.per(total)
    return np.stack([scaled.tp, scaled.tn], axis=-1).round(10).tolist()


def corners(boundary: Boundary, total: float) -> list[Any]:
    """A boundary's corners as points. Of a smooth one, no more are kept than the eye can use."""
    kept = np.unique(np.linspace(0, len(boundary) - 1, _MOST_CORNERS).round().astype(int))
    return points(boundary.upper[kept], total)


def angles(ratios: tuple[float, float]) -> list[float]:
    """Convert a range of cost ratios to angles. The higher ratio is the lower angle."""
    return [math.atan2(1, ratio) for ratio in reversed(ratios)]


def words_of(wording: Wording) -> dict[str, Any]:
    return {
        "miss": asdict(wording.miss),
        "alarm": asdict(wording.false_alarm),
        "positives": sentence_case(f"{wording.case.many} that {wording.condition}"),
    }
