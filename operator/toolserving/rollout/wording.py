"""How messages name things."""

import re

from toolserving.api.resource import ToolServing
from toolserving.api.status import Revision
from toolserving.judge import text


def title(revision: Revision) -> str:
    return f"revision {revision.revision} (vLLM {revision.version})"


def kubectl(resource: ToolServing, words: str) -> str:
    """A command that can be pasted as it is."""
    namespace = resource.metadata.namespace
    return f"kubectl {words}" + ("" if namespace == "default" else f" -n {namespace}")


def split_advice(message: str) -> tuple[str, str]:
    """A message, and the sentence at its end that gives a command. Nothing may follow that, or it cannot be pasted."""
    advice = re.search(r"(?<=[.!?…] )[A-Z][a-z ]*: kubectl [-\w./= ]+$", message)
    return (message[: advice.start()].rstrip(), advice.group()) if advice else (message, "")


def without_meanwhile(message: str) -> str:
    """A rejection's message says what was serving at the time, which need not be so when it is read."""
    return re.sub(r"; revision \w+ \(vLLM [^)]+\) (keeps serving|is being restored)", "", message, count=1)


def one_line(words: str, limit: int = 1000) -> str:
    """Makes text from a pod, a model or a user fit for a status."""
    return text.one_line(words, limit)


def sentence(words: str) -> str:
    """Ends words that are another's, so that ours do not run on from them."""
    words = words.rstrip(" \n,;:")
    return words if words.endswith((".", "!", "?", "…")) else f"{words}."
