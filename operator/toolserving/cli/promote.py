"""`toolserving promote`."""

import click

from toolserving.api.names import Verb
from toolserving.cli import BadInput
from toolserving.cli._cluster import Serving
from toolserving.cli._options import completing_revisions
from toolserving.cli._requests import Ask, Pointless, request_command
from toolserving.cli._revisions import choose
from toolserving.cli._terminal import plain

_LONGEST_REASON = 300


@request_command
@click.option(
    "--revision",
    shell_complete=completing_revisions(lambda status: [status.candidate]),
    help="Promote only if the candidate is the one that you reviewed: its hash, the start of it, or its vLLM version.",
)
@click.option("--force", is_flag=True, help="Give it traffic although it has not passed the gate. Needs --reason.")
@click.option("--reason", help="Why the gate is overruled. It stays in the history for good.")
def command(serving: Serving, revision: str | None, force: bool, reason: str | None) -> Ask | Pointless:
    """Approve a candidate that passed and waits under `approval: manual`, or force one past the gate.

    In shadow, it ends the shadow and approves. At any step of a canary, it gives the candidate all the traffic.
    """
    reason = plain(reason or "")
    if force and not reason:
        raise BadInput("--force needs --reason, which stays in the history for good.")
    if reason and not force:
        raise BadInput("--reason goes with --force. An approval takes none.")
    if len(reason) > _LONGEST_REASON:
        raise BadInput(f"--reason has {len(reason)} characters, and the history keeps {_LONGEST_REASON}.")
    candidate = serving.status.candidate
    verb: Verb = "force-promote" if force else "promote"
    if candidate is None:
        return Pointless(verb, f"{serving.name} has no candidate.")
    target = candidate.revision if revision is None else choose(revision, [candidate], "the candidate")
    return Ask(verb, target, reason)
