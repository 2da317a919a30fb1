"""What real traffic says of the serving revision, and of each of its pods."""

from collections.abc import Iterator
from datetime import timedelta

from toolserving.api.status import LiveFinding, PodTest
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.fleet import is_ready, is_terminating
from toolserving.rollout.live import findings
from toolserving.rollout.live.counts import Counts, added
from toolserving.rollout.live.readings import HUNG_AFTER
from toolserving.rollout.live.record import pod_of
from toolserving.rollout.observe.probation import way_back
from toolserving.rollout.reasons import Reason
from toolserving.rollout.standing import last_verified
from toolserving.rollout.states import Rollout, Stable
from toolserving.rollout.wording import title

#: Pods are replaced no closer together than `PAUSE`, and at most so many of them in a `DAY`.
MOST_REPLACED, PAUSE, DAY = 3, timedelta(minutes=10), timedelta(days=1)


def events(state: Rollout, facts: Facts) -> Iterator[on.Event]:
    if not (stable := state.stable) or not facts.live.engines_of(stable.name):
        return
    revision, gate, record = stable.revision, facts.spec.gate, facts.live.record(stable.revision)
    named = {*record.sick, *(name for name in record.running if any(pod_of(name) == one.pod for one in stable.sick))}
    readings = {name: reading for name, reading in facts.live.readings(stable.name).items() if name not in named}
    recent = {name: reading.recent for name, reading in readings.items()}
    apart = named | {name for name, _ in findings.sick_engines(recent, gate, findings.SUSPICION)}
    of_late = added(counts for name, counts in recent.items() if name not in apart)
    has_recovered = findings.has_recovered(of_late, gate)

    before = last_verified(state, facts) or next(iter(state.previous), None)
    regression, to = None, way_back(state, facts)
    if before and not has_recovered:
        old = facts.live.record(before).counts
        regression = findings.regression_of_all(record, apart, old, gate)
        # After probation, a late fall is as likely to come from the clients, and is told as `BelowFloor`.
        if to and not regression:
            regression = findings.late_regression(record, recent, apart, old, gate)
    if regression and to and facts.spec.live.on_regression == "rollback":
        yield on.Regressed(stable, to, Reason.LiveRegression, regression)

    sick = next(_sick_pods(facts, stable, recent if apart - named else {}), None)
    replaced = [at for at in revision.replaced_at or [] if sick and not facts.clock.reached(at + DAY)]
    is_in_vain = len(replaced) >= MOST_REPLACED
    if sick and not is_in_vain and (not replaced or facts.clock.reached(replaced[-1] + PAUSE)):
        yield on.PodFellSick(stable, sick, (*replaced, facts.now))

    held, found = revision.finding, None
    if before and regression:
        why = f"It does worse on real traffic than {title(before)}. {regression} {_why_it_stays(stable, facts)}"
        found = LiveFinding(reason="LiveRegression", message=why, since=facts.now)
    elif sick and is_in_vain:
        why = (
            f"Replacing pods does not help: {len(replaced)} were replaced within a day, and now pod {sick.pod} is "
            f"sick. It is left running. {sick.message}"
        )
        found = LiveFinding(reason="SickPods", message=why, since=facts.now)
    elif not sick and (miss := findings.below_floor(findings.without_suspects(recent, apart, gate), gate)):
        why = f"{miss} So far, that does not show it to be worse than an earlier revision."
        found = LiveFinding(reason="BelowFloor", message=why, since=facts.now)
    if found and (not held or held.reason not in (found.reason, "LiveRegression")):
        yield on.Found(stable, found)
    # After a restart of the operator, nothing is known of recent replies until every pod has been read.
    elif held and not found and of_late and all(reading.at for reading in readings.values()):
        is_well = has_recovered or all(findings.meets_floors(counts, gate) for counts in (of_late, record.counts))
        if is_well and not (held.reason == "SickPods" and (apart or any(one.silent for one in readings.values()))):
            yield on.Found(stable, None)


def _sick_pods(facts: Facts, stable: Stable, recent: dict[str, Counts]) -> Iterator[PodTest]:
    """A pod that hangs comes first, and may go ahead of one that waits for its stand-in."""
    pods, named = facts.live.engines_of(stable.name), {test.pod for test in stable.sick}
    serving = {name for name, pod in pods.items() if is_ready(pod) and not is_terminating(pod)}
    for name, reading in facts.live.readings(stable.name).items():
        if name in serving and pod_of(name) not in named and reading.silent >= HUNG_AFTER.total_seconds():
            why = f"It is ready, but requests have waited for {reading.silent:.0f} s, and it has worked on no token."
            yield PodTest(pod=pod_of(name), verdict="fail", sick=True, message=why)
    for name, why in () if named else findings.sick_engines(recent, facts.spec.gate, findings.RECENT_SIGNIFICANCE):
        if name in serving:
            yield PodTest(pod=pod_of(name), verdict="fail", sick=True, message=why, serves=True)


def _why_it_stays(stable: Stable, facts: Facts) -> str:
    if facts.spec.live.on_regression == "alert":
        return "It keeps serving, as live.onRegression is alert."
    if stable.restored:
        return "It keeps serving, as a rollback restored it."
    if facts.now >= stable.revision.since + facts.spec.rollout.probation.delta:
        return "It keeps serving, as its probation is over."
    return "It keeps serving, as there is no verified revision to go back to."
