"""What a model family needs, from the model's name."""

import re
import tomllib
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from toolserving.engine import releases
from toolserving.engine.contract import OWN_GRAMMAR, STRICT_LEVEL, needs_marked_tools

# These carry a family's name, but call tools in another form or not at all.
DERIVED = re.compile(r"distill|nemotron|tulu|hermes|guard|embed|rerank|-(base|ocr|asr|tts)\b")
# What precedes the name in the hub's cache (models--org--name), in a GGUF re-upload (org_name), and at Meta.
PREFIX = re.compile(r"^(models--.+--|[-a-z0-9]+_(?=[a-z]{3}))?(meta-)?")


@dataclass(frozen=True)
class Preset:
    name: str
    parser: str
    reasoning_parser: str | None
    tokenizer_mode: str | None
    strict_level: str | None
    temperature: float | None
    max_tokens: int | None
    extra_body: dict[str, Any] | None
    chat_template: str | None = None
    """The file of vLLM's `examples/` that must replace the model's own template."""
    cannot: tuple[str, ...] = ()
    """Traits of cases that the family cannot do by design."""


def preset_for(model: str, version: str) -> Preset | None:
    """`model` is a hub name or a path. In a path, the innermost folder that names a model decides."""
    segments = model.lower().split("/")
    for segment in reversed(segments if model.startswith("/") else segments[-1:]):
        if DERIVED.search(segment):
            return None
        names = {name.replace("_", "-") for name in (segment, PREFIX.sub("", segment))}
        for family, row in families().items():
            if any(re.match(row["match"], name) for name in names):
                return _preset(family, row, model, version)
    return None


@cache
def families() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))


def _preset(name: str, row: dict[str, Any], model: str, version: str) -> Preset:
    has = releases.features_of(version)
    reasoning = row.get("reasoning_parsers", [None])
    mode = row.get("tokenizer_mode")
    # A re-upload may lack the files of Mistral's own tokenizer. vLLM finds them where they are.
    usable = mode in has.tokenizer_modes and (mode != "mistral" or model.lower().startswith("mistralai/"))
    # Mistral's grammar comes with its tokenizer.
    by_marks = usable and row["parser"] == OWN_GRAMMAR and needs_marked_tools(version, OWN_GRAMMAR)
    return Preset(
        name=name,
        parser=row["parser"],
        reasoning_parser=next((parser for parser in reasoning if parser in has.reasoning_parsers), reasoning[0]),
        tokenizer_mode=mode if usable else None,
        strict_level=row.get("strict_level", None if by_marks or _has_grammar(row["parser"], version) else "auto"),
        temperature=row.get("temperature"),
        max_tokens=row.get("max_tokens"),
        extra_body=deepcopy(row.get("extra_body")),
        chat_template=row.get("chat_template"),
        cannot=tuple(row.get("cannot", ())),
    )


def _has_grammar(parser: str, version: str) -> bool:
    """A version that is merely too old must be refused, and not quietly served with a weaker promise."""
    rows = [releases.features_of(version), *releases.after(version).values()]
    able = (has for has in rows if STRICT_LEVEL in has.flags and parser in has.parsers)
    return parser in next(able, rows[-1]).grammars
