"""The checks of `doctor`, in order: what each reads, and which pure function judges it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec, parse
from toolserving.cli._failures import Denied
from toolserving.cli._survey import CORE, DEVICES, Survey, if_allowed
from toolserving.doctor import admission, claims, install, nodes, references, storage
from toolserving.doctor.claims import Inventory
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, unknown, warn
from toolserving.doctor.subject import Subject
from toolserving.registry.errors import NoAccess, Refused, Unavailable
from toolserving.registry.hub import Weights
from toolserving.rollout import validation
from toolserving.rollout.observed import Site
from toolserving.rollout.render import render
from toolserving.workloads import devices
from toolserving.workloads.jobs import default_gate_image, is_offline

Checks = Iterator[tuple[str, Diagnosis]]


def examine(survey: Survey, document: Json | None) -> Checks:
    """Without a resource, or with one that cannot be rendered, only the cluster is judged."""
    subject = None
    if document:
        try:
            subject = _subject(survey, document)
        except InvalidSpec as error:
            yield "spec", fail(str(error), "Correct the file.")
    cluster = survey.cluster
    yield _made("kubernetes", lambda: install.kubernetes(cluster.connection.get("/version")))
    yield _made("crd", lambda: install.crds(cluster.apis, subject))
    yield _made("operator", lambda: install.operator(survey.operators, cluster.namespace))
    if survey.namespace is None:
        create = f"Create it: kubectl create namespace {cluster.namespace}"
        to_come = survey.files and cluster.namespace in survey.files.of_kind("Namespace")
        missing = f"Namespace {cluster.namespace} does not exist, so nothing in it can be checked."
        yield "namespace", (warn if to_come else fail)(missing, create)
    elif subject and document:
        yield from _Resource(survey, subject, document).checks()
        return
    yield _made("gpus", lambda: nodes.accelerators(survey.nodes, survey.all_pods, _visible_devices(survey)))
    if survey.namespace is not None:
        yield _made("quota", lambda: admission.quotas_in_use(survey.here("resourcequotas")))
        yield "pod-security", admission.pod_security(survey.namespace, None, None)


@dataclass
class _Resource:
    survey: Survey
    subject: Subject
    document: Json

    def checks(self) -> Checks:
        survey, subject, engine = self.survey, self.subject, self.subject.spec.engine
        yield _made("spec", self._spec)
        rehearsals, own = if_allowed(lambda: self._rehearsals), survey.pods_of(subject)
        yield "pod-security", admission.pod_security(survey.namespace or {}, subject, rehearsals)
        yield _made("admission", lambda: admission.admission(self._rehearsals, is_running=bool(own)))
        yield _made("quota", lambda: self._quota(rehearsals or {}, own))
        if self._claims_devices:
            classes = if_allowed(lambda: survey.device_classes)
            yield _made("devices", lambda: claims.template(subject, self._claim_template, classes))
        yield _made("gpus", self._room)
        if engine.gpus and engine.accelerator.startswith("nvidia.com/"):
            yield _made("hardware", lambda: nodes.hardware(subject, survey.nodes, self._size))
        yield _made("cache", self._cache)
        yield _made("secrets", lambda: self._present(references.secrets_of(subject), "Secret"))
        yield _made("references", lambda: self._present(references.others_of(subject), "ConfigMap or other claim"))
        yield _made("network", self._network)
        yield _made("image", self._image)
        yield _made("model", self._model)
        if subject.spec.model.adapters:
            yield _made("adapters", self._adapters)

    @cached_property
    def _rehearsals(self) -> admission.Rehearsals:
        return self.survey.rehearse_pods(self.subject)

    @cached_property
    def _weights(self) -> Weights | Exception | None:
        """None where no hub is asked."""
        if self.subject.spec.model.is_path or is_offline(self.subject.spec):
            return None
        try:
            return self.survey.weights(self.subject)
        except (Refused, Unavailable, Denied) as error:
            return error

    @property
    def _size(self) -> int | None:
        return self._weights.size if isinstance(self._weights, Weights) else None

    @property
    def _claims_devices(self) -> bool:
        return (
            bool(self.subject.spec.engine.resource_claim_template) and devices.API_VERSION in self.survey.cluster.apis
        )

    @cached_property
    def _claim_template(self) -> Json | None:
        name = self.subject.spec.engine.resource_claim_template
        return self.survey.find(devices.TEMPLATE, name, DEVICES) if name and self._claims_devices else None

    def _quota(self, rehearsals: admission.Rehearsals, own: list[Json]) -> Diagnosis:
        return admission.quota(self.subject, self.survey.here("resourcequotas"), rehearsals, own, self._claim_template)

    def _room(self) -> Diagnosis:
        survey = self.survey
        if not self._claims_devices:
            return nodes.room(self.subject, survey.nodes, survey.all_pods, _visible_devices(survey))
        claimed = claims.needs(self._claim_template, survey.device_classes)
        return nodes.room(self.subject, survey.nodes, survey.all_pods, survey.inventory, claimed)

    def _spec(self) -> Diagnosis:
        if names.API_VERSION in self.survey.cluster.apis:
            body = {key: value for key, value in self.document.items() if key != "status"}
            body["metadata"] = {key: value for key, value in body["metadata"].items() if key != "resourceVersion"}
            answer = if_allowed(lambda: self.survey.rehearse(f"/apis/{names.API_VERSION}", names.PLURAL, body))
            if answer is None:
                return warn("It is valid, but you may not apply it here.", "Ask for the role edit in this namespace.")
            if isinstance(answer, str):
                return fail(f"The API server refuses it: {answer}.", "Correct it, or upgrade the CRD and the operator.")
        if warnings := validation.warnings(self.subject.spec):
            return warn(" ".join(warnings), "Change the spec, unless you mean it.")
        return ok(f"It is valid for vLLM {self.subject.spec.engine.version}.")

    def _cache(self) -> Diagnosis:
        survey, cache = self.survey, self.subject.spec.model.cache
        classes = survey.storage("storageclasses")
        if cache is None:
            return storage.without_cache(self.subject, self._size, classes)
        # A live claim's class and size are what count, whatever the file says.
        named = references.CLAIM, cache.claim_name
        claim = survey.cluster.find(*named) or survey.find(*named)
        return storage.cache(self.subject, claim, self._size, classes, survey.storage("csidrivers") or [])

    def _present(self, needs: list[references.Need], what: str) -> Diagnosis:
        return references.present({need: self.survey.find(need.kind, need.name) for need in needs}, what)

    def _network(self) -> Diagnosis:
        services = self.survey.here("services")
        own = if_allowed(lambda: self.survey.cluster.connection.get(f"{CORE}/namespaces/default/services/kubernetes"))
        return install.network(self.subject, own, services)

    def _image(self) -> Diagnosis:
        engine = self.subject.spec.engine
        try:
            return ok(f"{engine.tagged_image} is {self.survey.digest(self.subject)}.")
        except NoAccess as refusal:
            return warn(str(refusal), "Correct engine.image or add imagePullSecrets, unless the nodes have a login.")
        except Refused as refusal:
            return fail(str(refusal), "Correct engine.image, version, tag or digest.")

    def _model(self) -> Diagnosis:
        name = self.subject.spec.model.name
        if self._weights is None:
            return unknown(f"{name} is read from a volume, which only a pod can look into.")
        if isinstance(self._weights, Refused):
            cause, _, fix = str(self._weights).partition(". ")
            return fail(f"{cause.rstrip('.')}.", fix or "Correct it.")
        if isinstance(self._weights, Exception):
            raise self._weights
        return ok(f"{name} is at commit {self._weights.commit}.")

    def _adapters(self) -> Diagnosis:
        spec, found = self.subject.spec, []
        for adapter in spec.model.adapters:
            try:
                if not (adapter.is_path or is_offline(spec)):
                    found.append(f"{adapter.name} is at commit {self.survey.weights(self.subject, adapter).commit}.")
            except Refused as refusal:
                cause, _, fix = str(refusal).partition(". ")
                return fail(f"The adapter {adapter.name}: {cause.rstrip('.')}.", fix or "Correct it.")
        return ok(" ".join(found)) if found else unknown("They are read from volumes, which only a pod can look into.")


def _visible_devices(survey: Survey) -> Inventory:
    """For the checks that can do without."""
    return if_allowed(lambda: survey.inventory) or Inventory()


def _subject(survey: Survey, document: Json) -> Subject:
    resource = parse(document)
    resource = resource.but(metadata=resource.metadata.but(namespace=survey.cluster.namespace, uid=None))
    own_image = survey.operator.container["image"] if survey.operator else default_gate_image()
    gate_image = next(iter(survey.option("--gate-image")), own_image)
    site = Site(gate_image, survey.option("--allow-registry"), survey.option("--allow-suite-url"))
    return Subject(resource, render(resource, {}, site))


def _made(name: str, check: Callable[[], Diagnosis]) -> tuple[str, Diagnosis]:
    """A check that cannot be made is reported, and the others go on."""
    try:
        return name, check()
    except Denied as denied:
        return name, unknown(denied.lacking or denied.cause)
    except Unavailable as error:
        return name, unknown(f"From this machine: {error}")
    except InvalidSpec as error:
        return name, fail(str(error), "Correct the file.")
    except (KeyError, TypeError, AttributeError, ValueError):
        # A podTemplate, and any other object in the file, is free-form until the API server has seen it.
        return name, unknown("Something in the file has a form that Kubernetes does not define.")
