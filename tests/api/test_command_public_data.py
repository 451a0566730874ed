"""The command on public files, as people download them."""

import pytest


@pytest.mark.parametrize(
    ("name", "target", "rows", "positives", "features"),
    [
        ("wdbc-data.csv", "diagnosis=M", 569, 212, 30),
        ("bank-additional.csv", "y=yes", 4119, 451, 20),
        ("Telco-Customer-Churn.csv", "Churn=Yes", 7043, 1869, 19),
        ("adult-train.csv", "column_15=>50K", 32561, 7841, 14),
        ("german.data.txt", "column_21=2", 1000, 300, 20),
        ("mammography.csv", "column_7=1", 11183, 260, 6),
        ("default of credit card clients.xlsx", "default payment next month=1", 30000, 6636, 23),
        ("classification-output-data.csv", "class=1", 181, 57, 10),
    ],
)
def test_files_as_people_download_them(run, public_data, name, target, rows, positives, features):
    column, positive = target.split("=")
    line = "fit --json --cost-ratio 5 --model logistic"
    said = run(line, public_data / "wild" / name, "--target", column, "--positive", positive)
    assert (said["rows_used"], said["positives"], len(said["features"])) == (
        rows,
        positives,
        features,
    )
    values = said["held_out_value"]
    assert values["This rule"] > max(values["Flag nobody"], values["Flag everybody"])


def test_wine_has_six_ordered_classes(run, public_data):
    line = "fit --json --target quality --metric accuracy --model logistic"
    said = run(line, public_data / "wild" / "winequality-red.csv")
    assert said["classes"] == {"3": 10, "4": 53, "5": 681, "6": 638, "7": 199, "8": 18}
