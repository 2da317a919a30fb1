class Renaming:
    """An ASGI middleware that serves the model `small` under the name `alias`."""

    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        async def receiving():
            message = await receive()
            return message | {"body": message.get("body", b"").replace(b'"alias"', b'"small"')}

        async def sending(message):
            await send(message | {"body": message.get("body", b"").replace(b'"small"', b'"alias"')})

        await self.app(scope, receiving, sending)
