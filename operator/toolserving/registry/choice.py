"""Which tags are releases, and which release to try next."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from toolserving.engine.versions import is_newer

FINAL_RELEASE = r"[0-9]+\.[0-9]+\.[0-9]+(?:\.[0-9]+|\.post[0-9]+)?"


@dataclass(frozen=True)
class Release:
    version: str
    tag: str
    created: datetime


def versions_in(tags: Iterable[str], range_: str, *, like_tag: str, like_version: str) -> dict[str, str]:
    """Each final release in range, and its tag. `like_tag` shows what stands around the version in a tag."""
    allowed = _specifiers(range_)
    around = re.split(rf"(?<![0-9]){re.escape(like_version)}(?![0-9])", like_tag, maxsplit=1)
    if len(around) != 2:
        raise ValueError(
            f"The tag {like_tag} does not hold the version {like_version}, so newer tags cannot be recognised. "
            f"Use a tag such as v{like_version}-ours."
        )
    form = re.compile(f"{re.escape(around[0])}({FINAL_RELEASE}){re.escape(around[1])}")
    return {match[1]: tag for tag in tags if (match := form.fullmatch(tag)) and match[1] in allowed}


def choose(
    releases: Iterable[Release], *, current: str, skip: Collection[str], min_age: timedelta, now: datetime
) -> Release | None:
    def is_due(release: Release) -> bool:
        # Another machine's clock dated the image, so its age may be just below zero.
        age = max(now - release.created, timedelta(0))
        return is_newer(release.version, current) and release.version not in skip and age >= min_age

    return max(filter(is_due, releases), key=lambda release: Version(release.version), default=None)


def _specifiers(range_: str) -> SpecifierSet:
    try:
        # Helm and Flux part the bounds with a space.
        allowed = SpecifierSet(re.sub(r"(?<=[0-9*])\s+(?=[<>=!~])", ",", range_))
    except InvalidSpecifier:
        allowed = SpecifierSet()
    if not allowed:
        raise ValueError(f"{range_!r} is not a version range. Give bounds such as '>=0.31,<1' or '==0.31.*'.")
    return allowed
