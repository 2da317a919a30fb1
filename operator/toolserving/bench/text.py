"""Words and figures for people to read."""

from toolserving.judge.text import cut, one_line, percent, printable

__all__ = ["counted", "cut", "one_line", "percent", "printable"]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
