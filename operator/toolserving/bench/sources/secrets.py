"""Finds keys and e-mail addresses in text, and tells them from the code and the file names that look like them."""

import functools
import re
from typing import NamedTuple

_PASSWORD = r"(?:passw(?:or)?d|passphrase|(?-i:_PASS))"
_NAME = rf"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|{_PASSWORD}|authorization|(?:\b|_|access|auth)token)"
_IS_NAME = re.compile(f"{_NAME}$", re.IGNORECASE)

# Keys whose issuer gave them a form. `sk_buff_head_init` is a name in code.
_BY_FORM = re.compile(
    "|".join(
        (
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
            r"\b(?:sk|rk|gsk|xai|nvapi|pplx|glpat|xox[a-z])(?!(?:_[a-z]{1,12}\d{0,3})+\b)[-_][\w-]{12,}",
            r"\b(?:gh[pousr]|github_pat|hf|npm)_[A-Za-z0-9]{20}\w*",
            r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}",
            r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+",
        )
    ),
    re.ASCII,
)
# As in code or configuration, as in a container's `env`, or after a flag.
_SIGN = r"\\?[\"']? ?[:=] ?|[\"']?,?\s*[\"']?(?<!\w)value[\"']?: ?|(?:(?<=--password)|(?<=--api-key)|(?<=--token)) "
# Keys that what stands before them gives away. The last group that matched is the key.
_BY_CONTEXT = re.compile(
    "|".join(
        (
            r"\bBearer ((?=[\w.~+/-]*[\d_-])[\w.~+/-]{8,}=*)",
            r"(?i:authorization)\W{1,4}Basic ([\w+/]{8,}=*)",
            r"://[^\s/:@]*:([^\s/@]+)@",
            r"\bcurl [^\n]{0,500}?(?<= )(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"']+)",
            rf"<(?i:{_NAME})>([^<\n]+)</",
            # A password may hold spaces. A text that speaks of one is a label or a message.
            rf"(?i:{_PASSWORD})[\"']? ?[:=] ?(?P<quote>[\"'])"
            rf"(?![^\n\"']*(?i:{_PASSWORD}))(\w[^\s\"']*(?: [^\s\"']+)+)(?P=quote)",
            rf"(?P<name>(?i:{_NAME}))(?P<sign>{_SIGN})"
            r"(?:\\?[\"']([^\s\"']{6,}?)\\?[\"']|(?!Bearer )(?P<bare>(?![$*^~])[\w./+!#%@$*^~-]{6,}+=*)(?![(\[]))",
        )
    ),
    re.ASCII,
)
_GENERATED = re.compile(r"(?=.{16})(?:\D*\d){2}")
# These say where a secret comes from, or where one would go.
_REFERENCE = re.compile(
    r"\$[A-Z_][A-Z_\d]*|\$?\{.*\}|\$\(.*|<.*>|\[[A-Z_]+\]|%(?:\(\w+\))?s|[*xX.]+|\.{0,2}/[a-z\d_./-]+"
    r"|(?:os\.environ/|process\.env\.)\w+|(?:[A-Z]+\d?_)+(?:KEY|TOKEN|SECRET|PASSWORD)|(?i:(?:x-)?api[_-]?key)"
)
# A name in code has few digits, and in one place: `b64encode`, `s3_key`.
_WORD = r"[A-Za-z_]{1,32}(?:\d{1,3}[A-Za-z_]{0,32})?"
_EXPRESSION = re.compile(
    rf"{_WORD}(?:\.{_WORD})+!?|(?={_WORD}$).*(?i:token|key|secret|password|str|string|bytes|array)"
)
_DECLARATIONS = frozenset({"required", "optional", "boolean", "number", "object", "unknown", "undefined"})

# Not every script: Chinese and Thai put no space between an address and the words around it.
_LETTER = "A-Za-z\u00c0-\u052f"
_ADDRESS = re.compile(
    rf"(?P<local>[{_LETTER}\d_][{_LETTER}\d._%+'-]{{0,63}})(?:@|%40)"
    rf"(?P<host>(?:[{_LETTER}\d-]+\.)+)(?P<ending>[{_LETTER}]{{2,24}})"
)
# The endings of files that are no top-level domain. `md`, `py` and `sh` are countries'.
_FILE_ENDING = re.compile(
    r"png|jpe?g|gif|svg|webp|avif|ico|pdf|[cm]?[jt]sx?|s?css|html?|json|ya?ml|toml|txt|log|csv|xml|t?gz|tar|whl|jar"
    r"|patch|lock|conf|service|socket|timer|rb|go|mp[34]|wasm",
    re.IGNORECASE,
)
_SCALE_OR_VERSION = re.compile(r"\d+(?:\.\d+)?x\.$|v?\d+\.\d|self\.")


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    is_certain: bool = False
    """It is a real key, and no example of one."""


def is_secret(name: str, value: str) -> bool:
    """Whether a field of this name, with this value, holds a secret."""
    return bool(value and _IS_NAME.search(name) and not _REFERENCE.fullmatch(value))


# Each request repeats its conversation so far.
@functools.lru_cache(maxsize=2048)
def find(text: str) -> tuple[Found, ...]:
    found = [Found(*key.span(), "key", is_certain=True) for key in _BY_FORM.finditer(text)]
    for key in filter(_is_key, _BY_CONTEXT.finditer(text)):
        group = key.lastindex or 0
        found.append(Found(*key.span(group), "key", bool(_GENERATED.match(key[group]))))
    if "@" in text or "%40" in text:
        found += [Found(*address.span(), "address") for address in _ADDRESS.finditer(text) if _is_address(address)]
    return tuple(found)


def _is_key(found: re.Match[str]) -> bool:
    value = found[found.lastindex or 0]
    if _REFERENCE.fullmatch(value):
        return False
    # As in a shell, an .env file or a container's `env`, where whatever follows the sign is the value itself.
    if not found["bare"] or (found["name"].isupper() and found["sign"] == "=") or "value" in found["sign"]:
        return True
    if _is_yaml_password(found):
        return not (_EXPRESSION.fullmatch(value) or value.lower() in _DECLARATIONS)
    is_token_id = value.isdigit() and found["name"].lower() == "_token" and len(value) <= 6
    return any(map(str.isdigit, value)) and not (is_token_id or _EXPRESSION.fullmatch(value))


def _is_yaml_password(found: re.Match[str]) -> bool:
    ends_line = found.string[found.end() : found.end() + 1] in "\r\n"
    return ends_line and found["sign"] == ": " and bool(re.fullmatch(_PASSWORD, found["name"], re.IGNORECASE))


def _is_address(found: re.Match[str]) -> bool:
    before, after = found.string[max(0, found.start() - 100) : found.start()], found.string[found.end() :][:1]
    return not (
        _FILE_ENDING.fullmatch(found["ending"])
        or _SCALE_OR_VERSION.match(found["host"])
        or found["local"] == "git"
        # The password in a URL, a decorator after an escaped line break, and `q@k.transpose(`.
        or re.search(r"://[^\s/:@]*:[^\s/@]*$", before)
        or (before.endswith("\\") and len(found["local"]) == 1)
        or (after == "(" and len(found["ending"]) > 3)
    )
