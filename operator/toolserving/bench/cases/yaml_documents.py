"""YAML, read as the JSON that its writer meant."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml
from yaml.composer import Composer

from toolserving.bench import limits
from toolserving.bench.cases.json_documents import NOT_TEXT, BadSyntax
from toolserving.bench.errors import InputError
from toolserving.judge.text import one_line
from toolserving.yaml_bounds import Bounds, FastLoader, TooLarge, check_bounds


class _Loader(FastLoader):
    """YAML 1.2's scalars. Under 1.1 the enum `[on, off]`, the country `NO`, `12:30` and dates stop being strings."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


class _Items(Composer):
    """Builds one item at a time from a loader's events. A whole file's nodes would take 50 times its size."""

    def __init__(self, loader: Any) -> None:
        super().__init__()
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def __iter__(self) -> Iterator[Any]:
        while not self.check_event(yaml.StreamEndEvent):
            if isinstance(self.get_event(), yaml.DocumentStartEvent):
                self.anchors = {}
                if not self.check_event(yaml.SequenceStartEvent):
                    yield self.compose_node(None, 0)
                    continue
                self.get_event()
                while not self.check_event(yaml.SequenceEndEvent):
                    yield self.compose_node(None, 0)


def read_yaml(text: str | bytes, name: str) -> Iterator[tuple[int, Any]]:
    """Each item of a list, or each document of a stream, with the line on which it starts."""
    data = text.encode() if isinstance(text, str) else text
    loader = _Loader(data)
    line = 1
    try:
        bounds = Bounds(limits.LINE_VALUES, limits.YAML_ITEM_SIZE, limits.DOCUMENT_SIZE, limits.YAML_VALUES)
        check_bounds(data, bounds)
        for node in _Items(loader):
            line = node.start_mark.line + 1
            if (value := loader.construct_document(node)) is not None:
                yield line, msgspec.json.decode(msgspec.json.encode(value))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else line
        if isinstance(error, TooLarge):
            raise InputError(f"{name}:{line}: {error.problem}") from None
        raise BadSyntax(f"{name}:{line}: not valid JSON or YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        cause = f"YAML does not allow the character U+{error.character:04X}" if "allowed" in error.reason else NOT_TEXT
        raise InputError(f"{name}:{line}: {cause}") from None
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise BadSyntax(f"{name}:{line}: not valid JSON or YAML: {one_line(str(error))}") from None
