"""The server under test."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from toolserving.bench.errors import InputError
from toolserving.judge.apis import APIS, Api


@dataclass(frozen=True)
class Server:
    base_url: str = field(repr=False)
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 600
    retries: int = 3
    key_variable: str = "OPENAI_API_KEY"
    """Where the user gives this server's key."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.base_url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("the base URL must look like http://localhost:8000/v1")
        if parts.username is not None:
            raise InputError(f"the base URL cannot hold a user and password; give the key in {self.key_variable}")
        if not self.model.strip() or not self.model.isprintable():
            raise InputError("the model's name is empty or holds control characters")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InputError("the API key holds characters that an HTTP header cannot carry")

    @property
    def url(self) -> str:
        """Fit to show: a query may hold a key."""
        url = self.base_url.partition("?")[0].rstrip("/")
        return next((url.removesuffix(api.path) for api in APIS.values() if url.endswith(api.path)), url)

    def url_of(self, api: Api) -> str:
        _, mark, query = self.base_url.partition("?")
        return f"{self.url}{APIS[api].path}{mark}{query}"

    @property
    def completions_url(self) -> str:
        return self.url_of("chat")

    @property
    def version_url(self) -> str:
        return self.url.removesuffix("/v1") + "/version"

    def redact(self, text: str) -> str:
        """Some servers repeat the key in their errors."""
        for secret in (self.api_key, self.base_url.partition("?")[2]):
            # A placeholder such as `x` or `EMPTY` would blot out ordinary words.
            if len(secret) > 5:
                text = text.replace(secret, "***")
        return text
