"""Makes figures, and text from models, servers and users, fit to print."""

import re

# Control characters drive terminals and are illegal in XML; the bidirectional ones reorder what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = 200) -> str:
    return cut(printable(" ".join(text[: length * 4].split())), length)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Never rounds to 100% or 0% a share that is neither."""
    for digits in (1, 2, 3):
        shown = f"{share * 100:.{digits}f}"
        if share in (0, 1) or 0 < float(shown) < 100:
            return shown.rstrip("0").rstrip(".") + "%"
    return "<0.001%" if share < 0.5 else ">99.999%"
