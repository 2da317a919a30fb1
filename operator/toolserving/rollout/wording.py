"""How messages name things."""

from toolserving.api.resource import ToolServing
from toolserving.api.status import Revision


def title(revision: Revision) -> str:
    return f"revision {revision.revision} (vLLM {revision.version})"


def kubectl(resource: ToolServing, words: str) -> str:
    """A command that can be pasted as it is."""
    namespace = resource.metadata.namespace
    return f"kubectl {words}" + ("" if namespace == "default" else f" -n {namespace}")


def one_line(text: str, limit: int = 1000) -> str:
    """Makes text from a pod, a model or a user fit for a status."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def sentence(text: str) -> str:
    """Ends words that are another's, so that ours do not run on from them."""
    text = text.rstrip(" \n,;:")
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
