"""One virtual environment for each vLLM version, built on first use.

PyPI's wheel is built for CUDA. It is installed without its GPU requirements, beside a CPU build of torch. uv links
files from its cache, so a further version shares torch and whatever else is the same. Checkouts share these
environments, so the plugin in `plugin/` is not installed: each start loads it from the checkout that asked for it.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from sandbox.tools import CACHE

VERSION = "0.31.0"
MODEL = "ibm-granite/granite-4.0-350m"
MODEL_REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"

ROOT = CACHE / "vllm"
#: Names a `vllm` program to use in place of every release, such as one that is installed for a GPU.
INSTALLED = "SANDBOX_VLLM"

#: What `vllm serve` needs in its environment, even one that starts empty as a pod's does.
ENV = {
    # How this machine reaches the model hub.
    **{
        name: value
        for name, value in os.environ.items()
        if re.fullmatch(r"HF_HUB_\w+|HF_ENDPOINT|SSL_CERT_\w+|REQUESTS_CA_BUNDLE|(?i:(https?|no)_proxy)", name)
    },
    "HF_HUB_CACHE": str(ROOT / "models"),
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "SANDBOX_PLUGIN": str(Path(__file__).with_name("plugin")),  # not PYTHONPATH, which a pod replaces
    "PYTHONDONTWRITEBYTECODE": "",  # or every start compiles vLLM, torch and transformers again
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_WORKER_MULTIPROC_METHOD": "fork",  # a spawned engine would import everything again
    "OMP_WAIT_POLICY": "passive",
    "TOKENIZERS_PARALLELISM": "false",
}

LOADER = 'import os, sys; sys.path[:0] = filter(None, [os.environ.get("SANDBOX_PLUGIN")])\n'
TORCH = "torch==2.13.0"
FOR_GPUS = re.compile(
    r"torch|nvidia|cuda|flashinfer|tilelang|quack|numba|fastsafetensors|humming|tokenspeed|nvtx|pynv|instanttensor",
    re.IGNORECASE,
)


class BuildError(Exception):
    """vLLM or the model could not be installed. The message says which step failed."""


def program(version: str = VERSION) -> Path:
    """The `vllm` program of that release. An interrupted build goes on from its last finished step."""
    if installed := os.environ.get(INSTALLED):
        return Path(installed)
    if not re.fullmatch(r"\d+\.\d+\.\d+\w*", version):
        raise BuildError(f"{version!r} is not an exact vLLM version, such as {VERSION}")
    home = ROOT / f"{version}-{sys.implementation.cache_tag}"
    steps: list[tuple[str, str, Callable[[], None]]] = [
        ("virtual environment", "", lambda: _run(find_uv_bin(), "venv", "-q", "--clear", "-p", sys.executable, home)),
        ("release", "", lambda: install(home, "--no-deps", f"vllm=={version}")),
        ("torch", TORCH, lambda: install_torch(home)),
        ("requirements", FOR_GPUS.pattern, lambda: _install_requirements(home)),
        ("plugin loader", LOADER, lambda: _install_loader(home)),
        # Shows that the parts fit, and compiles the modules that a start imports, which halves the first start.
        ("trial start", "", lambda: _run(home / "bin/vllm", "serve", "--help", output=subprocess.DEVNULL)),
    ]
    with _locked(home.name):
        if not (home / "bin/python").exists():  # a link, which an upgrade of Python can leave dangling
            shutil.rmtree(home, ignore_errors=True)
        for name, inputs, step in steps:
            stamp = home / f".done-{name.replace(' ', '-')}"
            if not stamp.exists() or stamp.read_text() != inputs:
                with _announced(f"vLLM {version}: {name}"):
                    step()
                stamp.write_text(inputs)
    return home / "bin/vllm"


def download_model(version: str = VERSION) -> None:
    """Put the model into the hub client's cache, so that no server's start waits for it."""
    patterns = ["*.json", "*.txt", "*.jinja", "*.safetensors"]
    script = f"import huggingface_hub as hub; hub.snapshot_download({MODEL!r}, revision={MODEL_REVISION!r}, "
    script += f"allow_patterns={patterns!r})"
    python = program(version).with_name("python")
    with _locked("model"), _announced(MODEL):
        _run(python, "-c", script)


def install_torch(home: Path) -> None:
    """Take the smallest build within reach: a wheel that pip is set up to find, PyTorch's for CPUs, or the default."""
    wheels = ROOT / "wheels"
    pattern = f"{TORCH.replace('==', '-')}+cpu-cp{sys.version_info.major}{sys.version_info.minor}-*.whl"
    with _locked("torch"):
        if not any(wheels.glob(pattern)):
            download = [sys.executable, "-m", "pip", "download", "--no-index", "--no-deps", f"--dest={wheels}", TORCH]
            subprocess.run(download, capture_output=True, check=False)
    for source in [*([str(wheel)] for wheel in wheels.glob(pattern)), ["--torch-backend=cpu", TORCH]]:
        try:
            return install(home, *source)
        except BuildError:
            _say("That build of torch is out of reach; trying the next.")
    return install(home, TORCH)


def _install_requirements(home: Path) -> None:
    (release,) = metadata.distributions(name="vllm", path=[str(path) for path in home.glob("lib/*/site-packages")])
    wanted = [line for line in release.requires or [] if "extra ==" not in line and not FOR_GPUS.match(line)]
    # xgrammar asks for Triton, which vLLM would then try to use; and nothing may replace the torch that is there.
    excluded = home / "excluded.txt"
    excluded.write_text("torch\ntriton\n")
    install(home, "--excludes", excluded, *wanted)
    _run(find_uv_bin(), "pip", "uninstall", "-qq", "--python", home, "triton")


def _install_loader(home: Path) -> None:
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "sandbox_plugin.pth").write_text(LOADER)


def install(home: Path, *arguments: str | Path) -> None:
    # On a terminal uv draws progress bars. In a log it would only list some hundred packages.
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    _run(find_uv_bin(), "pip", "install", *quiet, "--python", home, *arguments)


def _run(*command: str | Path, output: int = 2) -> None:
    # The system's certificates, which pip and the hub client use too, are the ones that know a company's mirror.
    env = {"UV_NATIVE_TLS": "1", **os.environ, **ENV}
    status = subprocess.run(command, env=env, stdout=output, check=False).returncode
    if status:
        raise BuildError(f"{Path(command[0]).name} exited with status {status}; its output is above")


@contextmanager
def _locked(name: str) -> Iterator[None]:
    ROOT.mkdir(parents=True, exist_ok=True)
    with (ROOT / f"{name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _say(f"Waiting for another process that holds {lock.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _announced(step: str) -> Iterator[None]:
    _say(f"{step} ...")
    started = time.monotonic()
    try:
        yield
    except BuildError as error:
        raise BuildError(f"{step} failed: {error}") from None
    _say(f"{step}: ready in {time.monotonic() - started:.0f} s")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
