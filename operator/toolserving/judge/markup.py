"""Finds a call, or thoughts, that reached the client as text.

A marker alone is not enough, since prose may name one: it must be followed by the start of a call.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any

from .request import Asked

_NAME = r"[\w.-]{1,128}"
_GAP = r"\s{0,64}"
_JSON_CALL = rf"""\{{{_GAP}["'](?:name|arguments|parameters|type|function)["']{_GAP}:"""

# A name in a capturing group must be that of an offered tool.
_FAMILIES = {
    "Hermes": rf"<tool_call>{_GAP}\[?{_GAP}{_JSON_CALL}",
    "Qwen": rf"<function={_NAME}>{_GAP}(?:<parameter={_NAME}>|(?=</function>)|\Z)",
    "GLM": rf"<tool_call>{_GAP}(?:{_NAME}{_GAP}<arg_key>|({_NAME}){_GAP}(?=</tool_call>))|</arg_key>{_GAP}<arg_value>",
    "Kimi": rf"<\|tool_call_begin\|>{_GAP}{_NAME}:\d|<\|tool_call_argument_begin\|>{_GAP}\{{"
    rf"|\bfunctions\.{_NAME}:\d{{1,6}}{_GAP}\{{",
    "DeepSeek": rf"<[｜|]tool[▁_]call[▁_]begin[｜|]>{_GAP}{_NAME}{_GAP}<[｜|]tool[▁_]sep[｜|]>"
    r'|<[｜|]{1,2}DSML[｜|]{1,2} ?invoke name="',
    "Gemma": rf"(?:<\|tool_call>|<start_function_call>){_GAP}(?:call)?:{_NAME}{_GAP}[{{(]|\bcall:({_NAME})\{{",
    "gpt-oss": rf"to=functions\.{_NAME}{_GAP}(?:<\|(?:constrain|message|channel)\|>|(?:json|code)?{_GAP}\{{)",
    "Llama": rf"<\|python_(?:tag|start)\|>{_GAP}(?:{_JSON_CALL}|\[?{_NAME}\()|<function={_NAME}>{_GAP}\{{",
    "Mistral": rf"\[TOOL_CALLS\]{_GAP}(?:\[{_GAP}\{{|{_NAME}(?:\[ARGS\]|\[CALL_ID\]|\{{))",
    "MiniMax": rf'<minimax:tool_call>{_GAP}<invoke\b|<invoke name="{_NAME}">{_GAP}<parameter\b'
    rf"|<tool_calls>{_GAP}{_JSON_CALL}",
}
# Each family's markup holds one of these, and most replies hold none.
_HINTS = (
    "tool_call",
    "<function=",
    "</arg_key>",
    "functions.",
    "tool▁call",
    "DSML",
    "<|python_",
    "[TOOL_",
    "<invoke ",
    "call:",
)
# What a parser leaves behind when it takes most of a call.
_REMNANT = (
    r"(?m)^[ \t]{0,8}(?:</?(?:minimax:)?tool_call>|<\|tool_calls?_\w{1,20}\|>|<｜tool▁\w{1,5}▁\w{1,5}｜>"
    r"|<\|tool_call>|<tool_call\|>|</?[｜|]{1,2}DSML[｜|]{1,2} ?\w{1,20}>|\[TOOL_CALLS\]){1,8}[ \t]{0,8}$"
)
# With special tokens dropped, or in Llama's forms, only the name of an offered tool marks a call.
_BARE = (
    rf'\[?{_GAP}\{{{_GAP}(?:"type": ?"function",{_GAP})?"name"{_GAP}:{_GAP}"({_NAME})",{_GAP}"(?:parameters|arguments)"'
    rf'(?!{_GAP}:{_GAP}\{{{_GAP}"type": ?"object")|\[({_NAME})\((?:\w{{1,128}}=|\))|({_NAME})\{{"'
)
_MOST_QUOTES = 200
# Thoughts open a reply. Where the template writes the opening tag, the closing one is all that shows.
_THOUGHTS = re.compile(
    r"\A\s{0,64}(?:<(?:seed:|mm:)?think>|\[THINK\]|◁think▷|<\|channel>thought|<\|channel\|>analysis)"
    r"|</(?:seed:|mm:)?think>|\[/THINK\]|◁/think▷|<channel\|>"
)
_THOUGHT_HINTS = ("think", "THINK", "channel")


def leaked(text: str, asked: Asked) -> str | None:
    """Says whose markup the text holds."""
    text = text.strip()
    prompt = None
    for number, (family, found) in enumerate(_candidates(text)):
        if found.lastindex and found[found.lastindex] not in asked.tools:
            continue
        # Up to the end of the first argument: enough to tell a quotation from a new call to the same tool.
        start = found[0] + re.split(r"[}<`]", text[found.end() : found.end() + 200])[0]
        if number < _MOST_QUOTES:
            if _in_code(text, found.start()) and not any(name in start for name in asked.tools):
                continue
            prompt = prompt or _squeezed(" ".join(_strings(asked.prompt)))
            if _squeezed(start) in prompt:
                continue
        return f"{family} call markup"
    return None


def holds_thoughts(content: str, asked: Asked) -> bool:
    """A tag that the prompt holds may be a quotation."""
    found = any(hint in content for hint in _THOUGHT_HINTS) and _THOUGHTS.search(content)
    if not found or _in_code(content, found.start()):
        return False
    return not any(found[0].strip() in text for text in _strings(asked.prompt))


def _candidates(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    if any(hint in text for hint in _HINTS):
        for family, pattern in _patterns():
            yield from ((family, found) for found in pattern.finditer(text))
    if text and (found := re.match(_BARE, text)):
        yield "bare", found


@functools.cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(family, re.compile(pattern)) for family, pattern in (_FAMILIES | {"stray": _REMNANT}).items()]


def _in_code(text: str, at: int) -> bool:
    """Inside a Markdown fence or span."""
    return text.count("```", 0, at) % 2 == 1 or text.count("`", text.rfind("\n", 0, at) + 1, at) % 2 == 1


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("\\n", "").replace("\\", "")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
