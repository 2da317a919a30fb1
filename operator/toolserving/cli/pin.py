"""`toolserving pin`."""

import click

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Adapter, Revision
from toolserving.cli._cluster import Cluster
from toolserving.cli._options import json_option, kubectl_options, name_argument
from toolserving.cli._terminal import echo_json, plain
from toolserving.cli._yaml import dump
from toolserving.importer.image import Image


@click.command("pin")
@name_argument()
@json_option
@kubectl_options
def command(cluster: Cluster, name: str, as_json: bool) -> None:
    """Print the serving vLLM version, image digest, and model and adapter commits as a patch for Git.

    A cluster that is rebuilt from Git then gets the same. Applying the patch restarts nothing.
    """
    serving = cluster.serving(name)
    stable, candidate = serving.status.stable, serving.status.candidate
    if stable is None:
        raise click.ClickException(f"{name} has no stable revision yet, so there is nothing to pin.")
    spec = _pins(stable, serving.spec)
    patch = {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": serving.identity, "spec": spec}
    if as_json:
        echo_json(patch)
    else:
        click.echo(dump([patch]), nl=False)
    if not spec["engine"].get("digest"):
        click.echo("Warning: the serving image has no digest, so only its tag is pinned.", err=True)
    if not serving.is_current or (candidate and not candidate.automatic):
        warning = (
            f"Warning: the spec asks for something other than {stable.revision}, which is serving. "
            "The patch restores its version and pins; any other edit stands, and is gated."
        )
        click.echo(plain(warning), err=True)


def _pinned(adapter: Adapter) -> Json:
    commit = {"revision": adapter.model_revision} if adapter.model_revision else {}
    return {"name": adapter.name, "model": adapter.model} | commit


def _pins(stable: Revision, spec: Json) -> Json:
    """A merge patch: null removes a field of the spec that belongs to another image."""
    image = Image.parse(stable.image)
    engine: Json = {"version": stable.version}
    if image.repository != spec["engine"]["image"]:
        engine["image"] = image.repository
    tag = None if image.tag == f"v{stable.version}" else image.tag
    for field, value in ("tag", tag), ("digest", image.digest):
        if value or field in spec["engine"]:
            engine[field] = value
    model: Json = {} if stable.model == spec["model"]["name"] else {"name": stable.model}
    if stable.model_revision:
        model["revision"] = stable.model_revision
    if stable.adapters or spec["model"].get("adapters"):
        # A merge patch replaces a list as a whole.
        model["adapters"] = [_pinned(adapter) for adapter in stable.adapters or []] or None
    return {"engine": engine} | ({"model": model} if model else {})
