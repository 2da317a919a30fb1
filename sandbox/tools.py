"""Programs from conda-forge, installed on first use. `python -m sandbox.tools NAME` prints one's path."""

import asyncio
import fcntl
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".sandbox"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "toolserving"

KUBERNETES_VERSION = "1.34.3"

# (package, version) → the programs that we take from it.
PACKAGES = {
    ("etcd", "3.4.16"): ["etcd"],
    ("kubernetes-server", KUBERNETES_VERSION): ["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
    ("kubernetes-client", KUBERNETES_VERSION): ["kubectl"],
    ("kubernetes-helm", "4.2.0"): ["helm"],
    ("kustomize", "5.8.1"): ["kustomize"],
    ("prometheus", "2.34.0"): ["prometheus"],
    ("actionlint", "1.7.12"): ["actionlint"],
    ("crane", "0.21.6"): ["crane"],
    ("coredns", "1.8.4"): ["coredns"],
    ("traefik", "3.7.1"): ["traefik"],
    # Only ever copied into the emulated machine of `make test-node`.
    ("kubernetes-node", KUBERNETES_VERSION): ["kubelet", "kube-proxy"],
}
PROGRAMS = {program: package for package, programs in PACKAGES.items() for program in programs}


def tool(name: str) -> Path:
    """The path of a pinned program. Any number of processes may ask at once."""
    if name not in PROGRAMS:
        raise LookupError(f"No tool is named {name!r}. There are: {', '.join(PROGRAMS)}.")
    package, version = PROGRAMS[name]
    prefix = CACHE / "tools" / f"{package}-{version}"
    installed = prefix / ".installed"
    if not installed.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / f"{package}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not installed.exists():
                print(f"Installing {package} {version} from conda-forge", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                # In a thread of its own, as the caller may be inside an event loop.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _install(f"{package}=={version}", prefix)).result()
                installed.touch()
    return prefix / "bin" / name


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=CACHE / "conda" / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # The server package depends on the kubelet's, which the sandbox never runs.
    if spec.startswith("kubernetes-server"):
        records = [record for record in records if record.name.normalized != "kubernetes-node"]
    await rattler.install(records, prefix, cache_dir=CACHE / "conda" / "packages", show_progress=False)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PROGRAMS:
        sys.exit(f"Usage: python -m sandbox.tools {{{','.join(PROGRAMS)}}}")
    print(tool(sys.argv[1]))
