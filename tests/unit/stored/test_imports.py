import pkgutil
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("imports-*.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_what_a_release_offered_can_still_be_imported(release):
    def is_gone(name):
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            return True
        return False

    assert [name for name in release.read_text().split() if is_gone(name)] == []


def test_an_old_path_gives_the_same_classes_as_the_new():
    from toolserving.upgrade import errors

    from toolserving.registry.errors import Refused

    assert errors.Refused is Refused
