"""The flags, progress and exit codes that `bench`, `probe` and `gate` share."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from toolserving.bench import limits
from toolserving.bench.cases.traits import TRAITS
from toolserving.bench.checks.terms import Thresholds
from toolserving.bench.checks.timings import Conditions
from toolserving.bench.errors import InputError
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.wire.request import Sampling
from toolserving.bench.wire.server import Server
from toolserving.cli import BadInput
from toolserving.judge.apis import APIS
from toolserving.judge.text import printable

F = TypeVar("F", bound=Callable[..., Any])
Options = dict[str, Any]

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
_SECONDS_BETWEEN_LINES = 10


class Number(click.FloatRange):
    """Refuses `nan`, which passes every bound and would turn a check off."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a number.", param, ctx)


def _extra_body(ctx: click.Context, param: click.Parameter, text: str | None) -> dict[str, Any]:
    try:
        body = msgspec.json.decode(text or "{}")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise click.BadParameter(f"not JSON: {error}") from None
    if not isinstance(body, dict) or limits.too_deep(body):
        raise click.BadParameter("must be a JSON object, such as '{\"top_p\": 0.9}'")
    if owned := sorted(body.keys() & {"messages", "tools", "tool_choice", "n"}):
        raise click.BadParameter(f"cannot set `{owned[0]}`: replies are judged by each case's own")
    return body


def _all_of(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def server_options(concurrency: int) -> Callable[[F], F]:
    return _all_of(
        click.option("--base-url", required=True, metavar="URL", help="Such as http://localhost:8000/v1."),
        click.option("--model", required=True, metavar="NAME", help="The model's name on that server."),
        click.option("--api-key", envvar="OPENAI_API_KEY", show_envvar=True, metavar="KEY", help="The server's key."),
        click.option("--temperature", type=Number(0, 2), help="Replaces each case's temperature."),
        click.option("--max-tokens", type=click.IntRange(1), help="Replaces each case's token limit."),
        click.option("--extra-body", callback=_extra_body, metavar="JSON", help="Added to each request's body."),
        click.option("--concurrency", type=click.IntRange(1, 4096), default=concurrency, help="Requests in flight."),
        click.option("--timeout", type=Number(0, min_open=True), default=600, help="Seconds for one whole request."),
        click.option("--retries", type=click.IntRange(0), default=3, help="Further tries when no answer comes."),
    )


def threshold_options(function: F) -> F:
    share = Number(0, 1)
    flags: dict[str, tuple[click.ParamType[Any], str]] = {
        "min_schema_accuracy": (share, "The least share of responses with a call whose calls are all valid."),
        "min_calls": (click.IntRange(0), "With fewer responses that hold a call, the run is inconclusive."),
        "max_integrity_fault_rate": (share, "The greatest share of replies leaked, cut, malformed or failed."),
        "min_trigger_rate": (share, "The least share of wanted calls that are made."),
        "min_trigger_f1": (share, "The least agreement with the baseline on when to call. Unset, it is only reported."),
        "min_correctness": (share, "The least share of labelled cases answered rightly. Unset: 0.6 on built-in cases."),
        "min_trait_rate": (share, "The least share right within each basic trait. Unset: 0.5 on built-in cases."),
        "max_cost_ratio": (Number(1), "The most tokens for the median case, as a multiple of the baseline's."),
        "max_slowdown": (Number(1), "The most time for a token, or to the first, as a multiple of the baseline's."),
        "significance": (Number(0, 0.5, min_open=True), "The chance, a check, of calling an equal server worse."),
    }
    for name, (kind, text) in reversed(flags.items()):
        flag = "--" + name.replace("_", "-")
        function = click.option(flag, type=kind, default=getattr(Thresholds(), name), help=text)(function)
    return function


def api_option(text: str) -> Callable[[F], F]:
    return click.option(
        "--api", "apis", type=click.Choice(list(APIS)), multiple=True, help=f"{text} It may be repeated."
    )


timing_options = _all_of(
    click.option(
        "--hardware", default="", metavar="TEXT", help="Timings are compared only if the baseline's was the same."
    ),
    click.option("--under-load", is_flag=True, help="The server has other work: only report its timings."),
)

skip_trait_option = click.option(
    "--skip-trait",
    "skip_traits",
    type=click.Choice(list(TRAITS)),
    metavar="TRAIT",
    multiple=True,
    callback=lambda _ctx, _parameter, names: frozenset(names),
    help="Skip and count the cases with this trait, such as parallel_calls. It may be repeated.",
)


def server_of(options: Options) -> Server:
    key = (options["api_key"] or "").strip()
    return Server(options["base_url"].strip(), options["model"], key, options["timeout"], options["retries"])


def sampling_of(options: Options) -> Sampling:
    return Sampling(options["temperature"], options["max_tokens"], options["extra_body"])


def conditions_of(options: Options) -> Conditions:
    return Conditions(options["concurrency"], options["hardware"], options["under_load"])


def thresholds_of(options: Options) -> Thresholds:
    return Thresholds(*(options[name] for name in Thresholds.__struct_fields__))


def check_writable(path: Path, flag: str, inputs: Sequence[Path]) -> None:
    """Before the run, since an hour's answers should not be lost to a typing error."""
    if path.exists() and not path.is_file():
        return
    if path.resolve() in [other.resolve() for other in inputs]:
        raise BadInput(f"{flag} would overwrite {path}, which this run also uses; name another file")
    if not path.parent.is_dir():
        raise BadInput(f"{flag}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise BadInput(f"{flag}: {path} cannot be written")


@contextmanager
def bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadInput(printable(str(error))) from None
    except OSError as error:
        raise BadInput(printable(f"{error.filename or 'A file could not be written'}: {error.strerror}")) from None


class Progress:
    """Prints a plain line now and then, for logs."""

    def __init__(self, title: str, total: int) -> None:
        self.title, self.total = title, total
        self.done = self.calls = self.valid = self.faulty = 0
        self._shown_at = time.monotonic()

    def __call__(self, outcome: Outcome) -> None:
        self.done += 1
        if not outcome.probe:
            self.calls += outcome.valid is not None
            self.valid += bool(outcome.valid)
            self.faulty += bool(outcome.faults) or not outcome.answered
        self.show()

    def __str__(self) -> str:
        return f"{self.done} of {self.total} cases, {self.valid} of {self.calls} calls valid, {self.faulty} with faults"

    def show(self) -> None:
        if self.done == self.total or time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            click.echo(f"{self.title}: {self}", err=True)


@contextmanager
def progress(title: str, total: int) -> Iterator[Progress]:
    """A bar on a terminal, and plain lines elsewhere."""
    if not sys.stderr.isatty():
        yield Progress(title, total)
        return
    from rich import console
    from rich import progress as bars

    columns = bars.BarColumn(), bars.TextColumn("{task.description}"), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"0 of {total} cases", total=total)

        class Bar(Progress):
            def show(self) -> None:
                bar.update(task, completed=self.done, description=str(self))

        yield Bar(title, total)
