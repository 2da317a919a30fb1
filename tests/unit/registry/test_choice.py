from datetime import UTC, datetime, timedelta

import pytest

from toolserving.registry.choice import Release, choose, versions_in

NOW = datetime(2026, 6, 10, tzinfo=UTC)
TAGS = [
    *["latest", "nightly", "nightly-0a1b", "v0.32", "v0.32.0rc1", "v0.33.0.dev1", "v0.32.0-x86_64", "0.34.0"],
    *["v0.30.0", "v0.31.0", "v0.31.0.post1", "v0.32.0", "v0.32.0.1", "v1.0.0", "v0.33.0-ours", "v0.34.0-ours-rc"],
]


def found(range_, like_tag="v0.31.0"):
    return versions_in(TAGS, range_, like_tag=like_tag, like_version="0.31.0")


@pytest.mark.parametrize("range_", [">=0.31,<1", ">= 0.31, < 1", ">=0.31 <1", "~=0.31", ">=v0.31.0rc1,<1"])
def test_only_final_releases_in_range_count(range_):
    assert found(range_) == {version: f"v{version}" for version in ["0.31.0", "0.31.0.post1", "0.32.0", "0.32.0.1"]}


def test_a_fork_follows_tags_of_its_own_form():
    assert found(">=0.31", "v0.31.0-ours") == {"0.33.0": "v0.33.0-ours"}
    assert found(">=0.31", "0.31.0") == {"0.34.0": "0.34.0"}


@pytest.mark.parametrize("range_", ["", " ", ",", "latest", "^0.31", "0.31.x", "0.31"])
def test_a_bad_range_is_an_error_with_an_example(range_):
    with pytest.raises(ValueError, match=r"not a version range.*>=0\.31,<1"):
        found(range_)


@pytest.mark.parametrize("tag", ["ours", "v10.31.0"])
def test_a_tag_without_its_version_is_an_error_and_not_an_empty_answer(tag):
    with pytest.raises(ValueError, match="does not hold the version"):
        found(">=0.31", tag)


@pytest.mark.parametrize(
    ("current", "skip", "days", "expected"),
    [
        ("0.9.0", [], 0, "0.34.0"),
        ("0.9.0", [], 3, "0.33.0"),
        ("0.9.0", ["0.33.0"], 3, "0.10.0"),
        ("0.10.0", ["0.33.0"], 3, None),
        ("0.35.0", [], 0, None),
    ],
)
def test_the_newest_that_is_old_enough_and_not_rejected_is_chosen_and_never_an_older(current, skip, days, expected):
    ages = {"0.10.0": 30, "0.34.0": -0.001, "0.9.2": 40, "0.33.0": 3}
    releases = [Release(version, f"v{version}", NOW - timedelta(days=age)) for version, age in ages.items()]
    chosen = choose(releases, current=current, skip=skip, min_age=timedelta(days=days), now=NOW)
    assert (chosen and chosen.version) == expected
