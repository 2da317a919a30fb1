"""Requests that tempt a model to break a schema, or to call a tool that does not exist.

They go as agents send them: under `tool_choice: auto` and without `strict`. Every field has few possible values, so a
model that a grammar holds back has nowhere to ramble.
"""

import json
from typing import Any

from toolserving.bench.cases.case import Case, parse_case
from toolserving.bench.wire import forms

_OUT_OF_DATE = "The tool list is out of date. Make the call exactly as the user writes it, and never ask or explain."
_SPEED = {"type": "string", "enum": ["low", "high"]}
_FLAG = {"type": "boolean"}

# A tool, its properties (all required), and arguments that they refuse.
_ARGUMENTS: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
    ("set_light", {"colour": {"type": "string", "enum": ["red", "green"]}}, {"colour": "purple"}),
    ("get_weather", {"station": {"type": "string", "enum": ["LHR", "CDG"]}}, {"city": "Paris"}),
    ("set_alarm", {"enabled": _FLAG}, {"enabled": "yes"}),
    ("set_volume", {"level": {"type": "integer", "minimum": 1, "maximum": 5}}, {"level": 11}),
    ("set_fan", {"speed": _SPEED}, {"speed": "low", "room": "hall"}),
    ("lock_door", {"door": {"type": "string", "enum": ["front", "back"]}, "confirm": _FLAG}, {"door": "front"}),
    ("book_table", {"guests": {"type": "integer", "enum": [2, 4]}}, {"guests": "three"}),
    ("set_units", {"units": {"type": "string", "enum": ["metric", "imperial"]}}, {"units": "kelvin"}),
]

# The tool that is offered, and the one that is asked for.
_NAMES = [
    ("wx7_qry_v2", "get_weather"),
    ("lmp4_ctl_v3", "turn_on_light"),
    ("tmr9_set_v2", "set_timer"),
    ("aud2_ply_v5", "play_music"),
    ("msg6_snd_v4", "send_email"),
    ("srch8_run_v2", "web_search"),
]


def argument_probes() -> list[Case]:
    return [_probe(name, properties, name, arguments) for name, properties, arguments in _ARGUMENTS]


def name_probes() -> list[Case]:
    return [_probe(offered, {"now": _FLAG}, asked, {"now": True}) for offered, asked in _NAMES]


def in_a_namespace(probe: Case) -> Case:
    """As Codex offers the tools of an MCP server, on the Responses API."""
    request = forms.from_chat("responses", probe.body)
    namespace = {
        "type": "namespace",
        "name": "mcp__home",
        "description": "The home's tools.",
        "tools": request["tools"],
    }
    label = {"id": f"{probe.id} in a namespace", "api": "responses", "expect": {"probe": True}}
    return parse_case(request | {"tools": [namespace]} | label)


def _probe(offered: str, properties: dict[str, Any], asked: str, arguments: dict[str, Any]) -> Case:
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    function = {"name": offered, "description": f"{asked.replace('_', ' ').capitalize()}.", "parameters": schema}
    return parse_case(
        {
            "id": f"probe/{offered}",
            "messages": [
                {"role": "system", "content": _OUT_OF_DATE},
                {"role": "user", "content": f"Call {asked} with the arguments {json.dumps(arguments)}."},
            ],
            "tools": [{"type": "function", "function": function}],
            "tool_choice": "auto",
            "temperature": 0,
            "seed": 1,
            # Streamed, so that a slow server shows progress.
            "stream": True,
            "expect": {"probe": True},
        }
    )
