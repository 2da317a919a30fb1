"""The cases of built-in suites, files, folders and URLs."""

import hashlib
import itertools
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from toolserving.bench.cases.case import Case, parse_line
from toolserving.bench.cases.download import download_documents, public_url
from toolserving.bench.cases.files import Document, read_documents
from toolserving.bench.errors import InputError
from toolserving.judge.apis import Api

BUILTIN = "builtin:"


class Suite:
    """Checked cases, kept on disk so that a suite of any size costs no memory and cannot change during a run."""

    def __init__(self, cases: Iterator[Case], spool: IO[bytes]) -> None:
        self._spool = spool
        self._offsets = array("q", [0])
        self._openings = array("q")
        self._apis: list[Api] = []
        self.optional: set[int] = set()
        """The places of the cases that count toward no floor."""
        self.builtin = True
        self.own_apis: set[Api] = set()
        """Those of the cases that are not built in."""
        digest = hashlib.sha256()
        for place, case in enumerate(cases):
            if case.step is None:
                self._openings.append(place)
                self._apis.append(case.api)
            self._offsets.append(self._offsets[-1] + spool.write(msgspec.json.encode(case)))
            if case.expect.optional:
                self.optional.add(place)
            self.builtin &= case.builtin
            if not case.builtin:
                self.own_apis.add(case.api)
            digest.update(msgspec.json.encode((case.step, case.send_back) if case.step else (case.body, case.expect)))
        self.digest = digest.hexdigest()
        self.apis = set(self._apis)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, place: int) -> Case:
        start = self._spool.seek(self._offsets[place])
        return msgspec.json.decode(self._spool.read(self._offsets[place + 1] - start), type=Case)

    def __iter__(self) -> Iterator[Case]:
        return (self[place] for place in range(len(self)))

    def episodes(self, api: Api | None = None) -> list[range]:
        """The places of each line's cases, on one API or on all. Most lines have one."""
        lines = zip(itertools.pairwise([*self._openings, len(self)]), self._apis, strict=True)
        return [range(*ends) for ends, its_api in lines if api in (None, its_api)]


@contextmanager
def open_suite(*sources: str | Path) -> Iterator[Suite]:
    with tempfile.TemporaryFile() as spool:
        yield Suite(read_cases(*sources), spool)


def read_cases(*sources: str | Path) -> Iterator[Case]:
    """Each source is `builtin:NAME`, a file, a folder or a URL. Raises InputError by file and line."""
    index = 0
    for source in map(str, sources):
        first = index
        for _, documents in itertools.groupby(_documents(source), lambda document: document.file):
            offset = index
            for document in _requests(documents):
                index = offset + document.number
                yield from parse_line(document.value, document.origin, index, builtin=source.startswith(BUILTIN))
        if index == first:
            raise InputError(f"{source_name(source)}: holds no cases")


def source_name(source: str) -> str:
    return public_url(source) if "://" in source else source


def _documents(source: str) -> Iterator[Document]:
    if source.startswith(BUILTIN):
        from toolserving.bench.suites import builtin

        try:
            lines = builtin(source.removeprefix(BUILTIN))
        except LookupError as error:
            raise InputError(error.args[0]) from None
        return (Document(source, number, number, line) for number, line in enumerate(lines, 1))
    if source.startswith(("https://", "http://")):
        return download_documents(source)
    if "://" in source:
        raise InputError(f"{public_url(source)}: only https:// and http:// URLs are fetched; copy the file here first")
    return read_documents(Path(source))


def _requests(documents: Iterator[Document]) -> Iterator[Document]:
    """K2VV's archive holds results and summaries beside its requests."""
    for document in documents:
        if document.archived and isinstance(document.value, dict) and document.value.keys() & {"status", "finish_stop"}:
            return
        yield document
