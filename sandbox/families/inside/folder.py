"""A model's folder as the hub would give it, with a tokenizer and a template but no weights."""

import hashlib
import json
import struct
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

from sandbox.families.table import STAND_IN, Family, Tokenizer

CONTEXT = 131072
# The patterns that cut text into words before the merges, from the families' own tokenizers.
_CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD, _SPACES = r"[^\r\n\p{L}\p{N}]?", r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_QWEN_WORDS = rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
_WORDS = {
    "qwen2": _QWEN_WORDS,
    "starcoder": _QWEN_WORDS,
    "qwen35": rf"{_CONTRACTION}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_SPACES}",
    "llama-bpe": _QWEN_WORDS.replace(r"|\p{N}|", r"|\p{N}{1,3}|"),
    "harmony": rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
}
# vLLM loads or copies a tokenizer five times, so a stand-in keeps only its commonest tokens.
_STAND_IN_SIZE = 16384
_HARMONY_SPECIAL = range(199998, 200019)
_GGUF_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_GGUF_STRING, _GGUF_ARRAY, _GGUF_ORDINARY_TOKEN = 8, 9, 1


def write(family: Family, sources: Path, folder: Path) -> None:
    """Each is made once, beside the sources, and `folder` links to it."""
    recipe = f"{family.tokenizer}{family.template}{family.template_end}{family.ends}{Path(__file__).read_text()}"
    made = sources.with_name(f"{sources.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}")
    if not made.exists():
        with tempfile.TemporaryDirectory(dir=sources.parent) as scratch:
            _make(family, sources, Path(scratch, "model"))
            with suppress(OSError):  # another run was quicker
                Path(scratch, "model").rename(made)
    folder.parent.mkdir(parents=True)
    folder.symlink_to(made)


def _make(family: Family, sources: Path, folder: Path) -> None:
    folder.mkdir()
    tokenizer = family.tokenizer
    if tokenizer.vocabulary == "tekken":
        ids, size = _write_tekken(tokenizer, folder)
    else:
        ids, size = _write_byte_pairs(tokenizer, sources, folder)
    if family.template:
        (folder / "chat_template.jinja").write_bytes(
            (sources / family.template).read_bytes() + family.template_end.encode()
        )
    ends = {"eos_token_id": sorted({ids[end] for end in family.ends})}
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
    kind = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "dtype": "float32"}
    _dump(folder / "config.json", kind | shape | ends | {"vocab_size": size, "max_position_embeddings": CONTEXT})
    _dump(folder / "generation_config.json", ends)


def _write_tekken(tokenizer: Tokenizer, folder: Path) -> tuple[dict[str, int], int]:
    """mistral-common carries the vocabulary, but with the control tokens of an older generation."""
    tekken = json.loads(files("mistral_common").joinpath("data/tekken_240911.json").read_bytes())
    special = [{"rank": rank, "token_str": text, "is_control": True} for rank, text in enumerate(tokenizer.special)]
    config = tekken["config"] | {"version": tokenizer.version}
    _dump(folder / "tekken.json", {"config": config, "vocab": tekken["vocab"], "special_tokens": special})
    return {text: rank for rank, text in enumerate(tokenizer.special)}, config["default_vocab_size"]


def _write_byte_pairs(tokenizer: Tokenizer, sources: Path, folder: Path) -> tuple[dict[str, int], int]:
    special: list[str] = []
    if tokenizer.vocabulary == "harmony":
        tokens, merges, special = _harmony()
    else:
        tokens, merges = _gguf(sources / f"ggml-vocab-{tokenizer.vocabulary}.gguf")
    if tokenizer.vocabulary == STAND_IN:
        tokens = tokens[:_STAND_IN_SIZE]
        known = set(tokens)
        merges = [halves for halves in merges if "".join(halves) in known]
    special = special or list(tokenizer.special)
    ids = {text: number for number, text in enumerate([*special, *tokenizer.added], len(tokens))}
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    split = {"type": "Split", "pattern": {"Regex": _WORDS[tokenizer.vocabulary]}, "behavior": "Isolated"}
    definition = {
        "version": "1.0",
        "added_tokens": [plain | {"id": ids[text], "content": text, "special": text in special} for text in ids],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split | {"invert": False}, byte_level]},
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {text: number for number, text in enumerate(tokens)}, "merges": merges},
    }
    _dump(folder / "tokenizer.json", definition)
    eos, bos = tokenizer.special[:2]
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": eos, "bos_token": bos}
    _dump(folder / "tokenizer_config.json", config | {"model_max_length": CONTEXT})
    return ids, len(tokens) + len(ids)


def _harmony() -> tuple[list[str], list[list[str]], list[str]]:
    """The library that renders gpt-oss's prompts carries its vocabulary. A token merges from any two halves."""
    from openai_harmony import load_harmony_encoding
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    encoding, letters = load_harmony_encoding("HarmonyGptOss"), bytes_to_unicode()
    tokens = ["".join(map(letters.get, encoding._inner.decode_bytes([n]))) for n in range(_HARMONY_SPECIAL.start)]
    known = set(tokens)
    halves = ([token[:cut], token[cut:]] for token in tokens for cut in range(1, len(token)))
    return tokens, list(filter(known.issuperset, halves)), [encoding.decode([n]) for n in _HARMONY_SPECIAL]


def _gguf(path: Path) -> tuple[list[str], list[list[str]]]:
    with path.open("rb") as file:
        _magic, _version, _tensors, count = struct.unpack("<4sIQQ", file.read(24))
        fields = {_gguf_value(file, _GGUF_STRING): _gguf_value(file, _number(file, "I")) for _ in range(count)}
    kinds = zip(fields["tokenizer.ggml.tokens"], fields["tokenizer.ggml.token_type"], strict=True)
    tokens = [token for token, kind in kinds if kind == _GGUF_ORDINARY_TOKEN]
    return tokens, [merge.split(" ") for merge in fields["tokenizer.ggml.merges"]]


def _gguf_value(file: BinaryIO, kind: int) -> Any:
    if kind == _GGUF_STRING:
        return file.read(_number(file, "Q")).decode()
    if kind == _GGUF_ARRAY:
        kind = _number(file, "I")
        return [_gguf_value(file, kind) for _ in range(_number(file, "Q"))]
    return _number(file, _GGUF_NUMBERS[kind])


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]


def _dump(path: Path, content: object) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")
