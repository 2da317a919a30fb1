"""Made-up text of a given size, for cases that would be too long to read in their files."""

import itertools
from collections.abc import Sequence

from toolserving.bench.cases.traits import CHARACTERS_A_TOKEN
from toolserving.bench.suites.order import draw

# The lists' lengths share no factor, so that a sentence comes round again only after many others.
_WHO = ["The night shift", "A driver", "The stock clerk", "A new packer", "The foreman", "A courier", "The cleaner"]
_DID = ["moved", "counted", "wrapped", "weighed", "sorted", "checked", "stacked", "signed for", "set aside"]
_WHAT = ["ten crates", "a pallet", "some boxes", "two drums", "the returns", "six sacks", "a cart", "the mail"]
_WHERE = ["at the gate", "in the cold room", "by the lift", "on the top rack", "in the yard"]
_WHEN = ["at dawn", "by noon", "at dusk", "in the rain", "on time", "a bit late", "in a rush", "with care"]
_WHEN += ["as usual", "once more", "at last"]


def log(tokens: int, lines: Sequence[str], end: str = "") -> str:
    """A log of about so many tokens, with these lines spread through it. No two logs start alike."""
    first = draw("log", "".join(lines)) % 100_000
    entries, size = [f"Log {first}"], 0
    for number in itertools.count(first):
        entries.append(" ".join(words[number % len(words)] for words in (_WHO, _DID, _WHAT, _WHERE, _WHEN)) + ".")
        if (size := size + len(entries[-1]) + 1) >= tokens * CHARACTERS_A_TOKEN:
            break
    for place, line in enumerate(lines, 1):
        entries.insert(len(entries) * place // (len(lines) + 1), line)
    return "\n".join([*entries, "", end]).strip()


def module(functions: int) -> str:
    """Python source, with the quotes, escapes and indentation that a file has."""
    return "\n\n".join(
        f'def rate_{number}(amount):\n    """Add {number}% to an amount."""\n'
        f'    return f"{{amount * {100 + number} / 100:.2f}}\\n"\n'
        for number in range(1, functions + 1)
    )
