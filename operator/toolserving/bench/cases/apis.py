"""Which of a suite's cases go to which API."""

import itertools
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from toolserving.bench.cases.case import Case, fingerprint
from toolserving.bench.cases.suite import Suite
from toolserving.bench.cases.traits import traits_of
from toolserving.bench.errors import InputError
from toolserving.bench.wire import forms
from toolserving.judge.apis import APIS, Api

_SAMPLE_SIZES = 10, 120
_MOST_OF_A_TRAIT = 5
_MOST_STEPS = 4
_MOST_BYTES = 16_000
_MOST_CONSIDERED = 2000


def on_api(case: Case, api: Api) -> Case:
    """It gets a key of its own, so that it is compared only with an answer on the same API."""
    return case if api == case.api else msgspec.structs.replace(case, api=api, key=fingerprint([api, case.key], 16))


def required_apis(suite: Suite, asked: Sequence[Api], *, as_written: bool) -> tuple[Api, ...]:
    """Those that must pass. By default that is chat; `as_written`, it is each that a user's own line names."""
    default: set[Api] = suite.apis & {"chat"}
    if as_written or not default:
        default |= suite.own_apis
    return tuple(api for api in APIS if api in (asked or default))


@contextmanager
def spread(suite: Suite, whole: Sequence[Api], *, sample_others: bool) -> Iterator[Suite]:
    """The chat lines go to each API in `whole`. A line in another API's own form goes to that API."""
    if list(whole) == ["chat"] and not sample_others:
        yield suite
        return
    chat = suite.episodes("chat")
    sample = _sample(suite, chat) if sample_others else []

    def cases() -> Iterator[Case]:
        for api in APIS:
            own = [] if api == "chat" else suite.episodes(api)
            for line in itertools.chain(own, chat if api in whole else sample):
                if all(_can_be_sent(suite[place], api) for place in line):
                    yield from (on_api(suite[place], api) for place in line)

    with tempfile.TemporaryFile() as spool:
        wider = Suite(cases(), spool)
        if list(whole) != ["chat"] and (lacking := [api for api in whole if api not in wider.apis]):
            raise InputError(f"the suite holds no case that can be sent on the {lacking[0]} API")
        wider.digest = suite.digest
        yield wider


def _can_be_sent(case: Case, api: Api) -> bool:
    try:
        forms.from_chat(api, case.step.as_request() if case.step else case.body)
    except forms.Unsendable:
        return case.native is not None
    return True


def _sample(suite: Suite, lines: Sequence[range]) -> list[range]:
    """A quarter of the suite at most: short lines that between them have every trait a few times, and then others."""
    kinds: dict[range, set[str]] = {}
    for line in lines[:_MOST_CONSIDERED]:
        first = suite[line[0]]
        if len(line) <= _MOST_STEPS and len(msgspec.json.encode(first.body)) <= _MOST_BYTES:
            traits = {trait for place in line for trait in traits_of(first.body, suite[place].expect)}
            kinds[line] = traits | ({f"episode {bool(first.body.get('stream'))}"} if len(line) > 1 else set())
    room = min(max(len(suite) // 4, _SAMPLE_SIZES[0]), _SAMPLE_SIZES[1])
    taken: list[range] = []
    seen = Counter[str]()
    for quota in (*range(1, _MOST_OF_A_TRAIT + 1), len(suite)):
        for line, traits in list(kinds.items()):
            if len(line) <= room and any(seen[trait] < quota for trait in traits):
                taken.append(line)
                seen.update(kinds.pop(line))
                room -= len(line)
    return sorted(taken, key=lambda line: line.start)
