"""The table as a Mermaid diagram, for docs/rollouts.md: `python -m toolserving.rollout.step.diagram`."""

from collections import defaultdict
from collections.abc import Iterator

from toolserving.rollout.states import Empty, Idle, Serving, Trial
from toolserving.rollout.step.row import among
from toolserving.rollout.step.table import TABLE


def diagram() -> str:
    return "\n".join(["stateDiagram-v2", *_half(Trial, Idle), *_half(Serving, Empty)])


def _half(half: type[object], first: type) -> Iterator[str]:
    yield f"  state {half.__name__} {{"
    yield f"    [*] --> {first.__name__}"
    for group in half.__subclasses__():
        if members := group.__subclasses__():
            yield from (f"    state {group.__name__} {{", *(f"      {one.__name__}" for one in members), "    }")
    arrows: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in TABLE:
        for source in among(row.source, half) or half.__subclasses__():
            for target in among(row.to, half):
                if source is not target:
                    arrows[source.__name__, target.__name__][row.event.__name__] = None
    yield from (f"    {source} --> {target}: {', '.join(events)}" for (source, target), events in arrows.items())
    yield "  }"


if __name__ == "__main__":
    print(diagram())
