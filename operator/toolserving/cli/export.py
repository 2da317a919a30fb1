"""`toolserving export`."""

from collections.abc import Iterator

import click

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._options import json_option, kubectl_options, name_argument
from toolserving.cli._revisions import blueprint_of
from toolserving.cli._terminal import echo_json, plain
from toolserving.cli._yaml import dump
from toolserving.controller import kinds
from toolserving.doctor.references import needs_of
from toolserving.importer.plain_secrets import is_secret
from toolserving.rollout.wording import title
from toolserving.workloads import configs
from toolserving.workloads.export import exported
from toolserving.workloads.pod import containers_of
from toolserving.workloads.workload import Blueprint


@click.command("export")
@name_argument()
@json_option
@kubectl_options
def command(cluster: Cluster, name: str, as_json: bool) -> None:
    """Print the serving revision as plain objects that need no operator. It changes nothing.

    The objects name your Secrets and claims, and do not include them. To let the objects take over with no failed
    request, follow docs/leaving.md.
    """
    serving = cluster.serving(name)
    if (stable := serving.status.stable) is None:
        raise click.ClickException(f"{name} has no stable revision yet, so there is nothing to export.")
    blueprint = blueprint_of(cluster, serving, stable)
    children = [*_config_maps(cluster, blueprint), *_selecting(cluster, serving)]
    objects = exported(name, serving.namespace, serving.spec, blueprint, children)
    if as_json:
        echo_json({"apiVersion": "v1", "kind": "List", "items": objects})
    else:
        click.echo(plain(f"# {name} as it serves, without the operator: {title(stable)}."))
        for need in needs_of(blueprint.pod):
            click.echo(plain(f"# It needs {need}, which is yours and is not in this file."))
        click.echo(dump(objects), nl=False)
    for warning in _warnings(serving, blueprint, children):
        click.echo(plain(f"Warning: {warning}"), err=True)


def _config_maps(cluster: Cluster, blueprint: Blueprint) -> Iterator[Json]:
    for name in dict.fromkeys(reference.source["name"] for reference in configs.references(blueprint.spec)):
        if not (found := cluster.find("ConfigMap", name)):
            raise click.ClickException(plain(f"ConfigMap {name} was deleted, and no pod could start without it."))
        yield found


def _selecting(cluster: Cluster, serving: Serving) -> Iterator[Json]:
    """The NetworkPolicy is left out: it covers only candidates."""
    selector = f"{names.NAME}={serving.name},{names.ROLE} notin (preview)"
    optional = {"InferencePool": "inferencePool", "HTTPRoute": "route"}
    asked = [kind for kind, field in optional.items() if field in serving.spec]
    for kind in "Service", "PodDisruptionBudget", *asked:
        if kinds.api_version(kind) in ("v1", *cluster.apis):
            found = cluster.connection.items(kinds.path(kind, serving.namespace), labelSelector=selector)
            yield from (body | {"kind": kind} for body in found)


def _warnings(serving: Serving, blueprint: Blueprint, children: list[Json]) -> Iterator[str]:
    status = serving.status
    if status.outgoing or (status.candidate and not status.candidate.hold):
        yield "a rollout is under way. Let it end, or abort it, and export again before you apply these objects."
    if all(body["kind"] != "Service" for body in children):
        yield f"{serving.name} has no Service of its own, so none is exported."
    variables = (variable for container in containers_of(blueprint.pod) for variable in container.get("env", []))
    for name in dict.fromkeys(one["name"] for one in variables if is_secret(one["name"], one.get("value", ""))):
        yield f"the spec gives {name} in plain text, so the output has it too. Do not commit it as it is."
