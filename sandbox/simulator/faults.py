"""What a test can make go wrong, written as `name[@adapter][=value],…`. docs/simulator.md describes each."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

Faults = Mapping[str, str]

# Each fault's value when none is given.
NUMBERS = {
    "no-enforcement": "0",
    "lose-calls": "0.8",
    "leak-markup": "0.3",
    "break-own-tools": "0.3",
    "leak-own-tools": "0.3",
    "wrong-values": "0.5",
    "verbose": "3",
    "slow-start": "5",
    "token-delay": "0.02",
    "prompt-delay": "0.1",
}
DEFAULTS = {**NUMBERS, "version": "0.0.0", "needs-parser": "hermes", "never-ready": "", "hang": "", "text-only": ""}

# The exit status, and the end of the log.
DEATHS = {
    "crash-on-start": (
        1,
        "(EngineCore pid=2) ERROR [core.py] EngineCore failed to start.\n"
        "(EngineCore pid=2) ValueError: The simulated engine was told to crash on start.\n"
        "(APIServer pid=1) RuntimeError: Engine core initialization failed. See root cause above. "
        "Failed core proc(s): {}",
    ),
    "hub-error": (
        1,
        "OSError: We couldn't connect to 'https://huggingface.co' to load the files, "
        "and couldn't find them in the cached files.\n"
        "Check your internet connection or see how to run the library in offline mode at "
        "'https://huggingface.co/docs/transformers/installation#offline-mode'.",
    ),
    "oom": (137, ""),
}


class BadFault(ValueError):
    pass


def parse(text: str) -> dict[str, str]:
    faults = {}
    for entry in text.replace(",", " ").split():
        key, _, value = entry.partition("=")
        name = key.partition("@")[0]
        if name not in DEFAULTS and name not in DEATHS:
            raise BadFault(f"No fault is named {name!r}. There are: {', '.join([*DEFAULTS, *DEATHS])}.")
        faults[key] = value or DEFAULTS.get(name, "")
        if name in NUMBERS and not faults[key].replace(".", "", 1).isdecimal():
            raise BadFault(f"{name} takes a number such as {NUMBERS[name]}, not {value!r}.")
    return faults


def striking(faults: Faults, model: str) -> Faults:
    """Those that strike a request for this model or adapter, under their plain names."""
    return {**faults, **{key.partition("@")[0]: faults[key] for key in faults if key.partition("@")[2] == model}}


def amount(faults: Faults, name: str) -> float:
    return float(faults.get(name, 0))


class Switchboard:
    """The faults in force: those that were given or posted, and over them the file's."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.given = parse(env.get("SIMULATOR_FAULTS", ""))
        self._file = env.get("SIMULATOR_FAULTS_FILE")

    def read(self) -> Faults:
        try:
            return self.given | parse(Path(self._file).read_text()) if self._file else self.given
        except FileNotFoundError:
            return self.given


def die_if_told(faults: Faults) -> None:
    for name, (status, last_words) in DEATHS.items():
        if name in faults:
            print(last_words, file=sys.stderr, flush=True)
            os._exit(status)
