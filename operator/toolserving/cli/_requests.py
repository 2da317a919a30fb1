"""Asks the operator for something by annotation, and waits for its answer in status."""

import functools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import click

from toolserving.api.base import Duration
from toolserving.api.names import Verb, request_annotation
from toolserving.api.status import Verdict
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._failures import Unreachable
from toolserving.cli._options import json_option, kubectl_options, name_argument
from toolserving.cli._terminal import echo_json, plain, span


@dataclass(frozen=True)
class Ask:
    verb: Verb
    target: str = ""
    reason: str = ""
    awaits_verdict: bool = False


@dataclass(frozen=True)
class Pointless:
    """There is nothing to aim the request at, so it is not sent."""

    verb: Verb
    why: str


def request_command(decide: Callable[..., Ask | Pointless]) -> click.Command:
    """Makes a command of a function from the resource, and its own options, to what is asked."""

    @click.command(decide.__module__.rpartition(".")[2])
    @name_argument()
    @click.option(
        "--timeout",
        default="30s",
        show_default=True,
        type=_seconds,
        metavar="DURATION",
        help="How long to wait for the operator's answer.",
    )
    @json_option
    @kubectl_options
    @functools.wraps(decide)
    def command(cluster: Cluster, name: str, timeout: int, as_json: bool, **options: Any) -> None:
        serving = cluster.serving(name)
        ask = decide(serving, **options)
        if isinstance(ask, Ask):
            value = f"{ask.target}@{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ} {ask.reason}".rstrip()
            accepted, message = _send(cluster, name, ask.verb, value, timeout)
        else:
            value, accepted, message = None, False, ask.why
        if not as_json:
            click.echo(("Refused: " if accepted is False else "") + plain(message), err=not accepted)
        result = {"verb": ask.verb, "value": value, "accepted": accepted, "message": message}
        if accepted and isinstance(ask, Ask) and ask.awaits_verdict:
            result["verdict"], result["message"] = verdict = _await_verdict(cluster, serving, ask.target)
            if not as_json:
                click.echo(plain(verdict[1]))
        if as_json:
            echo_json(serving.identity | result)
        raise click.exceptions.Exit(0 if accepted and result.get("verdict", "pass") == "pass" else 1)

    return command


def _await_verdict(cluster: Cluster, before: Serving, revision: str) -> tuple[Verdict, str]:
    """That of the first run on the serving revision to end after the request."""
    for servings in cluster.follow(before.name):
        if not servings:
            raise click.ClickException(f"{before.name} was deleted.")
        status = servings[0].status
        for entry in status.history:
            if entry.verdict and entry.revision == revision and entry not in before.status.history:
                return entry.verdict, entry.message
        if status.stable and status.stable.revision != revision:
            break
    return "inconclusive", f"Another revision took over before {revision} was tested."


def _seconds(given: str) -> int:
    if not re.fullmatch(Duration.PATTERN, given):
        raise ValueError("give a duration such as 30s or 2m")
    return Duration(given).seconds


def _send(cluster: Cluster, name: str, verb: Verb, value: str, timeout: int) -> tuple[bool | None, str]:
    """Whether the request was accepted, or None if nothing answered, and what to tell the user."""
    key = request_annotation(verb)
    cluster.annotate(name, key, value)
    deadline = time.monotonic() + timeout
    silence = f"No operator answered within {span(timeout)}."
    while True:
        try:
            serving = cluster.serving(name)
        except Unreachable as error:
            why = f"{error.message}."
        else:
            why = silence
            if (answer := serving.status.requests.get(verb)) and answer.value == value:
                return answer.accepted, answer.message
            if serving.annotations.get(key) != value:
                history = cluster.command_line("toolserving", "history", name)
                return None, f"Someone replaced or removed the request before its answer was seen. See: {history}"
        if time.monotonic() >= deadline:
            withdraw = cluster.command_line("annotate", "toolserving", name, f"{key}-")
            return None, f"{why} The request stands until an operator handles it. To withdraw it: {withdraw}"
        time.sleep(0.2)
