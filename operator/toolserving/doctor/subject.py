"""The resource under examination, with the pods that it leads to."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.spec import Spec
from toolserving.workloads.meta import label_of
from toolserving.workloads.pod import engine_of


@dataclass(frozen=True)
class Subject:
    resource: ToolServing
    objects: Sequence[Json]
    """What `render` makes of it."""

    @property
    def spec(self) -> Spec:
        return self.resource.spec

    @property
    def pods(self) -> dict[str, Json]:
        """One pod of each role, by role."""
        templates: list[Json] = []
        for body in self.objects:
            spec = body.get("spec", {})
            group = spec.get("leaderWorkerTemplate", {})
            templates += filter(None, [spec.get("template"), group.get("leaderTemplate"), group.get("workerTemplate")])
        return {label_of(template, names.ROLE): template for template in templates}

    @property
    def engine(self) -> Json:
        return self.pods["engine"]

    @property
    def user(self) -> int | None:
        """Whom vLLM runs as, unless that is root or left to the image."""
        context = self.engine["spec"].get("securityContext", {}) | engine_of(self.engine).get("securityContext", {})
        return context.get("runAsUser") or None

    def variable(self, name: str) -> str | None:
        return next((item.get("value") for item in engine_of(self.engine)["env"] if item["name"] == name), None)

    def owns(self, pod: Json) -> bool:
        """Whether a live pod belongs to this resource as it was applied before."""
        ours = self.resource.metadata.namespace, self.resource.name
        return (pod["metadata"]["namespace"], label_of(pod, names.NAME)) == ours
