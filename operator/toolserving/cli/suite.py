"""`toolserving suite`: make, check and pack suites."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from toolserving.bench.cases.slips import without_slips
from toolserving.bench.cases.suite import read_cases
from toolserving.bench.checks.terms import Thresholds
from toolserving.bench.errors import InputError
from toolserving.bench.sources.config_map import config_map
from toolserving.bench.sources.coverage import Coverage, coverage, smallest_drop
from toolserving.bench.sources.from_bfcl import CREDIT, from_bfcl
from toolserving.bench.sources.from_logs import Labels, from_logs
from toolserving.bench.sources.from_tools import from_tools
from toolserving.bench.sources.tools import read_tools
from toolserving.cli import BadInput, _yaml
from toolserving.cli._suite_output import output_option, write_suite
from toolserving.cli._terminal import echo_json, table
from toolserving.judge.text import cut, printable

# `kubectl apply` copies an object into an annotation, and annotations hold this much.
_CLIENT_SIDE_APPLY = 255 * 1024
_NAME_PART = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
_suites_argument = click.argument("suites", metavar="SUITE...", nargs=-1, required=True)
_seed_option = click.option("--seed", type=int, default=0, show_default=True, help="The seed of the sample.")


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(printable(str(error))) from None


@click.group("suite", cls=_Group)
def command() -> None:
    """Make a suite from your own logs or tools, check it, and pack it for the gate."""


def _compiled(_ctx: click.Context, _parameter: click.Parameter, patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise click.BadParameter(f"{error.pattern!r} is not a regular expression: {error}") from None


@command.command("from-logs")
@files_argument
@output_option
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="Keep N cases, or N conversations with --episodes. They cover every tool.",
)
@_seed_option
@click.option(
    "--mask",
    "patterns",
    metavar="REGEX",
    multiple=True,
    callback=_compiled,
    help="Mask this too, besides keys and e-mail addresses. Repeatable.",
)
@click.option(
    "--labels",
    type=click.Choice(["none", "tools", "arguments"]),
    help="Take the recorded calls for right: their tools alone, or their arguments too. "
    "Default: none, or tools with --episodes.",
)
@click.option("--episodes", is_flag=True, help="Join the turns of each conversation into an episode.")
@click.option("--as-chat", is_flag=True, help="Write requests of the Responses and Messages APIs as chat requests.")
def logs(
    files: tuple[str, ...],
    output: Path | None,
    sample: int | None,
    seed: int,
    patterns: list[re.Pattern[str]],
    labels: Labels | None,
    episodes: bool,
    as_chat: bool,
) -> None:
    """Make a case of each turn in request logs.

    It reads requests of all three APIs, the logs of LiteLLM and Langfuse, and OpenTelemetry's GenAI spans.
    """
    if episodes and labels == "none":
        raise BadInput("--episodes needs labels, since a logged result answers one call. Give tools or arguments.")
    wanted = labels or ("tools" if episodes else "none")
    write_suite(
        lambda: from_logs(files, patterns, wanted, sample, seed, episodes=episodes, as_chat=as_chat), files, output
    )


@command.command("from-tools")
@files_argument
@output_option
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="Write N cases. Default: enough for a verdict, and no more than fit a ConfigMap.",
)
@_seed_option
def tools(files: tuple[str, ...], output: Path | None, sample: int | None, seed: int) -> None:
    """Make cases and enforcement probes for a tool list, in any form that `lint` reads."""
    write_suite(lambda: from_tools(read_tools(files), sample, seed), files, output)


@command.command("from-bfcl")
@files_argument
@output_option
@click.option(
    "--answers",
    type=click.Path(exists=True, path_type=Path),
    help="The answers' file or folder. Default: possible_answer, beside each FILE.",
)
def bfcl(files: tuple[str, ...], output: Path | None, answers: Path | None) -> None:
    """Convert files of the Berkeley Function Calling Leaderboard, with its answers as labels."""
    inputs = [*files, *([str(answers)] if answers else [])]
    write_suite(lambda: from_bfcl(list(map(Path, files)), answers), inputs, output, CREDIT)


@command.command("check")
@_suites_argument
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def check(suites: tuple[str, ...], as_json: bool) -> None:
    """Count cases, calls and tools, and say the smallest drop that the gate can detect with them.

    A SUITE is a file, a folder, a URL or builtin:default.
    """
    found, significance = coverage(without_slips(read_cases(*suites))), Thresholds().significance
    drops = {
        "valid_calls": smallest_drop(found.wanting_a_call + found.free_to_choose, significance, noisy=False),
        "right_answers": smallest_drop(found.labelled, significance, noisy=False),
        "right_answers_noisy": smallest_drop(found.labelled, significance, noisy=True),
    }
    if as_json:
        echo_json(dataclasses.asdict(found) | {"smallest_drop": drops, "warnings": list(_warnings(found))})
        return
    valid, right, noisy = ("none" if drop is None else f"{drop * 100:.1f} points" for drop in drops.values())
    wants = f"{found.wanting_a_call} want a call, {found.wanting_no_call} want none, {found.free_to_choose} may choose"
    missed = f"; not {cut(', '.join(found.tools_not_covered), 200)}" if found.tools_not_covered else ""
    rows = [
        ("Cases", f"{found.cases}: {wants}"),
        ("Labelled", f"{found.labelled}, with {found.calls} calls"),
        ("Probes", str(found.probes)),
        ("Tools covered", f"{found.tools_covered} of {found.tools}{missed}"),
        ("Smallest drop in valid calls", valid + (", if every free choice is a call" if found.free_to_choose else "")),
        ("Smallest drop in right answers", f"{right}; with a noisy model, {noisy}" if found.labelled else "no labels"),
    ]
    click.echo(table([*rows, *(("Warning", warning) for warning in _warnings(found))]))


def _warnings(found: Coverage) -> Iterator[str]:
    if found.wanting_a_call + found.free_to_choose - found.optional_calls < (least := Thresholds().min_calls):
        cases = "cases that are not optional" if found.optional_calls else "cases"
        yield f"Under {least} {cases} can give a call, so a gate is inconclusive. Add a suite, or lower minCalls."
    if found.duplicates:
        yield f"Repeats of an earlier case add no evidence, and are not counted: {found.duplicates}."
    if found.impossible_labels:
        yield f"No valid call can meet the label at {cut(', '.join(found.impossible_labels), 200)}."
    for slip in found.mistyped_keys:
        yield f"The key {printable(slip)}. As it stands, it is sent to the server and tests nothing."


@command.command("configmap")
@_suites_argument
@click.option("--name", required=True, help="The ConfigMap's name.")
@click.option("-n", "--namespace", help="Default: none, so that kubectl chooses.")
def configmap(suites: tuple[str, ...], name: str, namespace: str | None) -> None:
    """Print a ConfigMap that holds the suites, for gate.suites.

    \b
    toolserving suite configmap cases.jsonl --name our-cases | kubectl apply --server-side -f -
    """
    if len(name) > 253 or not all(map(_NAME_PART.fullmatch, name.split("."))):
        raise BadInput(f"--name: {name!r} cannot name a ConfigMap. Use lower-case letters, digits, - and dots.")
    if namespace is not None and not _NAME_PART.fullmatch(namespace):
        raise BadInput(f"--namespace: {namespace!r} is not a namespace's name.")
    text = _yaml.dump([config_map(read_cases(*suites), name, namespace)])
    click.echo(text, nl=False)
    if len(text) > _CLIENT_SIDE_APPLY:
        click.echo("Apply it with --server-side: it is too large for kubectl's client-side apply.", err=True)
