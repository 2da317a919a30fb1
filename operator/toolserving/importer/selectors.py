"""What finds the old pods by their labels, and by no Service. It will not find the new ones."""

import re
from collections.abc import Iterator

from toolserving.api import names
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import Deployment, Selecting


def routing_labels(draft: Draft) -> set[str]:
    """The labels by which a router or a pool sends traffic to a pod."""
    return {label for _, labels in (*_routers(draft), *_selecting(draft, "InferencePool")) for label in labels}


def note_routers(draft: Draft) -> None:
    service = draft.get("service.name", draft.name)
    for name, labels in _routers(draft):
        draft.note(
            Kind.STEP,
            f"Deployment {name} finds these pods by their labels ({_selector(labels)}), and will not find the new "
            f"ones. Point it at Service {service}: by label it would also reach pods that have not passed the gate.",
        )
    for name, _ in _selecting(draft, "InferencePool"):
        draft.note(
            Kind.STEP,
            f"InferencePool {name} selects these pods by their labels, and will not find the new ones. Set "
            f"spec.inferencePool, and the operator keeps a pool named {draft.name} of the pods that passed the gate. "
            "Run an endpoint picker for that pool, and point your routes at it.",
        )


def note_uncovered(draft: Draft) -> None:
    """Expects `podTemplate`, with the labels that the new pods keep."""
    kept = draft.get("podTemplate.metadata.labels", {})
    for kind in ("NetworkPolicy", "PodMonitor", "PodMonitoring"):
        for name, labels in _selecting(draft, kind):
            if not labels.items() <= kept.items():
                draft.note(
                    Kind.TODO,
                    f"{kind} {name} selects the old pods by their labels, and does not cover the new ones. "
                    f"Add one that selects {names.NAME}={draft.name}.",
                )


def _routers(draft: Draft) -> Iterator[tuple[str, dict[str, str]]]:
    """A router such as production-stack's has a label selector on its command line."""
    for other in map(Deployment.read, draft.beside("Deployment")):
        if other.metadata.name == draft.deployment.metadata.name:
            continue
        for word in (word for one in other.spec.template.spec.containers for word in (*one.command, *one.args)):
            terms = [term.partition("=") for term in re.sub(r"^--[\w-]+=", "", word).split(",")]
            labels = {key.strip(): value.removeprefix("=") for key, _, value in terms}
            if all(equals for _, equals, _ in terms) and draft.has_labels(labels):
                yield other.metadata.name, labels


def _selecting(draft: Draft, kind: str) -> Iterator[tuple[str, dict[str, str]]]:
    for found in map(Selecting.read, draft.beside(kind)):
        if draft.has_labels(found.spec.labels):
            yield found.metadata.name, found.spec.labels


def _selector(labels: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())
