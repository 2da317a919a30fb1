"""Guesses which declared name a model meant, when it wrote one that does not exist."""

import difflib
import re
from collections.abc import Collection, Sequence
from typing import Any

from toolserving.bench.cases.case import Case
from toolserving.judge.faults import Rename
from toolserving.judge.text import one_line


def for_tool(used: str, case: Case) -> Rename | None:
    wanted = {call.name for call in case.expect.calls or ()}
    meant = wanted.pop() if len(wanted) == 1 else _nearest(used, case.tools)
    return Rename(meant, one_line(used, 64)) if used and meant else None


def for_argument(tool: str, schema: Any, schema_path: Sequence[str | int], given: Any) -> Rename | None:
    """`schema_path` leads to the keyword that refused the object `given`."""
    try:
        for step in schema_path[:-1]:
            schema = schema[step]
        declared = schema["properties"]
    except (LookupError, TypeError):
        return None
    if not isinstance(given, dict):
        return None
    strangers = [key for key in given if key not in declared][:16]
    absent = [key for key in declared if key not in given]
    required = [key for key in absent if key in schema.get("required", ())]
    if len(strangers) == 1 and len(required) == 1:
        return Rename(required[0], one_line(strangers[0], 64), tool)
    return next(
        (Rename(meant, one_line(used, 64), tool) for used in strangers if (meant := _nearest(used, absent))), None
    )


def _nearest(used: str, declared: Collection[str]) -> str | None:
    by_words = {_words(name): name for name in declared}
    return next((by_words[match] for match in difflib.get_close_matches(_words(used[:128]), by_words, 1, 0.6)), None)


def _words(name: str) -> str:
    """The same for `searchWeb` and `web_search`."""
    return " ".join(sorted(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())))
