"""`toolserving history`."""

import click

from toolserving.api.status import TURNING_POINTS, Entry
from toolserving.cli._cluster import Cluster
from toolserving.cli._options import json_option, kubectl_options, name_argument
from toolserving.cli._summary import check_of
from toolserving.cli._terminal import echo_json, moment, table
from toolserving.judge.text import percent
from toolserving.rollout.wording import split_advice


@click.command("history")
@name_argument()
@json_option
@kubectl_options
def command(cluster: Cluster, name: str, as_json: bool) -> None:
    """List recent verdicts, promotions and rollbacks, oldest first. Forced promotions are kept for good."""
    serving = cluster.serving(name)
    history = serving.status.history
    if as_json:
        echo_json(serving.identity | {"history": [entry.as_json() for entry in history]})
    elif not history:
        click.echo(f"Nothing has happened to {name} yet.", err=True)
    else:
        titles = ("TIME", "EVENT", "REVISION", "VERSION", "ACCURACY", "FAILED", "MESSAGE")
        click.echo(table([titles, *map(_row, history)]))


def _row(entry: Entry) -> list[str]:
    # Beside a rejection, an accuracy would be taken for its cause.
    accuracy = entry.schema_accuracy if entry.verdict in (None, "pass") else None
    # An earlier release stored the change with every event.
    change = entry.change if entry.event in TURNING_POINTS else None
    is_quoted = entry.check and entry.check.partition(": ")[2] in entry.message
    told = {"Failed": None if is_quoted else entry.check, "Change": change}
    more = [f"{label}: {text.rstrip('.')}." for label, text in told.items() if text and text not in entry.message]
    message, advice = split_advice(entry.message)
    return [
        moment(entry.at),
        entry.event,
        entry.revision or "-",
        entry.version or "-",
        "-" if accuracy is None else percent(accuracy),
        check_of(entry.check) if entry.check else "-",
        " ".join([message, *more, advice]).rstrip(),
    ]
