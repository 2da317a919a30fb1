"""The arguments and options that the cluster commands share, with their completion."""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from toolserving.api import names
from toolserving.api.references import DNS_LABEL
from toolserving.api.status import Revision, Status
from toolserving.cli import BadInput
from toolserving.cli._cluster import Cluster
from toolserving.judge.text import one_line

Command = Callable[..., None]
Completion = Callable[[click.Context, click.Parameter, str], list[str]]

_KIND_PREFIX = re.compile(rf"^(tsv|toolservings?)(\.{re.escape(names.GROUP)})?/", re.IGNORECASE)


def resource_name(given: str) -> str:
    """`kimi`, or `toolserving/kimi` as kubectl writes it."""
    name = _KIND_PREFIX.sub("", given)
    if not re.fullmatch(DNS_LABEL, name):
        raise BadInput(f"{given!r} cannot be the name of a ToolServing.")
    return name


def completing(candidates: Callable[[Cluster, dict[str, Any]], Iterable[str]]) -> Completion:
    """Completion from the cluster. A shell can show no error, so a failure offers nothing."""

    def complete(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[str]:
        cluster = Cluster(ctx.params.get("namespace"), ctx.params.get("context"), ctx.params.get("kubeconfig"), 3)
        try:
            return [one_line(word) for word in candidates(cluster, ctx.params) if word.startswith(incomplete)]
        except click.ClickException:
            return []

    return complete


def completing_revisions(revisions: Callable[[Status], Iterable[Revision | None]]) -> Completion:
    def candidates(cluster: Cluster, params: dict[str, Any]) -> Iterable[str]:
        # While an option lacks its value, click leaves the arguments unparsed.
        name = params.get("name") or next(iter(click.get_current_context().args), "")
        found = filter(None, revisions(cluster.serving(resource_name(name)).status))
        return dict.fromkeys(word for revision in found for word in (revision.revision, revision.version))

    def complete(ctx: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
        with ctx.scope():
            return completing(candidates)(ctx, parameter, incomplete)

    return complete


complete_names = completing(lambda cluster, _: (serving.name for serving in cluster.servings()))


def name_argument(*, required: bool = True) -> Callable[[Command], Command]:
    return click.argument(
        "name",
        required=required,
        callback=lambda _ctx, _parameter, given: None if given is None else resource_name(given),
        shell_complete=complete_names,
    )


json_option = click.option(
    "-o",
    "--output",
    "as_json",
    type=click.Choice(["text", "json"]),
    callback=lambda _ctx, _parameter, form: form == "json",
    help="Print for people (the default) or as JSON.",
)
everywhere_option = click.option("-A", "--all-namespaces", "everywhere", is_flag=True, help="List every namespace.")


def kubectl_options(command: Command) -> Command:
    """Adds -n, --context and --kubeconfig, and gives the command a `cluster`."""

    @click.option("-n", "--namespace", shell_complete=completing(_namespaces), help="Default: the context's.")
    @click.option("--context", shell_complete=completing(_contexts), help="The kubeconfig's context to use.")
    @click.option(
        "--kubeconfig",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Default: $KUBECONFIG, then ~/.kube/config.",
    )
    @functools.wraps(command)
    def with_cluster(namespace: str | None, context: str | None, kubeconfig: Path | None, **others: Any) -> None:
        command(cluster=Cluster(namespace, context, kubeconfig), **others)

    return with_cluster


def _namespaces(cluster: Cluster, _: dict[str, Any]) -> Iterable[str]:
    return (item["metadata"]["name"] for item in cluster.connection.get("/api/v1/namespaces")["items"])


def _contexts(cluster: Cluster, _: dict[str, Any]) -> Iterable[str]:
    from toolserving.cli._connection import contexts

    return contexts(cluster.kubeconfig)
