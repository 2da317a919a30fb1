"""The Jobs that the state calls for, and what is kept of pods that are about to go."""

from collections.abc import Iterator
from dataclasses import replace

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.status import Adapter, Revision, Run
from toolserving.rollout import adapters
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe import runs
from toolserving.rollout.observe.crashes import last_words
from toolserving.rollout.revision import is_same_model
from toolserving.rollout.standing import baseline, first_pass, is_stored
from toolserving.rollout.states import Fetching, Rollout
from toolserving.workloads import jobs, network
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


def logs_of(state: Rollout, facts: Facts) -> Iterator[Json]:
    """The last words of an engine that was just held, while its pod is still there to be read."""
    for held in state.quarantine:
        name = held.hold.report if held.hold else None
        if name and not facts.fleet.has("ConfigMap", name) and (log := last_words(held.revision, facts)):
            body = child(facts.resource, "ConfigMap", name, "report", held.revision)
            yield body | {"immutable": True, "data": {names.LOG_KEY: log}}


def _setup(state: Rollout, facts: Facts, run: Run, revision: Revision) -> jobs.RunSetup:
    assert facts.gate
    stable = state.stable.revision if state.stable else None
    alone = next((replica.pods[0] for replica in facts.fleet.live(run.revision) if replica.name == run.pod), None)
    setup = jobs.RunSetup(
        state.builtin_suite,
        serving=run.purpose != "gate",
        address=network.pod_url(alone) if alone else None,
        claim_template=facts.claim_template(run.revision),
    )
    if run.purpose == "reverify":
        return setup
    record, suite_key = baseline(state, facts, revision), facts.gate.suite_key(revision)
    report = record.report if record else None

    def first_report(adapter: Adapter | None) -> str | None:
        first = first_pass(state, revision, suite_key, adapter)
        return first.report if first and is_stored(facts, first) and first.report != report else None

    return replace(
        setup,
        baseline=report,
        first_baseline=first_report(None),
        adapter_first_baselines={one.name: first for one in revision.adapters or [] if (first := first_report(one))},
        changed_adapters=adapters.changed(stable, revision) if stable else (),
        outside_baseline=None if stable else facts.spec.gate.baseline,
        model_changed=bool(stable and not is_same_model(stable, revision)),
    )
