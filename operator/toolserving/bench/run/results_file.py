"""Writes results as they come, and takes up a file that an earlier run left."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from toolserving.bench.cases.files import read_documents
from toolserving.bench.cases.suite import Suite
from toolserving.bench.judge.outcome import Outcome
from toolserving.bench.run.episodes import next_request
from toolserving.bench.run.result_lines import ResultLine, parse_result, result_line
from toolserving.bench.wire.request import Request, Sampling


class ResultsFile:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve() if path.is_file() else path
        self.set_aside: Path | None = None
        """Where `resume` put answers that belong to none of this run's cases."""
        self.next_requests: dict[int, Request] = {}
        """By place in the suite, the requests that carry on the episodes which `resume` found unfinished."""
        self._file: IO[bytes] | None = None
        self._spans: list[tuple[int, int, int]] = []
        self._size = 0

    def write(self, line: ResultLine) -> None:
        # Opened late, so that a refused key does not wipe the last run's results.
        self._file = self._file or self.path.open("wb")
        self._append(self._file, line)

    def resume(self, suite: Suite, sampling: Sampling, model: str, *, repairs: bool) -> dict[int, Outcome]:
        """The outcomes that need no new request, by their place in the suite. Only they stay in the file."""
        if not self.path.is_file():
            return {}
        places = defaultdict(list)
        episodes = {place: episode for episode in suite.episodes() if len(episode) > 1 for place in episode}
        for place in (episode[0] for episode in reversed(suite.episodes())):
            # A result keeps too little of a reply on another API to send it back.
            if (case := suite[place]).api == "chat" or place not in episodes:
                places[sampling.request(case, model).hash].append(place)
        outcomes = {}
        with _replacing(self.path) as fresh:
            for document in read_documents(self.path, results=True):
                line = parse_result(document)
                if line.status != "success":
                    continue
                if not places.get(line.hash) or (line.extra_body or {}) != sampling.extra_body:
                    self._set_aside(line)
                    continue
                case = suite[places[line.hash][-1]]
                outcome = line.judged_as(case)
                if not (repairs and needs_repair(outcome) and not line.repair):
                    outcomes[place := places[line.hash].pop()] = outcome
                    request = Request(line.request, sampling.extra_body, line.api, line.native)
                    self._append(fresh, result_line(case, request, line.reply, outcome, line.last_run_at))
                    if outcome.correct and place + 1 in episodes.get(place, ()):
                        self.next_requests[place + 1] = next_request(case, request, line.reply, suite[place + 1])
                        places[self.next_requests[place + 1].hash].append(place + 1)
        self._file = self.path.open("ab")
        return outcomes

    def finish(self, run: Any) -> None:
        """Puts the lines in the suite's order. The first also carries `run`, which holds the verdict."""
        if self._file is None:
            return
        self._file.close()
        if not self.path.is_file() or self.path.is_symlink():
            return
        with self.path.open("rb") as unsorted, _replacing(self.path) as ordered:
            for number, (_, start, size) in enumerate(sorted(self._spans)):
                unsorted.seek(start)
                line = unsorted.read(size)
                ordered.write(line if number else line[:-2] + b',"run":' + msgspec.json.encode(run) + b"}\n")

    def _append(self, file: IO[bytes], line: ResultLine) -> None:
        size = file.write(msgspec.json.encode(line) + b"\n")
        file.flush()
        self._spans.append((line.data_index, self._size, size))
        self._size += size

    def _set_aside(self, line: ResultLine) -> None:
        self.set_aside = self.path.with_name(self.path.name + ".old")
        with self.set_aside.open("ab") as file:
            file.write(msgspec.json.encode(line) + b"\n")


def needs_repair(outcome: Outcome) -> bool:
    return outcome.called and not outcome.valid and not outcome.probe


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
