"""Bounds on what is read, each far above real use: a request of 256k tokens is about 1 MiB."""

from toolserving.judge.limits import MIB, NESTING, REPLY_SIZE, too_deep

__all__ = [
    "DOCUMENT_SIZE",
    "DOWNLOAD_SIZE",
    "LINE_SIZE",
    "MIB",
    "NESTING",
    "REPLY_SIZE",
    "RESULT_LINE_SIZE",
    "too_deep",
]

LINE_SIZE = 32 * MIB
"""One case of a suite."""

DOCUMENT_SIZE = 256 * MIB
"""A JSON array or a YAML file, which is held whole. JSON Lines files are read a line at a time and have no bound."""

DOWNLOAD_SIZE = 2048 * MIB

RESULT_LINE_SIZE = 512 * MIB
"""A request with its replies, escaped once more."""
