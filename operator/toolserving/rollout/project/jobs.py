"""The Jobs that the state calls for, and the report of one that has ended."""

from collections.abc import Iterator

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Revision, Run
from toolserving.rollout.facts import Facts
from toolserving.rollout.gate import baseline_of
from toolserving.rollout.observe import runs
from toolserving.rollout.standing import first_pass
from toolserving.rollout.states import Fetching, Rollout
from toolserving.workloads import jobs
from toolserving.workloads.meta import child


def jobs_of(state: Rollout, facts: Facts) -> Iterator[Json]:
    resource, trial, run, tested = facts.resource, state.trial, state.run, runs.tested(state)
    if isinstance(trial, Fetching) and (blueprint := facts.blueprint(trial.candidate.name)):
        yield jobs.fetch_job(resource, trial.candidate.revision, blueprint.pod)
    if not (run and tested):
        return
    if isinstance(ended := runs.ending(run, facts), runs.Unstored):
        body = child(resource, "ConfigMap", runs.report_name(run), "report", run.revision)
        yield body | {"immutable": True, "binaryData": {names.REPORT_KEY: ended.report}}
    if run.uid is None and (blueprint := facts.blueprint(run.revision)):
        setup = _setup(state, facts, run, tested.revision)
        yield jobs.gate_job(resource, run.job, tested.revision, blueprint.pod, facts.observed.site.gate_image, setup)


def _setup(state: Rollout, facts: Facts, run: Run, revision: Revision) -> jobs.RunSetup:
    assert facts.gate
    stable, suite_key = state.stable.revision if state.stable else None, facts.gate.suite_key(revision)
    if run.purpose == "reverify":
        return jobs.RunSetup(state.builtin_suite, serving=True)
    record = baseline_of(stable, suite_key) if stable else None
    baseline = record.report if record else None
    first = first_pass(state, revision, suite_key)
    return jobs.RunSetup(
        state.builtin_suite,
        baseline=baseline,
        first_baseline=first.report if first and first.report != baseline else None,
        outside_baseline=None if stable else facts.spec.gate.baseline,
        model_changed=bool(
            stable and (stable.model, stable.model_revision) != (revision.model, revision.model_revision)
        ),
        serving=run.purpose == "periodic",
    )
