"""An image's name, and the vLLM version that it stands for."""

import re
from dataclasses import dataclass
from typing import Self

from toolserving.engine import releases
from toolserving.engine.image import reference
from toolserving.engine.versions import is_newer
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport

_VERSION_IN_TAG = re.compile(r"v?(\d+\.\d+\.\d+(\.\d+|rc\d+|\.post\d+)?)(?![\d.])")

# Directly under a registry's host it is a mirror's. Under another owner, as in `lmcache/vllm-openai`, it is theirs.
_OFFICIAL = re.compile(r"(^|/)vllm/vllm(-openai[^/]*)?$|^([^/]*[.:][^/]*/)?vllm-openai[^/]*$")


@dataclass(frozen=True)
class Image:
    repository: str
    tag: str | None
    digest: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*reference(text.strip()))

    @property
    def is_official(self) -> bool:
        """Built by vLLM's makers, or mirrored from them, so that each release has the tag `v<version>`."""
        return _OFFICIAL.search(self.repository) is not None

    @property
    def version(self) -> str | None:
        """Vendors and teams number their own images too, so a tag counts only where it can be vLLM's version."""
        found = _VERSION_IN_TAG.match(self.tag or "")
        if not found or self.is_official:
            return found[1] if found else None
        series = {version.partition(".")[0] for version in releases.table()}
        is_known = found[1].partition(".")[0] in series and not is_newer(_oldest(), found[1])
        return found[1] if "vllm" in self.repository and is_known else None


def _oldest() -> str:
    return next(iter(releases.table()))


def carry_image(draft: Draft, version: str | None) -> None:
    image = Image.parse(draft.engine.image)
    version = version or image.version
    if not version:
        # A LeaderWorkerSet's leaders belong to a StatefulSet of its name.
        kind = "deployment" if draft.deployment.kind == "Deployment" else "statefulset"
        pods = f"{kind}/{draft.deployment.metadata.name}"
        raise CannotImport(
            f"The image {draft.engine.image} does not tell its vLLM version. Give it with --version. "
            f"The running server tells it: {draft.kubectl(f'exec {pods}')} "
            f"-c {draft.engine.name} -- vllm --version"
        )
    tag, digest = image.tag or "latest", image.digest
    if image.version and image.version != version:
        tag, digest = tag.replace(image.version, version, 1), None
        draft.note(Kind.CHANGED, f"vLLM goes from {image.version} to {version}.")
    elif image.is_official and tag == "latest":
        tag = f"v{version}"
        if not digest:
            draft.note(Kind.CHANGED, f"The tag `latest` becomes {tag}.")
    if is_newer(_oldest(), version):
        draft.note(Kind.TODO, f"The operator knows no vLLM before {_oldest()}. Import again with a newer --version.")
    draft.put("engine.version", version)
    if image.repository.removeprefix("docker.io/") != "vllm/vllm-openai":
        draft.put("engine.image", image.repository)
    if tag != f"v{version}":
        draft.put("engine.tag", tag)
    if digest:
        draft.put("engine.digest", digest)
