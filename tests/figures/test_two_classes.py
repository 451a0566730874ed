"""A miss costs 7 false alarms. That lies between 2.33 and 24, so the top three risks are flagged.

patients.py has the counts behind each figure.
"""

import json
import math

import pytest
from pytest import approx

from tests.figures import intervals, patients, surfaces
from tests.figures.intervals import doubled
from tests.figures.patients import TOP_ONE, TOP_THREE, TOP_TWO
from tests.figures.reading import Page, cuts_within, figures

OWN_SCORES = "--target", "ill", "--score", "risk", "--time", "seen"
COUNTS = "Found", "Miss", "False alarm", "cleared"
HELD_OUT = {
    "This rule": [129, 12, 131, 228],
    "Threshold at 0.5": [91, 50, 39, 320],
    "Flag nobody": [0, 141, 0, 359],
    "Flag everybody": [141, 0, 359, 0],
}
COST_OF_500 = {
    "This rule": 7 * 12 + 131,  # 215
    "Threshold at 0.5": 7 * 50 + 39,  # 389
    "Flag nobody": 7 * 141,
    "Flag everybody": 359,
}


def fit(folder, *options):
    return surfaces.fit(patients.one_by_one(), folder, *OWN_SCORES, *options)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("rows"), "--cost-ratio", 7)


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    options = "--cost-ratio", 7, "--weight", "patients", "--weights-are", "counts"
    return surfaces.fit(patients.counted(), tmp_path_factory.mktemp("kinds"), *OWN_SCORES, *options)


@pytest.fixture(scope="module")
def in_the_app(tmp_path_factory):
    """Result, and the report and metric.json that it offers."""
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("WHICHMETRIC_DB", str(tmp_path_factory.mktemp("app") / "studies.db"))
        study = surfaces.new_study(patients.one_by_one(), "ill", scores=("risk",), time="seen")
        surfaces.Tab("what-if", study).fill({"Cost ratio": 7}).click("Save and adopt")
        result = surfaces.Tab("result", study)
        return result.page, result.download("report.html"), result.download("metric.json")


@pytest.fixture(params=["Result", "its report", "the command's report", "that of counted rows"])
def page(request):
    if request.param == "Result":
        return request.getfixturevalue("in_the_app")[0]
    if request.param == "its report":
        return Page(request.getfixturevalue("in_the_app")[1].decode())
    return request.getfixturevalue("counted" if "counted" in request.param else "fitted").report


def test_the_headline(page):
    assert page.says("one miss… is as bad as about # false alarms") == [7]
    assert cuts_within(*page.says("“risk” of at least #"), TOP_THREE)
    assert page.says("costs # less than the threshold at #") == [1 - 215 / 389, 0.5]
    assert page.cell("Threshold at 0.5", "Beside") == "This rule is better"  # By 4 standard errors


def test_rows_are_counted(in_the_app, fitted, counted):
    for page in (in_the_app[0], fitted.report):
        assert page.says("# held-out cases") == [500]
    assert counted.report.says("# held-out rows") == [8]
    assert counted.report.says("which sums to #") == [500]


def test_the_cuts_range_holds_it(page):
    (cut,), (low, high) = page.says("at least #"), page.says("the threshold anywhere from # to #")
    assert 0.04 <= float(low) <= float(cut) <= float(high) <= 0.3


def test_each_rule_on_the_held_out_rows(page):
    for rule, counts in HELD_OUT.items():
        assert page.row(rule, COUNTS) == doubled(counts)
        assert page.row(rule, ["Cost per 1,000"]) == [2 * COST_OF_500[rule]]
    assert page.says("counts # for each miss… and # for each false alarm") == [7, 1]


def test_the_intervals(page):
    assert page.says("In brackets are # ranges") == [intervals.LEVEL]
    for rule, counts in HELD_OUT.items():
        for column, count in zip(COUNTS, counts, strict=True):
            assert page.interval(rule, column) == (intervals.of_count(count, 500) if count else [])
        _, missed, alarms, _ = counts
        assert page.interval(rule, "Cost") == intervals.of_cost([(7, missed), (1, alarms)], 500)


def test_the_ratio_in_its_other_forms(page):
    assert page.says("cost ratio is #") == [7]
    assert page.says("# on cases found and # on cases rightly cleared") == [7 / 50**0.5, 50**-0.5]
    assert page.says("angle of #") == [math.degrees(math.atan(1 / 7))]


def test_the_rules_place_in_the_picture(page):
    assert page.says("TP #, FN #, FP #, TN #") == doubled(HELD_OUT["This rule"])


def test_the_nearest_named_metrics(page):
    # At its best, F2 cuts at a chance of F2 / 5. AM weighs a miss by the odds of being well.
    f2 = 5 * 375 / (5 * 375 + 4 * 30 + 375)
    assert page.says("nearest named metric is F2…ratio of #") == [5 / f2 - 1]
    assert page.says("Next is Balanced accuracy (AM), at #") == [1095 / 405]


def test_calibration(page):
    for risk, share in {"4%": 12 / 240, "30%": 38 / 130, "60%": 39 / 70, "90%": 52 / 60}.items():
        assert page.says(f"Said {risk}, was #") == [share]


def test_the_reports_account_of_the_data(fitted):
    assert figures(fitted.report.cell("Rows", "Value")) == [2000, 0]
    assert fitted.report.says("# of “no”, # of “yes”") == [1095 + 359, 405 + 141]


@pytest.mark.parametrize("table", ["fitted", "counted"])
def test_json(table, request):
    found = request.getfixturevalue(table).json
    assert found["held_out"] == {"tp": 129, "fn": 12, "fp": 131, "tn": 228}
    assert found["held_out_value"] == approx(
        as_keyed({r: -c / 500 for r, c in COST_OF_500.items()})
    )
    assert found["cost_ratio"] == approx(7)
    assert cuts_within(found["threshold"], TOP_THREE)
    assert found["rule"]["threshold"] == found["threshold"]


def test_rows_with_no_outcome_are_counted_apart(tmp_path):
    frame = patients.one_by_one().reindex(range(2003))
    frame = frame.fillna({"seen": "2024-02-15", "ward": "south", "risk": 0.3})
    found = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--cost-ratio", 7)
    assert [found.json[key] for key in ("rows_used", "rows_dropped", "positives")] == [2000, 3, 546]
    assert found.json["classes"] == {"no": 1454, "yes": 546}
    assert found.report.says("# used, # left out") == [2000, 3]


def test_metric_json(fitted, in_the_app):
    for file in (fitted.metric_json, json.loads(in_the_app[2])):
        assert file["metric"]["numerator"] == {"tp": 0, "fn": -7, "fp": -1, "tn": 0, "constant": 0}
        assert file["metric"]["denominator"] == {"tp": 0, "fn": 0, "fp": 0, "tn": 0, "constant": 1}
        assert (file["cost_ratio"], file["interval"]) == (approx(7), None)
        assert (file["rule"]["score"], file["rule"]["flag_when"]) == ("risk", ">=")
        assert cuts_within(file["rule"]["threshold"], TOP_THREE)
        assert file["classes"] == ["no", "yes"]


def test_what_the_command_says(tmp_path):
    data = surfaces.saved(patients.one_by_one(), tmp_path)
    said = Page(surfaces.command("fit", data, *OWN_SCORES, "--cost-ratio", 7))
    assert said.says("Used # rows: # of “no”, # of “yes”") == [2000, 1454, 546]
    assert said.says("costs # less") == [1 - 215 / 389]
    counts = said.says("# found, # missed, # false alarms, # rightly cleared")
    assert counts == HELD_OUT["This rule"]


def test_a_false_alarm_that_is_worse_than_a_miss(tmp_path):
    found = fit(tmp_path, "--cost-ratio", 0.25)  # Between 0.11 and 0.67
    assert found.report.says("one false alarm is as bad as about # miss") == [4]
    assert cuts_within(found.json["threshold"], TOP_ONE)
    assert found.json["held_out"] == {"tp": 52, "fn": 89, "fp": 8, "tn": 351}
    assert found.report.says("costs # less") == [1 - (89 / 4 + 8) / (50 / 4 + 39)]


def test_a_rule_that_is_the_usual_one_claims_no_gain(tmp_path):
    found = fit(tmp_path, "--cost-ratio", 1.25)  # Between 0.67 and 2.33
    assert cuts_within(found.json["threshold"], TOP_TWO)
    assert "they tie" in found.report.text


def test_a_gain_that_may_be_chance(tmp_path):
    # The rules differ on 38 ill and 92 well: a saving of 3 × 38 − 92 = 22, give or take
    # √(9 × 38 + 92) = 21.
    report = fit(tmp_path, "--cost-ratio", 3).report
    assert report.says("costs # less") == [22 / (3 * 50 + 39)]
    assert (
        "The data cannot tell whether this rule is better than the threshold at 0.5" in report.text
    )
    assert report.cell("Threshold at 0.5", "Beside") == "The data cannot tell"


def test_a_rule_that_does_worse(tmp_path):
    """The 130 held-out patients at a risk of 0.3 are all well, so flagging them is all loss."""
    frame = patients.one_by_one()
    frame.loc[(frame.risk == 0.3) & (frame.seen > "2024-04"), "ill"] = "no"
    report = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--cost-ratio", 7).report
    assert report.says("this rule costs # more than the threshold at 0.5") == [130 / (7 * 12 + 39)]
    assert report.cell("Threshold at 0.5", "Beside") == "This rule is worse"


def test_two_score_columns(tmp_path):
    """The second column puts one well patient higher in each month, and a third knows little."""
    frame = patients.one_by_one().assign(other=lambda each: each.risk)
    lowest_well = frame[(frame.risk == 0.04) & (frame.ill == "no")]
    frame.loc[lowest_well.groupby("seen").head(1).index, "other"] = 0.9
    frame["rough"] = frame.risk.map({0.04: 0.1, 0.3: 0.1, 0.6: 0.1, 0.9: 0.9})
    options = "--score", "other", "--score", "rough", "--cost-ratio", 7
    report = surfaces.fit(frame, tmp_path, *OWN_SCORES, *options).report
    assert "Too close to tell: the best threshold on “other”" in report.text
    assert report.row("Best threshold on “other”", COUNTS) == doubled([129, 12, 132, 227])
    assert report.says("costs # less than the best threshold on “rough”") == [1 - 215 / 359]


def as_keyed(by_rule):
    """Programs rely on the keys of the JSON, which say cut where the pages say threshold."""
    return {rule.replace("Threshold", "Cut"): value for rule, value in by_rule.items()}


def test_a_named_metric(tmp_path):
    # On the 1,500, F2 is 0.65 with the top two risks, 0.79 with three and 0.65 with everybody.
    found = fit(tmp_path, "--metric", "f2")
    ours, usual = 5 * 129 / (5 * 129 + 4 * 12 + 131), 5 * 91 / (5 * 91 + 4 * 50 + 39)
    values = dict(zip(HELD_OUT, [ours, usual, 0, 5 * 141 / (5 * 141 + 359)], strict=True))
    assert found.json["held_out_value"] == approx(as_keyed(values))
    assert found.json["cost_ratio"] == approx(5 / (1875 / 2370) - 1, rel=0.01)
    assert found.report.says("scores #, against #") == [ours, usual]
    for rule, value in values.items():
        assert found.report.row(rule, ["F2"]) == [value]


def test_scores_where_low_means_ill(tmp_path):
    frame = patients.one_by_one()
    frame["risk"] = (1 - frame.risk).round(2)  # 0.1, 0.4, 0.7 and 0.96
    found = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--reverse", "risk", "--cost-ratio", 7)
    assert found.json["held_out"] == {"tp": 129, "fn": 12, "fp": 131, "tn": 228}
    assert found.metric_json["rule"]["flag_when"] == "<="
    for cut in (found.json["threshold"], *found.report.says("“risk” of at most #")):
        assert 0.7 <= float(cut) < 0.96


def test_a_cut_among_thirds(tmp_path):
    frame = patients.one_by_one()
    frame["risk"] = frame.risk.map({0.04: 0, 0.3: 1 / 3, 0.6: 2 / 3, 0.9: 1})
    found = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--cost-ratio", 1.25)
    assert cuts_within(*found.report.says("“risk” of at least #"), (1 / 3, 2 / 3))


def test_a_cut_among_percents(tmp_path):
    frame = patients.one_by_one()
    frame["risk"] = frame.risk.map("{:.0%}".format)
    found = surfaces.fit(frame, tmp_path, *OWN_SCORES, "--cost-ratio", 7)
    assert cuts_within(*found.report.says("“risk” of at least #%"), (4, 30))


def test_a_very_lopsided_ratio(tmp_path):
    report = fit(tmp_path, "--cost-ratio", 1e-6).report
    assert "million" in report.text or "1,000,000" in report.text
    assert "any number" not in report.text
    assert "over 99.9% less" in report.text
    assert report.says("threshold probability is #") == [approx(1 / (1 + 1e-6))]
