"""When a fault is the client's doing, and no revision could have done better."""

import zlib

from ...judge.calls import Examined
from ...judge.grammar.gaps import unenforced
from ...judge.judgement import Judgement
from ...judge.reply import Reply
from ...judge.request import Asked
from .metrics import Excuse

#: A reply that is still going after this many tokens was not given too few.
AMPLE_TOKENS = 16_384


def excuse(asked: Asked, reply: Reply, judgement: Judgement, *, frees_text: bool) -> Excuse | None:
    """`frees_text` says that the grammar was not given the strings' length limits."""
    if any(fault.kind == "truncated" for fault in judgement.broken):
        # A reply that ends short of the client's limit, or had none, met a limit of the server's.
        limit = asked.max_tokens or AMPLE_TOKENS
        is_clients = limit < AMPLE_TOKENS and (reply.usage.completion or limit) >= limit
        return "too_few_tokens" if is_clients and not _loops(reply) else None
    invalid = [call for call in judgement.calls if call.fault]
    is_intact = all(fault.minor for fault in judgement.broken)
    if invalid and is_intact and all(_is_unenforced(call, asked, frees_text) for call in invalid):
        return "unenforced_keyword"
    return None


def _written(reply: Reply) -> str:
    return "".join([reply.reasoning, reply.content, *(str(call.arguments or "") for call in reply.calls)])


def _loops(reply: Reply) -> bool:
    """Text that says the same thing over and over compresses to almost nothing. Prose and code keep over a quarter."""
    end = _written(reply)[-1000:].encode(errors="replace")
    return reply.finish_reason == "repetition" or len(zlib.compress(end, 1)) < len(end) / 10


def _is_unenforced(call: Examined, asked: Asked, frees_text: bool) -> bool:
    return bool(call.violations) and all(
        (frees_text and violation.keyword in ("minLength", "maxLength"))
        or unenforced(asked.tools[call.name], violation.schema_path)
        for violation in call.violations
    )
