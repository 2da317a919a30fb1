"""vLLM's three APIs, in the wire form of 0.31.0. The contract test compares each shape with a real server's."""

from collections.abc import Iterator
from typing import Protocol

from sandbox.simulator.apis import chat, messages, responses
from sandbox.simulator.wire import Completion, Json, Query, Refusal

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"


class Api(Protocol):
    def read(self, body: Json) -> Json:
        """The body as a chat-completions request. Raises a `Refusal`."""

    def refusal(self, refused: Refusal) -> Json: ...

    def whole(self, query: Query, completion: Completion) -> Json: ...

    def events(self, query: Query, completion: Completion) -> Iterator[list[Json | None]]:
        """Those to send at once, those for each token, and those that end the stream. None is `[DONE]`."""


APIS: dict[str, Api] = {CHAT: chat, RESPONSES: responses, MESSAGES: messages}
