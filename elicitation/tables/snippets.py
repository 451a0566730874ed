"""Python source that reads a file as we do, for those who have only pandas."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from elicitation.tables.model import Column, Layout

_TYPED = {
    ".parquet": "pd.read_parquet({})",
    ".jsonl": "pd.read_json({}, lines=True, dtype=False, convert_dates=False, precise_float=True)",
    ".json": "pd.read_json({}, dtype=False, convert_dates=False, precise_float=True)",
    ".sav": "pd.read_spss({})",
    ".dta": "pd.read_stata({})",
    ".sas7bdat": 'pd.read_sas({}, encoding="infer")',
    ".xpt": 'pd.read_sas({}, encoding="utf-8")',
}


def reading_code(layout: Layout, columns: Sequence[Column], file_name: str) -> str:
    """Return statements that read a file of this layout into `cases`, as text. They need `pd`.

    >>> print(reading_code(Layout(separator=";", header_row=3), [], "new.csv"), end="")
    cases = pd.read_csv('new.csv', sep=';', skiprows=2, skipinitialspace=True, dtype=str)
    cases = cases.dropna(how="all").rename(columns=lambda name: " ".join(str(name).split()))
    """
    names = [column.name for column in columns]
    numbered = [name for name in names if re.fullmatch(r"column_\d+", name)]
    nameless = layout.header_row == 0 and numbered == names
    # Where the form is not known, as for a frame, names without a header line mean Parquet.
    parquet = layout.form is None and layout.header_row == 0 and not nameless
    if call := _TYPED.get(".parquet" if parquet else layout.suffix):
        file_name = str(PurePath(file_name).with_suffix(".parquet")) if parquet else file_name
        return f'cases = {call.format(repr(file_name))}.astype("str")\n'

    reader = "read_excel" if layout.suffix == ".xlsx" else "read_csv"
    arguments = ", ".join([repr(file_name), *_options(layout), "dtype=str"])
    rename = 'i: f"column_{i + 1}"' if nameless else 'name: " ".join(str(name).split())'
    lines = [
        f"cases = pd.{reader}({arguments})",
        f'cases = cases.dropna(how="all").rename(columns=lambda {rename})',
    ]
    if not nameless and (ours := _renamed(names, numbered)):
        lines.append(f"cases = cases.rename(columns={ours!r})")
    return "\n".join(lines) + "\n"


def _options(layout: Layout) -> list[str]:
    options: dict[str, object] = {}
    text = layout.suffix != ".xlsx"
    if not text:
        options["sheet_name"] = layout.sheet
    elif layout.separator != ",":  # a lone column may hold commas
        options["sep"] = {" ": r"\s+", None: "\t"}.get(layout.separator, layout.separator)
    if layout.encoding not in (None, "utf-8"):
        options["encoding"] = layout.encoding
    if layout.header_row == 0:
        options["header"] = None
    elif layout.header_row and layout.header_row > 1:
        options["skiprows"] = layout.header_row - 1
    if text:
        options["skipinitialspace"] = True
    return [f"{name}={value!r}" for name, value in options.items()]


def _renamed(names: list[str], numbered: list[str]) -> dict[str, str]:
    """Map the names that pandas gives to unnamed and repeated columns onto ours."""
    ours = {f"Unnamed: {int(name.removeprefix('column_')) - 1}": name for name in numbered}
    for name in names:
        stem, _, copy = name.rpartition("_")
        if stem in names and copy.isdigit() and int(copy) > 1:
            ours[f"{stem}.{int(copy) - 1}"] = name
    return ours
