"""`toolserving doctor`."""

from collections import Counter
from dataclasses import asdict

import click

from toolserving.api.base import Json
from toolserving.cli import _resources
from toolserving.cli._cluster import Cluster
from toolserving.cli._options import json_option, kubectl_options
from toolserving.cli._terminal import echo_json, plain

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "unknown": None}


@click.command("doctor")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@json_option
@kubectl_options
def command(cluster: Cluster, files: tuple[str, ...], as_json: bool) -> None:
    """Check that this cluster can run the ToolServings in FILE, before they are applied. It changes nothing.

    FILE is YAML or JSON, or - for standard input. Without one, only the cluster and the namespace are checked.
    Exits with 1 if a check fails.
    """
    from toolserving.cli._examination import examine
    from toolserving.cli._survey import Survey

    given = _resources.read(files) if files else None
    documents: list[Json | None] = [document for _, document in given.resources] if given else [None]
    rows: list[Json] = []
    for document in documents:
        there = cluster.meant_by(document) if document else cluster
        identity = {"namespace": there.namespace, "name": document and _resources.name_in(document)}
        if not as_json:
            click.echo(plain(f"{there.namespace}/{identity['name']}" if document else f"Namespace {there.namespace}"))
        for check, diagnosis in examine(Survey(there, given), document):
            rows.append(identity | {"check": check} | asdict(diagnosis))
            if not as_json:
                result = click.style(diagnosis.result.ljust(7), fg=_COLOURS[diagnosis.result])
                fix = f" Fix: {diagnosis.fix}" if diagnosis.fix else ""
                click.echo(f"  {result}  {check:12}  {plain(diagnosis.message + fix)}")
    counts = Counter(row["result"] for row in rows)
    if as_json:
        echo_json({"ok": not counts["fail"], "checks": rows})
    else:
        click.echo(", ".join(f"{counts[result]} {result}" for result in _COLOURS if counts[result]) + ".")
    raise click.exceptions.Exit(1 if counts["fail"] else 0)
