"""JSON, measured before it is built, with the line of each error."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from toolserving.bench import limits
from toolserving.bench.errors import InputError

BLANK = b" \t\r\n\xef\xbb\xbf"
"""With the bytes of a byte-order mark, which files that were joined with `cat` keep."""

NOT_TEXT = "not UTF-8 or UTF-16 text; save the file as UTF-8"

_GAP = re.compile(b"[%b,]*" % BLANK)
# Each of these signs, outside a string, comes before a key or a value.
_TO_NEXT_VALUE = re.compile(rb'(?:[^",:\[{]++|"(?:[^"\\]++|\\.)*+")*+[,:\[{]', re.DOTALL)
_WIDE_ESCAPE = re.compile(rb"\\u(?!00[0-7])")
_PLACE = re.compile(r"(?:JSON is malformed: )?(.*?)(?: \(byte (\d+)\))?", re.DOTALL)
_NOT_JSON = {
    (b"//", b"/*", b"#"): "JSON has no comments",
    (b"NaN", b"Infinity"): "JSON has no NaN or Infinity; write null",
}


class BadSyntax(InputError):
    """Text that does not parse."""


class Limit(NamedTuple):
    """On one line, or one item of a list."""

    size: int
    values: int


def read_line(data: bytes, name: str, line: int, limit: Limit) -> Any:
    """One value, which starts on this line."""
    if len(data) > limits.UNICODE_SIZE and (not data.isascii() or _WIDE_ESCAPE.search(data)):
        most = limits.UNICODE_SIZE // limits.MIB
        raise InputError(f"{name}:{line}: longer than the limit of {most} MiB for text that is not all ASCII")
    if too_many_values(data, limit.values):
        raise InputError(f"{name}:{line}: more keys and values than the limit of {limit.values:,}")
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _bad_syntax(error, data, 0, name, line) from None
    except RecursionError:
        raise too_deep(name, line) from None


def read_json(data: bytes, name: str, limit: Limit) -> Iterator[tuple[int, Any]]:
    """Each item of one array, or each indented object as `jq` prints them, with the line on which it starts."""
    at = _after_gap(data, 0)
    is_array = data.startswith(b"[", at)
    at += is_array
    line, counted_to = 1, 0
    while (at := _after_gap(data, at)) < len(data):
        line, counted_to = line + data.count(b"\n", counted_to, at), at
        if is_array and data.startswith(b"]", at):
            is_array, at = False, at + 1
            continue
        end = _end_of_value(data, at, name, line)
        if end - at > limit.size:
            raise too_long(name, line, "what starts here", limit)
        yield line, read_line(data[at:end], name, line, limit)
        at = end
    if is_array:
        raise BadSyntax(f"{name}:{line}: the array is never closed; is the file cut short?")


def too_many_values(data: bytes, most: int) -> bool:
    if len(data) <= most or sum(map(data.count, (b",", b":", b"[", b"{"))) <= most:
        return False
    at = 0
    for _ in range(most + 1):
        if not (step := _TO_NEXT_VALUE.match(data, at)):
            return False
        at = step.end()
    return True


def too_long(name: str, line: int, what: str, limit: Limit) -> InputError:
    return InputError(f"{name}:{line}: {what} is longer than the limit of {limit.size // limits.MIB} MiB")


def too_deep(name: str, line: int) -> InputError:
    return InputError(f"{name}:{line}: nested deeper than the limit of {limits.NESTING} levels")


def _after_gap(data: bytes, at: int) -> int:
    return gap.end() if (gap := _GAP.match(data, at)) else at


def _end_of_value(data: bytes, at: int, name: str, line: int) -> int:
    """For `Raw`, msgspec checks a value without building it, and then objects to the first byte that follows."""
    try:
        msgspec.json.decode(memoryview(data)[at:], type=msgspec.Raw)
    except msgspec.DecodeError as error:
        reason, offset = _reason_and_offset(error)
        if reason != "trailing characters":
            raise _bad_syntax(error, data, at, name, line) from None
        return at + offset - 1
    except RecursionError:
        raise too_deep(name, line) from None
    return len(data)


def _reason_and_offset(error: Exception) -> tuple[str, int]:
    found = _PLACE.fullmatch(str(error))
    return (found[1], int(found[2] or 0)) if found else (str(error), 0)


def _bad_syntax(error: Exception, data: bytes, start: int, name: str, line: int) -> BadSyntax:
    """`start` is where the value starts in `data`, on this line."""
    reason, offset = _reason_and_offset(error)
    if "utf-8" in reason.lower():
        line += data.count(b"\n", 0, _utf8_length(data))
        return BadSyntax(f"{name}:{line}: {NOT_TEXT}")
    at = start + offset - (reason == "trailing characters")
    reason = next((cause for signs, cause in _NOT_JSON.items() if data.startswith(signs, at)), reason)
    line += data.count(b"\n", start, at)
    reason = reason.replace("Input data was truncated", "it ends early")
    column = at - data.rfind(b"\n", 0, at)
    return BadSyntax(f"{name}:{line}: not valid JSON: {reason}" + (f" (byte {column} of the line)" if offset else ""))


def _utf8_length(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return len(data)
