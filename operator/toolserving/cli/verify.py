"""`toolserving verify`."""

import click

from toolserving.cli._cluster import Serving
from toolserving.cli._requests import Ask, Pointless, request_command


@request_command
@click.option("--wait", is_flag=True, help="Wait for the verdict, and exit with 0 only for a pass.")
def command(serving: Serving, wait: bool) -> Ask | Pointless:
    """Run the gate on the serving revision now. It keeps serving meanwhile.

    A failure counts as that of a periodic check does: a second run follows, and if that fails too, the operator acts.
    """
    stable = serving.status.stable
    if stable is None:
        return Pointless("verify", f"{serving.name} has no serving revision.")
    return Ask("verify", stable.revision, awaits_verdict=wait)
