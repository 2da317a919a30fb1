"""What the simulator takes from vLLM's command line and from its environment."""

import argparse
import json
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

DEFAULT_VERSION = "0.31.0"
LONGEST_CONTEXT = 262144
UNITS = {"k": 10**3, "K": 2**10, "m": 10**6, "M": 2**20}


@dataclass(frozen=True)
class Options:
    model: str
    served_names: list[str]
    host: str
    port: int
    headless: bool
    shutdown_timeout: int
    keep_alive: int
    api_key: str
    parser: str
    strict_level: str
    grammars: bool
    version: str
    identity: str
    middleware: list[str]
    max_model_len: int
    reasons: bool
    prefix_caching: bool
    prompt_tokens_details: bool
    pipeline: str
    adapters: dict[str, str] = field(default_factory=dict)
    """Each LoRA adapter's folder, by its name."""
    max_lora_rank: int = 16

    def since(self, release: str) -> bool:
        return Version(self.version).release >= Version(release).release


def read_options(argv: Sequence[str], env: Mapping[str, str]) -> Options:
    version = env.get("SIMULATOR_VERSION") or DEFAULT_VERSION
    parser = argparse.ArgumentParser("vllm", description="A simulated vLLM. Flags that it does not know are ignored.")
    parser.add_argument("--version", action="version", version=version)
    serve = parser.add_subparsers(required=True).add_parser("serve")
    serve.add_argument("model")
    serve.add_argument("--served-model-name", nargs="+")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--headless", action="store_true")
    serve.add_argument("--shutdown-timeout", type=int, default=0)
    serve.add_argument("--api-key", default=env.get("VLLM_API_KEY", ""))
    serve.add_argument("--tool-call-parser", default="")
    serve.add_argument("--tool-strict-level", choices=["auto", "function", "parameter"], default="auto")
    serve.add_argument("--middleware", action="append", default=[])
    serve.add_argument("--max-model-len", type=_context_length, default=LONGEST_CONTEXT)
    serve.add_argument("--reasoning-parser")
    serve.add_argument("--enable-prefix-caching", action=argparse.BooleanOptionalAction, default=True)
    serve.add_argument("--enable-prompt-tokens-details", action=argparse.BooleanOptionalAction, default=False)
    serve.add_argument("--lora-modules", nargs="+", default=[])
    serve.add_argument("--max-lora-rank", type=int, default=16)
    flags, _ = parser.parse_known_args(_with_config([_dashed(word) for word in argv]))
    return Options(
        model=flags.model,
        served_names=flags.served_model_name or [flags.model],
        host=flags.host,
        port=flags.port,
        headless=flags.headless,
        shutdown_timeout=flags.shutdown_timeout,
        keep_alive=int(env.get("VLLM_HTTP_TIMEOUT_KEEP_ALIVE", "5")),
        api_key=flags.api_key,
        parser=flags.tool_call_parser,
        strict_level=flags.tool_strict_level,
        grammars=env.get("VLLM_ENFORCE_STRICT_TOOL_CALLING", "1").lower() in ("1", "true"),
        version=version,
        identity=f"{env.get('SIMULATOR_NAME', '')}/{env.get('HOSTNAME') or socket.gethostname()}",
        middleware=flags.middleware,
        max_model_len=flags.max_model_len,
        reasons=bool(flags.reasoning_parser),
        prefix_caching=flags.enable_prefix_caching,
        prompt_tokens_details=flags.enable_prompt_tokens_details,
        pipeline=env.get("SIMULATOR_PIPELINE") or "sandbox.simulator.pipeline:Pipeline",
        adapters=dict(map(_lora_module, flags.lora_modules)),
        max_lora_rank=flags.max_lora_rank,
    )


def _with_config(argv: list[str]) -> list[str]:
    """The settings of a `--config` file come first, so that the command line wins. Each is a line, `name: value`."""
    if "--config" not in argv:
        return argv
    lines = Path(argv[argv.index("--config") + 1]).read_text().splitlines()
    return [*argv[:2], *("--" + line.replace(": ", "=", 1) for line in lines), *argv[2:]]


def _lora_module(text: str) -> tuple[str, str]:
    if text.startswith("{"):
        return json.loads(text)["name"], json.loads(text)["path"]
    name, _, path = text.partition("=")
    return name, path


def _context_length(text: str) -> int:
    if text in ("auto", "-1"):
        return LONGEST_CONTEXT
    return int(float(text[:-1]) * UNITS[text[-1]]) if text[-1:] in UNITS else int(text)


def _dashed(word: str) -> str:
    name, equals, value = word.partition("=")
    return name.replace("_", "-") + equals + value if word.startswith("--") else word
