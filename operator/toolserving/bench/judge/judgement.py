"""A case and its reply become an outcome."""

import sys

import msgspec

from toolserving.bench.cases.case import Case, fingerprint
from toolserving.bench.cases.labels import match_calls, match_text
from toolserving.bench.cases.schemas import violations
from toolserving.bench.cases.traits import traits_of
from toolserving.bench.judge.calls import explained
from toolserving.bench.judge.outcome import Example, Outcome
from toolserving.bench.wire.request import Request
from toolserving.judge import judgement
from toolserving.judge.reply import Reply, text_of
from toolserving.judge.text import cut, one_line, printable


def judge(case: Case, request: Request, reply: Reply, *, reasoning_apart: bool = False) -> Outcome:
    outcome = Outcome(
        key=case.key,
        sampling=request.sampling,
        label=case.label_key,
        name=one_line(case.id, 100) if case.id else f"#{case.index}",
        builtin=case.builtin,
        probe=case.expect.probe,
        answered=reply.answered,
        failed=reply.error is not None or reply.finish_reason == "error",
        finish_reason=reply.finish_reason and sys.intern(one_line(reply.finish_reason, 40)),
        wanted=case.wants_call,
        usage=reply.usage,
        duration_ms=reply.duration_ms,
        ttft_ms=reply.ttft_ms,
        api=request.api,
        held_back=reply.held_back,
        thought=bool(reply.reasoning.strip()),
        traits=traits_of(request.body | request.extra_body, case.expect),
        question=fingerprint([request.body["messages"][-1].get("content"), case.label_key], 8),
        optional=case.expect.optional,
        live=case.step is not None,
    )
    asked = request.asked
    found = judgement.judge(asked, reply, violations, reasoning_apart=reasoning_apart)
    if outcome.failed:
        return msgspec.structs.replace(outcome, faults=tuple(found.faults), example=_example(request, reply))

    found = found._replace(calls=[explained(call, asked.tools, case) for call in found.calls])
    if case.expect.calls is not None:
        made = [(call.name, call.arguments) for call in found.calls]
        wrong = judgement.too_many(asked, found.calls) or match_calls(case.expect.calls, made)
        found = found._replace(wrong=wrong or match_text(case.expect, reply.content.rpartition("</think>")[2]))
    faults = found.faults
    return msgspec.structs.replace(
        outcome,
        called=bool(reply.calls),
        valid=found.valid,
        correct=None if case.expect.calls is None else not (found.wrong or found.lost or found.valid is False),
        overran=faults == [judgement.OVERRAN],
        thought_aloud=found.thought_aloud,
        faults=tuple(faults),
        example=_example(request, reply) if faults else None,
    )


def _example(request: Request, reply: Reply) -> Example:
    prompt = text_of(request.body["messages"][-1].get("content"))
    said = reply.error or reply.content.strip() or ("" if reply.calls else reply.reasoning)
    calls = [f"{cut(call.name, 64)}({_ends(str(call.arguments))})" for call in reply.calls[:4]]
    shown = "\n".join(filter(None, [_ends(said), *calls]))
    return Example(printable(prompt if len(prompt) <= 300 else "…" + prompt[-299:]), printable(cut(shown, 800)))


def _ends(text: str) -> str:
    """Leaks and cuts are at the end of a long reply."""
    return text if len(text) <= 400 else f"{text[:150]} … {text[-247:]}"
