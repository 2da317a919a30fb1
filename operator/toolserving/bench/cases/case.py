"""A case is a request, and what is expected of its reply. A line of a suite is one case, or an episode of several."""

import hashlib
import json
from typing import Any

import msgspec

from toolserving.bench.cases.episode import SendBack, Step
from toolserving.bench.cases.labels import Expect
from toolserving.bench.cases.schemas import BadSchema, validator
from toolserving.bench.errors import InputError
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS, Api
from toolserving.judge.text import one_line

SAMPLING_KEYS = frozenset(
    {"temperature", "top_p", "top_k", "min_p", "seed", "max_tokens", "max_completion_tokens"}
    | {"presence_penalty", "frequency_penalty", "repetition_penalty"}
)
_NOT_IDENTITY = SAMPLING_KEYS | {"model", "stream_options", "max_output_tokens"}
_EPISODE_KEYS = {"then", "send_back"}


class _Episode(msgspec.Struct):
    then: list[Step]
    send_back: SendBack = SendBack()


class Case(msgspec.Struct, frozen=True):
    body: dict[str, Any]
    """A chat-completions request, without `id` and `expect`."""
    key: str
    """What pairs a case across runs: a hash of its request, whatever the model, the sampling and the label."""
    expect: Expect = Expect()
    id: str | None = None
    index: int = 1
    """K2VV's `data_index`: the line, counted on through every file of the run."""
    origin: str = ""
    builtin: bool = False
    api: Api = "chat"
    """Where it is sent. Its `body` is in chat form all the same."""
    native: dict[str, Any] | None = None
    """The request as it was written, if that was in another API's form."""
    step: Step | None = None
    """What leads to this case from the one before it, in an episode. Its `body` then has the opening messages only."""
    send_back: SendBack = SendBack()

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        """Each tool's parameters schema, by name."""
        functions = (tool["function"] for tool in self.body.get("tools") or ())
        return {function["name"]: function.get("parameters") or {} for function in functions}

    @property
    def named_tool(self) -> str | None:
        match self.body.get("tool_choice"):
            case {"function": {"name": str(name)}}:
                return name
        return None

    @property
    def wants_call(self) -> bool | None:
        """By its label, or else by its `tool_choice`; None when the model is free to choose."""
        if self.expect.calls is not None:
            return bool(self.expect.calls)
        if self.named_tool or self.body.get("tool_choice") == "required":
            return True
        return False if self.body.get("tool_choice") == "none" else None

    @property
    def label_key(self) -> str:
        expect = self.expect
        if expect.calls is None:
            return ""
        answer = [[expect.text, expect.json]] if expect.text or expect.json else []
        return fingerprint([*msgspec.to_builtins(expect.calls), *answer], 6)


def fingerprint(value: Any, digits: int) -> str:
    """Stored in baselines, so it is built on the standard library's encoding, which does not change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:digits]


def parse_line(line: Any, origin: str = "case", index: int = 1, *, builtin: bool = False) -> list[Case]:
    """A suite line as its cases: one, or one for each step of an episode."""
    if not isinstance(line, dict) or not line.keys() & _EPISODE_KEYS:
        return [parse_case(line, origin, index, builtin=builtin)]
    opening = {key: value for key, value in line.items() if key not in _EPISODE_KEYS}
    cases = [first := parse_case(opening, origin, index, builtin=builtin)]
    try:
        episode = msgspec.convert({key: line[key] for key in _EPISODE_KEYS & line.keys()}, _Episode)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: not an episode: {one_line(str(error), 500)}") from None
    for at, step in enumerate(episode.then):
        try:
            cases.append(_next_case(cases[-1], step, f"{first.id or f'#{index}'}/{at + 2}", episode.send_back))
        except ValueError as error:
            raise InputError(f"{origin}: then[{at}]: {one_line(str(error), 500)}") from None
    return cases


def _next_case(before: Case, step: Step, name: str, send_back: SendBack) -> Case:
    if before.expect.calls is None or before.expect.probe or step.expect.probe:
        raise ValueError("every step of an episode but the last needs a label, and none can be a probe")
    if len(step.results) != (calls := len(before.expect.calls)):
        raise ValueError(f"`results` must hold one result for each call of the step before, which has {calls}")
    if not step.results and step.user is None:
        raise ValueError("a step after an answer in text needs `user`")
    if not all("type" in part for result in step.results if isinstance(result, list) for part in result):
        raise ValueError("a result that is a list must be a list of content parts; give other lists as text")
    if step.tool_choice and before.native:
        raise ValueError("only a chat episode can change its `tool_choice`")
    try:
        forms.from_chat(before.api, step.as_request())
    except forms.Unsendable as error:
        raise ValueError(f"give `results` as chat completions take them: {error}") from None
    case = msgspec.structs.replace(
        before,
        body=before.body | ({"tool_choice": step.tool_choice} if step.tool_choice else {}),
        key=fingerprint([before.key, step.results, step.user, step.tool_choice, msgspec.to_builtins(send_back)], 16),
        expect=step.expect,
        id=name,
        step=step,
        send_back=send_back,
    )
    _check_names(case)
    return case


def parse_case(line: Any, origin: str = "case", index: int = 1, *, builtin: bool = False) -> Case:
    """A suite line, or a line of an OpenAI batch file, as a case."""
    try:
        if not isinstance(line, dict):
            raise ValueError(f"a case must be an object with `messages`, not {one_line(json.dumps(line), 40)}")
        body = dict(line)
        if "messages" not in line and isinstance(line.get("body"), dict):
            body = {"id": line.get("custom_id"), "expect": line.get("expect"), **line["body"]}
        name = body.pop("id", None)
        try:
            label = body.pop("expect", None)
            expect = Expect() if label is None else msgspec.convert(label, Expect)
        except msgspec.ValidationError as error:
            raise ValueError(f"`expect` is not a label: {error}") from None
        api = body.pop("api", None) or "chat"
        if not isinstance(api, str) or api not in APIS:
            raise ValueError(f"`api` must be one of {', '.join(APIS)}")
        native = None if api == "chat" else body
        body = forms.to_chat(api, body)
        body["messages"] = _messages(body)
        _check_options(body)
        _check_tools(body.get("tools"))
        identity = {field: value for field, value in (native or body).items() if field not in _NOT_IDENTITY}
        key = fingerprint([api, identity] if native else identity, 16)
        case = Case(body, key, expect, None if name is None else str(name), index, origin, builtin, api, native)
        _check_names(case)
    except ValueError as error:
        raise InputError(f"{origin}: {one_line(str(error), 500)}") from None
    return case


def _messages(body: dict[str, Any]) -> list[dict[str, Any]]:
    messages = body.get("messages")
    if messages is None and "data_index" in body:
        raise ValueError("this is a result file, not a suite; give it to --baseline")
    if not isinstance(messages, list) or not messages:
        raise ValueError("a case needs `messages`, a list that is not empty")
    for at, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise ValueError(f"messages[{at}] must be an object with a `role`")
    return [{**message, "role": "system"} if message["role"] == "_input" else message for message in messages]


def _check_options(body: dict[str, Any]) -> None:
    if not isinstance(body.get("stream"), bool | None):
        raise ValueError("`stream` must be true or false")
    if body.get("n") not in (None, 1):
        raise ValueError("`n` must be 1: one reply is judged for each case")
    if "functions" in body:
        raise ValueError("`functions` is the retired form; give `tools`")


def _check_tools(tools: Any) -> None:
    if not isinstance(tools, list | None):
        raise ValueError("`tools` must be a list")
    schemas: dict[str, Any] = {}
    for at, tool in enumerate(tools or ()):
        match tool:
            case {"function": {"name": str(name)} as function} if name:
                schema = function.get("parameters")
            case _:
                raise ValueError(f'tools[{at}] must be {{"type": "function", "function": {{"name": …}}}}')
        if schemas.setdefault(name, schema) != schema:
            raise ValueError(f"two different tools are named {name}")
        if not isinstance(schema, dict | None):
            raise ValueError(f"the parameters of {name} must be a JSON Schema object")
        _check_schema(schema or {}, f"the parameters of {name} are")


def _check_names(case: Case) -> None:
    tools = case.tools
    if case.named_tool and case.named_tool not in tools:
        raise ValueError(f"`tool_choice` names {case.named_tool}, which is not among the tools")
    if case.expect.probe and not tools:
        raise ValueError("a probe needs `tools`")
    for call in case.expect.calls or ():
        if call.name not in tools:
            raise ValueError(f"`expect` names {call.name}, which is not among the tools")
        if call.schema is not None:
            _check_schema(call.schema, f"the schema that `expect` gives for {call.name} is")


def _check_schema(schema: dict[str, Any], subject: str) -> None:
    try:
        validator(schema)
    except BadSchema as error:
        raise ValueError(f"{subject} not a valid JSON Schema: {error}") from None
