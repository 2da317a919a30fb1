"""Reads Kubernetes YAML or JSON as people save it, to the values that kubectl would read."""

import json
import math
import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import click
import yaml

from toolserving.bench.cases.json_documents import too_many_values
from toolserving.bench.limits import MIB
from toolserving.cli import BadInput
from toolserving.yaml_bounds import TooLarge, check_configuration

_TAG = "tag:yaml.org,2002:"
_LARGEST = 32 * MIB
_MOST_JSON_VALUES = 4_000_000
_JSON_SPACE = re.compile(r"\s*")


def load(path_or_dash: str | Path, repeats: list[str] | None = None) -> list[dict[str, Any]]:
    """Every object in a file, or on standard input for `-`. A list stands for its items.

    A repeated key is refused. Given `repeats`, it is told of there, and its last value counts, as with kubectl.
    """
    name = "standard input" if str(path_or_dash) == "-" else str(path_or_dash)
    data = read_bytes(path_or_dash, name)
    if too_many_values(data, _MOST_JSON_VALUES):
        raise BadInput(f"{name}: more keys and values than the limit of {_MOST_JSON_VALUES:,}")
    text = _decode(data, name)
    try:
        documents = _read_json(text) or list(_read_yaml(text, repeats))
        return [found for line, document in documents for found in _objects(document, f"{name}:{line}")]
    except TooLarge as error:
        raise BadInput(f"{name}:{error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from None
    except yaml.MarkedYAMLError as error:
        # PyYAML's own text quotes the line, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        began = error.context_mark
        context = f" ({error.context} from line {began.line + 1})" if error.context and began else ""
        problem = str(error.problem).replace("character '\\t' that cannot start any token", "a tab; indent with spaces")
        line = mark.line + 1 if mark else 1
        if (at := text.find("\xa0")) >= 0 and (pasted := text.count("\n", 0, at) + 1) <= line:
            context += f"; line {pasted} has a no-break space, as text pasted from a web page may"
        raise BadInput(f"{name}:{line}: not valid YAML or JSON: {problem}{context}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadInput(f"{name}:{line}: YAML does not allow the character U+{error.character:04X}") from None
    except RecursionError:
        raise BadInput(f"{name}: nested too deeply") from None


def read_bytes(path_or_dash: str | Path, name: str) -> bytes:
    try:
        with click.open_file(str(path_or_dash), "rb") as file:
            data: bytes = file.read(_LARGEST + 1)
    except OSError as error:
        raise BadInput(f"{name}: {error.strerror}") from None
    if len(data) > _LARGEST:
        raise BadInput(f"{name}: larger than the limit of {_LARGEST // MIB} MiB")
    return data


def _decode(data: bytes, name: str) -> str:
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise BadInput(f"{name}:{line}: not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    # Files joined with `cat` keep a byte-order mark each.
    return re.sub(r"(?m)^\ufeff", "", re.sub(r"\r\n?", "\n", text))


def _read_json(text: str) -> list[tuple[int, Any]] | None:
    """One value, or several as `jq` prints them. None leaves the text to the YAML reader, whose errors have lines."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError
        return found

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats, parse_constant=str)
    documents, at, line, counted_to = [], 0, 1, 0
    while (space := _JSON_SPACE.match(text, at)) and (at := space.end()) < len(text):
        line, counted_to = line + text.count("\n", counted_to, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except ValueError:
            return None
        documents.append((line, value))
    return documents


class _Loader(yaml.SafeLoader):
    """kubectl's YAML 1.1: `on` is true and `0644` is octal, but dates and `12:30` are text, and so is every key."""

    yaml_implicit_resolvers: dict[Any, Any] = {}
    bool_values = yaml.SafeLoader.bool_values | {"y": True, "n": False}

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep)
            if not isinstance(value, str | int | float | list | dict | None):
                raise ValueError
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError
        except (ValueError, KeyError, AttributeError):
            raise _refusal(node, "JSON cannot hold this value; put it in quotes") from None
        return value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        pairs = super().construct_mapping(node, deep).items()
        return {key if isinstance(key, str) else json.dumps(key): value for key, value in pairs}


for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"y|Y|n|N|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF",
    "int": r"[-+]?(0b[01][01_]*|0x[0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*)",
    "float": r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"({_pattern})$"), None)


def _read_yaml(text: str, repeats: list[str] | None) -> Iterator[tuple[int, Any]]:
    if text.lstrip().startswith("{"):
        # JSON may be indented with tabs, and YAML may not.
        text = re.sub(r"(?m)^\t+", " ", text)
    loader = _Loader(text)
    check_configuration(text.encode())
    while loader.check_node() and (root := loader.get_node()):
        _check_keys(root, set(), repeats)
        yield root.start_mark.line + 1, loader.construct_document(root)


def _check_keys(node: yaml.Node, seen: set[int], repeats: list[str] | None) -> None:
    """Refuses repeated keys before a merge can hide them."""
    if id(node) in seen:
        return
    seen.add(id(node))
    children = node.value if isinstance(node, yaml.SequenceNode) else []
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal(key, "a key must be text; if this is a template, render it first")
            if key.value in lines and key.tag != _TAG + "merge":
                problem = f"the key {key.value!r} is given twice (first on line {lines[key.value]})"
                if repeats is None:
                    raise _refusal(key, problem)
                repeats.append(problem)
            lines[key.value] = key.start_mark.line + 1
            children.append(value)
    for child in children:
        _check_keys(child, seen, repeats)


def _refusal(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _objects(document: Any, where: str) -> Iterator[dict[str, Any]]:
    if isinstance(document, list):
        for item in document:
            yield from _objects(item, where)
    elif isinstance(document, dict):
        kind = document.get("kind")
        if isinstance(kind, str) and kind.endswith("List") and isinstance(document.get("items"), list | None):
            # The API server leaves the kind out of a typed list's items.
            implied = {} if kind == "List" else {"apiVersion": document.get("apiVersion"), "kind": kind[:-4]}
            yield from (implied | item for item in _objects(document.get("items"), where))
        else:
            yield document
    elif document is not None:
        raise BadInput(f"{where}: expected a Kubernetes object, with apiVersion and kind, and found a single value")
