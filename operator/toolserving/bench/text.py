"""Words and figures for people to read."""

from toolserving.judge.text import cut, one_line, printable

__all__ = ["counted", "cut", "one_line", "percent", "printable"]


def percent(share: float) -> str:
    """Never rounds to 100% or 0% a share that is neither."""
    for digits in (1, 2, 3):
        shown = f"{share * 100:.{digits}f}"
        if share in (0, 1) or 0 < float(shown) < 100:
            return shown.rstrip("0").rstrip(".") + "%"
    return "<0.001%" if share < 0.5 else ">99.999%"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
