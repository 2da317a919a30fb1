"""Sends a suite's cases step by step, and keeps what came of each."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolserving.bench.cases.case import Case
from toolserving.bench.cases.suite import Suite
from toolserving.bench.cases.traits import traits_of
from toolserving.bench.checks.early_stop import EarlyStop
from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.traits import is_lost
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import CONTEXT, EPISODE_ENDED
from toolserving.bench.run.confirming import Resends, goes_wrong_again
from toolserving.bench.run.episodes import next_request
from toolserving.bench.run.plan import Plan
from toolserving.bench.run.repair import repair
from toolserving.bench.run.result_lines import result_line
from toolserving.bench.run.results_file import ResultsFile, needs_repair
from toolserving.bench.run.tasks import for_each
from toolserving.bench.wire.client import Client
from toolserving.bench.wire.request import Request
from toolserving.judge.reply import Reply

# vLLM's and OpenAI's words for a prompt that, with its token limit, does not fit.
_TOO_LONG = re.compile(r"maximum context length|maximum model length|max_model_len|context window", re.IGNORECASE)


class Failed(Exception):
    """Carries the name of the check that needs no more cases."""


@dataclass
class Player:
    suite: Suite
    plan: Plan
    terms: Terms
    results: ResultsFile | None
    outcomes: dict[int, Outcome]
    """By place in the suite. Cases that are here at the start are not sent."""
    on_outcome: Callable[[Outcome], None]
    skipped: Counter[str] = field(default_factory=Counter)
    fitted_before: int = 0
    """Cases that are too long for this server, and that the baseline answered."""
    _early_stop: EarlyStop | None = None
    _turns: Iterator[int] = field(default_factory=itertools.count)
    _resends: Resends = field(default_factory=Resends)

    @property
    def is_whole(self) -> bool:
        return len(self.outcomes) + self.skipped.total() == len(self.suite)

    async def play(self, client: Client, episodes: list[range], early_stop: EarlyStop | None = None) -> None:
        """Raises Failed as soon as `early_stop` has seen enough."""
        self._early_stop = early_stop
        await for_each(episodes, functools.partial(self._play, client), self.plan.concurrency)

    async def _play(self, client: Client, episode: range) -> None:
        """Sends an episode's steps, until one is skipped or goes wrong."""
        sent: tuple[Case, Request, Reply] | None = None
        for place in episode:
            if place in self.outcomes:
                self._take(place, next(self._turns), self.outcomes[place])
            else:
                case = self.suite[place]
                request = next_request(*sent, case) if sent else self._first_request(place, case)
                reply_or_cause = self._trait_to_skip(case, request) or await self._send(client, place, case, request)
                if isinstance(reply_or_cause, str):
                    self.skipped[reply_or_cause] += episode.stop - place
                    return
                sent = case, request, reply_or_cause
            if not self.outcomes[place].correct:
                self.skipped[EPISODE_ENDED] += episode.stop - place - 1
                return

    def _first_request(self, place: int, case: Case) -> Request:
        if case.step and self.results:
            return self.results.next_requests[place]
        return self.plan.sampling.request(case, self.plan.server.model)

    def _trait_to_skip(self, case: Case, request: Request) -> str | None:
        traits = traits_of(request.body | request.extra_body, case.expect) if self.plan.skip_traits else ()
        return next((trait for trait in traits if trait in self.plan.skip_traits), None)

    async def _send(self, client: Client, place: int, case: Case, request: Request) -> Reply | str:
        """The reply, or why the case is skipped."""
        turn = next(self._turns)
        reply = await client.send(request)
        outcome = judge(case, request, reply, reasoning_apart=self.terms.reasoning_apart)
        if case.builtin and _TOO_LONG.search(reply.error or ""):
            self.fitted_before += is_lost(outcome, self.terms)
            return CONTEXT
        if self.plan.repair and needs_repair(outcome):
            outcome = replace(outcome, repair=await repair(client, case, request, reply, self.plan.repair))
        try:
            self._take(place, turn, outcome)
            if is_lost(outcome, self.terms) and self._resends.allow(outcome, len(self.suite)):
                confirmed = await goes_wrong_again(client, case, request, self.terms)
                self.outcomes[place] = outcome = replace(outcome, confirmed=confirmed)
                if confirmed and self._early_stop:
                    self.stop_if(self._early_stop.observe_loss(outcome, self.outcomes.values()))
        finally:
            if self.results:
                self.results.write(result_line(case, request, reply, outcome))
        return reply

    def _take(self, place: int, turn: int, outcome: Outcome) -> None:
        self.outcomes[place] = outcome
        self.on_outcome(outcome)
        if self._early_stop:
            self.stop_if(self._early_stop.observe(turn, outcome))

    def stop_if(self, failed: str | None) -> None:
        if failed and not self.is_whole:
            raise Failed(failed)
