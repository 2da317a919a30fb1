"""Words and figures for people to read."""

from toolserving.judge.text import counted, cut, one_line, percent, printable

__all__ = ["counted", "cut", "one_line", "percent", "printable"]
