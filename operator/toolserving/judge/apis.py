"""The three APIs on which agents call tools, and how each is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

from . import chat, messages, responses
from .reply import Reply, read_json
from .request import Api, Asked
from .stream import Stream

__all__ = ["APIS", "Api", "Reader"]


class Reader(NamedTuple):
    path: str
    """Below `/v1`."""
    read_request: Callable[[dict[str, Any]], Asked]
    read_response: Callable[[Any], Reply]
    stream: type[Stream]

    def read_body(self, body: bytes) -> Reply:
        """A reply that was not streamed."""
        return read_json(body, self.read_response)


APIS: dict[Api, Reader] = {
    "chat": Reader("/chat/completions", chat.read_request, chat.read_completion, chat.Stream),
    "responses": Reader("/responses", responses.read_request, responses.read_response, responses.Stream),
    "messages": Reader("/messages", messages.read_request, messages.read_response, messages.Stream),
}
