"""One preset on one release: render its resource, serve it, and run its gate Job's command."""

import base64
import gzip
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sandbox.families.engine import LISTEN, Release
from sandbox.families.script import Script
from sandbox.families.table import Family
from sandbox.objects import Json
from toolserving.api import names
from toolserving.api.resource import parse
from toolserving.bench.report.model import Report
from toolserving.rollout.observed import Site
from toolserving.rollout.render import render
from toolserving.rollout.revision import settings_for


@dataclass(frozen=True)
class Candidate:
    base_url: str
    script: Script
    gate_args: list[str]
    """Those of the gate's Job."""
    known_defects: list[str]
    folder: Path

    def gate(self, cases: Sequence[Json] | None = None, args: Sequence[str] = ()) -> Report:
        """`cases` are lines of the built-in suite, to run in place of all. The report is also left in the folder."""
        line = [*self.gate_args, f"--base-url={self.base_url}", f"--verdict-file={self.folder / 'verdict.json'}"]
        if cases is not None:
            suite = self.folder / "suite.jsonl"
            suite.write_text("".join(f"{json.dumps(case)}\n" for case in cases))
            line = [*(str(suite) if word.startswith("builtin:") else word for word in line), "--min-calls=0"]
        command = [sys.executable, "-m", "toolserving", *line, "--no-early-stop", *args]
        output = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        text, _, last_line = output.stdout.rpartition("toolserving-report: ")
        packed = base64.b64decode(last_line)
        (self.folder / "gate.log").write_text(text)
        (self.folder / "report.json.gz").write_bytes(packed)
        return msgspec.json.decode(gzip.decompress(packed), type=Report)


@contextmanager
def candidate(release: Release, family: Family, folder: Path, changes: Json | None = None) -> Iterator[Candidate]:
    """The family's model, served as the smallest resource that names it would be. `changes` add to its spec."""
    model_type = [f'--hf-overrides={{"model_type": "{family.model_type}"}}'] if family.model_type else []
    spec = {
        "model": {"name": family.model},
        "engine": {"version": release.version, "args": [LISTEN, *family.args, *model_type]},
    } | (changes or {})
    resource = parse({"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": "m"}, "spec": spec})
    objects = render(resource, {}, Site("toolserving"))
    config_maps = {body["metadata"]["name"]: body for body in objects if body["kind"] == "ConfigMap"}
    pods = {body["kind"]: body["spec"]["template"] for body in objects if body["kind"] in ("Deployment", "Job")}
    settings = settings_for(resource.spec)
    known = settings.known_defects or []
    script = Script(family, settings.strict_level == "parameter", "arguments-not-enforced" not in known)

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with release.serve(script, pods["Deployment"], config_maps, folder) as base_url:
        yield Candidate(base_url, script, pods["Job"]["spec"]["containers"][0]["args"], known, folder)
