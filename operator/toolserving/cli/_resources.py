"""The ToolServings in a user's files."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.cli import BadInput, _documents


@dataclass(frozen=True)
class Files:
    resources: list[tuple[str, Json]]
    """Each ToolServing, after the name of its file."""
    documents: list[Json]

    def of_kind(self, kind: str) -> dict[str, Json]:
        return {name_in(document): document for document in self.documents if document.get("kind") == kind}


def read(files: Sequence[str]) -> Files:
    documents = [(file, document) for file in files for document in _documents.load(file)]
    resources = [(file, document) for file, document in documents if document.get("kind") == names.KIND]
    if not resources:
        raise BadInput(f"{', '.join(files)}: no object has kind: {names.KIND}.")
    return Files(resources, [document for _, document in documents])


def name_in(document: Json) -> str:
    metadata = document.get("metadata")
    return str(metadata.get("name", "(no name)")) if isinstance(metadata, dict) else "(no name)"
