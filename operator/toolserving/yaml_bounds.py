"""Measures YAML before anything is built from it. A few hundred bytes of aliases can stand for gigabytes."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import yaml
from yaml.parser import ParserError
from yaml.reader import ReaderError
from yaml.scanner import ScannerError

if TYPE_CHECKING:
    FastLoader = yaml.SafeLoader
else:
    FastLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_MIB = 1024 * 1024
# What a value adds to the size of a file, beside its text.
_OVERHEAD = 8
# libyaml recurses without a bound.
_NESTING = 128


@dataclass(frozen=True)
class Bounds:
    """An item is a document, or an entry of a top-level list. Sizes are in bytes, and a key counts as a value."""

    item_values: int
    item_size: int
    file_size: int
    """These three count what each alias stands for."""
    written_values: int
    """In the whole file, where an alias counts as one. It bounds the time that measuring takes."""


_CONFIGURATION = Bounds(item_values=400_000, item_size=32 * _MIB, file_size=64 * _MIB, written_values=1_000_000)
"""For Kubernetes objects, of which the API server takes 3 MiB each, and for the files that configure a program."""


class TooLarge(yaml.MarkedYAMLError):
    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


def check_bounds(data: bytes, bounds: Bounds, loader: Any = FastLoader) -> None:
    """Raises TooLarge as soon as a bound is passed, and the loader's own error for bad syntax."""
    source = _Source(data, bounds.item_size)
    # Values and size: so far, where each open collection began, and under each anchor.
    values = size = 0
    opened: list[tuple[yaml.CollectionStartEvent, int, int]] = []
    anchored: dict[str | None, tuple[int, int]] = {}
    values_before = size_before = written = 0
    for event in yaml.parse(source, loader):
        mark = source.mark = event.start_mark
        if isinstance(event, yaml.CollectionEndEvent):
            start, values_then, size_then = opened.pop()
            anchored[start.anchor] = values - values_then, size - size_then
            continue
        if not opened or (len(opened) == 1 and isinstance(opened[0][0], yaml.SequenceStartEvent)):
            values_before, size_before, source.item_start = values, size, source.tell()
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event, values, size))
            added = 1, _OVERHEAD
        elif isinstance(event, yaml.ScalarEvent):
            added = anchored[event.anchor] = 1, _OVERHEAD + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if any(start.anchor == event.anchor for start, _, _ in opened):
                raise TooLarge(f"an alias contains itself (*{event.anchor})", mark)
            # The loader names an alias that has no anchor.
            added = anchored.get(event.anchor, (1, 0))
        else:
            continue
        values, size, written = values + added[0], size + added[1], written + 1
        if len(opened) > _NESTING:
            raise TooLarge(f"nested deeper than the limit of {_NESTING} levels", mark)
        if written > bounds.written_values:
            raise TooLarge(f"over {bounds.written_values:,} values in one YAML file; split it, or use JSON", mark)
        if values - values_before > bounds.item_values:
            raise TooLarge(f"over {bounds.item_values:,} values once aliases are expanded", mark)
        if size - size_before > bounds.item_size:
            raise TooLarge(f"over {bounds.item_size // _MIB} MiB once aliases are expanded", mark)
        if size > bounds.file_size:
            raise TooLarge(f"the file is over {bounds.file_size // _MIB} MiB once aliases are expanded", mark)


def check_configuration(data: bytes) -> None:
    """libyaml measures much faster. Bad syntax is left to PyYAML's own parser, which words it better."""
    try:
        check_bounds(data, _CONFIGURATION)
    except (ReaderError, ScannerError, ParserError):
        check_bounds(data, _CONFIGURATION, yaml.SafeLoader)


def load_configuration(data: bytes) -> Any:
    """`yaml.safe_load`, within bounds."""
    check_configuration(data)
    return yaml.safe_load(data)


class _Source(io.BytesIO):
    """Stops the parser within an item that is too long, since it would build a text of any length before it told us."""

    def __init__(self, data: bytes, item_size: int) -> None:
        super().__init__(data)
        self._item_size = item_size
        self.item_start = 0
        self.mark: Any = None

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() - self.item_start > self._item_size:
            raise TooLarge(
                f"an item at or after this line is longer than the limit of {self._item_size // _MIB} MiB", self.mark
            )
        return super().read(size)
