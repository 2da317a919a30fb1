"""Imports vLLM once, which takes most of a start, and forks a server for each connection to the given socket."""

import gc
import importlib
import os
import signal
import sys
from multiprocessing.connection import Connection, Listener
from typing import Any

import vllm.entrypoints.cli.serve
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.engine.core_client import EngineCoreClient

from sandbox.families.inside import folder, savings
from sandbox.families.inside.core import Core
from sandbox.families.messages import Start

# The slowest of those that vLLM leaves until a server starts.
LATE_IMPORTS = (
    "transformers.models.auto.processing_auto",
    "transformers.models.llama.configuration_llama",
    "vllm.entrypoints.anthropic.api_router",
    "vllm.entrypoints.openai.chat_completion.api_router",
    "vllm.entrypoints.openai.responses.api_router",
    "vllm.model_executor.layers.quantization.online.base",
    "vllm.v1.engine.async_llm",
)


def main(address: str) -> None:
    (serve,) = vllm.entrypoints.cli.serve.cmd_init()
    parser = FlexibleArgumentParser()
    serve.subparser_init(parser.add_subparsers(dest="subparser"))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    savings.share_vocabularies()
    savings.keep_patterns()
    for module in LATE_IMPORTS:
        importlib.import_module(module)
    gc.freeze()
    listener = Listener(address)
    while True:
        with listener.accept() as script:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                arguments = parser.parse_args(_prepare(script))
                serve.validate(arguments)
                serve.cmd(arguments)
                os._exit(0)


def _prepare(script: Connection) -> list[str]:
    start: Start = script.recv()
    script.send(os.getpid())
    with (start.folder / "vllm.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(start.folder)
    os.environ.update(start.env)
    sys.path[:0] = filter(None, start.env.get("PYTHONPATH", "").split(os.pathsep))
    folder.write(start.family, start.sources, start.folder / start.family.model)

    def core(vllm_config: Any, **_: Any) -> Core:
        return Core(script, start.family.tokenizer.special, vllm_config)

    EngineCoreClient.make_async_mp_client = core
    return start.command[1:]


if __name__ == "__main__":
    main(sys.argv[1])
