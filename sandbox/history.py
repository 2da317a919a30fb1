"""The source of an earlier ToolServing, taken from this repository's history."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

from sandbox.control_plane import SandboxError
from sandbox.tools import CACHE, ROOT

FIRST_RELEASE = "2a793cd49a8f7368e6e3c2fa20946b31045b01e9"


def source_of(commit: str) -> Path:
    """A directory to put on Python's path, before the installed package."""
    home = CACHE / "history" / commit
    if not home.exists():
        made = subprocess.run(["git", "archive", f"{commit}:operator"], cwd=ROOT, capture_output=True)
        if made.returncode:
            raise SandboxError(f"This clone lacks commit {commit}. If it is shallow, run: git fetch --unshallow")
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as draft:
            with tarfile.open(fileobj=io.BytesIO(made.stdout)) as archive:
                archive.extractall(Path(draft) / commit, filter="data")
            # A rename, so that no other process sees half of it.
            if not home.exists():
                (Path(draft) / commit).rename(home)
    return home
