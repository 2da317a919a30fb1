"""Reads JSON Lines, JSON and YAML as people save them: in any Unicode encoding, gzipped, in a tar or in a folder."""

import gzip
import io
import itertools
import json
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any, cast

import msgspec

from toolserving.bench import limits
from toolserving.bench.cases.json_documents import BLANK, BadSyntax, Limit, read_json, read_line, too_deep, too_long
from toolserving.bench.cases.yaml_documents import read_yaml
from toolserving.bench.errors import InputError

_PROSE = re.compile(r"(readme|license|licence|notice)(\..*)?|.*\.(md|rst)", re.IGNORECASE)

BadLine = BadSyntax
"""Its name in release 0.1.0."""


@dataclass(frozen=True, slots=True)
class Document:
    """A line of JSON Lines, an item of a top-level list, or a whole file that holds one object."""

    file: str
    line: int
    number: int
    """Its line in JSON Lines, and its place from 1 in other forms."""
    value: Any
    archived: bool = False
    text: bytes = field(default=b"", repr=False, compare=False)
    """The whole file, unless it is JSON Lines."""

    @property
    def origin(self) -> str:
        return f"{self.file}:{self.line}"


def read_documents(path: Path, *, results: bool = False) -> Iterator[Document]:
    """Every document of a file, or of a folder's files in order of name."""
    try:
        if path.is_dir():
            for entry in sorted(path.iterdir()):
                if _holds_data(entry.name) and not entry.is_dir():
                    yield from read_documents(entry, results=results)
        else:
            with path.open("rb") as stream:
                yield from read_stream(stream, str(path), results=results)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def read_stream(stream: IO[bytes], name: str, *, results: bool = False, archived: bool = False) -> Iterator[Document]:
    """The form is told from the content, since a ConfigMap's key or a URL need not have a suffix.

    With `results`, lines may be longer, and a last line that a kill cut short is left out.
    """
    try:
        buffered = io.BufferedReader(cast(io.RawIOBase, stream))
        if buffered.peek(2)[:2] == b"\x1f\x8b":
            buffered = io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=buffered)))
        head = buffered.peek(512)
        if head[257:263] in (b"ustar\0", b"ustar ") and not archived:
            yield from _read_tar(buffered, name, results)
        elif head.startswith(b"PK\x03\x04"):
            raise InputError(f"{name}: zip archives are not read; unpack it, or use .tar.gz")
        else:
            text = io.TextIOWrapper(buffered, json.detect_encoding(head[:4]), "surrogateescape")
            for line, number, value, whole in _read_text(text, name, results):
                if limits.too_deep(value) and not results:
                    raise too_deep(name, line)
                yield Document(name, line, number, value, archived, whole)
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, UnicodeError) as error:
        raise InputError(f"{name}: the file is damaged or cut short ({error})") from error


def _holds_data(name: str) -> bool:
    # Dot entries are Kubernetes' `..data` links and macOS's `._` copies.
    return not name.startswith(".") and not _PROSE.fullmatch(name)


def _read_tar(stream: IO[bytes], name: str, results: bool) -> Iterator[Document]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_Member) as archive:
        for member in archive:
            if member.isfile() and _holds_data(PurePath(member.name).name) and (inner := archive.extractfile(member)):
                yield from read_stream(_Forward(inner), f"{name}/{member.name}", results=results, archived=True)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read a long name or an extended header whole, whatever its size."""
        if not self.isfile() and self.size > limits.MIB:
            raise tarfile.ReadError("a header is over 1 MiB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


class _Forward(io.BytesIO):
    """A member of a streamed tar, whose own file object fails when asked whether it can seek."""

    def __init__(self, inner: IO[bytes]) -> None:
        self._inner = inner

    def readinto(self, buffer: Any) -> int:
        data = self._inner.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _read_text(text: IO[str], name: str, results: bool) -> Iterator[tuple[int, int, Any, bytes]]:
    """Text is held as UTF-8, since one emoji would make a `str` take four bytes for every character."""
    limit = Limit(limits.LINE_SIZE, limits.LINE_VALUES)
    if results:
        limit = Limit(limits.RESULT_LINE_SIZE, limits.RESULT_LINE_VALUES)
    read = 0
    for number in itertools.count(1):
        if not (line := _gather(text.readline, limit.size, until="\n")):
            return
        # Without its newline, the line and its content are as a rule one object in memory.
        line, ending = line.removesuffix(b"\n"), b"\n" * line.endswith(b"\n")
        content = line.strip(BLANK)
        # Only the first line of a whole file, such as an array on one line, may be longer.
        if len(line) > limit.size and (read or not content or content.startswith(b"{")):
            raise too_long(name, number, "the line", limit)
        if not content:
            if number - read > limits.BLANK_LINES:
                raise InputError(f"{name}:{number}: more blank lines than the limit of {limits.BLANK_LINES:,}")
            continue
        if read or content.startswith(b"{"):
            try:
                value = read_line(content, name, number, limit)
            except InputError as error:
                if results and not ending and isinstance(error, BadSyntax):
                    return
                if read or not isinstance(error, BadSyntax):
                    raise
            else:
                read += 1
                del line, content
                yield number, number, value, b""
                continue
        is_json = content.startswith((b"[", b"{", b"//", b"/*")) and not name.endswith((".yaml", ".yml"))
        whole = _gather(text.read, limits.DOCUMENT_SIZE, after=b"\n" * (number - 1) + line + ending)
        del line, content
        limit = limit._replace(size=limits.ITEM_SIZE)
        for start, place, value in _read_whole(whole, name, number, limit, is_json=is_json):
            yield start, place, value, whole
        return


def _gather(read: Callable[[int], str], most: int, *, after: bytes = b"", until: str | tuple[()] = ()) -> bytes:
    """Stops within a MiB of `most`. Bytes that are not UTF-8 stay as they are."""
    gathered = io.BytesIO()
    gathered.write(after)
    while gathered.tell() <= most and (piece := read(limits.MIB // 4)):
        gathered.write(piece.encode(errors="surrogateescape"))
        if piece.endswith(until):
            break
    return gathered.getvalue()


def _read_whole(data: bytes, name: str, first: int, limit: Limit, *, is_json: bool) -> Iterator[tuple[int, int, Any]]:
    """`first` is the first line that is not blank."""
    if len(data) > limits.DOCUMENT_SIZE:
        raise InputError(f"{name}: over {limits.DOCUMENT_SIZE // limits.MIB} MiB; save it as JSON Lines")
    place = 0
    try:
        for place, (start, value) in enumerate(read_json(data, name, limit) if is_json else read_yaml(data, name), 1):
            yield start, place, value
    except BadSyntax:
        if not place and _ends_as_json_lines(data[-limits.LINE_SIZE :]):
            # The parser took a title or a broken line for the start of something longer, and stumbled further on.
            read_line(data[: limits.LINE_SIZE].lstrip(BLANK).partition(b"\n")[0], name, first, limit)
        raise


def _ends_as_json_lines(data: bytes) -> bool:
    before, _, last = data.rstrip(BLANK).rpartition(b"\n")
    try:
        msgspec.json.decode(last, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return last.startswith(b"{") and not before.endswith((b"---", b","))
