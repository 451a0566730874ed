"""A made-up table of two classes that is small enough to work out by hand.

Its 2,000 patients have one of four risks. The 1,500 of the first three months choose the rule, and
the 500 of the fourth are held out. Among the 1,500, each risk is exactly the share who are ill:

    risk    ill   well    worth flagging from a cost ratio of
    0.9     135     15    15/135 = 0.11
    0.6     120     80    80/120 = 0.67
    0.3     120    280    280/120 = 2.33
    0.04     30    720    720/30 = 24
            405  1,095

So a rule flags the top one, two or three risks, and does this:

                  on the 1,500                      on the 500 (141 ill, 359 well)
             found  missed  alarms  cleared       found  missed  alarms  cleared
    one        135     270      15    1,080          52      89       8      351
    two        255     150      95    1,000          91      50      39      320
    three      375      30     375      720         129      12     131      228
"""

import pandas as pd

# (ill, well) at each risk, by month and ward.
_NORTH = {0.9: (45, 5), 0.6: (50, 30), 0.3: (20, 180), 0.04: (10, 160)}
_SOUTH = {0.9: (45, 5), 0.6: (35, 25), 0.3: (50, 50), 0.04: (10, 280)}
_MONTHS = [
    ("2024-01-15", "north", _NORTH),
    ("2024-02-15", "south", _SOUTH),
    ("2024-03-15", "south", _SOUTH),
    ("2024-04-15", "north", {0.9: (52, 8), 0.6: (39, 31), 0.3: (38, 92), 0.04: (12, 228)}),
]

# A cut flags these risks if it lies above the first number and not above the second.
TOP_ONE, TOP_TWO, TOP_THREE = (0.6, 0.9), (0.3, 0.6), (0.04, 0.3)


def counted():
    """One row for each kind of patient, with their number in `patients`."""
    rows = [
        (seen, ward, risk, ill, patients)
        for seen, ward, risks in _MONTHS
        for risk, sizes in risks.items()
        for ill, patients in zip(("yes", "no"), sizes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["seen", "ward", "risk", "ill", "patients"])


def one_by_one():
    """One row for each patient, in no order."""
    kinds = counted()
    rows = kinds.loc[kinds.index.repeat(kinds.pop("patients"))]
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)
