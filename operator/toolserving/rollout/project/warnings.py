"""What deserves attention, and stops nothing."""

from collections.abc import Iterator

from toolserving.rollout import validation
from toolserving.rollout.facts import Facts
from toolserving.rollout.observe.starting import stray_warning
from toolserving.rollout.project import gateway, live, service
from toolserving.rollout.standing import baseline, exposures, first_pass, is_stored
from toolserving.rollout.states import Rollout
from toolserving.rollout.wording import one_line, title
from toolserving.workloads import devices
from toolserving.workloads.ledger import ledger_name


def warnings_of(state: Rollout, facts: Facts) -> list[str]:
    found = [*facts.intent.warnings, *_lost_records(state, facts), *validation.warnings(facts.spec), *_cache(facts)]
    found += [*_waivers(state), *_baselines(state, facts), *_pods(state, facts), *facts.observed.overruled.values()]
    found += [*_untried(state), *gateway.warnings(facts), *live.warnings(state, facts), *_devices(facts)]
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
        for name, copy in facts.copies(blueprint).items():
            if not copy:
                yield f"ConfigMap {name} of revision {revision} was deleted, so no pod of it can start."
        if template := facts.lost_claim_template(revision):
            yield f"{devices.TEMPLATE} {template} of revision {revision} was deleted, so no pod of it can start."


def _waivers(state: Rollout) -> Iterator[str]:
    for revision in (running.revision for running in state.running):
        waivers = (one for record in (revision.gate, revision.verification) if record for one in record.waivers or [])
        yield from (f"A floor was waived for {title(revision)}. {waiver}" for waiver in dict.fromkeys(waivers))


def _untried(state: Rollout) -> Iterator[str]:
    for revision in (running.revision for running in state.running):
        doubts = (one.message for one in exposures(revision) if one.outcome == "inconclusive")
        yield from (f"Real traffic gave no verdict on {title(revision)}. {doubt}" for doubt in doubts)


def _baselines(state: Rollout, facts: Facts) -> Iterator[str]:
    if not (state.stable and facts.gate):
        return
    revision, latest = state.stable.revision, facts.gate.latest(state.stable.revision)
    if latest and not baseline(state, facts, revision):
        name = title(revision)
        if latest.verdict == "pass":
            yield f"The baseline is missing: the report of {name} is gone. It is measured before the next gate."
        else:
            yield f"There is no baseline, as {name} has not passed these suites. A candidate must meet every floor."
    if (first := first_pass(state, revision, facts.gate.suite_key(revision))) and not is_stored(facts, first):
        yield f"The first pass's report, ConfigMap {first.report}, is gone. The next pass takes its place."


def _pods(state: Rollout, facts: Facts) -> Iterator[str]:
    yield from map(stray_warning, facts.fleet.strays(but=state.in_service)[:5])
    if stable := state.stable:
        if tests := stable.pod_tests:
            yield f"A run on the serving revision did not pass, so each replica is tested alone. {tests.cause.message}"
        for test in stable.sick:
            when = "all the others are ready"
            if test.serves and not facts.spec.rollout.max_unavailable:
                when = "an extra replica is ready. With no GPU to spare, delete it, or raise rollout.maxUnavailable"
            yield f"Pod {test.pod} is replaced once {when}. {test.message}"


def _devices(facts: Facts) -> Iterator[str]:
    template = facts.claim_template(facts.target.revision.revision) if facts.target else None
    if template and (miscount := devices.miscount(facts.spec.engine, template)):
        yield miscount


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
