"""How large a table may be. Each limit is checked before the memory is spent."""

from elicitation.errors import InputError

MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_ROW_BYTES = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 50_000_000
MAX_SHEET_CELLS = 10_000_000  # a workbook's cell takes several times the memory of a CSV file's

_FEWER_ROWS = "Use a sample of the rows, or summarise them as score, outcome and count."
_NO_STRAY_CELLS = "Clear any stray cells far from the table, or save the table as CSV."


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file is over the limit of {MAX_BYTES / 1e6:g} MB. {_FEWER_ROWS}")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise too_large()


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        cause = f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}."
        raise InputError(cause, "Remove the columns that are not needed.")
    if rows > MAX_ROWS:
        raise InputError(f"The table is over the limit of {MAX_ROWS:,} rows.", _FEWER_ROWS)
    if rows * columns > MAX_CELLS:
        cause = f"With {columns:,} columns, the table is over the limit of {MAX_CELLS:,} cells."
        raise InputError(cause, _FEWER_ROWS)


def check_sheet(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        cause = f"A sheet of {rows:,} rows and {columns:,} columns is over the limit of"
        raise InputError(f"{cause} {MAX_SHEET_CELLS:,} cells.", _NO_STRAY_CELLS)


def row_too_long() -> InputError:
    cause = f"A row is over the limit of {MAX_ROW_BYTES / 1e6:g} MB."
    return InputError(cause, "Use a table with one case on each line.")


def too_large(other_cause: str = "", remedy: str = _FEWER_ROWS) -> InputError:
    cause = f"The file unpacks to over the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB"
    return InputError(f"{cause}{other_cause}.", remedy)


def sheet_too_large() -> InputError:
    cause = f", or a sheet is over the limit of {MAX_SHEET_CELLS:,} cells, empty ones included"
    return too_large(cause, f"{_NO_STRAY_CELLS} {_FEWER_ROWS}")
