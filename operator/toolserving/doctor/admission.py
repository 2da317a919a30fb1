"""Will the namespace let the pods in?"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from toolserving.api.base import Json
from toolserving.doctor import claims
from toolserving.doctor.amounts import Amounts, asked, quantity, shown, total
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, unknown, warn
from toolserving.doctor.subject import Subject
from toolserving.workloads import devices
from toolserving.workloads.meta import name_of

Rehearsals = Mapping[str, Json | str]
"""By role, the pod as a server-side dry run admitted it, or why it refused."""

POD_SECURITY, OVER_QUOTA = "violates PodSecurity", "exceeded quota"


def pod_security(namespace: Json, subject: Subject | None, rehearsals: Rehearsals | None) -> Diagnosis:
    """The namespace is empty if it cannot be read, and `rehearsals` is None for a user who may not create pods."""
    metadata = namespace.get("metadata", {})
    level = metadata.get("labels", {}).get("pod-security.kubernetes.io/enforce")
    for role, answer in (rehearsals or {}).items():
        if isinstance(answer, str) and POD_SECURITY in answer:
            return fail(
                f"The {role} pod {answer[answer.index(POD_SECURITY) :]}.",
                f"Set what it names in {_template(role)}. For an image other than vLLM's, that is often "
                "securityContext: {runAsNonRoot: true, runAsUser: …}.",
            )
    if subject and subject.user and "openshift.io/sa.scc.uid-range" in metadata.get("annotations", {}):
        return warn(
            f"OpenShift assigns users here, and refuses user {subject.user} unless an SCC allows it.",
            "Replace the pod's securityContext, as examples/more/openshift.yaml does.",
        )
    admitted = rehearsals and all(isinstance(pod, dict) or OVER_QUOTA in pod for pod in rehearsals.values())
    if admitted:
        return ok(f"The pods meet the level {level}." if level else "The pods meet this namespace's level.")
    if not metadata:
        return unknown("You may not read the namespace, and no dry run told its level.")
    if subject and level not in (None, "privileged"):
        return unknown(f"The level is {level}, and no dry run showed that the pods meet it.")
    return ok(f"The namespace enforces the level {level}." if level else "The namespace names no level.")


def admission(rehearsals: Rehearsals, *, is_running: bool) -> Diagnosis:
    """LimitRanges, policies, and the API server's own validation. A running resource may fill its own quota."""
    refusals = {role: answer for role, answer in rehearsals.items() if isinstance(answer, str)}
    for role, refusal in refusals.items():
        if POD_SECURITY not in refusal and not (is_running and OVER_QUOTA in refusal):
            fix = "Raise the quota, or ask for less" if OVER_QUOTA in refusal else "Correct that"
            where = "rollout.fetchResources or podTemplate" if role == "fetch" else _template(role)
            return fail(f"The {role} pod is refused: {refusal}.", f"{fix} in {where}.")
    if any(POD_SECURITY in refusal for refusal in refusals.values()):
        return unknown("Pod Security refused a pod before the other rules saw it.")
    return ok(f"A dry run admits the pods: {', '.join(rehearsals)}.")


def quotas_in_use(quotas: Sequence[Json]) -> Diagnosis:
    for name, resource, hard, used in _lines(quotas):
        if hard and used >= hard:
            return warn(f"Quota {name} has no {resource} left, of {shown(resource, hard)}.", "Raise it, or free some.")
    return ok(f"Not full: {', '.join(map(name_of, quotas))}." if quotas else "The namespace has no quota.")


def quota(
    subject: Subject,
    quotas: Sequence[Json],
    rehearsals: Rehearsals,
    own_pods: Sequence[Json],
    claim_template: Json | None = None,
) -> Diagnosis:
    """Quotas with scopes are left to the dry run. What `own_pods` hold counts as free."""
    spec = subject.spec

    def charged(pod: Json) -> Amounts:
        return total([_charged(pod), claims.charged(claim_template if devices.template_of(pod) else None)])

    def cost(role: str, count: int) -> Amounts:
        # An admitted pod has the LimitRange's defaults and any injected sidecar.
        admitted = rehearsals.get(role)
        return total([charged(admitted if isinstance(admitted, dict) else subject.pods[role])] * count)

    def needs(replicas: int) -> Amounts:
        return total([cost("engine", replicas * spec.engine.nodes), cost("gate", 1)])

    held = total(map(charged, own_pods))
    for replicas in max(1, spec.replicas), spec.replicas + (not spec.rollout.max_unavailable):
        wanted = needs(replicas)
        for name, resource, hard, used in _lines(quotas):
            left = max(Fraction(0), hard - used + held[resource])
            if wanted[resource] > left:
                short = f"Quota {name} has {shown(resource, left)} {resource} left, and"
                amount = shown(resource, wanted[resource])
                if replicas == max(1, spec.replicas):
                    return fail(f"{short} the replicas and the gate need {amount}.", "Raise it, or ask for less.")
                fix = "Raise it, or set rollout.maxUnavailable to 1 to borrow a replica's place."
                return warn(f"{short} the next change needs {amount}, for its candidate.", fix)
    return ok(f"The pods fit in {', '.join(map(name_of, quotas))}." if quotas else "The namespace has no quota.")


def _lines(quotas: Sequence[Json]) -> list[tuple[str, str, Fraction, Fraction]]:
    return [
        (name_of(found), resource, quantity(hard), quantity(found["status"].get("used", {}).get(resource, 0)))
        for found in quotas
        if not found["spec"].keys() & {"scopes", "scopeSelector"}
        for resource, hard in found["spec"].get("hard", {}).items()
    ]


def _charged(pod: Json) -> Amounts:
    """Under each name by which a quota may count it."""
    requests = asked(pod)
    return total(
        [
            dict.fromkeys(["pods", "count/pods"], Fraction(1)),
            {name: amount for name, amount in requests.items() if "/" not in name},
            {f"requests.{name}": amount for name, amount in requests.items()},
            {f"limits.{name}": amount for name, amount in asked(pod, "limits").items() if "/" not in name},
        ]
    )


def _template(role: str) -> str:
    return "gate.podTemplate" if role == "gate" else "podTemplate"
