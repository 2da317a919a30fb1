"""The middleware. Whatever it cannot read or adapt reaches vLLM unchanged, and gets vLLM's own answer."""

import os
from contextlib import suppress

from ...judge.apis import APIS, Api
from ..asgi import App, Receive, Scope, Send, giving, path_of, read_body, with_header
from ..wiring import ADAPT_VARIABLE
from .empty_arguments import FillingIn
from .reply import Restoring
from .request import adapt, applies

MOST_BODY_SIZE = 64 << 20

_PATHS: dict[str, Api] = {
    **{f"/v1{reader.path}": api for api, reader in APIS.items()},
    # These count or show a prompt, which should be the one that the model gets.
    "/tokenize": "chat",
    "/v1/messages/count_tokens": "messages",
}


def adaptations_on() -> frozenset[str]:
    return frozenset(filter(None, os.environ.get(ADAPT_VARIABLE, "").split(",")))


class AdaptTools:
    def __init__(self, app: App) -> None:
        self.app = app
        self.adaptations = adaptations_on()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api = _PATHS.get(path_of(scope)) if scope.get("method") == "POST" else None
        if api and applies(api, self.adaptations):
            body, again = await read_body(receive, MOST_BODY_SIZE)
            adapted = None
            with suppress(Exception):
                adapted = adapt(api, body, self.adaptations) if body else None
            if adapted:
                # In place, for the middleware around this one may look at what the router adds to the scope.
                scope["headers"] = with_header(scope["headers"], b"content-length", b"%d" % len(adapted.body))
                send = Restoring(send, adapted) if api == "responses" else send
            receive = giving(adapted.body, receive) if adapted else again
        if api == "chat" and "emptyArguments" in self.adaptations:
            send = FillingIn(send)
        await self.app(scope, receive, send)
