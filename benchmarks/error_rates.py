"""Simulates gates over the real check code, to find how often an equal server is rejected and a worse one passed.

    python -m benchmarks.error_rates [--trials N]

The candidate meets the built-in suite as a default gate sends it: with probes, early stopping, episodes, lost cases
sent again, the other two APIs, timings, and two baselines that passed. Exits 1 when a target is missed.
"""

import functools
import heapq
import json
import random
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import click
import msgspec

from toolserving.bench.cases.apis import spread
from toolserving.bench.cases.case import Case
from toolserving.bench.cases.probes import argument_probes
from toolserving.bench.cases.suite import open_suite
from toolserving.bench.checks.apis import check_api, terms_on
from toolserving.bench.checks.baseline import Baseline
from toolserving.bench.checks.early_stop import EarlyStop
from toolserving.bench.checks.enforcement import check_enforcement
from toolserving.bench.checks.performance import check_performance, needs_confirming
from toolserving.bench.checks.statistics import interval
from toolserving.bench.checks.terms import Terms
from toolserving.bench.checks.timings import Conditions, Timings
from toolserving.bench.checks.traits import is_lost
from toolserving.bench.checks.verdict import assess, with_checks
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.run import timing
from toolserving.bench.run.confirming import TIMES_AGAIN, Resends
from toolserving.bench.run.episodes import next_request
from toolserving.bench.suites.answers import right_answer
from toolserving.bench.wire.request import Request
from toolserving.judge.apis import Api
from toolserving.judge.faults import Fault
from toolserving.judge.reply import Call, Function, Reply, Usage, unanswered
from toolserving.judge.text import percent

CONCURRENCY = 16
PROBES = len(argument_probes())
OTHER_APIS: tuple[Api, ...] = ("responses", "messages")
Episode = Sequence[Outcome]
Difficulty = dict[str, float]


@dataclass(frozen=True)
class Model:
    invalid: float = 0.002
    leaked: float = 0.002
    wrong: float = 0.1
    wrong_if_optional: float | None = None
    overruns: float = 0.0
    noise: float = 0.2
    """The share of replies whose mistakes are drawn afresh. On the rest, all runs err alike."""
    drift: float = 0.0
    """The share of questions on which each server has mistakes of its own, which it repeats when asked again."""
    broken: str | None = None
    """A trait whose every case goes wrong."""
    token_spread: float = 0.1
    token_scale: float = 1.0
    slowdown: float = 1.0
    labelled: bool = True
    lines: int | None = None


STEADY = Model()
NOISY = Model(wrong=0.08, overruns=0.02, noise=1, token_spread=0.8)

# A title, production, the candidate, and the bounds that its rejection rate must meet.
SCENARIOS: list[tuple[str, Model, Model, tuple[float, float]]] = [
    ("equal, steady, no faults", *[replace(STEADY, invalid=0, leaked=0)] * 2, (0, 0.01)),
    ("equal, steady", STEADY, STEADY, (0, 0.01)),
    ("equal, steady, but each build errs in its own way", *[replace(STEADY, noise=0, drift=0.1)] * 2, (0, 0.01)),
    ("equal, noisy", NOISY, NOISY, (0, 0.01)),
    ("equal, noisy, 35% of optional cases wrong", *[replace(NOISY, wrong_if_optional=0.35)] * 2, (0, 0.01)),
    ("equal, noisy, unlabelled suite", *[replace(NOISY, labelled=False)] * 2, (0, 0.01)),
    ("equal, steady, 150 lines only", *[replace(STEADY, lines=150)] * 2, (0, 1)),
    ("schema accuracy 92%", NOISY, replace(NOISY, invalid=0.08), (1, 1)),
    ("schema accuracy 97%", NOISY, replace(NOISY, invalid=0.03), (0, 1)),
    ("5% of calls leak as text", NOISY, replace(NOISY, leaked=0.05), (0, 1)),
    ("right answers 90% to 80%, steady", STEADY, replace(STEADY, wrong=0.2), (0, 1)),
    ("right answers 90% to 80%, noisy", NOISY, replace(NOISY, wrong=0.18), (0, 1)),
    ("strings are trimmed, noisy", NOISY, replace(NOISY, broken="edge_whitespace"), (0, 1)),
    ('"none" becomes null, noisy', NOISY, replace(NOISY, broken="null_like_string"), (0, 1)),
    ("twice the tokens, noisy", NOISY, replace(NOISY, token_scale=2), (0, 1)),
    ("twice as slow, noisy", NOISY, replace(NOISY, slowdown=2), (0, 1)),
]


@functools.cache
def episodes() -> list[Episode]:
    """What is known of each case before its answer comes, as a perfect model would meet it."""
    with open_suite("builtin:default") as written, spread(written, ["chat"], sample_others=True) as suite:
        return [list(_perfect([suite[place] for place in line])) for line in suite.episodes()]


def _perfect(steps: Sequence[Case]) -> Iterator[Outcome]:
    request = Request(steps[0].body)
    for at, case in enumerate(steps):
        known = judge(case, request, unanswered(""))
        yield msgspec.structs.replace(known, api=case.api, answered=True, failed=False, example=None)
        if at + 1 < len(steps) and (right := right_answer(request.body)):
            calls = [Call("id", function=Function(name, json.dumps(arguments))) for name, arguments in right.calls]
            request = next_request(case, request, Reply({}, right.text, calls=calls), steps[at + 1])


def answer(model: Model, case: Outcome, difficulty: Difficulty, rng: random.Random) -> Outcome:
    wanted = called = bool(case.wanted)
    wrong = model.wrong_if_optional if case.optional and model.wrong_if_optional else model.wrong
    fault, overran = None, rng.random() < model.overruns
    if overran:
        called, fault = False, Fault("truncated", "")
    elif model.broken in case.traits:
        fault = Fault("wrong_arguments", "")
    elif (draw := rng.random() if rng.random() < model.noise else difficulty[case.question]) < wrong:
        # Half of the mistakes on a wanted call are to make none.
        called = not wanted or int(draw * 1000) % 2 == 0
        fault = Fault("unwanted_call" if not wanted else "wrong_arguments" if called else "missed_call", "")
        fault = fault if model.labelled else None
    if called and rng.random() < model.leaked:
        called, fault = False, Fault("leaked_markup", "")
    if invalid := called and rng.random() < model.invalid:
        fault = Fault("schema_violation", "")
    return msgspec.structs.replace(
        case,
        builtin=model.labelled,
        optional=case.optional and model.labelled,
        finish_reason="tool_calls" if called else "stop",
        wanted=wanted if model.labelled else None,
        called=called,
        valid=not invalid if called else None,
        correct=fault is None if model.labelled else None,
        overran=overran,
        faults=(fault,) if fault else (),
        usage=Usage(completion=round(300 * model.token_scale * rng.lognormvariate(0, model.token_spread)) + 1),
    )


@dataclass
class Server:
    """One build of a model."""

    model: Model
    difficulty: Difficulty
    rng: random.Random

    def __post_init__(self) -> None:
        drift, draw = self.model.drift, self.rng.random
        if drift:
            self.difficulty = {name: draw() if draw() < drift else shared for name, shared in self.difficulty.items()}
        self.pace = self.model.slowdown * self.rng.lognormvariate(0, 0.05)

    def lines(self, api: Api) -> list[Episode]:
        return [line for line in episodes() if line[0].api == api][: self.model.lines]

    def run(self, api: Api, terms: Terms, resends: Resends) -> list[Outcome]:
        outcomes, size = [], sum(map(len, episodes()))
        for episode in self.lines(api):
            for case in episode:
                outcome = answer(self.model, case, self.difficulty, self.rng)
                if is_lost(outcome, terms) and resends.allow(outcome, size):
                    again = (answer(self.model, case, self.difficulty, self.rng) for _ in range(TIMES_AGAIN))
                    outcome = msgspec.structs.replace(outcome, confirmed=not any(one.is_right for one in again))
                outcomes.append(outcome)
                if outcome.correct is False:
                    break
        return outcomes

    def probes(self) -> list[Outcome]:
        faults = [(Fault("schema_violation", ""),) * (self.rng.random() < self.model.invalid) for _ in range(PROBES)]
        return [Outcome("probe", probe=True, called=True, faults=found) for found in faults]

    def timings(self) -> Timings:
        """A server's pace varies by 5%, a measurement's by 5% more, and a request's by 20% more."""
        pace = self.pace * self.rng.lognormvariate(0, 0.05)
        first, each, silence = (
            [usual * pace * self.rng.lognormvariate(0, 0.2) for _ in range(timing.REQUESTS)] for usual in (400, 20, 60)
        )
        return Timings(Conditions(CONCURRENCY), first, each, silence)


def as_they_return(run: Sequence[Outcome]) -> Iterator[tuple[int, Outcome]]:
    """A request takes as long as its tokens."""
    in_flight: list[tuple[int, int]] = []
    now = 0
    for turn, outcome in enumerate(run):
        if len(in_flight) == CONCURRENCY:
            now, done = heapq.heappop(in_flight)
            yield done, run[done]
        heapq.heappush(in_flight, (now + (outcome.usage.completion or 0), turn))
    yield from ((done, run[done]) for _, done in sorted(in_flight))


def gate(server: Server, terms: Terms, on_chat: Terms) -> tuple[str | None, int]:
    """The check that rejects the server, if any does, and after how many calls."""
    resends = Resends()
    run = server.run("chat", terms, resends)
    required = sum(not (case.optional and server.model.labelled) for line in server.lines("chat") for case in line)
    early_stop, seen, stopped_by = EarlyStop(on_chat, required), [], None
    for turn, outcome in as_they_return(run):
        seen.append(outcome)
        stopped_by = early_stop.observe(turn, outcome)
        if outcome.confirmed and not stopped_by:
            stopped_by = early_stop.observe_loss(outcome, seen)
        if stopped_by:
            break
    assessment = assess(server.probes() + seen, on_chat, stopped_by if len(seen) < len(run) else None)
    for api in OTHER_APIS:
        if assessment.verdict != "fail":
            seen += (outcomes := server.run(api, terms, resends))
            enforcement = {str(api): check_enforcement(server.probes(), required=True)}
            assessment = with_checks(assessment, {api: check_api(api, outcomes, enforcement, terms)})
    theirs, limit = terms.baseline and terms.baseline.timings, terms.thresholds.max_slowdown
    measured = [server.timings()]
    if needs_confirming(measured[0], theirs or None, limit, model_changed=False):
        measured.append(server.timings())
    assessment = with_checks(assessment, {"performance": check_performance(measured, theirs or None, [], limit)})
    return assessment.decided_by, sum(outcome.called for outcome in seen)


def rejections(production: Model, candidate: Model, trials: int, seed: int = 1) -> list[tuple[str, int]]:
    """For each gate that rejected its candidate, the check that did and the calls that it took."""
    rng = random.Random(seed)

    def passing(title: str) -> Baseline:
        while True:
            server = Server(production, difficulty, rng)
            if assess(outcomes := server.run("chat", Terms(), Resends()), Terms()).verdict == "pass":
                outcomes += [outcome for api in OTHER_APIS for outcome in server.run(api, Terms(), Resends())]
                return Baseline(title, outcomes, timings=server.timings(), enforced=dict.fromkeys(OTHER_APIS, True))

    rejected = []
    for trial in range(trials):
        if trial % 5 == 0:
            difficulty = {case.question: rng.random() for episode in episodes() for case in episode}
            terms = Terms(baseline=passing("the baseline"), first_baseline=passing("the first passing run"))
            on_chat = terms_on("chat", terms)
        check, calls = gate(Server(candidate, difficulty, rng), terms, on_chat)
        rejected += [(check, calls)] if check else []
    return rejected


def simulate(production: Model, candidate: Model, trials: int, seed: int = 1) -> list[int]:
    """The calls that each rejection took."""
    return [calls for _, calls in rejections(production, candidate, trials, seed)]


@click.command(help=__doc__)
@click.option("--trials", default=3000, show_default=True, help="For equal servers. The others get a tenth.")
@click.option("--only", default="", help="Run the scenarios whose title matches this regular expression.")
def main(trials: int, only: str) -> None:
    click.echo("| candidate | gates | rejected (95% interval) | most often by | median calls to reject |")
    click.echo("|" + " --- |" * 5)
    missed = False
    for title, production, candidate, (least, most) in SCENARIOS:
        if not re.search(only, title):
            continue
        gates = trials if most < 1 else trials // 10
        found = rejections(production, candidate, gates)
        checks, calls = [check for check, _ in found], [calls for _, calls in found]
        share, (low, high) = len(found) / gates, interval(len(found), gates)
        by = f"`{statistics.mode(checks)}`" if found else ""
        median = f"{statistics.median(calls):.0f}" if found and production != candidate else ""
        click.echo(f"| {title} | {gates:,} | {share:.2%} ({percent(low)} to {percent(high)}) | {by} | {median} |")
        missed |= not least <= share <= most or (least == 1 and statistics.median(calls) >= 100)
    sys.exit(missed)


if __name__ == "__main__":
    main()
