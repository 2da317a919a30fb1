"""One request in the forms of the three APIs. Cases are kept in chat form, and put into another when they are sent."""

from collections.abc import Sequence
from typing import Any

from toolserving.bench.wire.forms import messages, responses
from toolserving.bench.wire.forms.chat import Body, Unsendable, as_message
from toolserving.judge.apis import Api
from toolserving.judge.reply import Reply

__all__ = ["Unsendable", "as_message", "continued", "extended", "from_chat", "settings", "to_chat"]

# Chat's name for a setting, and each API's. One that an API lacks is left out.
_COMMON = {
    key: key for key in ("model", "stream", "temperature", "top_p", "top_k", "chat_template_kwargs", "cache_salt")
}
_SETTINGS = {
    "responses": _COMMON
    | {key: key for key in ("seed", "stop", "presence_penalty", "frequency_penalty", "repetition_penalty")}
    | {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"},
    "messages": _COMMON | {"max_tokens": "max_tokens", "max_completion_tokens": "max_tokens"},
}


def settings(api: Api, body: Body) -> Body:
    """A chat request's model, sampling and streaming, by another API's names."""
    return {theirs: body[ours] for ours, theirs in _SETTINGS[api].items() if body.get(ours) is not None}


def from_chat(api: Api, body: Body) -> Body:
    """Raises Unsendable if the API has no way to say it."""
    if api == "chat":
        return body
    try:
        return (responses.from_chat if api == "responses" else messages.from_chat)(body) | settings(api, body)
    except (LookupError, TypeError, AttributeError):
        raise Unsendable("a message is in no shape that can be translated") from None


def to_chat(api: Api, body: Body) -> Body:
    """What a request on this API says, as far as a chat request can. Raises ValueError if it is not one."""
    if api == "chat":
        return body
    shared = {
        ours: body[key] for ours, key in _SETTINGS[api].items() if key in body and ours != "max_completion_tokens"
    }
    try:
        return (responses.to_chat if api == "responses" else messages.to_chat)(body) | shared
    except KeyError as error:
        raise ValueError(f"this is not a request of the `{api}` API: {error} is missing") from None
    except (TypeError, AttributeError):
        raise ValueError(f"this is not a request of the `{api}` API: a field has the wrong type") from None


def continued(api: Api, body: Body, reply: Reply, after: Sequence[dict[str, Any]]) -> Body:
    """`body` is in the API's own form, and the messages that come `after` the reply are in chat form."""
    return (responses.continued if api == "responses" else messages.continued)(body, reply, after)


def extended(api: Api, body: Body, after: Sequence[dict[str, Any]]) -> Body:
    """As `continued`, where the reply too is among the messages in chat form."""
    return (responses.extended if api == "responses" else messages.extended)(body, after)
