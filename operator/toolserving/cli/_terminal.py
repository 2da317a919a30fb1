"""Text for a terminal. Status holds words from models and users, so every cell passes through `plain`."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import click

from toolserving.judge.text import printable


def plain(text: str) -> str:
    return printable(" ".join(text.split()))


def table(rows: Iterable[Sequence[str]]) -> str:
    """Columns as kubectl prints them: one line a row, never wrapped or cut, so that grep works."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def span(seconds: float) -> str:
    """The two largest units: `45s`, `3m20s`, `2d4h`."""
    left = max(0, int(seconds))
    parts: list[str] = []
    for unit, size in ("d", 86400), ("h", 3600), ("m", 60), ("s", 1):
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"


def moment(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
