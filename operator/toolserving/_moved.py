"""Keeps the import paths of earlier releases working. An old path gives the very module that the new one does."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

#: Old path → today's, below `toolserving`. A package takes its modules along, but for those that are listed.
MOVED = {
    "bench.faults": "judge.faults",
    "bench.lint.comparing": "judge.grammar.comparing",
    "bench.lint.findings": "judge.grammar.findings",
    "bench.lint.reading": "judge.grammar.reading",
    "bench.lint.structure": "judge.grammar.structure",
    "bench.lint.values": "judge.grammar.values",
    "bench.sources.log_records": "bench.sources.logs.records",
    "bench.wire.events": "judge.events",
    "bench.wire.stream": "judge.chat",
    "rollout.importing": "importer",
    "rollout.objects": "workloads",
    "rollout.turn": "rollout.wording",
    "rollout.verdicts": "verdict",
    "upgrade": "registry",
    "upgrade.registry": "registry.images",
    "upgrade.window": "rollout.window",
}


class Moved(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        for old in sorted(MOVED, key=len, reverse=True):
            if f"{fullname}.".startswith(f"toolserving.{old}."):
                return ModuleSpec(fullname, self, loader_state=fullname.replace(old, MOVED[old], 1))
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)
