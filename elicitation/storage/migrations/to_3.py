"""From version 2 of each document to version 3. These see plain JSON."""

from typing import Any

Json = dict[str, Any]


def metric_file_to_3(old: Json) -> Json:
    return old | {"version": 3}


def export_to_3(old: Json) -> Json:
    signed = [each | {"sign_off": sign_off_to_3(each["sign_off"])} for each in old["signed"]]
    return old | {"study": study_to_3(old["study"]), "signed": signed}


def study_to_3(old: Json) -> Json:
    options = {key: value for key, value in old["options"].items() if key != "cut"}
    return old | {"options": options, "experts": list(map(_expert_to_3, old["experts"]))}


def sign_off_to_3(old: Json) -> Json:
    return old | {"deployment": metric_file_to_3(old["deployment"])}


def _expert_to_3(old: Json) -> Json:
    return old | {"plan": "thorough" if old["plan"] == "thorough" else "short"}
