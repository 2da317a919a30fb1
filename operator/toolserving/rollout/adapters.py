"""How the LoRA adapters of two revisions stand to each other."""

from toolserving.api.status import Revision
from toolserving.judge.text import counted


def changed(old: Revision, new: Revision) -> list[str]:
    """The names under which both serve an adapter, with other weights."""
    before = {adapter.name: adapter for adapter in old.adapters or []}
    return [adapter.name for adapter in new.adapters or [] if before.get(adapter.name, adapter) != adapter]


def removed(old: Revision, new: Revision) -> list[str]:
    return [name for name in names_of(old) if name not in names_of(new)]


def losses(old: Revision, new: Revision) -> list[str]:
    """A warning for each adapter that `new` lacks, and that users have called."""
    called = (old.live.adapters if old.live else None) or {}
    return [
        f"The new revision has no adapter {name}, which has served {counted(called[name].calls, 'live call')}. "
        "Once it has the traffic, requests for that name get HTTP 404."
        for name in removed(old, new)
        if name in called
    ]


def names_of(revision: Revision) -> list[str]:
    return [adapter.name for adapter in revision.adapters or []]
