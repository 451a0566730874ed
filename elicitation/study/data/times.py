"""Which dates say when a case happened, and the order of the rows in time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from elicitation.errors import InputError
from elicitation.study.data.cases import Cases
from elicitation.study.data.role_columns import read_times
from elicitation.study.data.settings import Settings
from elicitation.tables import Column, Kind, Table, named_as_time
from elicitation.tables.model import find_name

_IN_ORDER, _FEWEST_DATES = 0.9, 20
_FEWEST_PERIODS, _MOST_PERIODS, _CASES_A_PERIOD = 10, 40, 10
_TREND_DEGREE, _BY_CHANCE = 3, 1e-4
_MOST_GAPS = 0.1
_LONGEST_SPAN = pd.Timedelta(days=3653).total_seconds()
"""Ten years. Dates that span more are more likely birthdays than the days of the cases."""
_PART_OF_A_DATE = re.compile(r"(.*?)(year|month|day)(?:.?of.?(?:the.?)?month)?")
_RECENT_SECONDS, _SERIAL_OF_1970 = (9e8, 2.2e9), 25_569


def dates_of_events(table: Table, cases: Cases) -> dict[str, np.ndarray]:
    """The features that say when each case happened, with the cases' times.

    Either the rows follow such a date, or the outcome comes in spells along it.
    """
    dates = _dates(table, cases.features)
    return {
        name: _filled(times)[cases.rows]
        for name, times in dates
        if _is_when_they_happened(times, cases)
    }


def parts_of_event_dates(table: Table, cases: Cases) -> Iterator[str]:
    """Yield the features that give such a date together, as a year, a month and perhaps a day."""
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        found = _PART_OF_A_DATE.fullmatch(column.name.lower())
        if found and column.kind is Kind.NUMBER and not column.doubt:
            by_prefix[found[1]][found[2]] = column.name
    for names in by_prefix.values():
        features = [column.name for column in cases.features if column.name in names.values()]
        if features and {"year", "month"} <= names.keys():
            parts = {part: read_times(table, name) for part, name in names.items()}
            months = 12 * parts["year"] + parts["month"]
            times = 86_400 * (31 * months + parts.get("day", 0))  # Rough, but in the right order.
            if len(pd.unique(times)) >= _FEWEST_DATES and _is_when_they_happened(times, cases):
                yield from features


def _is_when_they_happened(times: np.ndarray, cases: Cases) -> bool:
    # The rows of one group on one date are one case, or a group would look like a spell.
    keys = pd.DataFrame({"unit": cases.units, "time": times[cases.rows]}).drop_duplicates()
    outcome = _outcome(cases)[keys.index]
    return _share_in_order(times) >= _IN_ORDER or _has_spells(keys.time.to_numpy(), outcome)


def time_order(
    table: Table, settings: Settings, rows: np.ndarray, *values: np.ndarray | None
) -> np.ndarray | None:
    """Number these rows of the table by their time, or return None if nothing tells it.

    The time column tells it, or else the dates that the rows follow. Failing both, a quantity's
    rows are taken to be in time order, unless they are sorted by a column of any `values`.
    """
    is_there = settings.time and find_name(settings.time, list(table.cells)) is not None
    dates = _dates(table, table.columns)
    in_order = (name for name, times in dates if _share_in_order(times) >= _IN_ORDER)
    for name in [str(settings.time)] if is_there else in_order:
        with suppress(InputError):  # A later file is not refused for a column that no rule reads.
            return np.unique(_filled(read_times(table, name))[rows], return_inverse=True)[1]
    columns = (column for each in values if each is not None for column in each.T)
    is_sorted = any(_share_in_order(column) == 1 for column in columns)
    return np.arange(len(rows)) if settings.quantity and not is_sorted else None


def _dates(table: Table, columns: Iterable[Column]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the dates, and the numbers that count time, such as Unix seconds or a day's number."""
    for column in columns:
        is_date = column.kind is Kind.DATE
        may_count_time = column.kind is Kind.NUMBER and named_as_time(column.name)
        if (is_date or may_count_time) and not column.doubt and column.distinct >= _FEWEST_DATES:
            times = read_times(table, column.name)
            seconds = times if is_date else _calendar_seconds(times)
            if seconds is not None:
                yield column.name, seconds
            elif _runs_through_the_table(times):
                yield column.name, times


def _calendar_seconds(values: np.ndarray) -> np.ndarray | None:
    """Read recent Unix seconds or milliseconds, or a spreadsheet's serial dates, as seconds."""
    earliest, latest = _RECENT_SECONDS
    readings = values, values / 1000, (values - _SERIAL_OF_1970) * 86_400
    return next((x for x in readings if earliest < np.nanmin(x) and np.nanmax(x) < latest), None)


def _runs_through_the_table(values: np.ndarray) -> bool:
    """Whether they rise or fall from the first row to the last, as a day of the month does not."""
    places = pd.Series(range(len(values)))
    return abs(places.corr(pd.Series(values), method="spearman")) >= _IN_ORDER


def _filled(times: np.ndarray) -> np.ndarray:
    """A row that has no time takes that of the row before it."""
    return pd.Series(times).ffill().bfill().to_numpy()


def _share_in_order(values: np.ndarray) -> float:
    """Return the share of the steps from row to row that go the commoner way, up or down."""
    steps = np.diff(values[~np.isnan(values)])
    up, down = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return max(up, down) / max(up + down, 1)


def _outcome(cases: Cases) -> np.ndarray:
    """Whether each case is above a quantity's median, or else is of the commonest class."""
    if cases.settings.quantity:
        amounts = np.ravel(np.asarray(cases.truth))
        return amounts > np.median(amounts)
    return cases.y == np.bincount(cases.y).argmax()


def _has_spells(times: np.ndarray, outcome: np.ndarray) -> bool:
    """Whether the outcome's rate varies between periods by more than chance and a trend explain.

    The effect of an age or a tenure is monotone or smooth, so such a date remains a feature.
    """
    is_dated = ~np.isnan(times)
    times, outcome = times[is_dated], outcome[is_dated]
    if is_dated.mean() < 1 - _MOST_GAPS or np.ptp(times) > _LONGEST_SPAN:
        return False
    wanted = min(np.bincount(outcome, minlength=2).min() // _CASES_A_PERIOD, _MOST_PERIODS)
    starts = np.unique(np.quantile(times, np.linspace(0, 1, wanted, False), method="lower"))
    if len(starts) < _FEWEST_PERIODS:
        return False
    period = np.searchsorted(starts, times, side="right") - 1
    sizes = np.bincount(period)
    rates, middles = (np.bincount(period, each) / sizes for each in (outcome, times))
    trends = [isotonic_regression(rates, weights=sizes, increasing=up).x for up in (True, False)]
    trends.append(Polynomial.fit(middles, rates, _TREND_DEGREE, w=np.sqrt(sizes))(middles))
    chi_squared = min(sizes @ (rates - trend) ** 2 for trend in trends) / outcome.var()
    return bool(chdtrc(len(sizes) - _TREND_DEGREE - 1, chi_squared) < _BY_CHANCE)
