"""Types the commands of docs/tutorial.md into one shell, and holds what they print to what the page shows."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox.tools import ROOT

PAGE = ROOT / "docs/tutorial.md"
END = "The command has ended."
IDS_AND_TIMES = re.compile(r"\b[0-9a-f]{10,}\b|\d{4}-\d\d-\d\dT[\d:]+Z|\b(\d+[hms])+\b")


def steps(page):
    """Each command, with the output that is shown for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *lines = step.splitlines()
            while not is_whole(command):
                command += "\n" + lines.pop(0)
            yield command, "\n".join(lines)


def is_whole(command):
    try:
        return bool(shlex.split(command))
    except ValueError:
        return False


def shows(shown, printed):
    """Lines may be wrapped. `…` stands for part of a line, or on a line of its own for any number of lines."""
    parts = []
    for line in IDS_AND_TIMES.sub("#", shown).splitlines():
        parts += ["(?s:.*?)"] if line.strip() == "…" else [re.escape(w).replace("…", ".*?") for w in line.split()]
    return bool(re.fullmatch(r"\s*".join(parts), IDS_AND_TIMES.sub("#", printed).strip()))


@pytest.fixture
def type_in(tmp_path):
    """A shell in what looks like a checkout. It leaves this one's files, its .venv and its cluster alone."""
    for name in "Makefile", "examples":
        (tmp_path / name).symlink_to(ROOT / name)
    env = os.environ | {
        "MAKEFLAGS": f"--no-print-directory VENV= BIN={Path(sys.executable).parent}",
        "PYTHONPATH": str(ROOT),
        "SANDBOX_DIRECTORY": str(tmp_path / ".sandbox"),
    }
    shell = subprocess.Popen(["bash"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path, env=env, text=True)

    def type_in(command):
        script = f"{{ {command}\n}} </dev/null 2>&1; ended=$?; printf '\\n{END}\\n'; (exit $ended)"
        print(script, file=shell.stdin, flush=True)
        printed = ""
        while (line := shell.stdout.readline()) not in ("", f"{END}\n"):
            printed += line
        return printed

    with shell:
        yield type_in
        shell.kill()
    subprocess.run(["make", "cluster-down"], cwd=tmp_path, env=env, check=True)


def test_every_command_prints_what_the_page_shows(type_in, tmp_path):
    for command, shown in steps(PAGE.read_text()):
        printed = type_in(command)
        print(f"$ {command}\n{printed}")
        assert shows(shown, printed), f"$ {command}\nThe page shows:\n{shown}\nIt printed:\n{printed}"

    assert "leaked_markup" in (tmp_path / "report.html").read_text()


def test_only_ids_times_and_what_is_left_out_may_differ():
    shown = "Serving 0123456789 for 5s: 100% of…\n…\nEnd."

    assert shows(shown, "Serving abcdef0123 for 1m2s: 100% of 504\nMore.\nEnd.")
    assert not shows(shown, "Serving abcdef0123 for 5s: 99% of 504\nEnd.")
    assert not shows(shown, "Serving abcdef0123 for 5s: 100% of 504\nEnd.\nAn error.")
    assert not shows("", "An error.")
