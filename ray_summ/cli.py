"""The commands. The work is imported on demand.

Options are built from the settings' fields; Typer would need each declared again as a parameter.
"""

import sys
import textwrap
import types
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from ray_summ.errors import ObjectiveCrashed, TooManyFailed, TooMuchLoss, UnreadableFiles, UserError
from ray_summ.evaluation.formatting import plural, printable
from ray_summ.methods import DEFAULT_METHOD, METHODS, Method, find_method
from ray_summ.pipeline.console import describe_run, list_failures
from ray_summ.pipeline.options import Comparison, EvaluateJob, SummarizeJob
from ray_summ.settings import Settings
from ray_summ.storage.locations import normalize
from ray_summ.storage.locking import Busy
from ray_summ.storage.store import StoreError
from ray_summ.system.signals import status_after, stoppable
from ray_summ.training.settings import TrainJob
from ray_summ.version import __version__

# Exit statuses. Python itself gives 1 for a crash, and click gives 2 for a wrong option.
REFUSED = 2
_STATUSES = {
    ObjectiveCrashed: 1,
    UnreadableFiles: 3,
    Busy: 4,
    StoreError: 5,
    TooMuchLoss: 6,
    TooManyFailed: 7,
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def main() -> None:
    """Batch summarization on Ray."""


def _as_a_command(function: Callable[..., None]) -> Callable[..., None]:
    """Turns errors and signals into one line and an exit status."""

    @wraps(function)
    def guarded(**values: Any) -> None:
        # As `python -m` does, so that package.module:Class finds a file in this folder.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        try:
            with stoppable():
                function(**values)
        except UserError as error:
            _echo(f"Error: {error}", err=True)
            sys.exit(_status(error))
        except KeyboardInterrupt as stop:
            click.echo("Interrupted. Run the same command to go on.", err=True)
            sys.exit(status_after(stop))

    return guarded


def command(settings: type[Settings]) -> Callable[[Callable[[Any], None]], click.Command]:
    """Makes a command of a function that takes a settings object, with an option for each field."""

    def register(function: Callable[[Any], None]) -> click.Command:
        @_as_a_command
        def callback(**values: Any) -> None:
            function(settings.parse({k: v for k, v in values.items() if v is not None}))

        fields = sorted(settings.model_fields.items(), key=lambda item: not item[1].is_required())
        options = [_option(name, field) for name, field in fields]
        return main.command(function.__name__, help=function.__doc__, params=options)(callback)

    return register


def _option(name: str, field: FieldInfo) -> click.Option:
    kind: Any = field.annotation
    if isinstance(kind, types.UnionType):
        kind = get_args(kind)[0]
    extras: dict[str, Any] = {}
    if kind is bool:
        extras["is_flag"] = True  # Never False: to click, that makes an option's value optional.
    elif get_origin(kind) is Literal:
        extras["type"] = click.Choice(get_args(kind))
    elif kind in (int, float):
        extras["type"] = kind
    if field.default not in (None, (), "", False) and not field.is_required():
        extras |= {"default": field.default, "show_default": True}
    return click.Option(
        [f"--{name.replace('_', '-')}"],
        help=field.description,
        required=field.is_required(),
        multiple=get_origin(kind) is tuple,
        **extras,
    )


def _status(error: UserError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), REFUSED)


def _echo(message: str, err: bool = False) -> None:
    """For a message that quotes names or texts from the input."""
    click.echo(printable(message), err=err)


@command(SummarizeJob)
def summarize(job: SummarizeJob) -> None:
    """Summarize a corpus. A rerun computes only what is new or changed."""
    if job.input == "-":
        from ray_summ.pipeline.standard_input import summarize_standard_input

        summary = summarize_standard_input(job)
        shown = printable(summary) if sys.stdout.isatty() else summary
        click.echo(shown.encode(errors="replace"))
    elif job.output:
        _run(job, "summaries")
    else:
        raise click.UsageError("Missing option '--output'.")


@command(EvaluateJob)
def evaluate(job: EvaluateJob) -> None:
    """Score anyone's summaries against references, with ROUGE."""
    _run(job, "scores")


def _run(job: SummarizeJob | EvaluateJob, folder: str) -> None:
    from ray_summ.pipeline.summarize.dry_run import dry_run
    from ray_summ.pipeline.summarize.job import run
    from ray_summ.pipeline.summarize.thresholds import check_failures

    if job.dry_run:
        _echo(dry_run(job))
        return
    report = run(job)
    _echo(describe_run(report, normalize(job.output), folder))
    if (failed := report["failed_files"])["total"]:
        message = f"{list_failures(failed['causes'], failed['total'])}\nThe rest was published"
        kept = f", and their {plural(failed['rows_kept'], 'row')} of the last run stayed"
        raise UnreadableFiles(f"{message}{kept if failed['rows_kept'] else ''}.")
    check_failures(report, job.max_failed)


@command(TrainJob)
def train(job: TrainJob) -> None:
    """Train a model on texts and their references."""
    from ray_summ.pipeline.train.driver import run

    run(job)


@command(Comparison)
def compare(choices: Comparison) -> None:
    """Try several methods on a sample of a corpus."""
    from ray_summ.pipeline.compare import compare

    _echo(compare(choices))


@main.command()
@click.argument("name", required=False)
@_as_a_command
def methods(name: str | None) -> None:
    """List the methods and what each needs, or the settings of one."""
    if name is None:
        width = max(map(len, METHODS)) + 2
        for each, method in METHODS.items():
            click.echo(each.ljust(width) + f"\n{' ' * width}".join(_describe(each, method)))
        return
    entry = find_method(name)
    click.echo("\n".join([*_describe(name, entry), "", "Settings, for --set:"]))
    for setting, field in entry.settings_class().model_fields.items():
        kinds = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        choices = f"  ({' | '.join(map(str, kinds))})" if kinds else ""
        click.echo(f"  {setting}={field.default}{choices}")
        if field.description:
            click.echo(textwrap.indent(textwrap.fill(field.description, 90), " " * 6))


def _describe(name: str, method: Method) -> list[str]:
    lines = [method.description + " Takes a query." * method.uses_query]
    if name == DEFAULT_METHOD:
        lines[0] += " The default."
    if method.network and method.network != METHODS[DEFAULT_METHOD].network:
        lines.append(f"Needs a model: ray-summ train --method {name}")
    return lines + [f"Needs: {method.needs}"] * bool(method.needs)
