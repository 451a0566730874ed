"""The `whichmetric` command: its flags, and what it prints.

The work is done in `api`, which each command imports for itself so that `--help` need not wait.
"""

import io
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from elicitation import __version__
from elicitation.errors import InputError, with_flag

DOES_NOT_HOLD, BAD_INPUT, UNEXPECTED, INTERRUPTED = 1, 2, 70, 130

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_OUT = click.Path(dir_okay=False, path_type=Path)
_database = click.option("--db", metavar="PATH_OR_URL", help="SQLite, PostgreSQL. [WHICHMETRIC_DB]")
_repeated = partial(click.option, multiple=True)
_ACTION = "One of your own. It stops a share of a miss, at a cost every time or when needless."
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def _file_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--encoding", metavar="NAME", help="Of the file's text, such as cp1251."),
        click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"])),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--header-row", type=int, help="The line with the names, or 0 for none."),
        click.option("--separator", help="One character, or the word tab or space."),
        click.option("--sheet", help="A workbook's sheet. The default is the largest."),
    ):
        command = option(command)
    return command


def _cost(text: str) -> float | str:
    """A number, or else a column's name."""
    try:
        return float(text)
    except ValueError:
        return text


def _set(**settings: str | None) -> None:
    os.environ.update({f"WHICHMETRIC_{k.upper()}": v for k, v in settings.items() if v})


class _Commands(click.Group):
    """Python and Click end most failures with status 1, which here says that a rule is broken."""

    def invoke(self, ctx: click.Context) -> Any:
        status = BAD_INPUT
        try:
            return super().invoke(ctx)
        except (click.UsageError, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except InputError as error:
            message = with_flag(error.notice)
        except MemoryError:
            message = "There is not enough memory for this table. Use fewer rows or columns."
        except OSError as error:
            cause = f"{error.filename or 'A file'}: {error.strerror or error}"
            message = f"{cause}. Check the path, and try again."
        except Exception:
            traceback.print_exc()
            status, message = UNEXPECTED, "whichmetric failed unexpectedly. The details are above."
        click.echo(f"Error: {message}", err=True)
        sys.exit(status)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free.")
@_database
@click.option("--base-url", metavar="URL", help="The public address in links. [WHICHMETRIC_URL]")
@click.option("--private", is_flag=True, help="New studies need the key. [WHICHMETRIC_PRIVATE]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.version_option(__version__, prog_name="whichmetric")
def command(
    host: str, port: int | None, db: str, base_url: str, private: bool, no_browser: bool
) -> None:
    """Find an expert's metric, and the classifier that is best for it.

    With no command, this starts the app.
    """
    _set(db=db, url=base_url, private="1" * private)
    if click.get_current_context().invoked_subcommand is None:
        from elicitation.serve import serve

        serve(host, port, browser=not no_browser)


@command.command()
@click.argument("data", type=_FILE)
@_repeated("--target", required=True, metavar="COL", help="The outcome, or one of several labels.")
@click.option("--quantity", is_flag=True, help="The outcome is an amount to plan for.")
@click.option("--metric", metavar="NAME_OR_FILE", help="A name such as f1, or a JSON file.")
@click.option("--cost-ratio", type=float, help="How many false alarms one miss is as bad as.")
@_repeated("--miss-cost", type=_cost, metavar="X", help="A number or a column, or one label's.")
@click.option("--false-alarm-cost", type=_cost, metavar="X", help="A number, or a column.")
@click.option("--review-cost", type=_cost, metavar="X", help="Let a person decide, at this cost.")
@_repeated("--action", "actions", metavar="NAME[,stops=S][,cost=X][,needless=X]", help=_ACTION)
@click.option("--costs", type=_FILE, metavar="TABLE", help="Outcomes in rows, actions in columns.")
@_repeated("--at-most", metavar="ACTION=SHARE", help="Of all cases, such as offer=10%.")
@click.option("--review-at-most", metavar="SHARE", help="Of all cases, such as 0.1 or 10%.")
@click.option("--recall-at-least", metavar="SHARE", help="Of the positives, such as 95%.")
@click.option("--precision-at-least", metavar="SHARE", help="Of the flagged cases.")
@click.option("--flag-at-most", metavar="SHARE", help="Of all cases.")
@click.option("--confidence", metavar="SHARE", help="That each limit holds: 95%, or average.")
@click.option("--fair-by", metavar="COL", help="Groups to treat alike. It is never a feature.")
@click.option("--impact-ratio-at-least", metavar="SHARE", help="Between them, such as 0.8.")
@click.option("--recall-gap-at-most", metavar="SHARE", help="Between them, such as 0.05.")
@click.option("--favourable", metavar="ACTION", help="What people want. The default is pass.")
@click.option("--groups-in-rule", type=click.Choice(["never", "inferred", "read"]))
@_repeated("--positive", metavar="VALUE", help="An outcome to be flagged.")
@_repeated("--ignore-outcome", metavar="VALUE", help="Leave out its rows.")
@_repeated("--keep-outcome", metavar="VALUE", help="A real outcome, such as NA.")
@_repeated("--score", metavar="COL", help="Your scores, or one class's or label's.")
@_repeated("--reverse", metavar="COL", help="Scores where low means positive.")
@click.option("--probabilities", is_flag=True, help="The scores are calibrated probabilities.")
@click.option("--current-cut", metavar="X", help="Today's threshold, to compare with.")
@click.option("--volume", type=int, metavar="N", help="Cases a year, to state the yearly gain.")
@_repeated("--compare", metavar="COL[=BINS]", help="Groups, as in age=40,65.")
@click.option("--group", metavar="COL", help="Rows that share it stay on one side of each split.")
@click.option("--time", metavar="COL", help="Learn from the past only.")
@click.option("--weight", metavar="COL", help="Each row's weight, or its number of cases.")
@click.option("--weights-are", type=click.Choice(["counts", "importance"]))
@_repeated("--ignore", metavar="COL", help="A column to leave out.")
@click.option("--prevalence", metavar="SHARE", help="The real share of positives, such as 2%.")
@click.option("--model", type=click.Choice(["best", "logistic", "splines", "boosting"]))
@click.option("--method", type=click.Choice(["plugin", "logistic_erm", "hinge_erm"]))
@click.option("--seed", default=0)
@_repeated("--type", metavar="COL=TYPE", help="number, category, date, text or identifier.")
@_file_options
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
@click.option("--out", type=_FOLDER, help="A folder to fill.")
@_json
def fit(data: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Fit the best classifier for a metric that you already know."""
    from elicitation.api import fitting

    given = {name: x for name, x in options.items() if x is not None and x is not False}
    result = fitting.fit(data, **given)
    if out:
        result.save(out)
    click.echo(json.dumps(result.summary, allow_nan=False) if as_json else result)


@command.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.argument("data", type=_FILE)
@click.option("--out", required=True, type=_OUT, help="The CSV file to write.")
@_repeated("--capacity", metavar="ACTION=N", help="Give it to the N rows where it saves most.")
@_file_options
def predict(folder: Path, data: Path, out: Path, **options: Any) -> None:
    """Decide new cases by the metric.json and model.joblib in DIR.

    A model file can run code when it is loaded, so use only one that you trust.
    """
    from elicitation.api.files import write_file
    from elicitation.api.results import load
    from elicitation.tables import ENDINGS

    if out.suffix.lower() in set(ENDINGS) - {".csv", ".tsv", ".tab", ".txt", ".dat", ".data"}:
        raise InputError("The decisions are written as CSV.", "End the name in .csv.", "out")
    decided = load(folder).decisions(data, **options)
    for note in decided.notes:
        kind = "Warning" if note in decided.warnings else "Note"
        click.echo(f"{kind}: {with_flag(note)}", err=True)
    write_file(out, decided.to_csv(), sparing=data)
    click.echo(f"Wrote {out}", err=True)


@command.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.argument("data", type=_FILE)
@click.option("--out", type=_OUT, metavar="REPORT.html", help="Also write a report.")
@_file_options
@_json
def check(folder: Path, data: Path, out: Path | None, as_json: bool, **file: Any) -> None:
    """Try the rule in DIR on cases whose outcome is now known.

    The status is 1 if the rule no longer holds, 2 for bad input, and 70 for any other failure.
    """
    from elicitation.api.results import load

    checked = load(folder).check(data, **file)
    if out:
        checked.save(out)
    click.echo(json.dumps(checked.summary, allow_nan=False) if as_json else checked)
    if checked.holds is False:
        sys.exit(DOES_NOT_HOLD)


@command.command()
@_database
def studies(db: str | None) -> None:
    """List the stored studies, with their links."""
    from elicitation.api.studies import address
    from elicitation.storage.store import Store

    _set(db=db)
    store = Store.from_environment()
    listing = store.listing(store.database.key)
    for study in listing:
        day = f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}"
        link = address("study", study.token)
        click.echo(f"{day}  {study.title}  ({study.answers} answers)  {link}")
    if not listing:
        click.echo("There are no studies yet. Run whichmetric to start one.")


class _ToStandardError(logging.Handler):
    """Progress is shown only on a terminal, so that it does not fill a log."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "whichmetric.progress" or sys.stderr.isatty():
            click.echo(self.format(record), err=True)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has no "δ".
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("whichmetric"), _ToStandardError()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        command(arguments, "whichmetric")
    finally:
        log.removeHandler(handler)
