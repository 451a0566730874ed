"""The `whichmetric` command. It takes the same road as the pages."""

import json
import math
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click
import joblib

from elicitation import __version__
from elicitation.errors import InputError
from elicitation.flags import with_flag
from elicitation.serve import serve
from elicitation.study.data.settings import Method, ModelName, Settings
from elicitation.study.data.target import labels, number_classes
from elicitation.study.models.cluster import on_cluster
from elicitation.study.models.scoring import score_table
from elicitation.study.results import exports
from elicitation.study.results.findings import Findings, find
from elicitation.study.results.record import Scenario, Study
from elicitation.study.storage.store import Store
from elicitation.study.tasks.tuning import require_suited
from elicitation.study.wording import Wording
from elicitation.tables import Kind, Layout, limits, read_table
from elicitation.views import result, words
from elicitation.views.data import class_sizes
from elicitation.views.downloads import MODEL, downloads
from metrics import LinearMetric

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_KINDS = [str(kind) for kind in Kind if kind is not Kind.EMPTY]
_database = click.option(
    "--db", metavar="PATH_OR_URL", help="A SQLite file or a PostgreSQL URL. [WHICHMETRIC_DB]"
)


def _layout_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--date-order", type=click.Choice(["dmy", "mdy"])),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--header-row", type=int, help="The line with the names, or 0 for none."),
        click.option("--separator", help="One character, or the word tab or space."),
        click.option("--sheet", help="A workbook's sheet. The default is the largest."),
    ):
        command = option(command)
    return command


def _layout(options: dict[str, Any]) -> Layout:
    """Take the layout's options out of all that a command was given."""
    mark = options["separator"]
    options["separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(mark, mark)
    return Layout(**{name: options.pop(name, None) for name in Layout.__dataclass_fields__})


def _read(path: Path) -> bytes:
    limits.check_bytes(path.stat().st_size)
    return path.read_bytes()


def _set(**settings: str | None) -> None:
    os.environ.update({f"WHICHMETRIC_{k.upper()}": v for k, v in settings.items() if v})


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The default is 8501, or the next free."
)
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
        serve(host, port, browser=not no_browser)


@command.command()
@click.argument("data", type=_FILE)
@click.option("--target", required=True, metavar="COL", help="The outcome.")
@click.option("--metric", metavar="NAME_OR_FILE", help="A name such as f1, or a JSON file.")
@click.option("--cost-ratio", type=float, help="How many false alarms one miss is as bad as.")
@click.option("--positive", multiple=True, metavar="VALUE", help="An outcome to be flagged.")
@click.option("--score", "scores", multiple=True, metavar="COL", help="Your own model's scores.")
@click.option("--reverse", multiple=True, metavar="COL", help="Scores where low means positive.")
@click.option(
    "--group", "split_by", metavar="COL", help="Rows that share it stay on one side of each split."
)
@click.option("--time", metavar="COL", help="Learn from the past only.")
@click.option("--weight", metavar="COL", help="Each row's weight, or its number of cases.")
@click.option("--weights-are", type=click.Choice(["counts", "importance"]))
@click.option("--ignore", multiple=True, metavar="COL", help="A column to leave out.")
@click.option("--prevalence", type=float, help="The real share of positives, such as 0.02.")
@click.option("--model", type=click.Choice(get_args(ModelName)), default="best")
@click.option("--method", type=click.Choice(get_args(Method)), default="plugin")
@click.option("--seed", default=0)
@click.option("--type", "kinds", multiple=True, metavar="COL=TYPE", help=", ".join(_KINDS) + ".")
@_layout_options
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder to fill.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def fit(
    data: Path,
    metric: str | None,
    cost_ratio: float | None,
    weights_are: str | None,
    kinds: tuple[str, ...],
    scheduler: str | None,
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit the best classifier for a metric that you already know."""
    if (metric is None) == (cost_ratio is None):
        raise InputError("Give either a metric (--metric) or a cost ratio (--cost-ratio).")
    if cost_ratio is not None and not 0 < cost_ratio < math.inf:
        raise InputError("The cost ratio must be a number above zero, such as 5 (--cost-ratio).")
    layout, forced = _layout(options), dict(map(_kind, kinds))
    settings = Settings(**options, counts=None if weights_are is None else weights_are == "counts")
    click.echo(f"Reading {data.name}", err=True)
    table = read_table(_read(data), layout, forced, [settings.target])
    for name in forced:
        table.column(name)
    # The metric is checked first, so that a slip in it costs no wait.
    _, classes, positive = number_classes(labels(table, settings.target), settings.positive)
    if metric is None:
        chosen: Any = LinearMetric.from_costs(cost_ratio or 1, 1)
    else:
        is_file = metric.lower().endswith(".json") or os.path.isfile(metric)  # noqa: PTH113
        chosen = exports.read_metric(_read(Path(metric)) if is_file else metric, len(classes))
    require_suited(chosen, len(classes))

    with on_cluster(scheduler) if scheduler else nullcontext():
        dataset = score_table(table, settings, data.name, _progress)
        wording = Wording.guess(data.stem, dataset.scoring.settings.target, positive)
        study = Study(wording, dataset.scoring, adopted=Scenario("Given to the command", chosen))
        findings = find(study, dataset)
    assert findings is not None
    if out:
        files = downloads(findings, dataset)
        _write({out / name: make for name, make in files.items()}, but_not=data)
        if MODEL not in files:  # One from an earlier fit would not match the new rule.
            (out / MODEL).unlink(missing_ok=True)
    click.echo(
        json.dumps(exports.summary(findings), allow_nan=False) if as_json else _told(findings)
    )


def _kind(text: str) -> tuple[str, Kind]:
    name, _, kind = text.rpartition("=")
    if not name or kind.lower() not in _KINDS:
        raise InputError(f"Write a type as COLUMN=TYPE, with one of {', '.join(_KINDS)} (--type).")
    return name, Kind(kind.lower())


def _progress(share: float, doing: str) -> None:
    click.echo(f"{share:4.0%} {doing}", err=True)


def _write(files: dict[Path, Callable[[], bytes]], but_not: Path) -> None:
    if any(path.exists() and path.samefile(but_not) for path in files):
        raise InputError(f"That would overwrite {but_not}. Write somewhere else (--out).")
    for path, content in {path: make() for path, make in files.items()}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        click.echo(f"Wrote {path}", err=True)


def _told(findings: Findings) -> str:
    scoring, wording = findings.study.scoring, findings.study.wording
    sizes = scoring.class_rows
    lines = [
        *(f"Note: {with_flag(note)}" for note in scoring.notes),
        *(f"Warning: {with_flag(warning)}" for warning in scoring.warnings),
        f"Used {sum(sizes):,} rows: {class_sizes(scoring.classes, sizes)}.",
        *result.headline(findings),
        words.rule_in_full(findings.rule, wording),
        result.comparison(findings)[0],
    ]
    if not scoring.many_classes:
        (tn, fp), (fn, tp) = (map(words.amount, row) for row in findings.trials[0].matrix)
        lines.append(f"Held out: {tp} found, {fn} missed, {fp} false alarms, {tn} rightly cleared.")
    return "\n".join(lines)


@command.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("data", type=_FILE)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@_layout_options
def predict(folder: Path, data: Path, out: Path, **options: Any) -> None:
    """Decide new cases by the metric.json and model.joblib in DIR.

    A model file can run code when it is loaded, so use only one that you trust.
    """
    if out.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz"):
        raise InputError("The decisions are written as CSV. End the name in .csv (--out).")
    file = exports.MetricFile.from_bytes(_read(folder / "metric.json"))
    try:
        model = joblib.load(folder / MODEL) if file.needs_model else None
    except OSError:
        raise
    except Exception as error:  # A damaged pickle can fail in any way at all.
        raise InputError(f"{folder / MODEL} cannot be loaded. Fit or download it again.") from error
    content, notes = exports.predict(file, model, _read(data), _layout(options))
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    _write({out: lambda: content}, but_not=data)


@command.command()
@_database
def studies(db: str | None) -> None:
    """List the stored studies, with their links."""
    _set(db=db)
    store, base = Store.from_environment(), os.environ.get("WHICHMETRIC_URL")
    listing = store.listing(store.database.key)
    for study in listing:
        day = f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}"
        link = f"{(base or 'http://127.0.0.1:8501').rstrip('/')}/?study={study.token}"
        click.echo(f"{day}  {study.title}  ({study.answers} answers)  {link}")
    if not listing:
        click.echo("There are no studies yet. Run whichmetric to start one.")


def main(arguments: list[str] | None = None) -> None:
    try:
        return command(arguments, "whichmetric")
    except InputError as error:
        message = with_flag(error.notice)
    except OSError as error:
        message = f"{error.filename or 'A file'}: {error.strerror}. Check the path, and try again."
    except MemoryError:
        message = "There is not enough memory for this table. Use fewer rows or columns."
    click.echo(f"Error: {message}", err=True)
    sys.exit(2)
