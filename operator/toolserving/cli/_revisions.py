"""Finds the revision that a user means by a hash, the start of one, or a vLLM version, and its stored pod."""

from collections.abc import Iterable

import click

from toolserving.api import names
from toolserving.api.status import Entry, Revision, Status
from toolserving.cli import BadInput
from toolserving.cli._cluster import Cluster, Serving
from toolserving.cli._terminal import plain
from toolserving.rollout.wording import title
from toolserving.workloads import workload


def known(status: Status) -> list[Revision]:
    return [found for found in (status.candidate, status.stable, *status.previous, *status.quarantine) if found]


def choose(wanted: str, among: Iterable[Revision | Entry | None], role: str) -> str:
    """The whole hash. `among` is newest first, and of several revisions on one version the newest is meant."""
    versions = {found.revision: found.version for found in among if found and found.revision}
    on_version = [revision for revision, version in versions.items() if version == wanted.removeprefix("v")]
    matches = on_version[:1] or [revision for revision in versions if wanted and revision.startswith(wanted)]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{revision} (vLLM {versions[revision]})" for revision in matches or versions)
    if matches:
        raise BadInput(plain(f"{wanted!r} is the start of several revisions: {listed}."))
    raise BadInput(plain(f"{wanted!r} is not {role}. " + (f"Choose from: {listed}." if listed else "There is none.")))


def blueprint_of(cluster: Cluster, serving: Serving, revision: Revision) -> workload.Blueprint:
    labels = f"{names.NAME}={serving.name},{names.ROLE}=revision,{names.REVISION}={revision.revision}"
    for record in cluster.connection.items(cluster.path("/api/v1", "configmaps"), labelSelector=labels):
        if blueprint := workload.from_record(record):
            return blueprint
    change = f" Its change was: {revision.change}." if revision.change else ""
    raise click.ClickException(plain(f"The pod of {title(revision)} is no longer stored.{change}"))
