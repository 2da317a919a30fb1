"""Finds the revision that a user means by a hash, the start of one, or a vLLM version."""

from collections.abc import Iterable

from toolserving.api.status import Entry, Revision, Status
from toolserving.cli import BadInput
from toolserving.cli._terminal import plain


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
