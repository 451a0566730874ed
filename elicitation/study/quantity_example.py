"""A generated bakery, whose forecast is right on average and further off on busy days."""

import numpy as np
import pandas as pd

_BY_WEEKDAY = np.array([60, 55, 65, 75, 110, 190, 140])


def bakery(days: int = 1460) -> pd.DataFrame:
    rng = np.random.default_rng(5)
    date = pd.date_range("2021-01-04", periods=days)
    temperature = 11 - 8 * np.cos(2 * np.pi * date.day_of_year / 365) + rng.normal(0, 3, days)
    usual = _BY_WEEKDAY[date.day_of_week] * np.exp(-0.015 * (temperature - 11))
    return pd.DataFrame(
        {
            "date": date.strftime("%Y-%m-%d"),
            "weekday": date.day_name(),
            "temperature": np.round(temperature, 1),
            "forecast": np.round(usual).astype(int),
            "demand": np.round(usual * rng.gamma(25, 1 / 25, days)).astype(int),
        }
    )
