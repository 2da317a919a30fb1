"""Bounds on what is read, each far above real use: a request of 256k tokens is about 1 MiB.

The sizes of an item and of a result are about the most that can be read within 1 GiB of memory.
"""

from toolserving.judge.limits import MIB, NESTING, REPLY_SIZE, too_deep

__all__ = [
    "BLANK_LINES",
    "DOCUMENT_SIZE",
    "DOWNLOAD_SIZE",
    "ITEM_SIZE",
    "LINE_SIZE",
    "LINE_VALUES",
    "MIB",
    "NESTING",
    "REPLY_SIZE",
    "RESULT_LINE_SIZE",
    "RESULT_LINE_VALUES",
    "UNICODE_SIZE",
    "YAML_ITEM_SIZE",
    "YAML_VALUES",
    "too_deep",
]

LINE_SIZE = 32 * MIB
"""One case of a suite in JSON Lines."""

ITEM_SIZE = 160 * MIB
"""One case of a suite in a JSON array, or in a file of its own."""

UNICODE_SIZE = 96 * MIB
"""A case or a result that is not all ASCII. One emoji makes Python hold a text four times over."""

LINE_VALUES = 1_000_000
"""The keys and values of one case. Two bytes of text can make a value that takes a hundred in memory."""

DOCUMENT_SIZE = 256 * MIB
"""A JSON array or a YAML file, which is held whole. JSON Lines files are read a line at a time and have no bound."""

YAML_ITEM_SIZE = 64 * MIB
"""One case of a suite in YAML, whose parser makes further copies."""

YAML_VALUES = 4_000_000
"""The keys and values that a YAML file spells out."""

BLANK_LINES = 1_000_000
"""In one file of JSON Lines. Gzip packs a thousand of them into a byte."""

DOWNLOAD_SIZE = 2048 * MIB

RESULT_LINE_SIZE = 256 * MIB
"""A request, in two APIs' forms, with its replies."""

RESULT_LINE_VALUES = 4 * LINE_VALUES
