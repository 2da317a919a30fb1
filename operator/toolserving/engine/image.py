"""How an image is named, and what we know of vLLM's official CUDA image."""

from typing import NamedTuple

#: The image holds vLLM's `examples/` folder, and so its chat templates.
EXAMPLES = "/vllm-workspace/examples"


class Reference(NamedTuple):
    repository: str
    tag: str | None
    digest: str | None


def reference(image: str) -> Reference:
    """Splits `repository:tag@digest`. A colon before the last slash starts a registry's port."""
    name, _, digest = image.partition("@")
    repository, colon, tag = name.rpartition(":")
    is_tagged = colon and "/" not in tag
    return Reference(repository if is_tagged else name, tag if is_tagged else None, digest or None)


def is_official(image: str) -> bool:
    """A mirror's copy counts."""
    return image.split("/")[-2:] == ["vllm", "vllm-openai"]
