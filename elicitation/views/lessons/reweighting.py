from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, note
from elicitation.views.kit.numerals import percent
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import GainMetric
from metrics.multiclass.gain_search import decide

_NAMES, _SHARES = ("Routine", "Soon", "Urgent"), np.array([0.55, 0.33, 0.12])
_CENTRES, _REACH = np.array([[-1.1, -0.6], [1.1, -0.6], [0, 1.2]]), 4.0
_STEPS = np.linspace(-_REACH, _REACH, 161)


def draw(cost: float) -> Iterator[Block]:
    places = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1).reshape(-1, 2)
    logs = np.log(_SHARES) - ((places[:, None] - _CENTRES) ** 2).sum(axis=-1) / 2
    decided = decide(softmax(logs, axis=1), GainMetric.from_miss_costs([1, 1, cost]).gain)
    found = [np.average(decided == i, weights=np.exp(logs[:, i])) for i in range(3)]
    colours, rng = (charts.BLUE, charts.GREEN, charts.ORANGE), np.random.default_rng(0)
    traces = [charts.regions(_STEPS, decided.reshape(len(_STEPS), -1), colours)]
    for i, name in enumerate(_NAMES):
        x, y = (_CENTRES[i] + rng.normal(size=(round(200 * _SHARES[i]), 2))).clip(-3.9, 3.9).T
        traces.append(charts.dots(x, y, name, colours[i], charts.SYMBOLS[i], 7))
    said = (
        "The rule finds {2} of urgent cases, {1} of those to be seen soon and {0} of routine ones. "
        "As the cost rises, the urgent region at the top grows. The border between the other two "
        "stays where it is."
    ).format(*map(percent, found))
    across, up = (
        charts.axis(f"{which} measurement", (-_REACH, _REACH), showgrid=False)
        for which in ("One", "Another")
    )
    yield charts.chart(said, traces, across, up, height=460)
    yield note(said, "info")


LESSON = Lesson(
    "Re-weighting with three classes",
    "With more classes there is no single cut. Weight each class's chance by what missing it "
    "costs, and pick the largest. The model stays as it is, and only the regions move.",
    (
        Knob.slider(
            "cost", "The cost of missing an urgent case", (0.2, 0.5, 1, 2, 5, 10, 20, 50), 1
        ),
    ),
    draw,
    r"""
With a gain matrix $G$, indexed by true and predicted class, the best prediction is

$$\arg\max_j \sum_i \eta_i(x)\, G_{ij}.$$

When missing class $i$ costs $c_i$, that is $\arg\max_j c_j\,\eta_j(x)$. For a metric that is not
linear, $G$ is its gradient at the best confusion (Narasimhan, Ramaswamy, Saha and Agarwal, 2015).
""",
)
