"""What the API server would refuse, asked by dry run: before a replica is stopped, and when a Job has no pod."""

from collections.abc import Iterator
from datetime import timedelta

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import created
from toolserving.rollout.reasons import Reason
from toolserving.rollout.states import Candidate, Rollout
from toolserving.rollout.troubles import FULL_QUOTA, Trouble, trouble_of
from toolserving.rollout.wording import sentence
from toolserving.workloads import devices, jobs, network, workload
from toolserving.workloads.meta import child_name, label_of, name_of, owners

POD_LAG = timedelta(seconds=5)
"""A Job's pod is made well within this, if it can be."""


def refusal(state: Rollout, facts: Facts, candidate: Candidate) -> Trouble | None:
    """Why the candidate could not get through its gate even with GPUs, or a stopped replica could not come back."""
    if state.stable and (template := facts.lost_claim_template(state.stable.name)):
        message = f"No replica is stopped for it, as none could start again without {devices.TEMPLATE} {template}."
        return Trouble(Reason.MissingClaimTemplate, f"{message} Create that again, until the rollout has ended.")
    for body in _needs(state, facts, candidate):
        cause = None if facts.fleet.has(body["kind"], name_of(body)) else facts.answers.dry_run(body)
        # The replica that is stopped frees its share of a quota.
        if cause and not (FULL_QUOTA in cause and (body["kind"], label_of(body, names.ROLE)) == ("Pod", "engine")):
            message = f"No replica is stopped for it, as its {body['kind']} {name_of(body)} would be refused: {cause}"
            return Trouble(Reason.WriteRefused, sentence(message))
    return None


def job_trouble(facts: Facts, job: Json) -> Trouble | None:
    if pods := facts.fleet.pods_of(job):
        return trouble_of(pods)
    if job["spec"].get("suspend"):
        return Trouble(Reason.PodRefused, f"Job {name_of(job)} is suspended, and waits for a queue to admit it.")
    if not facts.clock.reached(created(job) + POD_LAG):
        return None
    cause = facts.answers.dry_run(_pod(facts, job, job["spec"]["template"]))
    return Trouble(Reason.PodRefused, sentence(f"The cluster refuses the Job's pod: {cause}")) if cause else None


def _needs(state: Rollout, facts: Facts, candidate: Candidate) -> Iterator[Json]:
    resource, name = facts.resource, candidate.name
    blueprint = facts.blueprint(name)
    assert blueprint, "the candidate is the target"
    engines = workload.workload(resource, name, blueprint, 1)
    image, setup = facts.observed.site.gate_image, jobs.RunSetup(state.builtin_suite)
    gate = jobs.gate_job(resource, child_name(resource, "gate"), candidate.revision, blueprint.pod, image, setup)
    yield from (engines, _pod(facts, engines, blueprint.pod))
    yield from (workload.record(resource, name, blueprint), network.preview(resource, name))
    yield from (gate, _pod(facts, gate, gate["spec"]["template"]))


def _pod(facts: Facts, maker: Json, template: Json) -> Json:
    """It has an owner, for some policies refuse a pod that has none."""
    place = {"name": f"{name_of(maker)}-pod", "namespace": facts.resource.metadata.namespace}
    metadata = template["metadata"] | place | {"ownerReferences": owners(facts.resource)}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
