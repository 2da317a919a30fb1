"""Why an engine died, from its log."""

import re
from dataclasses import dataclass, field

from toolserving.judge.text import cut

MAX_LENGTH = 400
KEPT_LINES = 200

COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# A kubelet's timestamp, the process, torch's rank, and vLLM's level, time and source line.
PREFIX = re.compile(
    r"(?:\d{4}-\d\d-\d\dT\S+ )?(?:\([\w .-]+ pid=\d+[^)]*\) ?|\[rank\d+\]: ?)*"
    r"(?:(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL) \d\d-\d\d [\d:.,]+ (?:\[[^\]]*\] ?)?)?"
)
EXCEPTION = re.compile(r"[\w.]*(Error|Exception|Timeout)(: .*)?$|vllm( serve)?: error: ")
LINKED = re.compile(r"The above exception was the direct cause|During handling of the above exception")
# What the other processes say once one of them has died.
AFTERMATH = re.compile(
    r"initialization failed\b.*\broot cause|Engine core initialization failed|EngineDeadError|CancelledError"
    r"|See stack trace|died (unexpectedly|with exit code)|BrokenPipeError|EOFError|Executor failed"
    r"|RuntimeError: cancelled|Connection (closed|reset) by peer|Event loop is closed"
    r"|Frontend process failed|remote process exited|Did not receive response from front-end process"
)
BAD_LUCK = re.compile(
    "|".join(
        [
            # The hub and its token.
            r"HfHubHTTPError|GatedRepoError|(Repository|Revision|LocalEntry)NotFoundError|OfflineModeIsEnabled",
            r"gated repo|Invalid (user token|credentials|repository ID)|not a valid model identifier|couldn't connect",
            r"\b(40[13]|429|5\d\d) (Client|Server) Error|error '(40[13]|429|5\d\d) |CAS service error",
            r"Consistency check failed",
            # The network.
            r"Connect(ion)?(Refused|Reset|Aborted)?Error|(Connect|Read|Pool)Timeout|ProxyError|SSLError|IncompleteRead",
            r"ChunkedEncodingError|RemoteProtocolError|CERTIFICATE_VERIFY_FAILED|Max retries exceeded|name resolution",
            r"Name or service not known|Network is unreachable|No route to host|DistNetworkError|DistStoreError",
            r"Connection (closed|reset) by peer|unhandled system error|remote process exited",
            r"Did not receive response from front-end process",
            # The disk.
            r"No space left on device|Disk quota exceeded|Input/output error|Stale file handle",
            # The node and its GPUs.
            r"no NVIDIA driver|driver (version is insufficient|on your system is too old|initialization failed)",
            r"[Dd]river/library version mismatch|unsupported display driver|system not yet initialized|NVMLError",
            r"nvidia-container-cli|forward compatibility was attempted",
            r"No (CUDA|HIP) GPUs are available|no CUDA-capable device|busy or unavailable|Failed to infer device type",
            r"uncorrectable (ECC|NVLink) error|fallen off the bus|CUDA unknown error|Free memory on device .* startup",
        ]
    )
)
# Causes whose own words do not lead to their fix.
ADVICE = {
    r"nvidia-container-cli: requirement error": "The node's NVIDIA driver is too old for the image's CUDA.",
    r"Permission denied.*flashinfer_cubin": "This FlashInfer needs root on Blackwell GPUs: use vLLM 0.28 or later.",
    r"ibv_(reg_mr|create_[cq][pq])\w* failed": "RDMA needs locked memory: raise the container runtime's memlock limit.",
}
SECRETS = [
    (re.compile(r"\b(hf_[A-Za-z0-9]{16,}|sk-[\w-]{8,}|eyJ[\w-]+\.[\w.-]+)"), "***"),
    (re.compile(r"\b(Bearer|Basic) [\w.~+/=-]{8,}"), r"\1 ***"),
    (re.compile(r"(://)[^/\s]+@"), r"\1***@"),
    (re.compile(r"(/[^\s?]*\?)[^\s=]+=\S+"), r"\1***"),
    (re.compile(r"(?i)(token|(?:api|access|secret)[-_]?key|password|secret)(['\"]?\s*[=:]\s*)[^\s,)}]+"), r"\1\2***"),
    (re.compile(r"(?i)(--[\w-]*(?:token|key|password|secret) )\S+"), r"\1***"),
]


@dataclass
class Failure:
    lines: list[str]
    causes: list[str] = field(default_factory=list)


def last_error(log: str) -> str:
    """The line that names the cause, fit for a status. Empty only for an empty log."""
    text = _cleaned(" ".join(" ".join(_root_cause(log).lines).split())).strip()
    advice = "".join(f"{fix} " for symptom, fix in ADVICE.items() if re.search(symptom, text))
    return cut(advice + text, MAX_LENGTH)


def last_lines(log: str) -> str:
    """The end of a log, fit for a report. It is long enough for the tracebacks that follow the cause."""
    lines = [cut(_cleaned(line[:2000]).rstrip(), MAX_LENGTH) for line in COLOUR.sub("", log).splitlines()[-KEPT_LINES:]]
    return "".join(f"{line}\n" for line in lines)


def is_bad_luck(log: str) -> bool:
    """Only the cause counts: a download that was retried does not excuse the crash after it."""
    failure = _root_cause(log)
    return any(BAD_LUCK.search(line) for line in [*failure.lines, *failure.causes])


def _cleaned(text: str) -> str:
    # Pydantic appends its whole input, which holds the hub token.
    text = re.sub(r" ?\[type=\w+, input_value=.*", "", text)
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    for secret, mask in SECRETS:
        text = secret.sub(mask, text)
    return text


def _root_cause(log: str) -> Failure:
    entries = [_split(line) for line in COLOUR.sub("", log).splitlines()]
    failures = _exceptions(entries)
    telling = [failure for failure in failures if not AFTERMATH.search(failure.lines[0])]
    errors = [Failure([text]) for level, text in entries if level in ("ERROR", "CRITICAL") and text[:1].strip()]
    anything = [Failure([text]) for _, text in entries if text.strip()]
    return (telling or failures or errors or anything or [Failure([])])[-1]


def _split(line: str) -> tuple[str | None, str]:
    prefix = PREFIX.match(line)
    assert prefix, "every part of the pattern is optional"
    return prefix["level"], line[prefix.end() :][:2000].rstrip()


def _exceptions(entries: list[tuple[str | None, str]]) -> list[Failure]:
    failures: list[Failure] = []
    linked = ignored = False
    for index, (level, text) in enumerate(entries):
        if level in ("DEBUG", "INFO", "WARNING"):
            continue
        if LINKED.match(text):
            linked = bool(failures)
        elif text.startswith("Exception ignored"):
            ignored = True
        elif EXCEPTION.match(text):
            if not ignored:
                causes = [*failures[-1].lines, *failures[-1].causes[:8]] if linked else []
                failures.append(Failure([text, *_continuation(text, entries[index + 1 : index + 4])], causes))
            linked = ignored = False
    return failures


def _continuation(text: str, following: list[tuple[str | None, str]]) -> list[str]:
    """Pydantic's first line only counts the errors; the field and the reason come after it."""
    if "validation error" not in text:
        return []
    lines = [line for _, line in following]
    end = next((index for index, line in enumerate(lines) if line.startswith(" ")), -1)
    return lines[: end + 1]
