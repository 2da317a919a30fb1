"""Resolves the image's tag and the branches of the model and its adapters, once."""

import re
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.spec import AdapterSpec, Spec
from toolserving.api.status import Pin
from toolserving.registry.names import full_name
from toolserving.rollout.facts import LOOK_AGAIN_SOON, Facts
from toolserving.rollout.fleet import statuses_of
from toolserving.rollout.observed import Access, Commit, Digest, Failed
from toolserving.rollout.states import Rollout
from toolserving.workloads.jobs import FETCHER, is_offline
from toolserving.workloads.meta import label_of
from toolserving.workloads.pod import ENGINE


@dataclass(frozen=True)
class Resolved:
    value: str | Failed | None
    """None while the answer is awaited. Empty for an image with no digest, or a model that is on no hub."""
    pin: Pin | None = None
    """What to remember of it."""
    note: str | None = None


def digest_of(state: Rollout, facts: Facts, spec: Spec) -> Resolved:
    engine = spec.engine
    if engine.digest:
        return Resolved(engine.digest)
    name = engine.tagged_image
    found = _pinned(state, facts, name, Digest(engine.image, engine.image_tag, access_for(spec), _refresh(state)))
    if isinstance(found.value, Failed) and (reported := _from_a_pod(state, facts, name, engine.image)) is not None:
        return Resolved(reported, Pin(name=name, value=reported))
    return found


def commit_of(state: Rollout, facts: Facts, spec: Spec, adapter: AdapterSpec | None = None) -> Resolved:
    """Of the model, or of one of its adapters."""
    source, secret = adapter or spec.model, spec.model.token_secret_ref
    name = adapter.model if adapter else spec.model.name
    if source.is_path:
        return Resolved("")
    if is_commit(source.revision) or is_offline(spec):
        return Resolved(source.revision)
    token = (secret.name, secret.key) if secret else None
    question = Commit(name, source.revision, token, spec.engine.variable("HF_ENDPOINT"), _refresh(state))
    return _pinned(state, facts, f"{name}@{source.revision}", question)


def is_commit(revision: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", revision))


def access_for(spec: Spec) -> Access:
    pod = spec.pod_template.get("spec") or {}
    secrets = tuple(str(secret["name"]) for secret in pod.get("imagePullSecrets") or [] if "name" in secret)
    return Access(secrets, str(pod.get("serviceAccountName") or "default"))


def _pinned(state: Rollout, facts: Facts, name: str, question: Digest | Commit) -> Resolved:
    pin = next((pin for pin in state.pins if pin.name == name), None)
    if pin and not pin.stale:
        return Resolved(pin.value, pin)
    answer = facts.answers.outside(question)
    if isinstance(answer, str):
        return Resolved(answer, Pin(name=name, value=answer))
    if answer and pin:
        return Resolved(pin.value, pin.but(stale=None), f"Could not refresh {name}, so its pin stays. {answer.message}")
    facts.clock.wake_in(LOOK_AGAIN_SOON)
    return Resolved(answer)


def _refresh(state: Rollout) -> str:
    request = state.requests.get("refresh")
    return request.value if request else ""


def _from_a_pod(state: Rollout, facts: Facts, image: str, repository: str) -> str | None:
    candidate = state.candidate
    if not candidate or candidate.revision.image != image:
        return None
    for pod in facts.fleet.pods:
        for status in statuses_of(pod):
            ours = label_of(pod, names.REVISION) == candidate.name and status["name"] in (ENGINE, FETCHER)
            if ours and status.get("imageID"):
                source, _, digest = status["imageID"].rpartition("://")[2].partition("@")
                # A digest under another name is a node's own, and could not be pulled.
                return str(digest) if full_name(source) == full_name(repository) else ""
    return None
