"""Three classes, one feature with four values, and 250 made-up tickets on each of eight days.

The first six days are alike, so each fold learns the same chances, and the last two are held out.
For a day's tickets, giving each class to all with a sign would cost:

    sign   minor  serious  urgent     as minor  as serious  as urgent    likeliest   cheapest
    a         90        8       2           48         100        188    minor       minor
    b         10       56       4          216          30         76    serious     serious
    c         20       16      14          216          90         56    minor       urgent
    d          1        4      25          312         126          6    urgent      urgent
"""

import json

import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from tests.figures import intervals, surfaces
from tests.figures.reading import figures
from tests.figures.surfaces import Tab

CLASSES = "minor", "serious", "urgent"
COSTS = [[0, 1, 2], [3, 0, 1], [12, 5, 0]]  # A row is the true class.
EARLY = {"a": (90, 8, 2), "b": (10, 56, 4), "c": (20, 16, 14), "d": (1, 4, 25)}
LATE = {"a": (86, 11, 3), "b": (12, 52, 6), "c": (28, 7, 15), "d": (2, 5, 23)}

# Two late days. A column sums the signs that get its class.
CHEAPEST = [[172, 24, 56 + 4], [22, 104, 14 + 10], [6, 12, 30 + 46]]
LIKELIEST = [[172 + 56, 24, 4], [22 + 14, 104, 10], [6 + 30, 12, 46]]
OUR_ERRORS = [(1, 24), (2, 60), (3, 22), (1, 24), (12, 6), (5, 12)]  # Pairs of cost and count
OUR_COST = 24 + 2 * 60 + 3 * 22 + 24 + 12 * 6 + 5 * 12  # 366
USUAL_COST = 24 + 2 * 4 + 3 * 36 + 10 + 12 * 36 + 5 * 12  # 642


def tickets():
    rows = [
        (f"2024-05-{day}", sign, name)
        for day, signs in enumerate([EARLY] * 6 + [LATE] * 2, start=13)
        for sign, sizes in signs.items()
        for name, size in zip(CLASSES, sizes, strict=True)
        for _ in range(size)
    ]
    return pd.DataFrame(rows, columns=["day", "sign", "grade"]).sample(frac=1, random_state=0)


def fit(folder, costs):
    (metric := folder / "costs.json").write_text(json.dumps([[-c for c in row] for row in costs]))
    options = "--target", "grade", "--time", "day", "--model", "logistic", "--metric", metric
    return surfaces.fit(tickets(), folder, *options)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("tickets"), COSTS)


def matrix(page, corner):
    columns = [f"Taken for “{name}”" for name in CLASSES]
    return [page.row(f"Truly “{name}”", columns, corner) for name in CLASSES]


def doubled(rows):
    return list(map(intervals.doubled, rows))


FOUND = [f"“{name}” found" for name in CLASSES]


def test_the_report(fitted):
    report = fitted.report
    assert report.says("costs # less than the likeliest class") == [1 - OUR_COST / USUAL_COST]
    assert report.says("# held-out") == [500]
    assert report.row("This rule", ["Cost per 1,000", *FOUND]) == [
        2 * OUR_COST,
        172 / 256,
        104 / 150,
        76 / 94,
    ]
    assert report.row("Likeliest", ["Cost per 1,000", *FOUND]) == [
        2 * USUAL_COST,
        228 / 256,
        104 / 150,
        46 / 94,
    ]
    assert report.row("This rule", ["Mistakes in all"]) == [2 * 148]
    assert matrix(report, "This rule") == doubled(CHEAPEST)
    assert matrix(report, "Likeliest class") == doubled(LIKELIEST)
    assert matrix(report, "Cost of an error") == COSTS
    worst = "worse than one “urgent” case taken for “minor”. It costs #, and the mildest costs #"
    assert report.says(worst) == [12, 1]


def test_what_changes(fitted):
    columns, corner = ["Likeliest class", "This rule", "Change"], "In 1,000"
    assert fitted.report.row("“urgent” cases taken for “minor”", columns, corner) == [72, 12, -60]
    assert fitted.report.row("Mistakes in all", columns, corner) == [2 * 122, 2 * 148, 2 * 26]


def test_each_class_against_the_rest(fitted):
    # 76 of 94 urgent tickets are found, among 160 that are taken for urgent.
    shares = {
        "Sensitivity": (76, 94),
        "Specificity": (322, 406),
        "PPV": (76, 160),
        "NPV": (322, 340),
    }
    for column, (count, cases) in shares.items():
        expected = [count / cases, *intervals.of_share(count, cases)]
        assert figures(fitted.report.cell("“urgent”", column)) == expected
    late = tickets().query("day > '2024-05-18'")
    chances = late.sign.map({sign: sizes[2] / sum(sizes) for sign, sizes in EARLY.items()})
    assert fitted.report.row("“urgent”", ["AUC"]) == [
        roc_auc_score(late.grade == "urgent", chances)
    ]


def test_the_column_that_it_leans_on(fitted):
    """Shuffled, a ticket keeps its class if it draws a sign that gets the same one."""
    kept = sum((size / 250) ** 2 for size in (100, 70, 50 + 30))
    assert fitted.report.row("sign", ["Decisions changed"]) == [approx(1 - kept, abs=0.03)]


def test_the_intervals(fitted):
    assert fitted.report.interval("This rule", "Cost") == intervals.of_cost(OUR_ERRORS, 500)
    for column, count, size in zip(FOUND, (172, 104, 76), (256, 150, 94), strict=True):
        assert fitted.report.interval("This rule", column) == intervals.of_count(
            count, size, out_of=1
        )


def test_calibration(fitted):
    # The likeliest class of c, b, d and a: its share on an early day, and on a late one
    said, was = [20 / 50, 56 / 70, 25 / 30, 90 / 100], [28 / 50, 52 / 70, 23 / 30, 86 / 100]
    found = fitted.report.says(". ".join(["Said #, was #"] * 4))
    assert found[0::2] == [approx(share, abs=0.02) for share in said]
    assert found[1::2] == was


def test_json_and_metric_json(fitted):
    found = fitted.json
    assert found["held_out"] == {"matrix": CHEAPEST}
    assert found["held_out_value"] == approx(
        {
            "This rule": -OUR_COST / 500,
            "Likeliest class": -USUAL_COST / 500,
            "“minor” for all": -(3 * 150 + 12 * 94) / 500,
            "“serious” for all": -(256 + 5 * 94) / 500,
            "“urgent” for all": -(2 * 256 + 150) / 500,
        }
    )
    sizes = 6 * 121 + 2 * 128, 6 * 84 + 2 * 75, 6 * 45 + 2 * 47
    assert found["classes"] == dict(zip(CLASSES, sizes, strict=True))
    assert [found[key] for key in ("positives", "cost_ratio", "threshold")] == [None] * 3
    assert fitted.metric_json["classes"] == list(CLASSES)
    assert fitted.metric_json["metric"]["gain"] == [[-cost for cost in row] for row in COSTS]


def test_what_if_and_result():
    """Each step between classes costs 1. Then c is serious: 34, against 44 and 56."""
    study = surfaces.new_study(tickets(), "grade", time="day", model="logistic")
    fields = {"Start from": "Distance between ordered classes", "Cases a year": 2500}
    tab = Tab("what-if", study).fill(fields)
    page = tab.page  # Ten early days
    assert page.says("differs from the likeliest class on # of # cases") == [500, 2500]
    assert matrix(page, "Out of") == [
        [900, 100 + 200, 10],
        [80, 560 + 160, 40],
        [20, 40 + 140, 250],
    ]
    assert page.row("This scenario", FOUND) == [90 / 121, 72 / 84, 25 / 45]
    assert page.row("Likeliest class", FOUND) == [110 / 121, 56 / 84, 25 / 45]
    # A day's a, b and d cost 12, 14 and 6 under either rule.
    assert page.row("This scenario", ["Cost"]) == [10 * (32 + 34)]
    assert page.row("Likeliest class", ["Cost"]) == [10 * (32 + 44)]

    tab.click("Save and adopt")
    page = Tab("result", study).page
    assert matrix(page, "This rule") == doubled(
        [[172, 24 + 56, 4], [22, 104 + 14, 10], [6, 12 + 30, 46]]
    )
    assert matrix(page, "Likeliest class") == doubled(LIKELIEST)
    ours, usual = 80 + 2 * 4 + 22 + 10 + 2 * 6 + 42, 24 + 2 * 4 + 36 + 10 + 2 * 36 + 12
    assert page.row("This rule", ["Cost per 1,000"]) == [2 * ours]
    assert page.row("Likeliest class", ["Cost per 1,000"]) == [2 * usual]
    assert page.says("costs # more than") == [ours / usual - 1]


def test_a_cost_is_shown_as_it_was_given(tmp_path):
    report = fit(tmp_path, [[0, 1, 2], [3, 0, 1], [12.5, 5, 0]]).report
    cell = report.cell("Truly “urgent”", "Taken for “minor”", "Cost of an error")
    assert [float(cost) for cost in figures(cell)] == [12.5]
