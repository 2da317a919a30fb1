import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from toolserving.registry import hub
from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.http import new_session

COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture
async def commit(monkeypatch):
    """Resolves against a hub on loopback, which HF_ENDPOINT names."""
    monkeypatch.setenv("no_proxy", "*")

    async def answer(request):
        match request.raw_path.removeprefix("/hub/api/models/").split("/"):
            case ["org", "open", "revision", "main" | "refs%2Fpr%2F1"]:
                return web.json_response({"sha": COMMIT})
            case ["org", "open", *_]:
                return web.Response(status=404, headers={"X-Error-Code": "RevisionNotFound"})
            case ["org", "private", *_] if request.headers.get("Authorization") == "Bearer hunter2":
                return web.json_response({"sha": COMMIT})
            case ["org", "renamed", *_]:
                raise web.HTTPTemporaryRedirect("/hub/api/models/org/private/revision/main")
            case ["org", "busy", *_]:
                return web.Response(status=429, headers={"Retry-After": "30"})
            case ["org", "portal", *_]:
                return web.Response(text="<html>Sign in</html>")
            case ["org", "odd", *_]:
                return web.json_response({"sha": "--model=other"})
        return web.Response(status=401, text=request.headers.get("Authorization", ""))

    async with RawTestServer(answer) as server, new_session() as session:
        monkeypatch.setenv("HF_ENDPOINT", str(server.make_url("/hub/")))

        def resolve(model, revision="main", token=None, endpoint=None):
            return hub.commit(session, model, revision, token, endpoint)

        yield resolve


async def test_a_branch_resolves_to_its_commit(commit):
    assert await commit("org/open") == COMMIT
    assert await commit("org/open", "refs/pr/1") == COMMIT


async def test_the_token_is_sent_without_its_newline_and_follows_a_rename(commit):
    assert await commit("org/renamed", token="hunter2\n") == COMMIT


async def test_given_a_commit_no_hub_is_asked(commit):
    assert await commit("org/busy", COMMIT) == COMMIT


@pytest.mark.parametrize(
    ("asked", "error", "message"),
    [
        ({"model": "org/open", "revision": "v9"}, Refused, "no revision v9"),
        ({"model": "org/private"}, Refused, "tokenSecretRef"),
        ({"model": "org/private", "token": "hunter3"}, Refused, "that the token may read it"),
        ({"model": "org/private", "token": "hunter\n2"}, Refused, "characters"),
        ({"model": "org/../open"}, Refused, "neither a hub name"),
        ({"model": "org/open", "endpoint": "localhost"}, Refused, "must be a URL"),
        ({"model": "org/busy"}, Unavailable, "limiting our requests.*30 s"),
        ({"model": "org/portal"}, Unavailable, "proxy"),
        ({"model": "org/odd"}, Unavailable, "named no commit"),
    ],
)
async def test_a_no_is_told_from_an_outage_and_neither_shows_the_token(commit, asked, error, message):
    with pytest.raises(error, match=message) as raised:
        await commit(**asked)
    assert "hunter" not in str(raised.value)
