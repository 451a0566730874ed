"""From version 1 of each document to version 2. These see plain JSON, and never change once out."""

import re
from typing import Any

Json = dict[str, Any]


def metric_file_to_2(old: Json) -> Json:
    unknown = dict.fromkeys(("provenance", "model_sha256", "settings", "wording", "figures"))
    inputs = [_column_to_2(column) for column in old["inputs"]]
    return old | unknown | {"inputs": inputs, "constraints": {}, "profiles": {}, "compare": []}


def export_to_2(old: Json, files: object) -> Json:
    study = dict(old["study"])
    experts = [_expert_to_2(sitting) for sitting in study.pop("sittings")]
    return old | {"study": study_to_2(study) | {"experts": experts}, "signed": []}


def study_to_2(old: Json) -> Json:
    """A study's documents, without its interviews. It keeps the cut that it had."""
    adopted = old["adopted"]
    return _renamed(old, scoring="summary") | {
        "wording": _wording_to_2(old["wording"]),
        "summary": _summary_to_2(old["scoring"]),
        "scenarios": [_scenario_to_2(scenario) for scenario in old["scenarios"]],
        "adopted": adopted if isinstance(adopted, str) else _scenario_to_2(adopted),
        "options": {"cut": "corner"},
    }


def _expert_to_2(old: Json) -> Json:
    """An interview that has begun goes on as it began."""
    return _renamed(old, steps="log") | {"plan": "fixed" if old["steps"] else "short"}


def _wording_to_2(old: Json) -> Json:
    return old | {
        "review": {"one": "review", "many": "reviews"},
        "missed_amount": None,
        "actions": {"passing": "pass", "reviewing": "review", "flagging": "flag"},
        "classes": [],
    }


def _summary_to_2(old: Json) -> Json:
    model = old["model"]
    return _renamed(old, uses="roles", scorers="sources", legs="trade_offs") | {
        "settings": _renamed(old["settings"], group="split_by"),
        "model": model and model | {"shares": {model["name"]: 1.0}},
        "roles": [use | {"column": _column_to_2(use["column"])} for use in old["uses"]],
        "notes": [_notice_to_2(text) for text in old["notes"]],
        "warnings": [_notice_to_2(text) for text in old["warnings"]],
    }


def _column_to_2(old: Json) -> Json:
    return old | {"doubt": old["doubt"] and _without_flags(old["doubt"]), "first_release": True}


def _notice_to_2(text: str) -> Json:
    return {"text": _without_flags(text), "setting": None}


def _without_flags(text: str) -> str:
    """Version 1 ended a remedy with the command's flag, which pages did not show."""
    return re.sub(r" \(--[a-z][a-z, -]*\)(?=\.$|[,.] )", "", text)


def _scenario_to_2(old: Json) -> Json:
    metric, new = old["metric"], _renamed(old, limits="constraints")
    form = "matrix" if "gain" in metric else "ratio"
    if metric["name"]:
        form = "custom" if metric["name"] == "Your metric" else "named"
    elif "numerator" in metric and metric["denominator"]["constant"] != 1:
        form = "custom"
    in_money = new.pop("money")
    return new | {"form": "money" if in_money else form}


def _renamed(old: Json, **new_names: str) -> Json:
    return {new_names.get(key, key): value for key, value in old.items()}
