"""Finds the arguments that vLLM gets, however the container starts it."""

import re
from itertools import dropwhile, pairwise
from pathlib import PurePosixPath

from toolserving.importer import shell, variables
from toolserving.importer.draft import Draft, Kind
from toolserving.importer.source import CannotImport, Container, Variable

_STARTS_VLLM = re.compile(r"\bvllm\s+serve\b|vllm\.entrypoints\.")
_SHELLS = {"sh", "bash", "ash", "dash", "zsh"}
_HARMLESS = re.compile(r"exec|env|set|echo|export|true|tee|tini|dumb-init|-.*")
_PYTHON = re.compile(r"python[\d.]*")
_BRANCHES = {"if", "elif", "for", "while", "until", "case"}
_KEYWORDS = {"then", "else", "fi", "do", "done", "esac", "{", "}"}


def likelihood(container: Container) -> int:
    """How strongly a container looks like vLLM's. 0 is not at all."""
    line = " ".join([*container.command, *container.args])
    named = "vllm" in container.image and not re.search("router|proxy|exporter", container.image)
    has_model = not container.command and re.search(r"--model(?![\w-])", line) is not None
    return 4 * bool(_STARTS_VLLM.search(line)) + 2 * named + has_model


def surely_runs_vllm(container: Container) -> bool:
    """An image of vLLM's with a command of its own may run anything, as LMCache's cache server does."""
    starts = _STARTS_VLLM.search(" ".join([*container.command, *container.args]))
    return bool(starts or (likelihood(container) and not container.command))


def vllm_arguments(draft: Draft) -> list[str]:
    """What follows `vllm serve`, with the variables that are known written out."""
    known = variables.values(draft)
    words = [variables.expand(word, known) for word in (*draft.engine.command, *draft.engine.args)]
    if draft.config_maps and (draft.engine.env_from or "configMapKeyRef" in str(draft.engine.as_given())):
        draft.note(
            Kind.CHANGED, "What the command line took from ConfigMaps is written out, and no longer follows them."
        )
    commands = _script(words, known) or [words]
    starts = [(command, at) for command in commands if (at := _end_of_launcher(command))]
    if not starts and not draft.engine.command:
        return words[1:] if words[:1] == ["serve"] else words
    if len(starts) != 1:
        found = "starts vLLM more than once" if starts else "does not start `vllm serve` in a way that can be read"
        raise CannotImport(
            f"Container {draft.engine.name} {found}. Import a copy whose command is the one `vllm serve` line."
        )
    ((launch, at),) = starts
    programs = [_leave_behind(draft, one[: at - 2] if one is launch else one, one is launch) for one in commands]
    if named := ", ".join(f"`{program}`" for program in dict.fromkeys(programs) if program):
        fix = "Build it into the image, or run it in an init container of podTemplate"
        draft.note(
            Kind.LOST,
            f"What the start-up script runs besides vLLM ({named}): the operator runs `vllm serve` alone. {fix}.",
        )
    if any(command[0] in _BRANCHES for command in commands):
        draft.note(
            Kind.TODO,
            "The start-up script has branches or loops, and was read as if each line ran once. "
            "Compare engine.args and engine.env with what the running pod has.",
        )
    return launch[at:]


def _script(words: list[str], known: dict[str, str]) -> list[list[str]] | None:
    """The commands of `sh -c SCRIPT`."""
    for at, word in enumerate(words):
        in_shell = any(PurePosixPath(earlier).name in _SHELLS for earlier in words[:at])
        if in_shell and re.fullmatch(r"-[a-z]*c[a-z]*", word):
            rest = words[at + 1 :]
            script, *parameters = (rest[1:] if rest[:1] == ["--"] else rest) or [""]
            return list(shell.commands(script.replace("$$", "$"), known, parameters))
    return None


def _end_of_launcher(words: list[str]) -> int | None:
    for at, (first, second) in enumerate(pairwise(words), 2):
        serves = second == "serve" and (PurePosixPath(first).name == "vllm" or first == "vllm.entrypoints.cli.main")
        if words[0] != "echo" and (serves or (first, second) == ("-m", "vllm.entrypoints.openai.api_server")):
            return at
    return None


def _leave_behind(draft: Draft, words: list[str], is_launch: bool) -> str | None:
    """Keeps the variables that vLLM would inherit. Returns the name of any other program that the command runs."""
    words = list(dropwhile(_KEYWORDS.__contains__, words))
    for word in words:
        if assignment := shell.ASSIGNMENT.fullmatch(word):
            if is_launch or words[0] == "export":
                _export(draft, assignment[1], assignment[2])
        elif word in _BRANCHES:
            return None
        elif not _HARMLESS.fullmatch(program := PurePosixPath(word).name or word):
            if not (is_launch and _PYTHON.fullmatch(program)):
                return program
        elif not is_launch and program != "export":
            return None
    return None


def _export(draft: Draft, name: str, value: str) -> None:
    references = variables.REFERENCE.findall(value)
    if value == f"$({name})":
        return
    if any(reference not in variables.values(draft) for reference in references):
        draft.note(Kind.LOST, f"The variable {name}, whose value the start-up script works out. Set it in engine.env.")
        return
    draft.engine.env.append(Variable(name=name, value=value))
