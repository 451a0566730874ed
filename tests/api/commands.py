"""Command lines and tables that tests of the command share."""

import pandas as pd

SCORES = "fit data.csv --target y --score s --json "


LOANS = pd.DataFrame(
    {
        "y": [0, 0, 1, 0, 1, 1] * 40,
        "p": [0.05, 0.05, 0.3, 0.3, 0.8, 0.95] * 40,
        "loan": [10, 1000, 10, 100, 1000, 100] * 40,
        "t": range(240),
    }
)


BY_HAND = "fit data.csv --target y --score p --probabilities --time t --json --out out "


ON_AVERAGE = "--confidence average"


def repeated(y, s, times=50):
    return pd.DataFrame({"y": y * times, "s": s * times})
