"""Faults of vLLM that we know of, from the table in `defects.toml`."""

import tomllib
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from importlib.resources import files

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from toolserving.api.spec import Adaptation
from toolserving.engine import guard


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
    flag: tuple[str, str] | None = None
    """A flag and its value that do so."""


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


def met(version: str, parser: str, preset: str | None, adapt: Collection[str], args: Sequence[str] = ()) -> list[str]:
    """The names of those that clients may meet, as neither an adaptation nor a flag of ours works round them."""
    return [
        name
        for name, defect in affecting(version, parser, preset).items()
        if defect.adaptation not in adapt and not _flag(defect, version, args)
    ]


def flags(version: str, parser: str, preset: str | None, args: Sequence[str]) -> list[str]:
    """What to add to the user's arguments."""
    return [word for defect in affecting(version, parser, preset).values() for word in _flag(defect, version, args)]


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


def _flag(defect: Defect, version: str, args: Sequence[str]) -> Sequence[str]:
    return defect.flag if defect.flag and not guard.sets(version, args, defect.flag[0]) else ()
