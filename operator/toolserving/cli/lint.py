"""`toolserving lint`."""

import dataclasses
import importlib.util
import json
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import click

from toolserving.bench.errors import InputError
from toolserving.bench.lint import Finding, lint_schema
from toolserving.bench.lint.grammar import PARSERS
from toolserving.bench.lint.harms import FREE_TEXT, REQUIRED_FIRST
from toolserving.bench.lint.proof import tried
from toolserving.bench.lint.table import XGRAMMAR_VERSION
from toolserving.bench.sources.tools import Tool, read_tools
from toolserving.cli import BadInput
from toolserving.cli._terminal import echo_json, plain
from toolserving.judge.text import counted, cut

Linted = list[tuple[Tool, list[Finding]]]

_COVERS = {
    FREE_TEXT: f"A ToolServing already covers this: toolCalling.adapt has {FREE_TEXT} by default.",
    REQUIRED_FIRST: f"A ToolServing covers this if you add {REQUIRED_FIRST} to toolCalling.adapt.",
}


@click.command("lint")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--parser",
    type=click.Choice(sorted(PARSERS)),
    metavar="NAME",
    help="Compile the real grammar for this --tool-call-parser, and prove each gap. Needs the `grammar` extra.",
)
@click.option(
    "--adapt",
    type=click.Choice(list(_COVERS)),
    multiple=True,
    help="Your server has this entry of toolCalling.adapt, so leave out what it covers. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(files: tuple[str, ...], parser: str | None, adapt: tuple[str, ...], as_json: bool) -> None:
    """Name what vLLM's grammar does not enforce in tool schemas, or gets wrong.

    A FILE is an OpenAI or Anthropic tool list, an MCP tools/list reply, or a suite; - is standard input.
    Exits 0 when clean, 1 on findings, 2 on bad input.
    """
    if parser and not importlib.util.find_spec("xgrammar"):
        raise BadInput(
            "--parser needs XGrammar: pip install 'toolserving[grammar]'. Without --parser, lint needs none."
        )
    try:
        linted = [(tool, _lint(tool, parser, adapt)) for tool in read_tools(files)]
    except InputError as error:
        raise BadInput(plain(str(error))) from None
    version = metadata.version("xgrammar") if parser else XGRAMMAR_VERSION
    if as_json:
        found = {"findings": _entries(linted, notes=False), "notes": _entries(linted, notes=True)}
        echo_json({"tools": len(linted), "xgrammar": version, "parser": parser, **found})
    else:
        for tool, findings in linted:
            click.echo("".join(f"{line}\n" for line in _lines(tool, findings, parser)), nl=bool(findings))
        click.echo(
            _summary(linted) + f" (XGrammar {version}, {f'compiled for {parser}' if parser else 'from a table'})."
        )
        if covered := sum(finding.adaptation == FREE_TEXT for _, findings in linted for finding in findings):
            click.echo(
                f"A ToolServing covers {covered} of the findings by default; --adapt {FREE_TEXT} leaves those out."
            )
    if any(not finding.is_note for _, findings in linted for finding in findings):
        raise SystemExit(1)


def _lint(tool: Tool, parser: str | None, adapt: tuple[str, ...]) -> list[Finding]:
    if tool.schema is None:
        return []
    findings = [finding for finding in lint_schema(tool.schema) if finding.adaptation not in adapt]
    return tried(parser, tool.name, tool.schema, findings) if parser else findings


def _entries(linted: Linted, *, notes: bool) -> list[dict[str, Any]]:
    return [
        {
            "file": tool.file,
            "line": tool.line,
            "tool": tool.name,
            **dataclasses.asdict(finding),
            "path": finding.pointer,
        }
        for tool, findings in linted
        for finding in findings
        if finding.is_note == notes
    ]


def _lines(tool: Tool, findings: list[Finding], parser: str | None) -> Iterator[str]:
    if findings:
        yield plain(f"{tool.origin}: {tool.name}")
    for finding in findings:
        yield "  " + plain(f"{'note' if finding.is_note else finding.kind}: {finding.pointer or '/'}")
        yield "    " + plain(f"{finding.problem[0].upper()}{finding.problem[1:]}.")
        yield "    " + plain(f"Rewrite: {finding.rewrite}.")
        if finding.adaptation:
            yield f"    {_COVERS[finding.adaptation]}"
        if proof := finding.proof:
            arguments = cut(json.dumps(proof.arguments, ensure_ascii=False), 200)
            yield "    " + plain(f"Proof: the grammar accepts {arguments}, but {proof.error}.")
        elif parser and finding.is_gap:
            yield "    No call was found that proves it."


def _summary(linted: Linted) -> str:
    counts = [sum(not finding.is_note for finding in findings) for _, findings in linted]
    notes = sum(len(findings) for _, findings in linted) - sum(counts)
    tools = counted(len(linted), "tool")
    summary = f"No findings in {tools}"
    if any(counts):
        summary = f"{counted(sum(counts), 'finding')} in {sum(map(bool, counts))} of {tools}"
    return summary + (f", and {counted(notes, 'note')}" if notes else "")
