"""How each family writes its tool calls, as its chat template writes them into a conversation."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]
    number: int
    """How many calls the conversation holds before this one."""


Markup = Callable[[Sequence[Call]], str]

MINIMAX = "]<]minimax[>["


def hermes(calls: Sequence[Call]) -> str:
    objects = (_json({"name": call.name, "arguments": call.arguments}) for call in calls)
    return "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in objects)


def qwen_xml(calls: Sequence[Call], *, pythonic: bool = False) -> str:
    """The templates write `True` and `None`, as Python does, unless these are inside a list or an object."""

    def parameter(key: str, value: Any) -> str:
        text = str(value) if pythonic and not isinstance(value, dict | list) else _bare(value)
        return f"<parameter={key}>\n{text}\n</parameter>\n"

    return "\n".join(
        f"<tool_call>\n<function={call.name}>\n{_each(parameter, call.arguments)}</function>\n</tool_call>"
        for call in calls
    )


def glm(calls: Sequence[Call], *, gap: str = "") -> str:
    def argument(key: str, value: Any) -> str:
        return f"<arg_key>{key}</arg_key>{gap}<arg_value>{_bare(value)}</arg_value>{gap}"

    return "".join(f"{gap}<tool_call>{call.name}{gap}{_each(argument, call.arguments)}</tool_call>" for call in calls)


def kimi_k2(calls: Sequence[Call]) -> str:
    written = (
        f"<|tool_call_begin|>functions.{call.name}:{call.number}"
        f"<|tool_call_argument_begin|>{_json(call.arguments)}<|tool_call_end|>"
        for call in calls
    )
    return f"<|tool_calls_section_begin|>{''.join(written)}<|tool_calls_section_end|>"


def kimi_k3(calls: Sequence[Call]) -> str:
    types = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}

    def element(name: str, content: str, attributes: str = "") -> str:
        return f"<|open|>{name}{attributes}<|sep|>{content}<|close|>{name}<|sep|>"

    def argument(key: str, value: Any) -> str:
        return element("argument", _bare(value), f' key="{key}" type="{types.get(type(value), "null")}"')

    written = (
        element("call", _each(argument, call.arguments), f' tool="{call.name}" index="{index}"')
        for index, call in enumerate(calls, 1)
    )
    return element("tools", "".join(written)) + "<|close|>message<|sep|>"


def deepseek_v3(calls: Sequence[Call]) -> str:
    written = (f"function<｜tool▁sep｜>{call.name}\n```json\n{_json(call.arguments)}\n```" for call in calls)
    return _deepseek_section("\n".join(f"<｜tool▁call▁begin｜>{text}<｜tool▁call▁end｜>" for text in written))


def deepseek_v31(calls: Sequence[Call]) -> str:
    written = (f"{call.name}<｜tool▁sep｜>{_json(call.arguments)}" for call in calls)
    return _deepseek_section("".join(f"<｜tool▁call▁begin｜>{text}<｜tool▁call▁end｜>" for text in written))


def dsml(calls: Sequence[Call], *, section: str, mark: str = "｜DSML｜") -> str:
    def parameter(key: str, value: Any) -> str:
        is_string = _json(isinstance(value, str))
        return f'<{mark}parameter name="{key}" string="{is_string}">{_bare(value)}</{mark}parameter>\n'

    written = (
        f'<{mark}invoke name="{call.name}">\n{_each(parameter, call.arguments) or chr(10)}</{mark}invoke>\n'
        for call in calls
    )
    return f"\n\n<{mark}{section}>\n{''.join(written)}</{mark}{section}>"


def harmony(calls: Sequence[Call]) -> str:
    """A reply ends with its first call."""
    return f"<|channel|>commentary to=functions.{calls[0].name} <|constrain|>json<|message|>{_json(calls[0].arguments)}"


def llama_json(calls: Sequence[Call], *, typed: bool = False) -> str:
    opening = {"type": "function"} if typed else {}
    return "; ".join(_json(opening | {"name": call.name, "parameters": call.arguments}) for call in calls)


def pythonic(calls: Sequence[Call]) -> str:
    written = (
        f"{call.name}({', '.join(f'{key}={value!r}' for key, value in call.arguments.items())})" for call in calls
    )
    return f"[{', '.join(written)}]"


def mistral(calls: Sequence[Call]) -> str:
    return "".join(f"[TOOL_CALLS]{call.name}[ARGS]{_json(call.arguments)}" for call in calls)


def mistral_list(calls: Sequence[Call], *, opening: str = "[TOOL_CALLS]") -> str:
    return opening + _json([{"name": call.name, "arguments": call.arguments} for call in calls])


def minimax_m2(calls: Sequence[Call]) -> str:
    def parameter(key: str, value: Any) -> str:
        return f'<parameter name="{key}">{_bare(value)}</parameter>\n'

    written = (f'<invoke name="{call.name}">\n{_each(parameter, call.arguments)}</invoke>\n' for call in calls)
    return f"\n<minimax:tool_call>\n{''.join(written)}</minimax:tool_call>"


def minimax_m3(calls: Sequence[Call]) -> str:
    def element(name: str, value: Any) -> str:
        if isinstance(value, list):
            content = "".join(element("item", item) for item in value)
        else:
            content = _each(element, value) if isinstance(value, dict) else _bare(value)
        return f"{MINIMAX}<{name}>{content}{MINIMAX}</{name}>"

    written = (
        f'{MINIMAX}<invoke name="{call.name}">{_each(element, call.arguments)}{MINIMAX}</invoke>\n' for call in calls
    )
    return f"{MINIMAX}<tool_call>\n{''.join(written)}{MINIMAX}</tool_call>"


def json_list(calls: Sequence[Call]) -> str:
    """What vLLM forces under `tool_choice: required`, for a parser that has no grammar of its own."""
    return _json([{"name": call.name, "parameters": call.arguments} for call in calls])


def json_arguments(calls: Sequence[Call]) -> str:
    """What it forces for a named tool."""
    return _json(calls[0].arguments)


def _deepseek_section(calls: str) -> str:
    return f"<｜tool▁calls▁begin｜>{calls}<｜tool▁calls▁end｜>"


def _each(write: Callable[[str, Any], str], arguments: dict[str, Any]) -> str:
    return "".join(write(key, value) for key, value in arguments.items())


def _bare(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
