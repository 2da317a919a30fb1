"""Splits a start-up script into simple commands. It runs nothing, and knows no more of the shell than that."""

import re
import shlex
from collections.abc import Iterator, MutableMapping, Sequence

from toolserving.importer.source import CannotImport

COMPUTED = "$(…)"
"""Stands for the output of a command."""

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)

_EXPANSION = r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$\{[^}]*\}|\$\w+|\$[@*]"
_PIECE = rf"""'[^']*'|"(?:\\.|{_EXPANSION}|[^"\\])*+"|\\.|{_EXPANSION}|[^\s;|&<>'"\\]"""
_TOKEN = re.compile(
    rf"[ \t]+|\\\n|#[^\n]*|[\d&]?[<>]+&?[ \t]*(?:{_PIECE})*|(?P<end>[;|&\n])|(?P<word>(?:{_PIECE})+)|(?P<stray>.)",
    re.DOTALL,
)


def commands(script: str, variables: MutableMapping[str, str], parameters: Sequence[str]) -> Iterator[list[str]]:
    """Each command's words. Assignments update `variables`; a variable that is not known becomes `$(NAME)`."""
    words: list[str] = []
    for token in _TOKEN.finditer(script.replace("\r\n", "\n") + "\n"):
        if token["stray"] in ("'", '"'):
            raise CannotImport("The container's script opens a quote that it never closes.")
        if token["word"] in ('"$@"', "$@", "$*", '"${@}"'):
            words += parameters[1:]
        elif word := token["word"]:
            known = {str(number): value for number, value in enumerate(parameters)} | dict(variables)
            assigns = ASSIGNMENT.match(word) is not None
            quoted = "".join(_expand(piece, known, split=not assigns) for piece in re.findall(_PIECE, word, re.DOTALL))
            # A folded YAML block turns each line's closing backslash into an escaped space.
            words += [found.strip() for found in shlex.split(quoted) if not found.isspace()]
        elif token["end"] and words:
            if words[0] == "export" or all(map(ASSIGNMENT.fullmatch, words)):
                variables.update((found[1], found[2]) for found in map(ASSIGNMENT.fullmatch, words) if found)
            yield words
            words = []


def _expand(piece: str, variables: dict[str, str], *, split: bool) -> str:
    """One piece of a word, quoted again for `shlex`."""

    def inside_quotes(found: re.Match[str]) -> str:
        return found[0][1:].strip("\n") if found[0][0] == "\\" else _value(found[0], variables)

    if piece.startswith('"'):
        return shlex.quote(re.sub(rf'\\[$`"\\\n]|{_EXPANSION}', inside_quotes, piece[1:-1]))
    if re.fullmatch(_EXPANSION, piece):
        value = _value(piece, variables)
        return " ".join(map(shlex.quote, value.split() if split else [value]))
    return "" if piece == "\\\n" else piece


def _value(expansion: str, variables: dict[str, str]) -> str:
    if re.fullmatch(r"\$\([A-Z_][A-Z0-9_]*\)", expansion):
        return expansion
    found = re.fullmatch(r"\$(\w+)|\$\{(\w+)(?::?[-=](.*)|:?\?.*)?\}", expansion)
    if not found:
        return COMPUTED
    name, default = found[1] or found[2], found[3]
    if default is not None and not variables.get(name):
        return default.strip("\"'")
    return variables.get(name, f"$({name})")
