"""Calls to dictate to a model for one tool: valid ones of several shapes, and invalid ones that a grammar must stop."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from toolserving.bench.cases.schemas import known_violations, validator
from toolserving.bench.lint import lint_schema, unenforced
from toolserving.bench.lint.examples import ESCAPED_TEXT, Examples, Mode
from toolserving.bench.lint.harms import FREE_TEXT, REQUIRED_FIRST
from toolserving.bench.wire.forms.chat import as_text
from toolserving.judge.grammar.reading import Node, route_to

Arguments = dict[str, Any]

_ATTEMPTS = 50
_SHAPES: dict[str | None, Mode] = {FREE_TEXT: "escaped", REQUIRED_FIRST: "reordered"}


class Harmed(NamedTuple):
    """A valid call that the grammar changes, unless an adaptation prevents that."""

    shape: Mode
    pointer: str
    arguments: Arguments


class Dictations:
    def __init__(self, schema: Any, seed: int) -> None:
        self._schema, self._root = schema, Node(schema, schema)
        self._varied = Examples(seed)
        self.least, full = (self._valid(Examples(), mode, "wild") for mode in ("least", "full"))
        """With only what is required. None if no valid arguments were found."""
        self.full = full or self.least

    def varied(self) -> Arguments | None:
        """Other values on each call, as far as the schema has any."""
        return self._valid(self._varied, "varied")

    def harmed(self) -> Iterator[Harmed]:
        for finding in lint_schema(self._schema):
            if shape := _SHAPES.get(finding.adaptation):
                arguments = self._valid(Examples(), shape, route=route_to(self._root, finding.path[:-1])[1:])
                if arguments:
                    yield Harmed(shape, finding.pointer.rpartition("/")[0], arguments)

    def invalid(self) -> Iterator[tuple[str, Arguments]]:
        """One for each rule that a working grammar would stop the model from breaking, after that rule's path."""
        broken = set()
        for arguments in _spoiled(self.least or {}, self.full or {}):
            errors = known_violations(self._schema, arguments)
            if errors and not any(unenforced(self._schema, error.schema_path) for error in errors):
                rule = "/".join(map(str, errors[0].schema_path))
                if rule not in broken:
                    broken.add(rule)
                    yield rule, arguments

    def _valid(self, examples: Examples, *modes: Mode, route: Sequence[Node] = ()) -> Arguments | None:
        """Only the mode `escaped` gives text that needs escapes, since a grammar may forbid those."""
        for mode in (mode for mode in modes for _ in range(_ATTEMPTS)):
            arguments = examples.make(self._root, mode, route)
            arguments = arguments if isinstance(arguments, dict) else {}
            written = as_text(arguments)
            is_right = json.dumps(ESCAPED_TEXT)[1:-1] in written if mode == "escaped" else "\\" not in written
            if is_right and validator(self._schema).is_valid(arguments):
                return dict(arguments)
        return None


def _spoiled(valid: Arguments, full: Arguments) -> Iterator[Arguments]:
    """Only mistakes that a parser cannot mend, as it would a number given for a string."""
    for name, value in full.items():
        yield valid | {name: "something else"}
        if type(value) in (int, float):
            yield from (valid | {name: far} for far in (987654321, -987654321))
    yield valid | {"extra_note": "urgent"}
    for name in valid:
        yield {f"the_{key}" if key == name else key: value for key, value in valid.items()}
