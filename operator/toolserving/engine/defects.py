"""Faults of vLLM that we know of, from the table in `defects.toml`."""

import tomllib
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from toolserving.api.spec import Adaptation


class Defect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    parsers: dict[str, frozenset[str]]
    """By a range of versions."""
    strikes: tuple[str, ...]
    symptom: str
    way_round: str
    report: str | None = None
    presets: frozenset[str] | None = None
    """Given if it takes a habit that only these families have."""
    adaptation: Adaptation | None = None
    """The adaptation that keeps it from clients."""


@cache
def table() -> dict[str, Defect]:
    text = files(__package__).joinpath("defects.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Defect])


def affecting(version: str, parser: str, preset: str | None) -> dict[str, Defect]:
    # A release candidate, or a fork, has what its release has.
    release = Version(version).base_version
    return {
        name: defect
        for name, defect in table().items()
        if any(parser in parsers and release in SpecifierSet(versions) for versions, parsers in defect.parsers.items())
        and (defect.presets is None or preset in defect.presets)
    }


def met(version: str, parser: str, preset: str | None, adapt: Collection[str]) -> list[str]:
    """The names of those that clients will meet, as no adaptation that is on works round them."""
    return [name for name, defect in affecting(version, parser, preset).items() if defect.adaptation not in adapt]


def described(names: Iterable[str] | None) -> list[str]:
    """A name that another release of ours stored, and that this one does not know, is given bare."""
    return [_described(name, table().get(name)) for name in names or ()]


def gate_notes(names: Iterable[str] | None) -> list[str]:
    """The values of the gate's `--note`."""
    known = ((name, table()[name]) for name in names or () if name in table())
    return [f"{','.join(defect.strikes)}={_described(name, defect)}" for name, defect in known]


def _described(name: str, defect: Defect | None) -> str:
    title = f"vLLM has the known defect {name}"
    if defect is None:
        return f"{title}."
    return f"{title}: {defect.symptom} {defect.way_round}" + (f" See {defect.report}" if defect.report else "")
