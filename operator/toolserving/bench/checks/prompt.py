"""The `prompt` check: whether the model still reads what it read before."""

import difflib
import re
import statistics
from collections.abc import Sequence

from toolserving.bench.cases.prompt_probes import PARTS
from toolserving.bench.checks.baseline import Pair
from toolserving.bench.checks.terms import Check, Status, Terms
from toolserving.bench.judge.outcome import Prompting
from toolserving.judge.text import counted, cut, printable

_MOST_LINES = 40
_LEAST_UNCOUNTED = 10
# Some templates tell the model today's date.
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4}")


def check_prompt(ours: Prompting | None, pairs: Sequence[Pair], terms: Terms) -> Check:
    """`pairs` are this run's outcomes with the main baseline's."""
    theirs = terms.baseline.prompting if terms.baseline else None
    reached, reached_before = ours.reached if ours else {}, theirs.reached if theirs else {}
    missing = [name for name, reaches in reached.items() if not reaches]
    lost = [name for name in missing if reached_before.get(name)]
    never = [name for name in missing if PARTS[name].essential and name not in lost]
    changes = _changes(pairs)
    difference = None if terms.model_changed else _difference(theirs, ours)

    findings: list[tuple[Status, str]] = []
    if binding := [name for name in lost if PARTS[name].essential or not terms.model_changed]:
        findings.append(("fail", f"{_titles(binding)} no longer reach the model."))
    elif lost:
        findings.append(("warn", f"{_titles(lost)} no longer reach the model; allowed as the model changed."))
    if never and terms.baseline:
        cause = "nor did they in the baseline" if reached_before else "and the baseline has no record of that"
        findings.append(("warn", f"{_titles(never)} do not reach the model, {cause}."))
    elif never:
        findings.append(("fail", f"{_titles(never)} do not reach the model."))
    # Agents go by these counts to keep a conversation within the context.
    uncounted = sum(bool(then.usage.prompt and not (now.usage.prompt or now.failed)) for now, then in pairs)
    if uncounted >= _LEAST_UNCOUNTED:
        findings.append(("fail", f"{uncounted} replies give no token count, where the baseline's did."))
    if (changed := [change for change in changes if change]) and not terms.model_changed:
        findings.append(("warn", _recounted(changed, len(changes), same_text=difference == "")))
    elif difference:
        findings.append(("warn", "The prompt's text differs from the baseline's."))

    if findings:
        status: Status = "fail" if any(status == "fail" for status, _ in findings) else "warn"
        message = " ".join(text for _, text in findings)
        return Check(status, message, waived=bool(never and terms.baseline), detail=difference or None)
    said = ["Tools, earlier calls and results reach the model."] if reached else []
    if changes and not terms.model_changed:
        said.append(f"No token count has changed, in {counted(len(changes), 'prompt')}.")
    return Check("pass", " ".join(said)) if said else Check("skipped", "No token counts show what reaches the model.")


def _changes(pairs: Sequence[Pair]) -> list[int]:
    counts = ((ours.usage.prompt, theirs.usage.prompt) for ours, theirs in pairs if not ours.live)
    return [ours - theirs for ours, theirs in counts if ours and theirs]


def _recounted(changed: Sequence[int], total: int, *, same_text: bool) -> str:
    cause = " A sample prompt's text is the same, so suspect the tokenizer, or a rewrite of tools." if same_text else ""
    return (
        f"The token count differs from the baseline's in {len(changed)} of {counted(total, 'prompt')}, "
        f"by {statistics.median_low(changed):+} in the median one.{cause}"
    )


def _titles(names: Sequence[str]) -> str:
    *others, last = (PARTS[name].title for name in names)
    text = f"{', '.join(others)} and {last}" if others else last
    return text[0].upper() + text[1:]


def _difference(theirs: Prompting | None, ours: Prompting | None) -> str | None:
    """Empty when the prompts are the same, and None when one is not known."""
    if not (theirs and ours and theirs.text and ours.text):
        return None
    before, after = (_DATE.sub("DATE", text).split("\n") for text in (theirs.text, ours.text))
    lines = list(difflib.unified_diff(before, after, "baseline", "this run", n=1, lineterm=""))
    return "\n".join(cut(printable(line), 1000) for line in lines[:_MOST_LINES])
