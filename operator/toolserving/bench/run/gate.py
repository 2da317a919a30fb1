"""The gate: the benchmark as a Job runs it, against a candidate."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from toolserving.bench.cases.apis import required_apis, spread
from toolserving.bench.cases.prompt_probes import prompt_probe
from toolserving.bench.cases.suite import Suite, open_suite
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.terms import Check, Terms
from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.errors import Absent, Halted, InputError
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.adapters import with_adapters
from toolserving.bench.report.model import Report, Run, build_report
from toolserving.bench.run.baselines import load_baseline
from toolserving.bench.run.plan import Plan
from toolserving.bench.run.records import read_report
from toolserving.bench.run.runner import Runner
from toolserving.bench.run.tasks import run_until_signalled, unless_stalled
from toolserving.bench.wire.client import connect
from toolserving.bench.wire.server import Server
from toolserving.judge.apis import Api
from toolserving.judge.text import counted, one_line

# A new Service's endpoints lag behind its pod.
_SECONDS_TO_ANSWER = 60

_Record = Path | Report | None


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter that the candidate serves beside its model. Its baseline is its own part of the model's."""

    name: str
    changed: bool = False
    """Its baseline is of other weights."""
    first_baseline: Path | None = None


@dataclass
class Gate:
    sources: Sequence[str]
    plan: Plan
    terms: Terms
    progress: Callable[[str, int], Callable[[Outcome], None]]
    """Given a title and a number of cases, it gives what to call with each outcome."""
    expect_version: str | None = None
    baseline: Path | None = None
    first_baseline: Path | None = None
    baseline_server: Server | None = None
    apis: Sequence[Api] = ()
    """Those that must pass. The others get a sample of the suite, and may not regress."""
    baseline_concurrency: int | None = None
    """Requests in flight at `baseline_server`, which has users. Unset, it is a quarter of the plan's."""
    baseline_optional: bool = False
    """If nothing answers at `baseline_server`, the floors decide."""
    adapters: Sequence[Adapter] = ()
    _warnings: list[str] = dataclasses.field(default_factory=list)

    def run(self) -> Report:
        """Raises InputError or Halted when the suite never starts."""
        with open_suite(*self.sources) as written, spread(written, self.apis or ["chat"], sample_others=True) as suite:
            self.terms = dataclasses.replace(self.terms, apis=required_apis(written, self.apis, as_written=False))
            version = self._wait_for(self.plan.server, needs_version=bool(self.expect_version))
            if self.expect_version and not is_version(version, self.expect_version):
                said = f"reports version {one_line(version, 64)}" if version else "reports no version at /version"
                check = Check("fail", f"The server {said}, and {self.expect_version} was pinned.")
                assessment = Assessment("fail", check.message, {"version": check})
                return build_report(Run(self.plan.server.model, assessment, suite_digest=suite.digest), [])

            report = self._judge(suite, "Candidate", self.baseline, self.first_baseline)
            tested = dict(self._judge_adapters(suite)) if report.run.assessment.verdict == "pass" else {}
            return with_adapters(report, [adapter.name for adapter in self.adapters], tested)

    def _judge(self, suite: Suite, title: str, record: _Record, first_record: _Record) -> Report:
        baseline = self._stored(record, suite, "the baseline") or self._measured(suite)
        first = self._stored(first_record, suite, "the first passing run")
        if baseline and first and first.outcomes == baseline.outcomes:
            first = None
        terms = dataclasses.replace(self.terms, baseline=baseline, first_baseline=first)
        return Runner(suite, self.plan, terms, on_outcome=self.progress(title, len(suite))).run(self._warnings)

    def _judge_adapters(self, suite: Suite) -> Iterator[tuple[str, Report]]:
        passes_in = functools.cache(_passing_adapters)
        for adapter in self.adapters:
            baseline = passes_in(self.baseline).get(adapter.name)
            first = passes_in(adapter.first_baseline).get(adapter.name)
            # They share one significance, or each further adapter would add to the false rejections.
            significance = self.terms.thresholds.significance / len(self.adapters)
            gate = dataclasses.replace(
                self,
                plan=dataclasses.replace(self.plan, server=dataclasses.replace(self.plan.server, model=adapter.name)),
                terms=dataclasses.replace(
                    self.terms,
                    thresholds=replace(self.terms.thresholds, significance=significance),
                    model_changed=self.terms.model_changed or adapter.changed,
                ),
                baseline_server=None if baseline else self._baseline_server_of(adapter),
                _warnings=[],
            )
            if (self.baseline or self.baseline_server) and not (baseline or gate.baseline_server):
                gate._warnings.append("It has no baseline, so it must meet every floor.")
            yield adapter.name, (report := gate._judge(suite, f"Adapter {adapter.name}", baseline, first))
            verdict = report.run.assessment.verdict
            if verdict == "inconclusive" or (verdict == "fail" and self.plan.early_stop):
                return

    def _baseline_server_of(self, adapter: Adapter) -> Server | None:
        """None unless the baseline's server has an adapter of that name."""
        if self.baseline_server is None:
            return None
        server = dataclasses.replace(self.baseline_server, model=adapter.name)
        try:
            self._try(server)
        except InputError:
            return None
        return server

    def _wait_for(self, server: Server, *, needs_version: bool = False) -> str | None:
        async def ask() -> str | None:
            async with connect(server) as client:
                return await client.version(min(_SECONDS_TO_ANSWER, self.plan.stall_timeout or _SECONDS_TO_ANSWER))

        # A gateway may refuse every path outside /v1. If the key is at fault, the next request shows it.
        with contextlib.nullcontext() if needs_version else contextlib.suppress(InputError):
            return run_until_signalled(ask())
        return None

    def _try(self, server: Server) -> None:
        """Raises InputError for a wrong key or model name."""
        request = replace(self.plan.sampling, max_tokens=1).request(prompt_probe(), server.model)

        async def ask() -> None:
            async with connect(server) as client:
                await unless_stalled(client.send(request), client, self.plan.stall_timeout)

        run_until_signalled(ask())

    def _stored(self, record: _Record, suite: Suite, title: str) -> Baseline | None:
        if record is None:
            return None
        if isinstance(record, Path) and _is_missing(record):
            self._warnings.append(f"Not compared with {title}: {record} does not exist.")
            return None
        return self._fitted(record, suite, title)

    def _measured(self, suite: Suite) -> Baseline | None:
        if self.baseline_server is None:
            return None
        if _is_same(self.baseline_server, self.plan.server):
            # It would share all its own faults, and so be excused from every floor.
            self._warnings.append("Not compared with the baseline: its URL and model are those of the new server.")
            return None
        self._try(self.plan.server)  # before the baseline's server is put to work
        try:
            self._wait_for(self.baseline_server)
        except Absent as error:
            if not self.baseline_optional:
                raise Halted(f"The baseline could not be measured: {error}") from None
            self._warnings.append(f"Not compared with the baseline: {str(error).rstrip('.')}.")
            self.baseline_server = None
            return None
        concurrency = self.baseline_concurrency or max(1, self.plan.concurrency // 4)
        timing = self.plan.timing and replace(self.plan.timing, concurrency=concurrency, under_load=True)
        plan = dataclasses.replace(
            self.plan,
            server=self.baseline_server,
            concurrency=concurrency,
            probes=False,
            early_stop=False,
            timing=timing,
        )
        report = Runner(
            suite, plan, Terms(apis=self.terms.apis), on_outcome=self.progress("Baseline", len(suite))
        ).run()
        if not report.run.is_whole:
            raise Halted(f"The baseline could not be measured: {report.run.assessment.reason}")
        # A baseline that fails its requests would miss every floor, and so excuse the candidate from them.
        first = [outcome for outcome in report.outcomes if outcome.api == self.terms.apis[0]]
        lost = [outcome for outcome in first if outcome.failed]
        if 2 * len(lost) > len(first):
            cause = lost[0].example.reply if lost[0].example else ""
            raise Halted(f"The baseline could not be measured: {counted(len(lost), 'request')} failed ({cause})")
        return self._fitted(report, suite, "the baseline")

    def _fitted(self, record: Path | Report, suite: Suite, title: str) -> Baseline | None:
        baseline, warnings = load_baseline(record, suite, self.plan.sampling, title)
        self._warnings += warnings
        return baseline


def _is_same(one: Server, other: Server) -> bool:
    return (one.completions_url, one.model) == (other.completions_url, other.model)


def _is_missing(path: Path) -> bool:
    """An optional ConfigMap that is gone is mounted as a folder with only Kubernetes' dot entries in it."""
    return not path.exists() or (path.is_dir() and not any(path.glob("[!.]*")))


def _passing_adapters(path: Path | None) -> dict[str, Report]:
    """A run that failed is no baseline, for it would lower the bar."""
    found = read_report(path).adapters if path and not _is_missing(path) else {}
    return {name: report for name, report in found.items() if report.run.assessment.verdict == "pass"}


def is_version(reported: str | None, expected: str) -> bool:
    """A fork may add `+ours`, `-ours` or `.post1`. A release candidate is another version."""
    pattern = rf"v?{re.escape(expected.removeprefix('v'))}([+_-](?!rc\d).+|\.(?!rc\d)[a-z].*)?"
    return bool(reported and re.fullmatch(pattern, reported.strip(), re.IGNORECASE))
