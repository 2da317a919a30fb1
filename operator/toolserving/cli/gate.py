"""`toolserving gate`: what a gate Job runs. However it ends, it leaves a verdict."""

import dataclasses
import itertools
import os
import signal
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import click

from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.errors import Halted, InputError
from toolserving.bench.report import plain
from toolserving.bench.report.model import Report, Run, build_report
from toolserving.bench.report.notes import with_notes
from toolserving.bench.report.stored import pack, verdict_message
from toolserving.bench.run.gate import Adapter, Gate
from toolserving.bench.run.plan import Plan
from toolserving.bench.wire.server import Server
from toolserving.cli import BadInput
from toolserving.cli import _benchmark as shared
from toolserving.cli._results import form_of, render_as
from toolserving.judge.text import one_line
from toolserving.verdict import report_line

_TERMINATION_LOG = Path("/dev/termination-log")
_PATH = click.Path(path_type=Path, readable=False)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [part for word in args for part in word.split("=", 1)]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            named = [Path(after) for word, after in itertools.pairwise(words) if word == "--verdict-file"]
            _conclude(_no_verdict(error.format_message()), named[-1] if named else None, [], BadInput.exit_code)


@click.command(cls=_Command, context_settings={"show_default": True})
@click.argument("sources", metavar="[SUITE]...", nargs=-1)
@shared.server_options(concurrency=16)
@click.option("--verdict-file", type=_PATH, help=f"Where the verdict goes, as JSON. In a pod: {_TERMINATION_LOG}.")
@click.option(
    "--report",
    "reports",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    help="Write the report here, by its extension: .md, .html, .xml (JUnit), .json, .txt, or .gz for --baseline. "
    "It may be repeated.",
)
@click.option(
    "--strict-level",
    type=click.Choice(["parameter", "function", "auto"]),
    default="parameter",
    help="The server's level. Enforcement is required at `parameter`.",
)
@click.option("--expect-version", metavar="X", help="Fail unless /version says this, a fork's suffix aside.")
@click.option("--stall-timeout", type=shared.Number(0, min_open=True), default=600, help="Seconds without progress.")
@click.option("--baseline", type=_PATH, help="A stored report, or results: ours or K2VV's.")
@click.option("--first-baseline", type=_PATH, help="The first record that passed, for this model and suite.")
@click.option("--model-changed", is_flag=True, help="The baseline is another model: only report unlike habits.")
@click.option("--baseline-url", metavar="URL", help="With no stored baseline, measure this server (BASELINE_API_KEY).")
@click.option("--baseline-model", metavar="NAME", help="The model's name at --baseline-url. Default: --model.")
@click.option(
    "--baseline-concurrency",
    type=click.IntRange(1, 4096),
    help="Requests in flight at --baseline-url. Default: a quarter of --concurrency.",
)
@click.option("--baseline-optional", is_flag=True, help="If nothing answers at --baseline-url, judge without it.")
@click.option(
    "--adapter",
    "adapters",
    metavar="NAME",
    multiple=True,
    help="A LoRA adapter that must pass too. It may be repeated.",
)
@click.option("--adapter-changed", metavar="NAME", multiple=True, help="Like --model-changed, for one adapter.")
@click.option(
    "--adapter-first-baseline", metavar="NAME=PATH", multiple=True, help="Like --first-baseline, for one adapter."
)
@click.option("--early-stop/--no-early-stop", default=True, help="Stop as soon as a floor is clearly missed.")
@shared.api_option("An API that must pass. Default: chat. The others may not regress.")
@click.option("--has-reasoning-parser", is_flag=True, help="Thoughts in a reply's content are a fault.")
@shared.timing_options
@click.option(
    "--note",
    "notes",
    multiple=True,
    metavar="NAME,...=TEXT",
    help="If the gate fails, and a check or a trait of one of these names went wrong, add TEXT to its warnings.",
)
@shared.skip_trait_option
@shared.threshold_options
def command(sources: tuple[str, ...], **options: Any) -> None:
    """Judge a new server, and compare it with the one that is serving. The operator's gate Job runs this.

    Without --report, the last line printed is `toolserving-report:` and the report, gzipped and in base64.

    Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive.
    """
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _halt)
    exit_code, files = None, []
    try:
        inputs = [*map(Path, sources), *filter(None, [options["baseline"], options["first_baseline"]])]
        for file in options["reports"]:
            shared.check_writable(file, "--report", inputs)
            files.append(file)
        report = with_notes(_gate(sources, options).run(), options["notes"])
    except (InputError, BadInput) as error:
        report, exit_code = _no_verdict(str(error)), BadInput.exit_code
    except Halted as error:
        report = _no_verdict(str(error))
    except Exception as error:
        # Exit status 1 means that the candidate failed, so a fault of ours must not end with it.
        traceback.print_exc()
        report = _no_verdict(f"The gate itself failed: {type(error).__name__}: {error}")
    _conclude(report, options["verdict_file"], files, exit_code)


def _gate(sources: tuple[str, ...], options: shared.Options) -> Gate:
    server = shared.server_of(options)
    plan = Plan(
        server,
        shared.sampling_of(options),
        options["concurrency"],
        probes=True,
        early_stop=options["early_stop"],
        stall_timeout=options["stall_timeout"],
        prompt_probes=True,
        timing=shared.conditions_of(options),
        skip_traits=options["skip_traits"],
    )
    terms = Terms(
        shared.thresholds_of(options),
        model_changed=options["model_changed"],
        enforcement_required=options["strict_level"] == "parameter",
        has_reasoning_parser=options["has_reasoning_parser"],
    )
    return Gate(
        sources or ["builtin:default"],
        plan,
        terms,
        shared.Progress,
        options["expect_version"],
        options["baseline"],
        options["first_baseline"],
        _baseline_server(server, options),
        options["apis"],
        options["baseline_concurrency"],
        options["baseline_optional"],
        _adapters(options),
    )


def _adapters(options: shared.Options) -> list[Adapter]:
    names, changed = dict.fromkeys(options["adapters"]), options["adapter_changed"]
    firsts = {name: path for name, _, path in (word.partition("=") for word in options["adapter_first_baseline"])}
    if unknown := sorted({*changed, *firsts} - names.keys()):
        raise InputError(f"{one_line(unknown[0])} is not among the adapters; add --adapter {one_line(unknown[0])}")
    if not all(firsts.values()):
        raise InputError("--adapter-first-baseline takes NAME=PATH")
    return [Adapter(name, name in changed, Path(firsts[name]) if name in firsts else None) for name in names]


def _baseline_server(candidate: Server, options: shared.Options) -> Server | None:
    if not (url := (options["baseline_url"] or "").strip()):
        return None
    key, model = os.environ.get("BASELINE_API_KEY", "").strip(), options["baseline_model"] or candidate.model
    try:
        return dataclasses.replace(candidate, base_url=url, model=model, api_key=key, key_variable="BASELINE_API_KEY")
    except InputError as error:
        raise InputError(f"For the baseline, {error}") from None


def _halt(number: int, frame: FrameType | None) -> None:
    raise Halted(f"The run was interrupted by {signal.Signals(number).name}")


def _no_verdict(cause: str) -> Report:
    return build_report(
        Run("", Assessment("inconclusive", one_line(cause, 1000).rstrip(".") + "."), is_whole=False), []
    )


def _conclude(report: Report, verdict_file: Path | None, files: Sequence[Path], exit_code: int | None) -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    packed = pack(report)
    contents = {file: packed if file.suffix == ".gz" else render_as(report, form_of(file)).encode() for file in files}
    if verdict_file or _TERMINATION_LOG.exists():
        contents[verdict_file or _TERMINATION_LOG] = verdict_message(report, packed)
    for file, content in contents.items():
        try:
            file.write_bytes(content)
        except OSError as error:
            what, flag = ("report", "--report") if file in files else ("verdict", "--verdict-file")
            click.echo(f"The {what} could not be written to {file}: {error.strerror}. See {flag}.")
            exit_code = BadInput.exit_code
    click.echo(plain.render(report))
    if not files:
        click.echo(report_line(packed))
    raise SystemExit(exit_code or shared.EXIT_CODES[report.run.assessment.verdict])
