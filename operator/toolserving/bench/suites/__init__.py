"""The suites that ship with ToolServing. Each version is a folder, `NAME-VERSION`, with one file a tool catalogue."""

from importlib import resources
from typing import Any

from toolserving.bench.suites.catalogue import Catalogue, read_catalogues
from toolserving.bench.suites.order import run_order

# Oldest first. A released version never changes, because baselines pair their cases by hash.
VERSIONS = ("default@1", "default@2")


def resolve(name: str) -> str:
    """The version that a name stands for: `default` is the newest `default@N`."""
    for version in reversed(VERSIONS):
        if name in (version, version.partition("@")[0]):
            return version
    known = sorted({*VERSIONS, *(version.partition("@")[0] for version in VERSIONS)})
    raise LookupError(f"there is no built-in suite named {name!r}; choose from {', '.join(known)}")


def builtin(name: str) -> list[dict[str, Any]]:
    """The lines of a built-in suite, in the order to run them."""
    version = resolve(name)
    catalogues = _catalogues(version)
    if version == "default@2":
        # Version 1's earlier calls have invented ids, which some models cannot follow. Episodes take their place.
        for earlier in _catalogues("default@1"):
            kept = [line for line in earlier.lines if not any("tool_calls" in turn for turn in line["messages"])]
            catalogues.append(earlier._replace(lines=kept))
    return run_order([catalogue.lines for catalogue in catalogues], [catalogue.span for catalogue in catalogues])


def _catalogues(version: str) -> list[Catalogue]:
    folder = resources.files(__name__) / version.replace("@", "-")
    files = {
        file.name.removesuffix(".yaml"): file.read_bytes() for file in folder.iterdir() if file.name.endswith(".yaml")
    }
    return read_catalogues(files)
