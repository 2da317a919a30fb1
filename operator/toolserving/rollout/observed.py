"""All that a plan may know: the cluster's objects, and the answers to what earlier plans asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from toolserving.api.base import Json
from toolserving.rollout.live.readings import Reading

NOT_OURS = "An object of that name exists and is not this resource's, so it is left alone."
"""The refusal that stands for a clash of names."""


@dataclass(frozen=True)
class Site:
    """The administrator's settings."""

    gate_image: str
    allowed_registries: Sequence[str] = ()
    allowed_suite_urls: Sequence[str] = ()
    namespace: str | None = None
    """The operator's own, if it runs in the cluster."""


@dataclass(frozen=True)
class Lookup:
    """An object in the resource's namespace. Answer: the object, or None. A change of it brings another plan."""

    kind: str
    name: str


@dataclass(frozen=True)
class Installed:
    """Answer: whether the cluster has this kind's CRD."""

    kind: str


@dataclass(frozen=True)
class Log:
    """The end of a container's log. Answer: its text."""

    pod: str
    container: str
    previous: bool
    run: str
    """Tells the container's runs apart."""


@dataclass(frozen=True)
class PodEvents:
    """Answer: the Kubernetes Events about the pod with this UID."""

    uid: str


@dataclass(frozen=True)
class DryRun:
    """Would the API server create this object? Answer: None if it would, or if it exists; else `Failed`."""

    kind: str
    name: str
    body: Json = field(compare=False)


@dataclass(frozen=True)
class Access:
    """Where a pod's pull secrets are named."""

    secrets: tuple[str, ...]
    service_account: str


@dataclass(frozen=True)
class Digest:
    """Answer: the digest that an image's tag points to."""

    repository: str
    tag: str
    access: Access
    refresh: str
    """A new value makes a new question, which no remembered answer fits."""


@dataclass(frozen=True)
class Commit:
    """Answer: the commit that a model's branch or tag points to."""

    model: str
    revision: str
    token: tuple[str, str] | None
    """A Secret and its key."""
    endpoint: str | None
    refresh: str


@dataclass(frozen=True)
class Releases:
    """Answer: the releases in range that are newer than `version`."""

    repository: str
    range: str
    tag: str
    version: str
    access: Access
    max_age: timedelta


@dataclass(frozen=True)
class Failed:
    """The answer to a question that could not be answered."""

    message: str


ClusterQuestion = Lookup | Installed | Log | PodEvents | DryRun
"""Quick to answer, so no plan is made without."""
OutsideQuestion = Digest | Commit | Releases
"""Registries and hubs may be slow or down, so a plan goes on without."""
Question = ClusterQuestion | OutsideQuestion


@dataclass(frozen=True)
class Observed:
    resource: Json
    children: Sequence[Json]
    """Every object that has the resource's name in its label, pods included."""
    now: datetime
    site: Site
    answers: Mapping[Question, object] = field(default_factory=dict)
    refusals: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """Why the API server last refused a write, by kind and name."""
    may_upgrade: bool = True
    """Whether the fleet has room for one more automatic upgrade."""
    overruled: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """A warning for each write that admission control keeps undoing, by kind and name."""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """Of the engines that the last plan wanted read, by their names."""
