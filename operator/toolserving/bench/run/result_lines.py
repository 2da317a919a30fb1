"""A line of a results file: K2VV's keys, and ours beside them."""

from datetime import datetime
from typing import Any

import msgspec

from toolserving.bench.cases.case import Case, parse_case
from toolserving.bench.cases.files import Document
from toolserving.bench.cases.labels import Expect
from toolserving.bench.errors import InputError
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Outcome, Repair
from toolserving.bench.wire.request import Request
from toolserving.judge.apis import Api
from toolserving.judge.chat import read_completion
from toolserving.judge.faults import INTEGRITY, Fault
from toolserving.judge.reply import Reply, error_message, failed, unanswered
from toolserving.judge.text import one_line

# The openai SDK's names, as K2VV records them, for errors that are a server's answer to the request.
_ANSWERS = frozenset({"RequestFailed", "BadRequestError", "UnprocessableEntityError", "APIError"})


class ResultLine(msgspec.Struct, kw_only=True, omit_defaults=True):
    data_index: int
    request: dict[str, Any]
    extra_body: dict[str, Any] | None = None
    response: dict[str, Any] | None
    status: str
    finish_reason: str | msgspec.UnsetType | None = msgspec.UNSET
    tool_calls_valid: bool | msgspec.UnsetType | None = msgspec.UNSET
    last_run_at: str = ""
    duration_ms: int | None = None
    hash: str = ""
    faults: tuple[Fault, ...] | None = None
    correct: bool | msgspec.UnsetType | None = msgspec.UNSET
    id: str | None = None
    expect: Expect | None = None
    builtin: bool = False
    ttft_ms: int | None = None
    repair: Repair | None = None
    api: Api = "chat"
    native: dict[str, Any] | None = None
    key: str | None = None
    """The case's key, where `request` does not give it: on another API, or after the first step of an episode."""
    live: bool = False
    confirmed: bool | None = None
    held_back: bool | None = None

    @property
    def reply(self) -> Reply:
        response = self.response or {}
        if self.status == "success":
            reply = read_completion(response)
        else:
            message = error_message(response)
            answered = str(response.get("error_type")) in _ANSWERS or message.startswith("Error code: 500")
            reply = (
                read_completion(response) if "choices" in response else (failed if answered else unanswered)(message)
            )
        if self.faults is not None:
            # What a stream did wrong cannot be seen in the joined response.
            reply.faults = [fault for fault in self.faults if fault.kind in INTEGRITY]
        reply.duration_ms, reply.ttft_ms = self.duration_ms or 0, self.ttft_ms
        reply.held_back = self.held_back
        return reply

    def case(self, origin: str) -> Case:
        label = {"id": self.id, "expect": msgspec.to_builtins(self.expect)}
        case = parse_case(self.request | label, origin, self.data_index, builtin=self.builtin)
        return msgspec.structs.replace(case, key=self.key or case.key, api=self.api, native=self.native)

    def judged_as(self, case: Case) -> Outcome:
        """Judged afresh, so that K2VV's results and a changed label are treated as this run's are."""
        outcome = judge(case, Request(self.request, self.extra_body or {}, self.api, self.native), self.reply)
        return msgspec.structs.replace(outcome, repair=self.repair, live=self.live, confirmed=self.confirmed)


def result_line(case: Case, request: Request, reply: Reply, outcome: Outcome, at: str | None = None) -> ResultLine:
    return ResultLine(
        data_index=case.index,
        request=request.body,
        extra_body=request.extra_body,
        response=reply.response,
        status="failed" if outcome.failed else "success",
        finish_reason=reply.finish_reason,
        tool_calls_valid=outcome.valid if outcome.called and reply.finish_reason == "tool_calls" else None,
        last_run_at=at or now(),
        duration_ms=reply.duration_ms,
        hash=request.hash,
        faults=outcome.faults,
        correct=outcome.correct,
        id=case.id,
        expect=None if case.expect == Expect() else case.expect,
        builtin=case.builtin,
        ttft_ms=reply.ttft_ms,
        repair=outcome.repair,
        api=request.api,
        native=request.native,
        key=case.key if case.step or request.api != "chat" else None,
        live=outcome.live,
        confirmed=outcome.confirmed,
        held_back=reply.held_back,
    )


def parse_result(document: Document) -> ResultLine:
    try:
        return msgspec.convert(document.value, ResultLine)
    except msgspec.ValidationError as error:
        reason = one_line(str(error))
        raise InputError(f"{document.origin}: not a result of `toolserving bench` or K2VV: {reason}") from None


def now() -> str:
    """Local time with no zone, as K2VV writes it and compares it."""
    return datetime.now().isoformat()  # noqa: DTZ005
