"""Sends a lost case again, to tell a fault from bad luck."""

from dataclasses import dataclass

from msgspec.structs import replace

from toolserving.bench.cases.case import Case
from toolserving.bench.checks.terms import Terms
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.wire.client import Client
from toolserving.bench.wire.request import Request

TIMES_AGAIN = 2
_LEAST_CASES = 100
_MOST_BUILTIN_TOKENS = 500_000


@dataclass
class Resends:
    """Keeps a default gate within 1,500 requests and 2 million prompt tokens, even with no prefix cache."""

    cases: int = 0
    tokens: int = 0

    def allow(self, lost: Outcome, suite_size: int) -> bool:
        tokens = self.tokens + TIMES_AGAIN * (lost.usage.prompt or 0) * lost.builtin
        if self.cases >= max(_LEAST_CASES, suite_size // 10) or tokens > _MOST_BUILTIN_TOKENS:
            return False
        self.cases, self.tokens = self.cases + 1, tokens
        return True


async def goes_wrong_again(client: Client, case: Case, request: Request, terms: Terms) -> bool | None:
    """None if the server gave no answer."""
    seed = (request.body | request.extra_body).get("seed")
    for time in range(1, TIMES_AGAIN + 1):
        # With the same seed, bad luck in sampling would come again too.
        again = replace(request, extra_body=request.extra_body | ({"seed": seed + time} if type(seed) is int else {}))
        outcome = judge(case, again, await client.send(again), reasoning_apart=terms.reasoning_apart)
        if outcome.is_right or not outcome.answered:
            return False if outcome.answered else None
    return True
