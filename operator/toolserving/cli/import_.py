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
from toolserving.cli._options import completing, kubectl_options
from toolserving.cli._terminal import echo_json, plain
from toolserving.cli._yaml import dump
from toolserving.importer import CannotImport, Choices, Imported, Kind, convert

_LIVE = re.compile(r"(?:deploy|deployments?)(?:\.apps)?/([a-z0-9][-a-z0-9.]*)", re.IGNORECASE)
_APPS = "/apis/apps/v1"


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
@click.option("--name", help="The ToolServing's name. Default: the Deployment's.")
@click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="Default: yaml.")
@kubectl_options
def command(
    cluster: Cluster, sources: tuple[str, ...], version: str | None, output: str, **choices: str | None
) -> None:
    """Print a ToolServing that serves what a vLLM Deployment serves. Nothing in the cluster is changed.

    Give the Deployment's Service and ConfigMaps with it; `-` reads standard input. What you must do first, what is not
    carried over, what changes and the steps of the hand-over go to standard error, and into comments.
    """
    if version is not None and not re.fullmatch(EXACT_VERSION, version := version.removeprefix("v")):
        raise BadInput("--version must be exact, such as 0.31.0.")
    documents = [document for source in sources for document in _read(cluster, source)]
    try:
        results = convert(documents, Choices(namespace=cluster.given_namespace, version=version, **choices))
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


def _read(cluster: Cluster, source: str) -> list[Json]:
    live = _LIVE.fullmatch(source)
    if live and not Path(source).is_file() and not source.endswith((".yaml", ".yml", ".json")):
        return _live(cluster, live[1])
    # A chart's output is not the user's to correct.
    repeats: list[str] = []
    documents = load(source, repeats)
    for repeat in repeats:
        click.echo(plain(f"Warning: {source}: {repeat}. Its last value counts, as with kubectl."), err=True)
    return documents


def _live(cluster: Cluster, name: str) -> list[Json]:
    """The Deployment, and the objects around it that the user may read. No Secret is ever asked for."""
    deployment = cluster.connection.get(cluster.path(_APPS, "deployments", name))
    documents = [deployment]
    for api, kind in ("/api/v1", "Service"), ("/apis/autoscaling/v2", "HorizontalPodAutoscaler"):
        try:
            listed = cluster.connection.get(cluster.path(api, f"{kind.lower()}s"))
        except click.ClickException as error:
            click.echo(f"Warning: going on without any {kind}. {error.message}", err=True)
        else:
            documents += [item | {"kind": kind} for item in listed["items"]]
    for config_map in sorted(_config_maps(deployment["spec"])):
        # If its content is needed, the conversion says so.
        with suppress(click.ClickException):
            documents.append(cluster.connection.get(cluster.path("/api/v1", "configmaps", config_map)))
    return documents


def _config_maps(node: object, key: str = "") -> set[str]:
    if isinstance(node, list):
        return {name for item in node for name in _config_maps(item)}
    if not isinstance(node, dict):
        return set()
    if key.startswith("configMap") and node.get("name"):
        return {node["name"]}
    return {name for inner, item in node.items() for name in _config_maps(item, inner)}


def _notes(result: Imported) -> list[str]:
    lines = [plain(f"Imported from Deployment {result.deployment}.")]
    for kind in Kind:
        if texts := [plain(text) for of_kind, text in result.notes if of_kind is kind]:
            marks = (f"{number}." if kind is Kind.STEP else "-" for number in range(1, len(texts) + 1))
            lines += ["", f"{kind.value}:", *(f"  {mark} {text}" for mark, text in zip(marks, texts, strict=True))]
    return lines


def _commented(result: Imported) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in _notes(result))
