"""One run of a suite against one server: the order of its parts, and the report."""

import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from toolserving.bench.cases.probes import argument_probes
from toolserving.bench.cases.suite import Suite
from toolserving.bench.checks.apis import check_api, check_missing, terms_on
from toolserving.bench.checks.baseline import pair
from toolserving.bench.checks.early_stop import EarlyStop
from toolserving.bench.checks.enforcement import check_enforcement
from toolserving.bench.checks.performance import check_performance, needs_confirming
from toolserving.bench.checks.prompt import check_prompt
from toolserving.bench.checks.terms import Check, Terms
from toolserving.bench.checks.timings import Conditions, Timings
from toolserving.bench.checks.verdict import Assessment, assess, with_checks, with_too_long, without_verdict
from toolserving.bench.errors import Halted
from toolserving.bench.judge.outcome import Outcome, Prompting
from toolserving.bench.report.model import ALREADY_FAILED, CONTEXT, NO_SUCH_API, Report, Run, build_report
from toolserving.bench.run.plan import Plan
from toolserving.bench.run.player import Failed, Player
from toolserving.bench.run.probing import probe_prompt, send_probes, ways_to_send
from toolserving.bench.run.result_lines import now
from toolserving.bench.run.results_file import ResultsFile
from toolserving.bench.run.tasks import run_until_signalled, unless_stalled
from toolserving.bench.run.timing import time_server
from toolserving.bench.wire.client import Client, connect
from toolserving.bench.wire.spent import Spent
from toolserving.judge.apis import APIS, Api


@dataclass
class Runner:
    suite: Suite
    plan: Plan
    terms: Terms = field(default_factory=Terms)
    results: ResultsFile | None = None
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    """By place in the suite. Cases that are here at the start are not sent."""
    on_outcome: Callable[[Outcome], None] = lambda _: None
    _probes: dict[str, list[Outcome]] = field(default_factory=dict)
    """By API and way of offering tools."""
    _checks: dict[str, Check] = field(default_factory=dict)
    """Those of the APIs that are done, and of performance."""
    _timings: list[Timings] = field(default_factory=list)
    _prompting: Prompting | None = None
    _spent: Spent = field(default_factory=Spent)

    def __post_init__(self) -> None:
        self._player = Player(self.suite, self.plan, self.terms, self.results, self.outcomes, self.on_outcome)

    def run(self, warnings: Iterable[str] = ()) -> Report:
        """A run that is halted gives an inconclusive report of what it had. Raises InputError."""
        started_at, started = now(), time.monotonic()
        stopped_by = halted = None
        try:
            run_until_signalled(self._connect_and_send())
        except Failed as failure:
            stopped_by = str(failure)
        except Halted as error:
            halted = str(error).rstrip(".")

        outcomes = [self.outcomes[place] for place in sorted(self.outcomes)]
        progress = f"after {len(outcomes)} of {len(self.suite)} cases"
        assessment = self._assess(stopped_by)
        assessment.warnings[:0] = [*warnings, *([f"Stopped early, {progress}."] if stopped_by else [])]
        if halted:
            assessment = without_verdict(assessment, f"{halted}, {progress}.")
        elif too_long := self._player.skipped[CONTEXT]:
            assessment = with_too_long(assessment, too_long, self._player.fitted_before)
        run = Run(
            model=self.plan.server.model,
            assessment=assessment,
            base_url=self.plan.server.url,
            suite_digest=self.suite.digest,
            thresholds=self.terms.thresholds,
            results=len(outcomes),
            is_whole=self._player.is_whole,
            started_at=started_at,
            finished_at=now(),
            duration_ms=round((time.monotonic() - started) * 1000),
            skipped=dict(+self._player.skipped),
            spent=self._spent,
            prompting=self._prompting,
            apis=self.terms.apis,
            enforced={way: check.status == "pass" for way, check in self._enforcement(self._probes).items()},
            timings=self._timings[-1] if self._timings else None,
        )
        if self.results:
            self.results.finish(run)
        return build_report(run, outcomes)

    def _assess(self, stopped_by: str | None = None) -> Assessment:
        first = self.terms.apis[0]
        outcomes = [*self._probes.get(first, ()), *self._outcomes_on(first)]
        return with_checks(assess(outcomes, terms_on(first, self.terms), stopped_by, self._prompting), self._checks)

    def _outcomes_on(self, api: Api) -> list[Outcome]:
        return [outcome for _, outcome in sorted(self.outcomes.items()) if outcome.api == api]

    def _enforcement(self, ways: Iterable[str]) -> dict[str, Check]:
        return {way: check_enforcement(self._probes[way], self.terms.enforcement_required) for way in ways}

    async def _connect_and_send(self) -> None:
        async with connect(self.plan.server) as client:
            try:
                await unless_stalled(self._send_all(client), client, self.plan.stall_timeout)
            finally:
                self._spent = client.spent

    async def _send_all(self, client: Client) -> None:
        first = self.terms.apis[0]
        await self._send_first_api(client, first)
        for api in APIS:
            if api != first and (api in self.suite.apis or api in self.terms.apis):
                await self._send_other_api(client, api)
        if self.plan.timing and not self._has_failed():
            await self._time(client, self.plan.timing)

    def _has_failed(self) -> bool:
        """So that a broken candidate frees its GPUs."""
        return self.plan.early_stop and self._assess().verdict == "fail"

    async def _send_first_api(self, client: Client, api: Api) -> None:
        plan, terms = self.plan, terms_on(api, self.terms)
        ways = await self._probe(client, api)
        if plan.prompt_probes:
            self._prompting = await probe_prompt(client, plan.sampling, plan.concurrency)
        episodes, early_stop = self.suite.episodes(api), None
        if plan.early_stop:
            self._player.stop_if("prompt" if check_prompt(self._prompting, [], terms).status == "fail" else None)
            early_stop = EarlyStop(terms, sum(at not in self.suite.optional for line in episodes for at in line))
            # An early stop needs a fair sample. The built-in suite's order is one; a user's file may be sorted by kind.
            if not self.suite.builtin:
                random.Random(0).shuffle(episodes)
        await self._player.play(client, episodes, early_stop)
        outcomes = self._outcomes_on(api)
        # On chat completions, the other checks have judged everything but minor faults.
        if api != "chat" or any(fault.minor for outcome in outcomes for fault in outcome.faults):
            self._checks[api] = check_api(api, outcomes, self._enforcement(ways[1:]), self.terms)

    async def _send_other_api(self, client: Client, api: Api) -> None:
        episodes = self.suite.episodes(api)
        unsent = sum(place not in self.outcomes for episode in episodes for place in episode)
        if self._has_failed():
            self._player.skipped[ALREADY_FAILED] += unsent
        elif not await client.serves(api):
            self._player.skipped[NO_SUCH_API] += unsent
            self._checks[api] = check_missing(api, self.terms)
        else:
            ways = await self._probe(client, api)
            await self._player.play(client, episodes)
            self._checks[api] = check_api(api, self._outcomes_on(api), self._enforcement(ways), self.terms)

    async def _probe(self, client: Client, api: Api) -> list[str]:
        ways = ways_to_send(argument_probes(), api) if self.plan.probes else {}
        for way, probes in ways.items():
            self._probes[way] = await send_probes(client, probes, self.plan.sampling, self.plan.concurrency)
        return list(ways)

    async def _time(self, client: Client, conditions: Conditions) -> None:
        baseline, model_changed = self.terms.baseline, self.terms.model_changed
        limit = self.terms.thresholds.max_slowdown
        theirs = baseline.timings if baseline else None
        self._timings.append(await time_server(client, self.plan.sampling, conditions))
        if needs_confirming(self._timings[0], theirs, limit, model_changed=model_changed):
            self._timings.append(await time_server(client, self.plan.sampling, conditions))
        pairs = list(pair(self.outcomes.values(), baseline.outcomes)) if baseline else []
        self._checks["performance"] = check_performance(
            self._timings, theirs, pairs, limit, model_changed=model_changed
        )
