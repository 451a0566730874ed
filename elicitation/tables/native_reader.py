"""The program that `native.py` starts: `native_reader.py FORM FILE [SHEET_OR_CATALOG]`.

It prints one line of JSON that describes the table, and then the cells as CSV. It imports nothing
of whichmetric, so that it starts at once.
"""

import csv
import datetime
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

_MOST_MEMORY = {"workbook": 2 << 30, "other": 4 << 30}
_STATISTICS = {"spss": "sav", "stata": "dta", "sas": "sas7bdat", "sas transport": "xport"}
_ISO_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d)S")  # as OpenDocument stores 24 hours or more


def text_of(value: Any) -> str:
    """A cell as a spreadsheet would write it to CSV, with every digit kept.

    >>> [text_of(value) for value in (7.0, 0.1, True, datetime.timedelta(hours=31), "PT31H05M00S")]
    ['7', '0.1', 'true', '31:00:00', '31:05:00']
    """
    if isinstance(value, float):
        whole = value.is_integer() and abs(value) < 1e18
        return "" if value != value else str(int(value)) if whole else repr(float(value))
    if isinstance(value, str):
        duration = value.startswith("PT") and _ISO_DURATION.fullmatch(value)
        return ":".join(duration.groups()) if duration else value
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value).lower().removesuffix(" 00:00:00")


def _announce(**about: Any) -> None:
    print(json.dumps(about), flush=True)


def _workbook(path: str, wanted: str = "") -> Iterable[Sequence[Any]]:
    """The sheet of this name, or else the visible one with the most cells."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_path(path)
    described = {s.name: s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}

    def rank(name: str) -> tuple[bool, int]:
        sheet = book.get_sheet_by_name(name)
        size = sheet.height * sheet.width
        return size > 0 and described[name].visible == SheetVisibleEnum.Visible, size

    names = list(described)
    alike = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    name = alike[0] if alike else max(names, key=rank) if len(names) > 1 else names[0]
    sheet = book.get_sheet_by_name(name)
    _announce(rows=sheet.total_height, columns=sheet.width, sheet=name, sheets=names)
    return sheet.iter_rows() if sheet.width else ()


def _statistics(form: str, path: str, catalog: str = "") -> Iterable[Sequence[Any]]:
    """A value that has a label gives its label, and one that is declared missing a gap."""
    import numpy as np
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_STATISTICS[form]}")
    _, about = read(path, metadataonly=True, output_format="dict")
    names = about.column_names
    _announce(rows=about.number_rows or 0, columns=len(names), names=names)
    columns, about = read(path, output_format="dict")
    labels = about.variable_value_labels
    if catalog:
        formats = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
        labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}

    def labelled(name: str) -> Iterator[Any]:
        values, label_of = columns[name], labels.get(name, {})
        if about.readstat_variable_types[name] == "float":  # Widened, 0.1 is 0.10000000149.
            values = np.array(values, np.float32).astype(str).astype(float).tolist()
        return (label_of.get(value, value) for value in values)

    return zip(*map(labelled, names), strict=True)


def main(form: str, *arguments: str) -> None:
    if sys.platform != "win32":
        import resource

        most = _MOST_MEMORY.get(form, _MOST_MEMORY["other"])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is set already.
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")  # type: ignore[union-attr]
    rows = _workbook(*arguments) if form == "workbook" else _statistics(form, *arguments)
    csv.writer(sys.stdout).writerows(map(text_of, row) for row in rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
