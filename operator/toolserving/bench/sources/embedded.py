"""JSON that is held in a string, as a call's arguments are, and as databases, spans and data sets hold it."""

from typing import Any

from toolserving.bench import limits
from toolserving.bench.cases.json_documents import Limit, read_line
from toolserving.bench.errors import InputError

_LIMIT = Limit(limits.LINE_SIZE, limits.LINE_VALUES)


def decoded(value: Any) -> Any:
    """Other text, and JSON that is past the limits of a suite's line, stay as they are."""
    if not isinstance(value, str):
        return value
    try:
        inner = read_line(value.encode(), "", 1, _LIMIT)
    except InputError:
        return value
    return value if limits.too_deep(inner) else inner
