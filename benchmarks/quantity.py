"""What a plan for a quantity costs on unseen rows, and how often its floor holds.

An owner's forecast is held against the true quantile, which is the best possible plan. A fitted
model is held against scikit-learn's gradient boosting with the quantile loss, on the same rows.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.common import show, verdict
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.models.scoring import score_table
from elicitation.study.rules.rows import Rows
from elicitation.tables import table_from_frame
from metrics import QuantityMetric

METRICS = [QuantityMetric(ratio) for ratio in (0.25, 1, 4, 19)]
STUDY_ROWS, NEW_ROWS, STUDIES, FLOORS = 2000, 20_000, 20, 200
OUTCOMES = {
    "Normal, in proportion": lambda f: stats.norm(f, 0.2 * f),
    "Log-normal, in proportion": lambda f: stats.lognorm(0.4, scale=f),
    "Poisson counts": stats.poisson,
    "Normal, 5 plus a tenth": lambda f: stats.norm(f, 5 + 0.1 * f),
    "Forecast 15% too low": lambda f: stats.norm(1.15 * f, 1.5 * np.sqrt(f)),
    "Heavy tails": lambda f: stats.t(4, f, 0.4 * f**0.75),
}


def task_of(frame: pd.DataFrame, **options: Any) -> Any:
    settings = Settings.of("y", {"quantity": True, **options})
    return task_for(score_table(table_from_frame(frame), settings))


def drawn(law: Any, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    forecast = rng.lognormal(4, 0.7, rows)
    return pd.DataFrame({"f": forecast, "y": law(forecast).rvs(random_state=rng)})


def row(name: str, extra: Any, most: float) -> dict[str, str]:
    cells = {f"Ratio {m.costs['miss']:g}": f"{x:+.1%}" for m, x in zip(METRICS, extra, strict=True)}
    return {"Outcome": name, **cells, "Met": verdict(max(extra) <= most)}


def own_forecasts() -> Iterator[dict[str, str]]:
    for name, law in OUTCOMES.items():
        rng = np.random.default_rng(0)
        new = drawn(law, NEW_ROWS, rng)
        rows = Rows({"f": new.f.to_numpy()})
        tasks = [task_of(drawn(law, STUDY_ROWS, rng), score="f") for _ in range(STUDIES)]
        ours = [[m(new.y, task.best_rule(m).planned(rows)) for m in METRICS] for task in tasks]
        best = [metric(new.y, law(new.f).ppf(metric.quantile)) for metric in METRICS]
        yield row(name, np.mean(ours, axis=0) / best - 1, 0.02)


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    rng, rows = np.random.default_rng(0), 8000
    x = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    noise, day = rng.normal(size=rows), np.arange(rows)
    rate = np.exp(0.3 + 0.7 * x.a + 0.5 * np.sin(2 * x.b) + 0.4 * x.c * (x.d > 0))
    yield "Small counts", x.assign(y=rng.poisson(rate)), {}
    yield "Spread of its own", x.assign(y=3 * x.a + 2 * x.b * x.c + np.exp(0.7 * x.d) * noise), {}
    yield "Skewed", x.assign(y=np.exp(3 + 0.5 * x.a + 0.3 * x.b.abs() + 0.6 * noise)), {}
    orders = rng.random(rows) < stats.logistic.cdf(2 * x.a)
    yield "Half are zero", x.assign(y=orders * rng.gamma(8, np.exp(1 + 0.4 * x.b))), {}
    season, weekday = np.sin(2 * np.pi * day / 365), day % 7
    level = (50 + day / 200) * (1 + 0.3 * season + 0.5 * (weekday > 4)) * np.exp(0.1 * x.a)
    daily = x.assign(day=day, season=season, weekday=weekday)
    yield (
        "In time order",
        daily.assign(y=rng.poisson(level * rng.gamma(30, 1 / 30, rows))),
        {"time": "day"},
    )
    yield (
        "Diabetes (public)",
        load_diabetes(as_frame=True).frame.rename(columns={"target": "y"}),
        {},
    )


def fitted_models() -> Iterator[dict[str, str]]:
    for name, frame, options in tables():
        task, extra = task_of(frame, **options), []
        held = task.table.scored.held_out
        x, y, unseen = frame.drop(columns="y"), frame.y, held > 0
        for metric in METRICS:
            peer = HistGradientBoostingRegressor(loss="quantile", quantile=metric.quantile)
            theirs = peer.fit(x[~unseen], y[~unseen]).predict(x[unseen])
            ours = task.best_rule(metric).planned(task.rows(held))
            extra.append(metric(y[unseen], ours) / metric(y[unseen], theirs) - 1)
        yield row(name, extra, 0.03)


def floors() -> Iterator[dict[str, Any]]:
    law, rng = OUTCOMES["Log-normal, in proportion"], np.random.default_rng(0)
    forecast = drawn(law, 2000, rng).f.to_numpy()
    for rows in (100, 1000):
        short = []
        for _ in range(FLOORS):
            task = task_of(drawn(law, rows, rng), score="f", at_most="short=5%")
            with suppress(InputError):  # By chance the rows seem to come in runs, and are too few.
                rule = task.best_rule(METRICS[1], task.constraints)
                short.append(law(forecast).sf(rule.planned(Rows({"f": forecast}))).mean())
        yield {
            "Rows": rows,
            "Holds": f"{np.mean(np.less_equal(short, 0.05)):.1%}",
            "Short": f"{np.mean(short):.1%}",
            "Refused": f"{1 - len(short) / FLOORS:.1%}",
        }


if __name__ == "__main__":
    show("An owner's forecast: cost beyond the best possible plan", list(own_forecasts()))
    show("A fitted model: cost beyond quantile boosting", list(fitted_models()))
    show("Short in at most 5% of cases, with 95% confidence", list(floors()))
