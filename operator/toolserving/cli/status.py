"""`toolserving status`."""

import json
import sys
from contextlib import suppress
from datetime import UTC, datetime

import click

from toolserving.api.base import Json
from toolserving.cli import BadInput
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._options import everywhere_option, json_option, kubectl_options, name_argument
from toolserving.cli._overview import check_scope, echo_none, listing
from toolserving.cli._summary import headline, holds, replicas, summary
from toolserving.cli._terminal import plain
from toolserving.judge.text import percent

_TITLES = ("PHASE", "READY", "VERSION", "ACCURACY", "CANDIDATE", "MESSAGE")


@click.command("status")
@name_argument(required=False)
@click.option("-w", "--watch", is_flag=True, help="Print again after each change, until interrupted.")
@click.option("--wait", is_flag=True, help="Print each step until the current spec is Ready (exit 0) or Stalled (1).")
@everywhere_option
@json_option
@kubectl_options
def command(cluster: Cluster, name: str | None, watch: bool, wait: bool, everywhere: bool, as_json: bool) -> None:
    """Show what is serving, what is on trial, and why. With no NAME, list every ToolServing in the namespace."""
    check_scope(name, everywhere)
    if wait and not name:
        raise BadInput("--wait needs the name of a ToolServing.")

    def text(servings: list[Serving], now: datetime) -> str:
        if as_json:
            gathered = [_gather(serving) for serving in servings]
            return json.dumps(gathered[0] if name else {"items": gathered}, indent=None if watch or wait else 2)
        if wait and _exit_status(servings[0]) is None:
            return plain(f"{servings[0].status.phase or 'Pending'}: {headline(servings[0])}")
        if name:
            return summary(servings[0], cluster, now)
        return listing(servings, everywhere, _TITLES, _row) if servings else ""

    def show(servings: list[Serving]) -> None:
        if shown := text(servings, datetime.now(UTC)):
            click.echo(shown)
        else:
            echo_none(cluster, everywhere)

    shown = [cluster.serving(name)] if name else cluster.servings(everywhere)
    show(shown)
    if not watch and not wait:
        return
    # An interrupt is how a watch ends, but a wait that was cut short must not look like success.
    with suppress(*(() if wait else (KeyboardInterrupt,))):
        for servings in cluster.follow(name, everywhere):
            if name and not servings:
                raise click.ClickException(f"{name} was deleted.")
            now = datetime.now(UTC)
            if text(servings, now) != text(shown, now):
                if not as_json and not wait:
                    _start_afresh()
                show(shown := servings)
            if wait and (code := _exit_status(servings[0])) is not None:
                raise click.exceptions.Exit(code)


def _exit_status(serving: Serving) -> int | None:
    """That of --wait, once the rollout has ended."""
    return 0 if holds(serving, "Ready") else 1 if holds(serving, "Stalled") else None


def _start_afresh() -> None:
    if sys.stdout.isatty():
        click.clear()
    else:
        click.echo("---")


def _gather(serving: Serving) -> Json:
    asked = {"generation": serving.generation, "desiredReplicas": serving.spec["replicas"]}
    return serving.identity | asked | {"message": headline(serving)} | serving.status.as_json()


def _row(serving: Serving) -> list[str]:
    stable, candidate = serving.status.stable, serving.status.candidate
    accuracy = stable.gate.schema_accuracy if stable and stable.gate else None
    return [
        serving.status.phase or "Pending",
        replicas(serving),
        stable.version if stable else "-",
        "-" if accuracy is None else percent(accuracy),
        candidate.version if candidate else "-",
        headline(serving),
    ]
