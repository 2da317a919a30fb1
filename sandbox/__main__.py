"""`python -m sandbox up` and `down`: a cluster that stays after its command returns."""

import contextlib
import os
import shlex
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn, TextIO

import click

from sandbox import releases
from sandbox.cluster import DEFAULT_NODES, Cluster, SandboxError
from sandbox.directory import owner
from sandbox.registry import Registry
from sandbox.tools import HOME, tool

READY = "ready"
directory_option = click.option(
    "--directory",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=HOME,
    envvar="SANDBOX_DIRECTORY",
    help="Where the kubeconfig, logs and volumes go.  [default: $SANDBOX_DIRECTORY, or .sandbox]",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """A real Kubernetes control plane whose pods are local processes."""


def parse_nodes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    nodes = {}
    for text in given:
        name, _equals, gpus = text.partition("=")
        if not name or not gpus.isdecimal():
            raise click.BadParameter(f"{text!r} is not NAME=GPUS, such as node-a=8.")
        nodes[name] = int(gpus)
    return nodes or DEFAULT_NODES


@main.command()
@directory_option
@click.option(
    "--node", "nodes", multiple=True, metavar="NAME=GPUS", callback=parse_nodes, help="Default: two nodes of 8 GPUs."
)
@click.option("--operator/--no-operator", default=True, help="Install the operator, as by default.")
def up(directory: Path, nodes: dict[str, int], operator: bool) -> None:
    """Start a cluster and leave it running."""
    if owner(directory):
        click.echo("The cluster is already running.", err=True)
    else:
        click.echo(f"Starting the control plane{' and the operator' if operator else ''} ...", err=True)
        _start_in_background(directory, nodes, operator)
    kubeconfig = shlex.quote(str(directory / "kubeconfig"))
    programs = shlex.quote(f"{tool('kubectl').parent}:{Path(sys.executable).parent}")
    click.echo(f'export KUBECONFIG={kubeconfig} PATH={programs}:"$PATH"')


@main.command()
@directory_option
def down(directory: Path) -> None:
    """End the cluster and its pods. Its logs stay."""
    pid = owner(directory)
    if pid:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        while owner(directory) == pid:
            time.sleep(0.05)
    click.echo("The cluster has stopped." if pid else "No cluster is running.", err=True)


def _start_in_background(directory: Path, nodes: dict[str, int], operator: bool) -> None:
    # Here, where a first download can show its progress.
    for program in "etcd", "kube-apiserver", "kubectl", "crane":
        tool(program)
    read_end, write_end = os.pipe()
    if (keeper := os.fork()) == 0:
        os.close(read_end)
        _keep(Cluster(directory, nodes), operator, os.fdopen(write_end, "w"))
    os.close(write_end)
    try:
        with os.fdopen(read_end) as report:
            outcome = report.read()
    except KeyboardInterrupt:
        os.kill(keeper, signal.SIGTERM)
        os.waitpid(keeper, 0)
        raise
    if outcome != READY:
        raise click.ClickException(outcome or "The cluster was stopped while it started.")


def _keep(cluster: Cluster, operator: bool, report: TextIO) -> NoReturn:
    """Holds the cluster until SIGTERM, away from the terminal."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1, 2:
        os.dup2(nowhere, stream)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with cluster, Registry() as registry:
            releases.publish(registry)
            cluster.set_mirror(releases.HOST, registry.host)
            if operator:
                cluster.install_operator([f"--registry-mirror={releases.HOST}={registry.host}"])
            with report:
                report.write(READY)
            while True:
                signal.pause()
    except Exception as error:
        with report:
            report.write(str(error) if isinstance(error, SandboxError | OSError) else traceback.format_exc())
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(prog_name="python -m sandbox")
