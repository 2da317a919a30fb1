"""`toolserving.judge.text`, under the name that the first release gave it."""

from toolserving.judge.text import counted, cut, one_line, percent, printable

__all__ = ["counted", "cut", "one_line", "percent", "printable"]
