"""The counters that an engine's pod exports. The operator reads pods of earlier releases too: only add to these."""

from typing import Literal, NamedTuple

Excuse = Literal["bad_request", "bad_schema", "too_few_tokens", "hung_up", "unenforced_keyword"]
Skip = Literal["too_large", "too_slow", "busy", "unreadable"]

#: Stands for a name that is not among the request's tools, is no plain name, or is one too many.
OTHER = "(other)"
#: The tool of a fault that belongs to no call.
NO_TOOL = "(none)"


class Metric(NamedTuple):
    name: str
    labels: tuple[str, ...]
    help: str


REQUESTS = Metric(
    "toolserving_live_requests_total",
    ("stage",),
    "Requests for a completion, whoever sent them, that were started, answered, or abandoned by their client.",
)
REPLIES = Metric(
    "toolserving_live_replies_total",
    ("api", "model", "calls", "intact"),
    "Judged replies, by their calls (none, valid or invalid) and by whether the reply as a whole was intact.",
)
CALLS = Metric("toolserving_live_calls_total", ("tool", "valid"), "Judged calls, by tool.")
FAULTS = Metric("toolserving_live_faults_total", ("api", "kind", "tool"), "Faults of the server.")
ADAPTER_FAULTS = Metric(
    "toolserving_live_adapter_faults_total",
    ("adapter", *FAULTS.labels),
    "Those faults of the server that were in replies of a LoRA adapter.",
)
MINOR_FAULTS = Metric(
    "toolserving_live_minor_faults_total", ("api", "kind"), "Defects of vLLM that clients survive. They fail no check."
)
EXCUSED = Metric("toolserving_live_excused_total", ("api", "cause"), "Requests that went wrong by the client's doing.")
SKIPPED = Metric("toolserving_live_skipped_total", ("api", "cause"), "Replies that could not be judged within bounds.")
TRIALS = Metric(
    "toolserving_live_trials_total",
    ("check", "subject", "caller", "passed"),
    "Judged replies in groups that two revisions can be compared on. The subject is a hash of the called tool for the "
    "schema check, and of all offered tools for the integrity check. The caller is a hash of the client's address, a "
    "slash, and a hash of the address that connected. A LoRA adapter's subjects begin with its name and a slash.",
)
COPIES = Metric(
    "toolserving_shadow_copies_total",
    ("result",),
    "Copies of requests for a candidate: sent, refused by it, failed on the way, dropped under load, or unfit.",
)
PAIRS = Metric(
    "toolserving_shadow_pairs_total",
    ("serving", "candidate", "caller"),
    "On a candidate: copies, by what each revision made of the request (call, text or fault).",
)
SHADOW_FAULTS = Metric(
    "toolserving_shadow_faults_total",
    ("kind", "tool"),
    "On a candidate: its faults on copies that the serving revision had answered without one.",
)
SHADOW_ADAPTER_FAULTS = Metric(
    "toolserving_shadow_adapter_faults_total",
    ("adapter",),
    "On a candidate: copies for a LoRA adapter on which it alone had a fault.",
)


def subject_of(adapter: str, hashed: str) -> str:
    """An adapter is another model, so its replies are compared only with its own."""
    return f"{adapter}/{hashed}" if adapter else hashed


def adapter_of(subject: str) -> str:
    """Empty for the model itself."""
    return subject.rpartition("/")[0]
