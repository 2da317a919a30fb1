"""`python -m sandbox.simulator serve MODEL …`"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

from sandbox.simulator.faults import BadFault, Switchboard, amount, die_if_told
from sandbox.simulator.options import Options, read_options


def main() -> None:
    options = read_options(sys.argv[1:], os.environ)
    try:
        switchboard = Switchboard(os.environ)
        faults = switchboard.read()
    except BadFault as error:
        print(f"vllm: error: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"INFO Simulating vLLM {options.version} with {options.model}", flush=True)
    time.sleep(amount(faults, "slow-start"))
    die_if_told(faults)
    _load_adapters(options)

    from sandbox.simulator.server import Engine  # late, so that a crash loop costs almost no CPU

    asyncio.run(Engine(options, switchboard).run())


def _load_adapters(options: Options) -> None:
    for name, folder in options.adapters.items():
        if not (config := Path(folder, "adapter_config.json")).exists():
            sys.exit(f"ValueError: Loading lora {name} failed: No adapter found for {folder}")
        if (rank := json.loads(config.read_text())["r"]) > options.max_lora_rank:
            sys.exit(f"ValueError: LoRA rank {rank} is greater than max_lora_rank {options.max_lora_rank}.")


if __name__ == "__main__":
    main()
