"""The ToolServings in a user's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click

from toolserving.api import names
from toolserving.api.base import Json, without_nulls
from toolserving.cli import BadInput, _documents
from toolserving.cli._terminal import plain


@dataclass(frozen=True)
class Files:
    resources: list[tuple[str, Json]]
    """Each ToolServing, after the name of its file."""
    documents: list[Json]

    def of_kind(self, kind: str) -> dict[str, Json]:
        return {name_in(document): document for document in self.documents if document.get("kind") == kind}


def read(files: Sequence[str]) -> Files:
    """A key with no value is dropped wherever it stands, as `kubectl apply` drops it."""
    given = [(file, document) for file in files for document in _documents.load(file)]
    for file, document in given:
        if document.get("kind") == names.KIND:
            _warn_of_nulls(f"{file}: {name_in(document)}", document)
    documents = [(file, without_nulls(document)) for file, document in given]
    resources = [(file, document) for file, document in documents if document.get("kind") == names.KIND]
    if not resources:
        raise BadInput(f"{', '.join(files)}: no object has kind: {names.KIND}.")
    return Files(resources, [document for _, document in documents])


def _warn_of_nulls(where: str, resource: Json) -> None:
    """The API server does not look into a pod template, so there a null's meaning depends on how it is sent."""
    for path in _nulls(resource.get("spec"), "spec"):
        if ".podTemplate." in path:
            warning = (
                f"Warning: {where}: {path} has no value, and is dropped, as `kubectl apply` drops it. Helm or a "
                "server-side apply may keep it, and it would then remove the operator's value. Delete the line, or "
                "write {$patch: delete} to remove that value."
            )
            click.echo(plain(warning), err=True)


def _nulls(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [f"{path}.{key}"] if item is None else _nulls(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _nulls(item, f"{path}[{index}]")


def name_in(document: Json) -> str:
    metadata = document.get("metadata")
    return str(metadata.get("name", "(no name)")) if isinstance(metadata, dict) else "(no name)"
