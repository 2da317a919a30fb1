"""What deserves attention, and stops nothing."""

from collections.abc import Iterator

from toolserving.rollout import validation
from toolserving.rollout.facts import Facts
from toolserving.rollout.project import service
from toolserving.rollout.project.children import copies_of
from toolserving.rollout.states import Rollout
from toolserving.rollout.wording import one_line
from toolserving.workloads.ledger import ledger_name


def warnings_of(state: Rollout, facts: Facts) -> list[str]:
    found = [*facts.intent.warnings, *_lost_records(state, facts), *validation.warnings(facts.spec), *_cache(facts)]
    if service.is_moving_in(state) and (hint := service.hand_over_hint(facts)):
        found.append(hint)
    if refusal := facts.observed.refusals.get(("ConfigMap", ledger_name(facts.resource))):
        found.append(f"The ledger cannot be written, so a backup would not hold the latest state. {refusal}")
    return [one_line(warning) for warning in found]


def _lost_records(state: Rollout, facts: Facts) -> Iterator[str]:
    for revision in state.in_service:
        if not (blueprint := facts.blueprint(revision)):
            yield f"The record of revision {revision} is missing or damaged, so no pod of it can be made."
            continue
        for name, copy in copies_of(facts, blueprint).items():
            if not copy:
                yield f"ConfigMap {name} of revision {revision} was deleted, so no pod of it can start."


def _cache(facts: Facts) -> Iterator[str]:
    if not (cache := facts.spec.model.cache):
        return
    claim = facts.answers.look_up("PersistentVolumeClaim", cache.claim_name)
    if claim is None:
        yield f"The cache, PersistentVolumeClaim {cache.claim_name}, does not exist."
    elif "ReadWriteMany" not in claim["spec"]["accessModes"]:
        yield (
            f"Only one node at a time can mount the cache {cache.claim_name}, so a pod on any other node, a candidate "
            "too, will not start. Use a ReadWriteMany volume."
        )
