"""The program that `native.py` starts: `native_reader.py FORM FILE SHEET_OR_ENCODING`.

It prints one line of JSON that describes the table, and then the cells as CSV. It imports nothing
of whichmetric, so that it starts at once.
"""

import csv
import datetime
import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

OUT_OF_MEMORY = 3  # an exit status
_LEAST_MEMORY = 800 << 20  # enough for the interpreter, and for as much text as the limits allow
_STATISTICS = {"spss": "sav", "stata": "dta", "sas": "sas7bdat", "sas transport": "xport"}
_ISO_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d)S")  # as OpenDocument stores 24 hours or more
# The display formats of Stata, SAS and SPSS that make a number a date, or a date with a time.
_DATETIME_FORMAT = re.compile(r"%-?t[cC]|DATETIME|DATEAMPM|MDYAMPM|NLDATM|DT[DMWY]|\w+8601D[NTXZ]")
_DATE_FORMAT = re.compile(
    r"%-?t?d|[AEJS]?DATE|DDMMYY|MMDDYY|MMYY|YYMM|YYMON|YYQ|MONYY|MOYR|QYR|WKYR|JULIAN|WEEKDAT"
    r"|WORDDAT|NLDATE|EURDFD[DE]|\w+8601DA"
)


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


def _limit_memory(most: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is set already.
            resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _workbook(path: Path, wanted: str) -> Iterable[Sequence[Any]]:
    """Read the sheet of this name, or else the visible one with the most cells."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _limit_memory(min(_LEAST_MEMORY + 12 * path.stat().st_size, 2 << 30))
    book = CalamineWorkbook.from_path(path)
    described = {s.name: s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}
    headers: dict[str, set[tuple]] = {}

    def rank(name: str) -> tuple[bool, int]:
        sheet = book.get_sheet_by_name(name)
        size = sheet.height * sheet.width
        if visible := size > 0 and described[name].visible == SheetVisibleEnum.Visible:
            headers[name] = set(filter(_may_be_header, map(tuple, sheet.to_python(nrows=10))))
        return visible, size

    names = list(described)
    named = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    name = named[0] if named else max(names, key=rank) if len(names) > 1 else names[0]
    alike = [other for other in headers if headers[other] & headers[name]]
    sheet = book.get_sheet_by_name(name)
    _announce(rows=sheet.total_height, columns=sheet.width, sheet=name, sheets=names, alike=alike)
    return sheet.iter_rows() if sheet.width else ()


def _may_be_header(row: tuple) -> bool:
    return all(isinstance(cell, str) for cell in row) and 2 * row.count("") < len(row)


def _statistics(form: str, path: Path, encoding: str) -> Iterable[Sequence[Any]]:
    """Read the codes, and announce their labels. A value that is declared missing is a gap."""
    _limit_memory(4 << 30)
    import numpy as np
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_STATISTICS[form]}")
    iconv_name = encoding.replace("_", "-").replace("mac-roman", "macintosh").removesuffix("-sig")
    options: dict[str, Any] = {"encoding": iconv_name or None, "output_format": "dict"}
    _, about = read(path, metadataonly=True, **options)
    names, labels = about.column_names, about.variable_value_labels
    if (catalog := path.with_name("catalog")).exists():
        formats = pyreadstat.read_sas7bcat(catalog, **options)[1].value_labels
        labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
    labels = {name: {text_of(code): its[code] for code in its} for name, its in labels.items()}
    rows = about.number_rows or 0
    _announce(rows=rows, columns=len(names), names=names, labels=labels)

    if rows:
        _limit_memory(_LEAST_MEMORY + 100 * rows * len(names) + 2 * path.stat().st_size)
    shown = set(filter(None, about.original_variable_types.values()))
    moments = set(filter(_DATETIME_FORMAT.match, shown))
    days = list(filter(_DATE_FORMAT.match, shown - moments))
    columns, _ = read(path, extra_date_formats=days, extra_datetime_formats=[*moments], **options)
    for name in names:
        is_number = about.original_variable_types[name] not in (*days, *moments)
        if is_number and about.readstat_variable_types[name] == "float":
            # Widened bit by bit, 0.1 would be 0.10000000149.
            columns[name] = np.array(columns[name], np.float32).astype(str).astype(float).tolist()
    return zip(*(columns[name] for name in names), strict=True)


def main(form: str, file: str, argument: str) -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")  # type: ignore[union-attr]
    path = Path(file)
    try:
        rows = (
            _workbook(path, argument) if form == "workbook" else _statistics(form, path, argument)
        )
        csv.writer(sys.stdout).writerows(map(text_of, row) for row in rows)
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except Exception as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
