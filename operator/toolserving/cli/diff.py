"""`toolserving diff`."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime

import click

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec, parse
from toolserving.api.status import Status
from toolserving.cli import BadInput, _resources
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._options import completing_revisions, json_option, kubectl_options, name_argument
from toolserving.cli._revisions import blueprint_of, choose, known
from toolserving.cli._terminal import echo_json, plain, table
from toolserving.importer.plain_secrets import is_secret
from toolserving.judge.text import printable
from toolserving.rollout.forecast import forecast
from toolserving.rollout.observed import Site
from toolserving.rollout.validation import validate
from toolserving.rollout.wording import title
from toolserving.workloads import changes
from toolserving.workloads.configs import MissingConfig

ConfigMaps = Callable[[str], Json | None]
_HIDDEN = "(secret)"
# What these parts of the spec change is told from the pods.
_IN_THE_POD = ("model", "engine", "toolCalling", "apiKeySecretRef", "podTemplate")


@click.command("diff")
@name_argument(required=False)
@click.argument("revisions", metavar="[A [B]]", nargs=-1, shell_complete=completing_revisions(known))
@click.option("-f", "--filename", "files", metavar="FILE", multiple=True, help="An edited resource, or - for stdin.")
@json_option
@kubectl_options
def command(
    cluster: Cluster, name: str | None, revisions: tuple[str, ...], files: tuple[str, ...], as_json: bool
) -> None:
    """Show how two revisions differ, or with -f what applying FILE would do. It changes nothing.

    NAME alone compares the stable revision with the candidate, or else the previous one with the stable one.
    With A, it compares the stable revision with A. A and B are hashes, their starts, or vLLM versions.
    """
    if bool(name) == bool(files) or len(revisions) > 2:
        raise BadInput("Give NAME with up to two revisions, or -f FILE.")
    if name:
        results = [_between_revisions(cluster, cluster.serving(name), revisions)]
    else:
        given = _resources.read(files)
        results = [_of_edit(cluster.meant_by(document), given, file, document) for file, document in given.resources]
    if as_json:
        echo_json(results[0] if name else {"items": results})
    else:
        click.echo("\n\n".join("\n".join(_lines(result)) for result in results))


def _between_revisions(cluster: Cluster, serving: Serving, wanted: tuple[str, ...]) -> Json:
    status = serving.status
    by_hash = {revision.revision: revision for revision in known(status)}
    chosen = [by_hash[choose(word, known(status), f"a revision of {serving.name}")] for word in wanted]
    newer = [status.candidate] if status.candidate else []
    pair = chosen if len(chosen) == 2 else [*status.previous[:1], status.stable, *(chosen or newer)][-2:]
    if len(pair) < 2 or not (pair[0] and pair[1]):
        raise click.ClickException(f"{serving.name} has no two revisions to compare yet.")
    old, new = pair[0], pair[1]
    found = changes.differences(blueprint_of(cluster, serving, old), blueprint_of(cluster, serving, new))
    message = f"From {title(old)} to {title(new)}."
    differences = _described(found, lambda name: cluster.find("ConfigMap", name))
    return serving.identity | {"from": old.revision, "to": new.revision, "message": message, "differences": differences}


def _of_edit(cluster: Cluster, files: _resources.Files, file: str, document: Json) -> Json:
    def config_map(name: str) -> Json | None:
        return files.of_kind("ConfigMap").get(name) or cluster.find("ConfigMap", name)

    now = datetime.now(UTC)
    try:
        resource = parse(document)
        live = cluster.serving_if_any(resource.name)
        status = live.status if live else Status()
        told = forecast(resource, status, config_map, now)
        validate(resource.spec, told.target.revision.settings, Site("gate"), now, status.stable)
    except (InvalidSpec, MissingConfig) as error:
        raise BadInput(plain(f"{file}: {_resources.name_in(document)}: {error}")) from None
    found = []
    if live:
        # Without `replicas`, a file leaves it to an autoscaler.
        left_out = _IN_THE_POD if "replicas" in document["spec"] else (*_IN_THE_POD, "replicas")
        specs = (_with_defaults(document, live.spec), resource.spec.as_json())
        found = changes.between(*({key: spec[key] for key in spec if key not in left_out} for spec in specs))
        if status.stable and told.effect == "restart":
            found = changes.differences(blueprint_of(cluster, live, status.stable), told.target.blueprint) + found
    differences = _described(found, lambda name: told.target.configs.get(name) or cluster.find("ConfigMap", name))
    message = told.message if live else f"It does not exist yet. {told.message}"
    identity = {"name": resource.name, "namespace": cluster.namespace}
    return identity | {"effect": told.effect, "message": message, "differences": differences}


def _with_defaults(document: Json, spec: Json) -> Json:
    try:
        return parse(document | {"spec": spec}).spec.as_json()
    except InvalidSpec:
        raise click.ClickException(
            "This program does not understand the live spec. Use the operator's version."
        ) from None


def _described(found: list[changes.Difference], config_map: ConfigMaps) -> list[Json]:
    """A copy of a ConfigMap has a hash for a name, so its lines are compared too."""
    described = []
    for difference in found:
        before, after = (
            _HIDDEN if value and is_secret(difference.part, value) else value
            for value in (difference.before, difference.after)
        )
        described.append(asdict(replace(difference, before=before, after=after)))
        if difference.names_config_maps:
            old, new = (_text(config_map(name) if name else None) for name in (difference.before, difference.after))
            lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
            described[-1]["lines"] = [line[0] + _HIDDEN if is_secret("", line[1:]) else line for line in lines]
    return described


def _text(config_map: Json | None) -> list[str]:
    return [line for _, text in sorted((config_map or {}).get("data", {}).items()) for line in str(text).splitlines()]


def _lines(result: Json) -> Iterator[str]:
    effect = f"{result['effect']}. " if "effect" in result else ""
    yield plain(f"{result['namespace']}/{result['name']}: {effect}{result['message']}")
    differences = result["differences"]
    if not differences:
        yield from () if effect else ["Their pods are the same."]
        return
    rows = [(item["part"], f"{_shown(item, 'before')} → {_shown(item, 'after')}") for item in differences]
    for item, row in zip(differences, table(rows).splitlines(), strict=True):
        yield f"  {row}"
        yield from (f"    {printable(line)}" for line in item.get("lines", []))


def _shown(difference: Json, side: str) -> str:
    blank = "(empty)" if difference["part"].startswith("env ") else "(set)"
    return "(none)" if difference[side] is None else difference[side] or blank
