"""A suite from request logs. Each turn that the model took, or was asked to take, is a case or an episode's step."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from toolserving.bench.cases.case import fingerprint, parse_case
from toolserving.bench.cases.schemas import validator
from toolserving.bench.cases.slips import SETTINGS, setting
from toolserving.bench.errors import InputError
from toolserving.bench.limits import LINE_SIZE, MIB
from toolserving.bench.sources.inputs import documents
from toolserving.bench.sources.logs.episodes import joined
from toolserving.bench.sources.logs.messages import calls_in, with_ids
from toolserving.bench.sources.logs.records import NO_REQUEST, WANTED, exchange, records
from toolserving.bench.sources.logs.requests import as_logged
from toolserving.bench.sources.logs.spool import Exchange, Spool
from toolserving.bench.sources.logs.turns import Turn, conversations, keys, sampled
from toolserving.bench.sources.made import Line, Made, Unusable
from toolserving.bench.sources.masking import Masker
from toolserving.bench.suites.catalogue import MAX_TOKENS
from toolserving.bench.suites.order import run_order
from toolserving.bench.wire import forms
from toolserving.judge.text import counted

Labels = Literal["none", "tools", "arguments"]

_INVALID = "requests that are not valid cases"
_API_KEYS = ("api", "own_form")


def from_logs(
    sources: Sequence[str],
    patterns: Sequence[re.Pattern[str]],
    labels: Labels,
    sample: int | None,
    seed: int,
    *,
    episodes: bool = False,
    as_chat: bool = False,
) -> Made:
    made, masker = Made(), Masker(patterns)
    by_prefix = defaultdict(list)
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        _Reader(spool, made, Masker(patterns)).read(sources)
        turns = spool.turns.values()
        for group in sampled(conversations(turns) if episodes else [[turn] for turn in turns], sample, seed):
            for line in joined(_case(turn, spool, masker, labels, made, as_chat=as_chat) for turn in group):
                by_prefix[fingerprint([line["tools"], line["messages"][0]], 16)].append(as_logged(line))
    made.lines = run_order(by_prefix.values())
    secrets, addresses, others = map(masker.count, ("key", "address", "masked"))
    made.remarks += [
        f"Read {counted(spool.seen, 'turn')}, {len(turns)} of them distinct.",
        f"Masked {counted(secrets, 'key')}, {addresses} e-mail address{'es' * (addresses != 1)} and "
        f"{counted(others, 'other text')}. Read the suite before you share it.",
    ]
    if steps := [1 + len(line["then"]) for line in made.lines if "then" in line]:
        made.remarks.append(f"Joined {sum(steps)} turns into {counted(len(steps), 'episode')}.")
    for api, count in Counter(line["api"] for line in made.lines if "api" in line).items():
        made.remarks.append(f"Kept {counted(count, 'line')} on the {api} API. Name it in gate.apis, or use --as-chat.")
    return made


class _Reader:
    """Fills the spool with requests that can be sent, and accounts for the rest."""

    def __init__(self, spool: Spool, made: Made, masker: Masker) -> None:
        self._spool, self._made, self._masker = spool, made, masker
        self._waiting: dict[str, list[tuple[Exchange, str]]] = defaultdict(list)
        """Requests that go on from a response which has not been read yet, by its id. A log may run backwards."""

    def read(self, sources: Sequence[str]) -> None:
        has_unknown = False
        for document in documents(sources):
            for record in records(document.value):
                try:
                    ready = [(exchange(record), document.origin)]
                except (Unusable, ValueError) as error:
                    has_unknown |= str(error) == NO_REQUEST
                    self._omit(error, document.origin)
                else:
                    while ready:
                        ready += self._take(*ready.pop())
        for _, origin in (entry for entries in self._waiting.values() for entry in entries):
            self._made.omit("requests whose `previous_response_id` is not in the log", origin)
        if has_unknown or not self._spool.turns:
            self._made.remarks.append(WANTED)

    def _take(self, logged: Exchange, origin: str) -> list[tuple[Exchange, str]]:
        """Returns the requests that waited for this one."""
        request, reply = dict(logged[0]), logged[1]
        if previous := request.pop("previous_response_id", None):
            if (earlier := self._spool.answered_by(str(previous))) is None:
                self._waiting[str(previous)].append((logged, origin))
                return []
            request["messages"] = _continued(earlier, request["messages"])
        for key in SETTINGS.keys() & request.keys():
            try:
                request[key] = setting(key, request[key])
            except ValueError:
                del request[key]
                self._made.omit(f"values of `{key}` that a server would refuse", origin)
        try:
            if len(msgspec.json.encode(request)) > LINE_SIZE:
                raise Unusable(f"requests over the {LINE_SIZE // MIB} MiB that a line of a suite may take")
            request["messages"] = with_ids(request["messages"])
            request["messages"] = parse_case(_in_chat(request), origin).body["messages"]
            forms.from_chat(request.get("api", "chat"), request)
        except (Unusable, ValueError, InputError) as error:
            self._omit(error, origin)
            return []
        self._spool.add(request, reply)
        return self._waiting.pop(str(reply.get("id")), []) if reply else []

    def _omit(self, error: Exception, origin: str) -> None:
        if isinstance(error, Unusable):
            self._made.omit(str(error), origin)
        else:
            # The message may quote the request.
            self._made.omit(_INVALID, f"{origin}: {self._masker.mask(str(error).removeprefix(f'{origin}: '))}")


def _continued(earlier: list[Line], messages: list[Line]) -> list[Line]:
    """A request's instructions take the place of those before."""
    system = [message for message in messages[:1] if message["role"] == "system"]
    kept = earlier[1:] if system and earlier[0]["role"] == "system" else earlier
    return [*system, *kept, *messages[len(system) :]]


def _in_chat(request: Line) -> Line:
    return {key: value for key, value in request.items() if key not in _API_KEYS}


def _case(turn: Turn, spool: Spool, masker: Masker, labels: Labels, made: Made, *, as_chat: bool) -> Exchange:
    """The turn as a masked line in chat form, and its logged reply."""
    request, reply = spool.at(turn.asked_at)[0], None
    if turn.answered_at is not None:
        later, last = spool.at(turn.answered_at)
        reply = [*later["messages"], last][turn.length]
    request["messages"] = request["messages"][: turn.length]
    sequel = list(spool.at(turn.longest[1]))
    request, reply = masker.mask([_in_chat(request) if as_chat else request, reply], sequel)
    # Not the turn's key, which is a hash of what was masked, and so would confirm a guess at it.
    line = {"id": f"log/{[*keys(request)][-1]}", **request}
    if not turn.was_sent:
        line.pop("tool_choice", None)
    # Under a grammar a model can write whitespace without end.
    if "max_completion_tokens" not in line:
        line.setdefault("max_tokens", MAX_TOKENS)
    if labels == "none":
        return line, reply
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in line["tools"]}
    calls = calls_in(reply)
    if not reply or not (calls or reply.get("content")):
        made.omit("the labels of turns with no whole reply", line["id"])
    elif not all(name in schemas and _meets(arguments, schemas[name]) for name, arguments in calls):
        made.omit("the labels of turns whose recorded calls are invalid", line["id"])
    else:
        wanted = [{"name": name} | ({"arguments": given} if labels == "arguments" else {}) for name, given in calls]
        line["expect"] = {"calls": wanted}
    return line, reply


def _meets(arguments: Any, schema: Any) -> bool:
    return isinstance(arguments, dict) and validator(schema).is_valid(arguments)
