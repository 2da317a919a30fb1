"""What can be wrong with a reply, grouped by the check that counts it."""

from typing import Literal, get_args

import msgspec

SchemaKind = Literal["unknown_tool", "invalid_json", "schema_violation"]
IntegrityKind = Literal[
    "leaked_markup",
    "truncated",
    "bad_stream",
    "bad_finish_reason",
    "bad_call_id",
    "request_failed",
    "empty_reply",
    "leaked_reasoning",
    "stalled_stream",
]
TriggerKind = Literal["missed_call", "unwanted_call"]
CorrectnessKind = Literal["wrong_tool", "wrong_arguments", "wrong_text"]
Kind = SchemaKind | IntegrityKind | TriggerKind | CorrectnessKind

SCHEMA = frozenset[str](get_args(SchemaKind))
INTEGRITY = frozenset[str](get_args(IntegrityKind))
TRIGGER = frozenset[str](get_args(TriggerKind))
CORRECTNESS = frozenset[str](get_args(CorrectnessKind))


class Rename(msgspec.Struct, frozen=True, omit_defaults=True):
    """The model wrote `used` where it seems to have meant `declared`."""

    declared: str
    used: str
    tool: str | None = None
    """The tool whose argument this is; None when the names are those of a tool."""


class Fault(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Kind
    detail: str
    unenforced: str | None = None
    """Why no strict level could have prevented this violation."""
    rename: Rename | None = None
    minor: bool = False
    """It breaks the API's rules, and yet clients can run the call. The gate only asks that it is not new."""
