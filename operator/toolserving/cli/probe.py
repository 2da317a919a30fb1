"""`toolserving probe`: does this server really constrain tool calls?"""

from typing import Any

import click

from toolserving.bench.checks.strict_level import LEVELS, Finding, Level
from toolserving.bench.errors import Halted
from toolserving.bench.report.plain import table
from toolserving.bench.report.summary import as_json
from toolserving.bench.run.probing import probe_level
from toolserving.bench.run.tasks import run_until_signalled
from toolserving.bench.wire.client import connect
from toolserving.cli import _benchmark as shared
from toolserving.judge.text import printable


class _Inconclusive(click.ClickException):
    exit_code = shared.EXIT_CODES["inconclusive"]


@click.command(context_settings={"show_default": True})
@shared.server_options(concurrency=16)
@shared.api_option("Probe this API alone, not all that the server has.")
@click.option("--require", type=click.Choice(LEVELS), default="parameter", help="The least level that passes.")
@click.option("--json", "json_", is_flag=True, help="Print the finding as JSON.")
def command(require: Level, json_: bool, **options: Any) -> None:
    """Find the level at which a server constrains tool calls.

    Exit status: 0 at the required level or above, 1 below it, 2 bad input, 3 inconclusive.
    """
    with shared.bad_input():
        try:
            finding = run_until_signalled(_probe(options))
        except Halted as error:
            raise _Inconclusive(printable(str(error))) from None
    click.echo(as_json(finding) if json_ else _text(finding), nl=False)
    if finding.level is None:
        raise SystemExit(_Inconclusive.exit_code)
    raise SystemExit(int(LEVELS.index(finding.level) < LEVELS.index(require)))


async def _probe(options: shared.Options) -> Finding:
    async with connect(shared.server_of(options)) as client:
        return await probe_level(client, options["apis"], shared.sampling_of(options), options["concurrency"])


def _text(finding: Finding) -> str:
    lines = [f"Strict level: {finding.level or 'unknown'}. {finding.message}"]
    for api, found in finding.apis.items():
        rows = [
            (title, f"{tally.sent} probes, {tally.completed} whole calls, {tally.broken} broken", tally.example or "")
            for title, tally in (("Arguments", found.arguments), ("Tool names", found.names))
        ]
        lines += [f"  {api}: {found.level or f'unknown. {found.message}'}", *(f"    {row}" for row in table(rows))]
    lines += [f"  {api}: skipped, as the server lacks this API" for api in finding.skipped]
    if finding.level in ("auto", "function") and all(found.level != "parameter" for found in finding.apis.values()):
        lines.append(
            "On vLLM 0.31 or later, `--tool-strict-level parameter` enforces schemas, if the parser has a grammar."
        )
    return printable("\n".join(lines)) + "\n"
