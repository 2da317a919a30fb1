"""The gate: the benchmark as a Job runs it, against a candidate."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from toolserving.bench.cases.apis import required_apis, spread
from toolserving.bench.cases.suite import Suite, open_suite
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.terms import Check, Terms
from toolserving.bench.checks.verdict import Assessment
from toolserving.bench.errors import Halted
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.report.model import Report, Run, build_report
from toolserving.bench.run.baselines import load_baseline
from toolserving.bench.run.plan import Plan
from toolserving.bench.run.runner import Runner
from toolserving.bench.run.tasks import run_until_signalled
from toolserving.bench.text import counted, one_line
from toolserving.bench.wire.client import connect
from toolserving.bench.wire.server import Server
from toolserving.judge.apis import Api

# A new Service's endpoints lag behind its pod.
_SECONDS_TO_ANSWER = 60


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
    _warnings: list[str] = dataclasses.field(default_factory=list)

    def run(self) -> Report:
        """Raises InputError or Halted when the suite never starts."""
        with open_suite(*self.sources) as written, spread(written, self.apis or ["chat"], sample_others=True) as suite:
            self.terms = dataclasses.replace(self.terms, apis=required_apis(written, self.apis, as_written=False))
            version = self._wait_for(self.plan.server)
            if self.expect_version and not is_version(version, self.expect_version):
                said = f"reports version {one_line(version, 64)}" if version else "reports no version at /version"
                check = Check("fail", f"The server {said}, and {self.expect_version} was pinned.")
                assessment = Assessment("fail", check.message, {"version": check})
                return build_report(Run(self.plan.server.model, assessment, suite_digest=suite.digest), [])

            baseline = self._stored(self.baseline, suite, "the baseline") or self._measured(suite)
            first = self._stored(self.first_baseline, suite, "the first passing run")
            if baseline and first and first.outcomes == baseline.outcomes:
                first = None
            terms = dataclasses.replace(self.terms, baseline=baseline, first_baseline=first)
            return Runner(suite, self.plan, terms, on_outcome=self.progress("Candidate", len(suite))).run(
                self._warnings
            )

    def _wait_for(self, server: Server) -> str | None:
        async def ask() -> str | None:
            async with connect(server) as client:
                return await client.version(min(_SECONDS_TO_ANSWER, self.plan.stall_timeout or _SECONDS_TO_ANSWER))

        return run_until_signalled(ask())

    def _stored(self, path: Path | None, suite: Suite, title: str) -> Baseline | None:
        if path is None:
            return None
        # An optional ConfigMap that is gone is mounted as a folder with only Kubernetes' dot entries in it.
        if not path.exists() or (path.is_dir() and not any(path.glob("[!.]*"))):
            self._warnings.append(f"Not compared with {title}: {path} does not exist.")
            return None
        return self._fitted(path, suite, title)

    def _measured(self, suite: Suite) -> Baseline | None:
        if self.baseline_server is None:
            return None
        self._wait_for(self.baseline_server)
        timing = self.plan.timing and replace(self.plan.timing, under_load=True)
        plan = dataclasses.replace(
            self.plan, server=self.baseline_server, probes=False, early_stop=False, timing=timing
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


def is_version(reported: str | None, expected: str) -> bool:
    """A fork may add `+ours`, `-ours` or `.post1`. A release candidate is another version."""
    pattern = rf"v?{re.escape(expected.removeprefix('v'))}([+_-](?!rc\d).+|\.(?!rc\d)[a-z].*)?"
    return bool(reported and re.fullmatch(pattern, reported.strip(), re.IGNORECASE))
