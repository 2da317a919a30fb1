"""What copies of real requests say of the candidate."""

from collections.abc import Callable

from toolserving.api.status import ExposureOutcome
from toolserving.pod.live.metrics import COPIES, NO_TOOL, PAIRS, SHADOW_ADAPTER_FAULTS, SHADOW_FAULTS
from toolserving.pod.live.senders import caller_of
from toolserving.rollout import adapters
from toolserving.rollout import events as on
from toolserving.rollout.facts import Facts
from toolserving.rollout.live.counts import Counts, by, total
from toolserving.rollout.live.evidence import summed
from toolserving.rollout.live.pairs import Differences, differences, lean_worse
from toolserving.rollout.live.relays import senders, without_each_relay
from toolserving.rollout.observe import shares
from toolserving.rollout.revision import is_same_model
from toolserving.rollout.states import Candidate, Rollout, Stable
from toolserving.rollout.wording import title

#: For each of the two comparisons, so that an equal revision is rejected in at most 1% of shadows.
SIGNIFICANCE = 0.005
#: Two sound revisions may differ on when to call. To lose more than this share of the calls is a fault.
MOST_LOST = 0.2

_Comparison = Callable[[Counts], Differences]


def is_due(state: Rollout, facts: Facts, candidate: Candidate) -> bool:
    """A first revision has nothing to be compared with."""
    if record := candidate.revision.shadow:
        return not record.outcome
    return bool(state.stable and facts.spec.rollout.shadow and not candidate.revision.canary)


def next_event(state: Rollout, facts: Facts, candidate: Candidate) -> on.Event:
    ending = _ending(state, facts, candidate)
    pairs = total(facts.live.record(candidate.revision).counts, PAIRS)
    return on.ShadowEnded(candidate, *ending) if ending else on.NeedsShadow(candidate, pairs)


def progress(state: Rollout, facts: Facts, candidate: Candidate) -> str:
    asked, counts = facts.spec.rollout.shadow, facts.live.record(candidate.revision).counts
    if not (asked and state.stable):
        return ""
    found = summed(_faults(counts).values())
    words = (
        f"{_compared(facts, candidate)} of {asked.requests} requests were compared. The candidate alone had a fault "
        f"on {found.faults}, and the serving revision alone on {found.trials - found.faults}."
    )
    sent = by(facts.live.record(state.stable.revision).counts, COPIES, "result")
    if missed := [f"{count} {result}" for (result,), count in sorted(sent.items()) if result != "sent" and count]:
        words += f" Copies that the serving revision could not deliver, in all its shadows: {', '.join(missed)}."
    return f"{words} {shares.unread(facts, candidate)}".strip()


def _ending(state: Rollout, facts: Facts, candidate: Candidate) -> tuple[ExposureOutcome, str] | None:
    asked, record, stable = facts.spec.rollout.shadow, candidate.revision.shadow, state.stable
    if not (asked and stable):
        return "skipped", "The shadow was turned off."
    if not facts.is_judged(stable.name):
        why = "is too old to copy requests, or has live.enabled off: its pods have no judge"
        return "inconclusive", f"There is no shadow, as the serving {title(stable.revision)} {why}."
    if shares.is_alone(facts, stable, candidate, has_begun=bool(record)):
        return "inconclusive", "There is no shadow, as no replica serves beside the candidate."
    if not record:
        return None
    if hang := shares.hang(facts, candidate):
        return "failed", f"It hung on copies of real requests. {hang}"
    counts, doubt = facts.live.record(candidate.revision).counts, None
    for compare, what in _comparisons(counts, stable, candidate):
        if lean_worse(compare(counts), SIGNIFICANCE):
            if _is_borne_out(compare, counts, senders(facts.live.record(stable.revision).counts)):
                return "failed", f"On copies of real requests, {what}"
            doubt = f"In shadow, {what} That rests on one caller of several, who cannot reject a revision alone."
    is_done = _compared(facts, candidate) >= asked.requests
    if not (is_done or facts.clock.reached(record.since + asked.timeout.delta)):
        return None
    if doubt:
        return "inconclusive", doubt
    if is_done:
        return "passed", f"The shadow found it no worse. {progress(state, facts, candidate)}"
    return "inconclusive", f"Too few requests came in {asked.timeout} of shadow. {progress(state, facts, candidate)}"


def _is_borne_out(compare: _Comparison, counts: Counts, served: set[str]) -> bool:
    """It holds without any one caller, unless there is no other, and without any one relay."""
    found, known = compare(counts), served | senders(counts, PAIRS)
    left_out = found if len(set(map(caller_of, known))) > 1 else {}
    rests = map(compare, without_each_relay(counts, PAIRS, known))
    return all(lean_worse(found, SIGNIFICANCE, without=caller) for caller in left_out) and all(
        lean_worse(rest, SIGNIFICANCE) for rest in rests
    )


def _comparisons(counts: Counts, stable: Stable, candidate: Candidate) -> list[tuple[_Comparison, str]]:
    """Each with what to say if the candidate loses it."""
    (differing, worse), (swapped, dropped) = summed(_faults(counts).values()), summed(_lost(counts).values())
    most = ", ".join(
        f"{kind}{'' if tool == NO_TOOL else f' in {tool}'} ({count})"
        for (kind, tool), count in by(counts, SHADOW_FAULTS, "kind", "tool").most_common(3)
    )
    calls, old, new = total(counts, PAIRS, serving="call"), stable.revision, candidate.revision
    words = f"it alone had a fault on {worse} of {total(counts, PAIRS)}, and the serving revision alone on "
    words += f"{differing - worse}. Most faults: {most}."
    for (name,), count in by(counts, SHADOW_ADAPTER_FAULTS, "adapter").most_common(3):
        words += f" The adapter {name} answered {count} of those {worse}."
    if lacking := adapters.removed(old, new):
        words += f" It refuses requests for the adapters that it no longer has: {', '.join(lacking)}."
    found: list[tuple[_Comparison, str]] = [(_faults, words)]
    has_same_weights = is_same_model(old, new) and not adapters.changed(old, new)
    if has_same_weights and dropped - (swapped - dropped) > MOST_LOST * calls:
        found.append((_lost, f"it made no call on {dropped} of the {calls} on which the serving revision made one."))
    return found


def _faults(counts: Counts) -> Differences:
    return differences(counts, "fault", ["call", "text"])


def _lost(counts: Counts) -> Differences:
    return differences(counts, "text", ["call"])


def _compared(facts: Facts, candidate: Candidate) -> int:
    before = candidate.revision.shadow.counted_from if candidate.revision.shadow else None
    return max(0, total(facts.live.record(candidate.revision).counts, PAIRS) - (before or 0))
