"""Packs a suite as a ConfigMap that the gate can mount."""

import base64
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from toolserving.bench import limits
from toolserving.bench.cases.case import Case
from toolserving.bench.errors import InputError
from toolserving.bench.sources.from_bfcl import CREDIT, PREFIX

LIMIT = limits.MIB
KEY = "suite.jsonl.gz"

_TOO_LARGE = """\
{cases} cases take {size:.2f} MiB compressed, and a ConfigMap holds 1 MiB: about {fitting} of them. Do one of these:
  Put the files on a volume:  suites: [{{volume: {{claimName: CLAIM, path: FILE}}}}]
  Serve a file over HTTPS:    suites: [{{url: URL, sha256: CHECKSUM}}], with the checksum from sha256sum FILE
  Split the files, pack each, and list every ConfigMap under suites.
  Take fewer cases, as with:  toolserving suite from-logs --sample {fitting}"""


def config_map(cases: Iterable[Case], name: str, namespace: str | None) -> dict[str, Any]:
    packed, count = io.BytesIO(), 0
    metadata: dict[str, Any] = {"name": name} | ({"namespace": namespace} if namespace else {})
    # Without a time stamp the same suite packs to the same bytes, so packing it again starts no new gate.
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
        for line in _lines(cases):
            count += 1
            file.write(msgspec.json.encode(line) + b"\n")
            if line.get("id", "").startswith(PREFIX):
                metadata["annotations"] = {"toolserving.dev/credit": CREDIT}
    if (size := packed.tell()) > LIMIT:
        raise InputError(
            _TOO_LARGE.format(cases=count, size=size / limits.MIB, fitting=int(0.9 * count * LIMIT / size))
        )
    data = {KEY: base64.b64encode(packed.getvalue()).decode()}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": data}


def fits(lines: Iterable[dict[str, Any]]) -> bool:
    """With a tenth to spare, since reading the lines as cases may change their size a little."""
    packer, size = zlib.compressobj(9), 0
    for line in lines:
        if (size := size + len(packer.compress(msgspec.json.encode(line)))) > LIMIT:
            return False
    return size + len(packer.flush()) <= 0.9 * LIMIT


def _lines(cases: Iterable[Case]) -> Iterator[dict[str, Any]]:
    line: dict[str, Any] = {}
    for case in cases:
        if case.step:
            line |= {"then": [*line.get("then", ()), case.step], "send_back": case.send_back}
            continue
        if line:
            yield line
        own = {"id": case.id, "api": case.native and case.api, "expect": msgspec.to_builtins(case.expect)}
        line = {key: value for key, value in own.items() if value} | (case.native or case.body)
    if line:
        yield line
