"""`toolserving import`."""

import re
import sys
from contextlib import suppress
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from toolserving.api.base import Json
from toolserving.api.spec import EXACT_VERSION
from toolserving.cli import BadInput
from toolserving.cli._cluster import Cluster
from toolserving.cli._documents import load
from toolserving.cli._failures import Denied, Unreachable
from toolserving.cli._options import completing, kubectl_options
from toolserving.cli._terminal import echo_json, plain
from toolserving.cli._yaml import dump
from toolserving.importer import CannotImport, Choices, Imported, Kind, convert
from toolserving.importer.references import references

_APPS = "/apis/apps/v1"
_LIVE = re.compile(r"([a-z]+?)s?(?:\.apps|\.leaderworkerset\.x-k8s\.io)?/([a-z0-9][-a-z0-9.]*)", re.IGNORECASE)
#: By each name that kubectl has for it, less a last `s`.
_WORKLOADS = {
    **dict.fromkeys(["deploy", "deployment"], (_APPS, "deployments")),
    **dict.fromkeys(["st", "statefulset"], (_APPS, "statefulsets")),
    **dict.fromkeys(["lw", "leaderworkerset"], ("/apis/leaderworkerset.x-k8s.io/v1", "leaderworkersets")),
}
#: What may lead to a workload's pods, or load something into them.
_AROUND = {
    "Service": ("/api/v1", "services"),
    "Deployment": (_APPS, "deployments"),
    "HorizontalPodAutoscaler": ("/apis/autoscaling/v2", "horizontalpodautoscalers"),
    "NetworkPolicy": ("/apis/networking.k8s.io/v1", "networkpolicies"),
    "ScaledObject": ("/apis/keda.sh/v1alpha1", "scaledobjects"),
    "InferencePool": ("/apis/inference.networking.k8s.io/v1", "inferencepools"),
    "PodMonitor": ("/apis/monitoring.coreos.com/v1", "podmonitors"),
    "LoraAdapter": ("/apis/production-stack.vllm.ai/v1alpha1", "loraadapters"),
}
#: What is read if the pod names it. No Secret is ever asked for.
_NAMED = {
    "ConfigMap": "/api/v1",
    "PersistentVolumeClaim": "/api/v1",
    "ResourceClaimTemplate": "/apis/resource.k8s.io/v1",
}


def _deployments(cluster: Cluster, _: Json) -> list[str]:
    listed = cluster.connection.get(cluster.path(_APPS, "deployments"))
    return [f"deployment/{item['metadata']['name']}" for item in listed["items"]]


def _complete(ctx: click.Context, parameter: click.Parameter, incomplete: str) -> list[CompletionItem]:
    live = completing(_deployments)(ctx, parameter, incomplete) if incomplete.startswith("deployment/") else []
    return [CompletionItem(name) for name in live] or [CompletionItem(incomplete, type="file")]


@click.command("import")
@click.argument("sources", metavar="FILE... | deployment/NAME", nargs=-1, required=True, shell_complete=_complete)
@click.option("--version", help="The vLLM version, where the image's tag does not tell it or you want another.")
@click.option("--parser", help="The tool-call parser, where neither the Deployment nor a preset names one.")
@click.option("--container", help="The container that runs vLLM, where that is not plain.")
@click.option("--only", metavar="NAME", help="Import this workload alone, where the input has several.")
@click.option("--name", help="The ToolServing's name. Default: the Deployment's.")
@click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="Default: yaml.")
@kubectl_options
def command(
    cluster: Cluster, sources: tuple[str, ...], version: str | None, output: str, **choices: str | None
) -> None:
    """Print a ToolServing that serves what a vLLM Deployment serves. Nothing in the cluster is changed.

    A StatefulSet or a LeaderWorkerSet will do too. Give the objects around it as well, such as its Service and its
    ConfigMaps; `-` reads standard input. What you must do first, what is not carried over, what changes and the steps
    of the hand-over go to standard error, and into comments.
    """
    if version is not None and not re.fullmatch(EXACT_VERSION, version := version.removeprefix("v")):
        raise BadInput("--version must be exact, such as 0.31.0.")
    documents, around = [], []
    for source in sources:
        if workload := _live(cluster, source):
            documents.append(workload)
            around += _around(cluster, workload)
        else:
            documents += _read(source)
    try:
        results = convert(documents, Choices(namespace=cluster.given_namespace, version=version, **choices), around)
    except CannotImport as error:
        raise BadInput(plain(str(error))) from None
    if output == "json":
        resources = [result.resource for result in results]
        echo_json(resources[0] if len(results) == 1 else {"apiVersion": "v1", "kind": "List", "items": resources})
    else:
        click.echo("---\n".join(_commented(result) + dump([result.resource]) for result in results), nl=False)
    # On one terminal, the comments have said it all.
    if output == "json" or not (sys.stdout.isatty() and sys.stderr.isatty()):
        click.echo("\n\n".join("\n".join(_notes(result)) for result in results), err=True)


def _read(source: str) -> list[Json]:
    # A chart's output is not the user's to correct.
    repeats: list[str] = []
    documents = load(source, repeats)
    for repeat in repeats:
        click.echo(plain(f"Warning: {source}: {repeat}. Its last value counts, as with kubectl."), err=True)
    return documents


def _live(cluster: Cluster, source: str) -> Json | None:
    """The workload that `KIND/NAME` stands for, unless that is a file's name."""
    found = _LIVE.fullmatch(source)
    if not found or Path(source).is_file() or source.endswith((".yaml", ".yml", ".json")):
        return None
    where = _WORKLOADS.get(found[1].lower())
    return cluster.connection.get(cluster.path(*where, found[2])) if where else None


def _around(cluster: Cluster, workload: Json) -> list[Json]:
    """Those that the user may read. A cluster need not have every kind."""
    documents = []
    for kind, where in _AROUND.items():
        try:
            documents += [item | {"kind": kind} for item in cluster.connection.items(cluster.path(*where))]
        except (Denied, Unreachable) as error:
            click.echo(f"Warning: going on without any {kind}. {error.message}", err=True)
        except click.ClickException:
            continue
    for kind, name in sorted(references(workload["spec"])):
        # If its content is needed, the conversion says so.
        if kind in _NAMED:
            with suppress(click.ClickException):
                documents.append(cluster.connection.get(cluster.path(_NAMED[kind], f"{kind.lower()}s", name)))
    return documents


def _notes(result: Imported) -> list[str]:
    lines = [plain(f"Imported from {result.kind} {result.deployment}.")]
    for kind in Kind:
        if texts := [plain(text) for of_kind, text in result.notes if of_kind is kind]:
            marks = (f"{number}." if kind is Kind.STEP else "-" for number in range(1, len(texts) + 1))
            lines += ["", f"{kind.value}:", *(f"  {mark} {text}" for mark, text in zip(marks, texts, strict=True))]
    return lines


def _commented(result: Imported) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in _notes(result))
