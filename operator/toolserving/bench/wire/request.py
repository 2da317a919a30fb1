"""What is sent for a case."""

import hashlib
import json
import sys
from collections.abc import Sequence
from typing import Any

import msgspec

from toolserving.bench.cases.case import SAMPLING_KEYS, Case, fingerprint
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS, Api
from toolserving.judge.reply import Reply
from toolserving.judge.request import Asked

# These choose a route or tag a request, and leave the model's answer alone.
_NOT_SAMPLING = frozenset({"provider", "user", "metadata", "model", "stream_options"})


class Request(msgspec.Struct, frozen=True):
    body: dict[str, Any]
    """In chat form, whatever the API."""
    extra_body: dict[str, Any] = {}
    """Kept apart, as in K2VV's results. On the wire it replaces the body's keys."""
    api: Api = "chat"
    native: dict[str, Any] | None = None
    """The body in its API's own form, where that says more than the chat form does."""

    @property
    def sent(self) -> dict[str, Any]:
        if self.api == "chat":
            return self.body | self.extra_body
        settings = forms.settings(self.api, self.body | self.extra_body)
        extra = {key: value for key, value in self.extra_body.items() if key not in SAMPLING_KEYS}
        return (self.native or forms.from_chat(self.api, self.body)) | settings | extra

    @property
    def asked(self) -> Asked:
        return APIS[self.api].read_request(self.sent)

    @property
    def max_tokens(self) -> int | None:
        return self.asked.max_tokens

    def continued(self, reply: Reply, messages: Sequence[dict[str, Any]]) -> "Request":
        """The next request: the reply goes back as clients send it, and then these messages, given in chat form."""
        plain = [{key: value for key, value in message.items() if key != "is_error"} for message in messages]
        body = self.body | {"messages": [*self.body["messages"], forms.as_message(reply), *plain]}
        if self.api == "chat":
            return Request(body, self.extra_body)
        native = forms.continued(self.api, self.native or forms.from_chat(self.api, self.body), reply, messages)
        return Request(body, self.extra_body, self.api, native)

    def extended(self, messages: Sequence[dict[str, Any]]) -> "Request":
        """The same request on the same API, with these further messages, given in chat form."""
        body = self.body | {"messages": [*self.body["messages"], *messages]}
        return Request(body, self.extra_body, self.api, self.native and forms.extended(self.api, self.native, messages))

    @property
    def hash(self) -> str:
        """The same as K2VV's, so that either tool can resume the other's results."""
        text = json.dumps(
            self.body if self.api == "chat" else [self.api, self.native, self.body], sort_keys=True, ensure_ascii=False
        )
        return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()

    @property
    def sampling(self) -> str:
        """The settings that two runs must share to be compared, such as `max_tokens=8192 temperature=0`."""
        sent = self.body | self.extra_body
        named = {key: sent[key] for key in sorted(SAMPLING_KEYS & sent.keys()) if sent[key] is not None}
        parts = [f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in named.items()]
        if rest := {key: self.extra_body[key] for key in self.extra_body.keys() - SAMPLING_KEYS - _NOT_SAMPLING}:
            parts.append(f"extra_body=#{fingerprint(rest, 6)}")
        return sys.intern(" ".join(parts))


class Sampling(msgspec.Struct, frozen=True):
    """What the user sets for every case."""

    temperature: float | None = None
    max_tokens: int | None = None
    extra_body: dict[str, Any] = {}

    def request(self, case: Case, model: str) -> Request:
        body = case.body | {"model": model}
        if self.temperature is not None:
            body["temperature"] = self.temperature
        if self.max_tokens is not None:
            body["max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"] = self.max_tokens
        if self.extra_body.get("stream", body.get("stream")):
            options = body.get("stream_options")
            body["stream_options"] = {"include_usage": True} | (options if isinstance(options, dict) else {})
        elif "stream" in self.extra_body:
            # vLLM refuses these on a request that is not streamed.
            body.pop("stream_options", None)
        return Request(body, self.extra_body, case.api, case.native)
