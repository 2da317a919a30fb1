"""Gets a revision's LoRA adapters ready before vLLM starts. It runs as an init container, in the engine's image.

vLLM would take an adapter from the hub's newest commit, refuses a rank above 16 unless it is told the rank, and names
no adapter when one does not load. So this fetches each at its commit, checks it, and writes the rank to a file that
vLLM reads as `--config`.
"""

import argparse
import json
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .wiring import LORA_SETTINGS

#: The values that vLLM takes as `--max-lora-rank`, from its default up.
RANKS = (16, 32, 64, 128, 256, 320, 512)
#: A repository often holds its training's checkpoints too.
FILES = ["adapter_*", "new_embeddings.*"]
WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin", "adapter_model.pt")

# Matrices of the language model that take the hidden state as their input.
_READS_HIDDEN_STATE = re.compile(
    r"base_model\.model\.((model|language_model)\.)+layers\.\d+\.(self_attn\.q|mlp\.(gate|up))_proj\.lora_A\.weight"
)
_MOST_HEADER_SIZE = 100_000_000


class Unfit(Exception):
    """Its words follow the adapter's name."""


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--into", type=Path, required=True)
    parser.add_argument("--model", required=True, metavar="SOURCE")
    parser.add_argument("--max-lora-rank", type=int, default=RANKS[-1])
    parser.add_argument("adapters", nargs="+", metavar="NAME=SOURCE", help="A source is a path, or MODEL@REVISION.")
    given = parser.parse_args(argv)
    width, ranks = _hidden_size(given.model), []
    for name, _, source in (word.partition("=") for word in given.adapters):
        try:
            folder = Path(source) if source.startswith("/") else _fetched(source, given.into / source)
            config = _config(folder)
            trained_on = config.get("base_model_name_or_path") or "a model that it does not name"
            _check_weights(folder, width, trained_on)
            ranks.append(_rank(config, given.max_lora_rank))
        except (Unfit, OSError) as error:
            # In the form of an exception's line, which is what the operator looks for in a log.
            sys.exit(f"AdapterError: the adapter {name} ({source}) {_words(error)}")
        print(f"The adapter {name} ({source}) has rank {ranks[-1]}, and was trained on {trained_on}.")
    rank = next(rank for rank in RANKS if rank >= max(ranks))
    (given.into / LORA_SETTINGS).write_text(f"max-lora-rank: {rank}\n")


def _words(error: Exception) -> str:
    return str(error) if isinstance(error, Unfit) else f"cannot be read: {error}"


def _snapshot(source: str, files: list[str]) -> Path:
    """In the hub client's cache, which is `model.cache` if there is one."""
    from huggingface_hub import constants, snapshot_download

    model, _, revision = source.rpartition("@")
    # Some releases of the client would ask the hub for a commit's files even when they are offline.
    offline = constants.HF_HUB_OFFLINE
    return Path(snapshot_download(model, revision=revision, allow_patterns=files, local_files_only=offline))


def _fetched(source: str, folder: Path) -> Path:
    """A copy, since the cache may end with this container."""
    try:
        snapshot = _snapshot(source, FILES)
    except Exception as error:
        raise Unfit(f"cannot be fetched. {type(error).__name__}: {' '.join(str(error).split())}") from None
    folder.mkdir(parents=True, exist_ok=True)
    for file in (file for pattern in FILES for file in snapshot.glob(pattern) if file.is_file()):
        shutil.copyfile(file, folder / file.name)
    return folder


def _config(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise Unfit("is no folder in the pod. Mount its volume in podTemplate.")
    if not (file := folder / "adapter_config.json").exists():
        raise Unfit("has no adapter_config.json at its top. Is it a whole model, or is the adapter in a subfolder?")
    with suppress(ValueError):
        if isinstance(config := json.loads(file.read_bytes()), dict):
            return config
    raise Unfit("has an adapter_config.json that is not a JSON object.")


def _rank(config: dict[str, Any], limit: int) -> int:
    by_module = config.get("rank_pattern")
    ranks: list[Any] = [config.get("r"), *(by_module.values() if isinstance(by_module, dict) else ())]
    if not all(isinstance(rank, int) and rank > 0 for rank in ranks):
        raise Unfit("is no LoRA adapter: its adapter_config.json gives no rank as `r`.")
    rank: int = max(ranks)
    if rank > RANKS[-1]:
        raise Unfit(f"has rank {rank}, and vLLM takes none above {RANKS[-1]}.")
    if rank > limit:
        raise Unfit(f"has rank {rank}, and engine.args sets --max-lora-rank to {limit}. Remove that flag, or raise it.")
    return rank


def _check_weights(folder: Path, width: int | None, trained_on: str) -> None:
    """vLLM pads the matrices of an adapter for a narrower model, and serves it without a word."""
    if not (file := next((folder / name for name in WEIGHTS if (folder / name).exists()), None)):
        raise Unfit(f"has no weights: none of {', '.join(WEIGHTS)}.")
    if width and file.suffix == ".safetensors" and (widths := _widths(file)) and width not in widths:
        raise Unfit(
            f"is for another model. It was trained on {trained_on}, whose hidden size is {min(widths)}, "
            f"and that of model.name is {width}."
        )


def _widths(file: Path) -> set[int]:
    with file.open("rb") as stream:
        size = int.from_bytes(stream.read(8), "little")
        header = stream.read(size) if size <= _MOST_HEADER_SIZE else b""
    try:
        return {about["shape"][-1] for name, about in json.loads(header).items() if _READS_HIDDEN_STATE.fullmatch(name)}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unfit(f"has a damaged {file.name}. Is it a Git LFS pointer?") from None


def _hidden_size(source: str) -> int | None:
    """None if the model does not say. What is wrong with the model itself is for vLLM to tell."""
    with suppress(Exception):
        folder = Path(source) if source.startswith("/") else _snapshot(source, ["config.json"])
        config = json.loads((folder / "config.json").read_bytes())
        return int(config.get("text_config", config)["hidden_size"])
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
