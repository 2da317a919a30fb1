"""The engine's command line and environment."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolserving.engine import guard
from toolserving.engine.contract import has_flag

#: Always set, as a container's `env` beats its `envFrom` and its image. Only `1` means "on" in every version.
ENV = {
    "VLLM_ENFORCE_STRICT_TOOL_CALLING": "1",
    "VLLM_USE_RUST_FRONTEND": "0",
    "VLLM_SERVER_DEV_MODE": "0",
    "VLLM_MODEL_REDIRECT_PATH": "",
}


@dataclass(frozen=True)
class Launch:
    version: str
    model: str
    served_names: Sequence[str]
    model_revision: str | None
    trust_remote_code: bool
    parser: str
    reasoning_parser: str | None
    tokenizer_mode: str | None
    strict_level: str
    chat_template: str | None
    tensor_parallel: int
    pipeline_parallel: int
    data_parallel: int
    nodes: int
    port: int
    shutdown_timeout: int
    """Seconds that requests get to finish after SIGTERM."""
    args: Sequence[str]


def command(launch: Launch, worker: bool = False) -> list[str]:
    """The operator's flags come last, because the last of two wins."""

    def user_sets(flag: str) -> bool:
        return guard.sets(launch.version, launch.args, flag)

    tokenizer_revision = launch.model_revision
    if tokenizer_revision and user_sets("--tokenizer"):
        # Left alone, vLLM would look for the model's commit in the tokenizer's repository.
        tokenizer_revision = None if user_sets("--tokenizer-revision") else "main"
    several_nodes = launch.nodes > 1

    flags: dict[str, bool | list[str] | None] = {
        # `::` would serve both families, but fails on a node whose kernel has IPv6 turned off.
        "--host": not user_sets("--host") and ["0.0.0.0"],
        "--port": [str(launch.port)],
        "--served-model-name": list(launch.served_names),
        "--revision": _text(launch.model_revision),
        "--tokenizer-revision": _text(tokenizer_revision),
        "--code-revision": _text(launch.model_revision),
        "--trust-remote-code": launch.trust_remote_code,
        "--tokenizer-mode": not user_sets("--tokenizer-mode") and _text(launch.tokenizer_mode),
        "--chat-template": _text(launch.chat_template),
        "--enable-auto-tool-choice": True,
        "--tool-call-parser": [launch.parser],
        "--reasoning-parser": _text(launch.reasoning_parser),
        "--tool-strict-level": [launch.strict_level],
        "--tensor-parallel-size": _above_one(launch.tensor_parallel),
        "--pipeline-parallel-size": _above_one(launch.pipeline_parallel),
        "--data-parallel-size": _above_one(launch.data_parallel),
        "--shutdown-timeout": [str(launch.shutdown_timeout)],
        "--nnodes": _above_one(launch.nodes),
        "--node-rank": several_nodes and ["$(LWS_WORKER_INDEX)"],
        "--master-addr": several_nodes and ["$(LWS_LEADER_ADDRESS)"],
        "--headless": worker,
        # A headless worker refuses to start if it is asked for API servers.
        "--api-server-count": worker and user_sets("--api-server-count") and ["0"],
    }
    line = ["vllm", "serve", launch.model, *launch.args]
    for flag, values in flags.items():
        if values and has_flag(launch.version, flag):
            line += [flag] if values is True else [flag, *values]
    return line


def _text(value: str | None) -> list[str] | None:
    return [value] if value else None


def _above_one(count: int) -> list[str] | None:
    return [str(count)] if count > 1 else None
