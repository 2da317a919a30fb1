"""Bounds on what is judged, each far above real use."""

from typing import Any

MIB = 1024 * 1024

REPLY_SIZE = 64 * MIB
"""One reply on the wire. vLLM streams about 250 bytes a token."""

NESTING = 128


def too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(NESTING):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)
