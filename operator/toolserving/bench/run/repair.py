"""Answers an invalid call with its error, as an agent would, until the model sends a valid one."""

from typing import Any

from toolserving.bench.cases.case import Case
from toolserving.bench.judge.calls import examine
from toolserving.bench.judge.judgement import judge
from toolserving.bench.judge.outcome import Repair
from toolserving.bench.wire.client import Client
from toolserving.bench.wire.forms.chat import tool_call
from toolserving.bench.wire.request import Request
from toolserving.judge.reply import Reply


async def repair(client: Client, case: Case, request: Request, reply: Reply, most_turns: int) -> Repair:
    replies: list[Reply] = []
    while True:
        request = request.extended(_feedback(case, reply, len(replies)))
        replies.append(reply := await client.send(request))
        outcome = judge(case, request, reply)
        if outcome.valid or not outcome.called or len(replies) == most_turns:
            return Repair(
                turns=len(replies),
                prompt_tokens=sum(reply.usage.prompt or 0 for reply in replies),
                completion_tokens=sum(reply.usage.completion or 0 for reply in replies),
                duration_ms=sum(reply.duration_ms for reply in replies),
                valid=bool(outcome.valid),
                correct=None if case.expect.calls is None else bool(outcome.correct),
                faults=outcome.faults,
            )


def _feedback(case: Case, reply: Reply, turn: int) -> list[dict[str, Any]]:
    calls, results = [], []
    for place, call in enumerate(reply.calls):
        arguments, fault = examine(call, case)
        call_id = call.id if call.id and isinstance(call.id, str) else f"fix{turn:03}{place:03}"
        # vLLM refuses a history whose arguments are not a JSON object.
        text = call.arguments if isinstance(arguments, dict) else "{}"
        calls.append(tool_call(call_id, call.name, text))
        result = f"Error: {fault.detail}." if fault else "Not run, because another call was invalid."
        if fault and fault.kind == "unknown_tool":
            result += f" The tools are {', '.join(case.tools)}."
        results.append({"role": "tool", "tool_call_id": call_id, "content": f"{result} Call again."})
    thoughts = {"reasoning_content": reply.reasoning} if reply.reasoning else {}
    return [{"role": "assistant", "content": reply.content, **thoughts, "tool_calls": calls}, *results]
