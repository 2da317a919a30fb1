"""The summary file: K2VV's keys, and ours after them."""

from typing import Any

import msgspec

from toolserving.bench.report.model import Report


def summary(report: Report) -> dict[str, Any]:
    run, figures = report.run, report.figures
    others = dict(figures.finish_reasons)
    stop, tool_calls = others.pop("stop", 0), others.pop("tool_calls", 0)
    return {
        "model": run.model,
        "success_count": figures.cases - figures.failed,
        "failure_count": figures.failed,
        "finish_stop": stop,
        "finish_tool_calls": tool_calls,
        "finish_others": sum(others.values()),
        "finish_others_detail": others,
        "schema_validation_error_count": tool_calls - figures.valid_tool_calls_finishes,
        "successful_tool_call_count": figures.valid_tool_calls_finishes,
        "usage": {
            "prompt_tokens": figures.prompt_tokens,
            "completion_tokens": figures.completion_tokens,
            "total_tokens": figures.prompt_tokens + figures.completion_tokens,
        },
        "eval_started_at": run.started_at,
        "eval_finished_at": run.finished_at,
        "eval_duration_ms": run.duration_ms,
        "verdict": run.assessment.verdict,
        "message": report.message,
        "checks": run.assessment.checks,
        "warnings": run.assessment.warnings + run.assessment.lines("warn"),
        "schema_accuracy": figures.valid_tool_calls_finishes / tool_calls if tool_calls else None,
        "tool_call_f1": run.assessment.trigger_f1,
        "faults": {group.kind: group.responses for group in report.faults},
        "renames": [msgspec.structs.asdict(advice.rename) | {"times": advice.times} for advice in report.renames],
        "latency_ms": figures.latency_ms,
        "ttft_ms": figures.ttft_ms,
        "cached_token_share": figures.cached_token_share,
        "clean_tasks": figures.clean_tasks,
        "repairs": figures.repairs,
        "skipped": run.skipped,
        "spent": run.spent,
    } | ({"adapters": {name: summary(its) for name, its in report.adapters.items()}} if report.adapters else {})


def as_json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"
