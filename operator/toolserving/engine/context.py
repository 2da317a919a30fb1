"""Whether the engine's context, `--max-model-len`, has room for the gate's requests."""

import re
from collections.abc import Sequence

from toolserving.engine import guard

FLAG = "--max-model-len"
#: What a case of a built-in suite asks for, unless the gate's sampling replaces it.
REPLY_TOKENS = 8192
#: Enough for the prompt of each ordinary case. Only the cases that are about long prompts need more.
PROMPT_TOKENS = 8192

# vLLM reads 32k as 32,000, and 32K as 32,768.
_LENGTH = re.compile(r"(\d{1,12}(?:\.\d+)?)([kmKM]?)")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "K": 2**10, "M": 2**20}


def length_of(version: str, args: Sequence[str]) -> int | None:
    """None if vLLM is left to choose, or the value comes from a variable."""
    given = _LENGTH.fullmatch((guard.value_of(version, args, FLAG) or "").strip())
    return int(float(given[1]) * _UNITS[given[2]]) if given else None


def too_small(version: str, args: Sequence[str], max_tokens: int | None) -> str | None:
    """vLLM refuses a request whose prompt and longest allowed reply do not fit together."""
    length, reply = length_of(version, args), max_tokens or REPLY_TOKENS
    if length is None or length >= reply + PROMPT_TOKENS:
        return None
    fix = f"Raise it to {reply + PROMPT_TOKENS} or more"
    if length > PROMPT_TOKENS:
        fix += f", or set gate.sampling.maxTokens to {length - PROMPT_TOKENS} or less"
    return (
        f"{FLAG} {length} is too small for the built-in suite: its prompts take up to {PROMPT_TOKENS} tokens, the "
        f"long ones aside, and it allows {reply} for each reply. vLLM refuses the cases that do not fit. {fix}."
    )
