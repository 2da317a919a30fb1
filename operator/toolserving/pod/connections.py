"""Makes vLLM close each connection after its reply.

A Service routes connections, not requests. A client that keeps one open, as the OpenAI SDKs do, would stay with an old
pod through a promotion or a rollback, and vLLM answers such a client with HTTP 500 once it has had SIGTERM. It has no
flag for this.
"""

from collections.abc import Awaitable, Callable
from typing import Any


class CloseAfterReply:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def closing(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        await self.app(scope, receive, closing)
