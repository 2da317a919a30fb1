"""What the counts say of a revision or a pod, held to the gate's floors. Each answer is a sentence, or None."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from toolserving.api.gate import GateSpec
from toolserving.judge.text import percent
from toolserving.pod.live.metrics import ADAPTER_FAULTS, FAULTS, NO_TOOL, TRIALS
from toolserving.rollout.live.adapters import named, parts
from toolserving.rollout.live.counts import Counts, added, by, only, total
from toolserving.rollout.live.evidence import Score, Scores, exceeds, is_worse, scores, summed
from toolserving.rollout.live.readings import WINDOW
from toolserving.rollout.live.record import Record
from toolserving.rollout.live.relays import senders, without_each_relay

#: For each of the two checks, the chance that an equal revision is ever called worse.
SIGNIFICANCE = 0.004
#: And for all the windows of its recent replies together, less than this again.
LATE_SIGNIFICANCE = 0.001
#: For tests on recent replies, which start again with every window.
RECENT_SIGNIFICANCE = 1e-5
#: At this level, a pod that differs from its siblings is not yet replaced, but no longer speaks for its revision.
SUSPICION = 0.05
#: Only this many pods, those with most faults, are compared with their siblings at a time.
MOST_SUSPECTS = 3
#: A suspect with more recent faults speaks for its revision again. Its siblings may be too idle ever to show it sick.
MOST_SPARED = 50


class Floor(NamedTuple):
    check: str
    allowed: float
    """The share of faults."""
    measure: str
    unit: str

    def told(self, score: Score) -> str:
        return f"{percent(1 - score.fault_rate)} ({score.trials - score.faults} of {score.trials} {self.unit})"


def floors(gate: GateSpec) -> tuple[Floor, Floor]:
    return (
        Floor("schema", round(1 - gate.min_schema_accuracy, 9), "schema accuracy", "calls"),
        Floor("integrity", gate.max_integrity_fault_rate, "share of intact replies", "replies"),
    )


def regression(new: Counts, old: Counts, gate: GateSpec, significance: float = SIGNIFICANCE) -> str | None:
    """`new` is worse than `old`, and misses the floor, for the tools and callers that both have served.

    The model and each adapter are judged apart, or a busy one would hide the fall of a quiet one.
    """
    split = parts(new)
    for adapter, counts in split.items():
        if found := _regression(counts, old, gate, significance / len(split)):
            return named(adapter, found)
    return None


def _regression(new: Counts, old: Counts, gate: GateSpec, significance: float) -> str | None:
    for floor in floors(gate):
        before = scores(old, floor.check)
        now = {group: score for group, score in scores(new, floor.check).items() if group in before}
        rests = (scores(rest, floor.check) for rest in without_each_relay(new, TRIALS, senders(old)))
        is_found = _misses(now, floor.allowed) and is_worse(now, before, significance)
        if is_found and all(is_worse(rest, before, significance, on_one_callers_word=True) for rest in rests):
            fall = f"from {floor.told(summed(before[group] for group in now))} to {floor.told(summed(now.values()))}"
            return f"For the same tools and callers, the live {floor.measure} fell {fall}.{_most_faults(new, floor)}"
    return None


def regression_of_all(record: Record, apart: Collection[str], old: Counts, gate: GateSpec) -> str | None:
    """A regression that is not the doing of one pod. The engines that stand `apart` from the others are left out."""
    running = [counts for name, counts in record.running.items() if name not in apart]
    return _shared_regression(running, record.past, old, gate, SIGNIFICANCE)


def late_regression(
    record: Record, recent: Mapping[str, Counts], apart: Collection[str], old: Counts, gate: GateSpec
) -> str | None:
    """The same of each engine's `recent` trials alone, for a fall that many good replies before it would hide.

    Every window is one more chance of a false alarm. The nth gets 1/n² of the significance, so their sum is bounded.
    """
    window = 1 + total(record.counts, TRIALS, check="integrity") // WINDOW
    if window == 1:
        return None
    running = [counts for name, counts in recent.items() if name not in apart]
    found = _shared_regression(
        running, only(record.counts, FAULTS, ADAPTER_FAULTS), old, gate, LATE_SIGNIFICANCE / window**2
    )
    return found and f"It has got worse of late. {found}"


def _shared_regression(
    running: list[Counts], past: Counts, old: Counts, gate: GateSpec, significance: float
) -> str | None:
    if not (found := regression(added([past, *running]), old, gate, significance)):
        return None
    return None if _fails_alone(max([*running, past], key=_faults), running, gate) else found


def _fails_alone(worst: Counts, running: Iterable[Counts], gate: GateSpec) -> bool:
    """Other pods have had the requests on which it fails, and they meet the floors there."""
    others = added(one for one in running if one is not worst)
    answers = [(_where_it_fails(worst, others, floor.check), floor) for floor in floors(gate)]
    return any(score.trials for score, _ in answers) and all(one.fault_rate <= of.allowed for one, of in answers)


def without_suspects(recent: Mapping[str, Counts], apart: Collection[str], gate: GateSpec) -> Counts:
    """The recent trials, less those of pods that may yet be found sick, which takes longer than to miss a floor."""
    worst = max(recent, key=lambda name: _faults(recent[name]), default=None)
    suspects = {*apart, worst} if worst and _fails_alone(recent[worst], recent.values(), gate) else apart
    return added(counts for name, counts in recent.items() if name not in suspects or _faults(counts) > MOST_SPARED)


def below_floor(recent: Counts, gate: GateSpec) -> str | None:
    for (adapter, counts), floor in product(parts(recent).items(), floors(gate)):
        if exceeds(score := summed(scores(counts, floor.check).values()), floor.allowed, RECENT_SIGNIFICANCE):
            found = f"Of late, the live {floor.measure} is {floor.told(score)}, floor {percent(1 - floor.allowed)}."
            return named(adapter, found)
    return None


def meets_floors(counts: Counts, gate: GateSpec, margin: float = 1) -> bool:
    each = product(parts(counts).values(), floors(gate))
    return not any(_misses(scores(part, floor.check), floor.allowed * margin) for part, floor in each)


def has_recovered(recent: Counts, gate: GateSpec) -> bool:
    """With room to spare, so that a revision near its floor does not go in and out of alarm."""
    return total(recent, TRIALS, check="integrity") >= WINDOW and meets_floors(recent, gate, margin=0.5)


def sick_engines(recent: Mapping[str, Counts], gate: GateSpec, significance: float) -> Iterator[tuple[str, str]]:
    """Those that fail requests which their siblings answer well, the worst first, each with its sentence."""
    for name in sorted(recent, key=lambda name: -_faults(recent[name]))[:MOST_SUSPECTS]:
        for floor in floors(gate):
            own = scores(recent[name], floor.check)
            if (score := summed(own.values())).fault_rate <= floor.allowed:
                continue
            others = scores(added(counts for other, counts in recent.items() if other != name), floor.check)
            theirs = summed(others[group] for group in own if group in others)
            are_well = theirs.fault_rate <= max(floor.allowed, score.fault_rate / 3)
            if are_well and is_worse(own, others, significance, on_one_callers_word=True):
                yield name, f"Its live {floor.measure} is {floor.told(score)}, and its siblings' {floor.told(theirs)}."
                break


def _misses(groups: Scores, allowed: float) -> bool:
    """As a whole, or clearly for one tool, however rarely that is called."""
    subjects = defaultdict(list)
    for group, score in groups.items():
        subjects[group.subject].append(score)
    faulty = (score for score in map(summed, subjects.values()) if score.faults)
    is_missed = summed(groups.values()).fault_rate > allowed
    return is_missed or any(exceeds(score, allowed, SIGNIFICANCE / len(subjects)) for score in faulty)


def _where_it_fails(one: Counts, others: Counts, check: str) -> Score:
    failed = {group for group, score in scores(one, check).items() if score.faults}
    return summed(score for group, score in scores(others, check).items() if group in failed)


def _faults(counts: Counts) -> int:
    return total(counts, TRIALS, passed="false")


def _most_faults(counts: Counts, floor: Floor) -> str:
    faults = by(counts, FAULTS, "kind", "tool").most_common()
    fitting = [fault for fault in faults if (fault[0][1] != NO_TOOL) == (floor.check == "schema")]
    if not (fitting or faults):
        return ""
    (kind, tool), count = (fitting or faults)[0]
    return f" Most faults: {kind}{'' if tool == NO_TOOL else f' in {tool}'} ({count})."
