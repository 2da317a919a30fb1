"""Against a real registry. A small front on loopback adds what it lacks: logins, pages, limits and outages."""

import asyncio
import json
import ssl
import subprocess
import uuid
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import aiohttp
import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

import sandbox.registry
from sandbox.tools import tool
from toolserving.registry import http
from toolserving.registry.catalog import Catalog
from toolserving.registry.credentials import for_repository
from toolserving.registry.errors import Refused, Unavailable
from toolserving.registry.images import Registry

JUNE = datetime(2025, 6, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
ME = "Basic bWU6aHVudGVyMg=="  # me:hunter2


def login(*hosts, password="hunter2"):
    auths = {host: {"username": "me", "password": password} for host in hosts}
    return for_repository(f"{hosts[0]}/any", [json.dumps({"auths": auths}).encode()])


class Front:
    """Passes requests on to the real registry, unless `intercept` answers them first."""

    def __init__(self, session, upstream):
        self.session, self.upstream = session, upstream
        self.intercept = lambda request: None
        self.headers = ["Content-Type", "Docker-Content-Digest"]
        self.link = ""
        self.requests = []

    async def handle(self, request):
        self.requests.append(request)
        if (answer := self.intercept(request)) is not None:
            return answer
        async with self.session.request(request.method, f"http://{self.upstream}{request.path}") as real:
            if request.path.endswith("/tags/list") and real.ok:
                return self.page(request, sorted((await real.json(content_type=None))["tags"]))
            headers = {name: real.headers[name] for name in self.headers if name in real.headers}
            return web.Response(status=real.status, headers=headers, body=await real.read())

    def page(self, request, tags):
        rest = [tag for tag in tags if tag > request.query.get("last", "")]
        link = {"Link": f'<{self.link}{request.path}?n=2&last={rest[1]}>; rel="next"'} if len(rest) > 2 else {}
        return web.json_response({"tags": rest[:2]}, headers=link)

    def count(self, part):
        return sum(part in request.path for request in self.requests)

    @property
    def authorizations(self):
        return {request.headers.get("Authorization") for request in self.requests} - {None}

    def demand_tokens(self, service, of=ME, token="first"):
        """Makes `service` hand out a token to that login, and demands the token here."""

        def issue(request):
            asked = (request.query.get("service"), request.query.get("scope", "").endswith(":pull"))
            allowed = request.headers.get("Authorization") == of and asked == ("a, b", True)
            return web.json_response({"token": token}) if allowed else web.Response(status=401)

        def demand(request):
            if request.headers.get("Authorization") != f"Bearer {token}":
                challenge = f'Bearer realm="http://{service.host}/token",service="a, b"'
                return web.Response(status=401, headers={"WWW-Authenticate": challenge})
            return None

        service.intercept, self.intercept = issue, demand


@pytest.fixture(scope="module")
def real():
    with sandbox.registry.Registry() as registry:
        yield registry


@pytest.fixture
def path():
    return f"team/{uuid.uuid4().hex}"


@pytest.fixture
def push(real, path):
    return lambda tag, **options: real.push(path, tag, **options)


@pytest.fixture
async def session(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    async with http.new_session() as session:
        yield session


@pytest.fixture
async def new_front(real):
    async with AsyncExitStack() as stack:
        upstream = await stack.enter_async_context(aiohttp.ClientSession())

        async def start(address="127.0.0.1", tls=None):
            front = Front(upstream, real.host)
            front.server = RawTestServer(front.handle, host=address)
            await front.server.start_server(ssl=tls)
            stack.push_async_callback(front.server.close)
            front.host = f"{address}:{front.server.port}"
            return front

        yield start


@pytest.fixture
async def front(new_front):
    return await new_front()


@pytest.fixture
async def stranger(new_front):
    return await new_front("127.0.0.2")


@pytest.fixture
def image(front, path):
    return f"{front.host}/{path}"


@pytest.fixture
def registry(session):
    return Registry(session, {}, [])


@pytest.fixture
def releases(registry, image):
    catalog = Catalog(registry)

    async def look_up(max_age=HOUR, range_=">=0.31,<1", version="0.31.0", credentials=None):
        found = await catalog.releases(
            image, range_, like_tag=f"v{version}", like_version=version, credentials=credentials, max_age=max_age
        )
        return {release.version: release.created for release in found}

    return look_up


@pytest.fixture
def authority(tmp_path):
    """A private CA's file, and a server's TLS context that it vouches for."""
    ca, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ca.issue_cert("127.0.0.1").configure_cert(context)
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    return tmp_path / "ca.pem", context


def test_the_sandboxs_images_are_valid_and_carry_their_environment(real, push, path):
    def crane(*args):
        return subprocess.check_output([tool("crane"), *args, f"{real.host}/{path}:v1"], text=True)

    digest = push("v1", env={"A": "b=c"})
    assert crane("validate", "--remote").startswith("PASS")
    assert crane("digest").strip() == digest
    assert json.loads(crane("config", "--platform=linux/arm64"))["config"]["Env"] == ["A=b=c"]


async def test_a_tag_resolves_to_the_digest_of_its_index_wherever_it_moves(registry, real, push, path):
    first = push("v1")
    assert await asyncio.gather(*(registry.digest(f"{real.host}/{path}", "v1", None) for _ in range(5))) == [first] * 5
    second = push("v1")
    assert await registry.digest(f"{real.host}/{path}", "v1", None) == second != first


async def test_a_digest_costs_no_pull_unless_the_registry_leaves_its_header_out(registry, front, push, image):
    digest = push("v1")
    await registry.digest(image, "v1", None)
    assert [request.method for request in front.requests] == ["HEAD"]
    front.headers = ["Content-Type"]
    assert await registry.digest(image, "v1", None) == digest


async def test_what_does_not_exist_is_refused_by_name(registry, push, image):
    push("v1")
    with pytest.raises(Refused, match="has no tag v2"):
        await registry.digest(image, "v2", None)
    with pytest.raises(Refused, match="has no repository"):
        await registry.tags(f"{image}-other", None)
    with pytest.raises(Refused, match="not the name of an image repository"):
        await registry.tags(f"{image}/../other", None)
    with pytest.raises(Refused, match="not an image tag"):
        await registry.digest(image, "../v1", None)


async def test_a_date_that_cannot_be_true_is_no_date(registry, push, image):
    dates = {"real": JUNE, "reproducible": datetime.fromtimestamp(0, UTC), "future": JUNE.replace(year=2999)}
    for tag, created in dates.items():
        push(tag, created=created)
    assert [await registry.created(image, tag, None) for tag in dates] == [JUNE, None, None]


async def test_all_pages_are_read_and_a_link_never_leads_the_token_elsewhere(
    registry, new_front, front, stranger, push, image
):
    tags = [f"v{number}" for number in range(5)]
    for tag in tags:
        push(tag)
    front.demand_tokens(await new_front())
    front.link = f"http://{stranger.host}"
    assert await registry.tags(image, login(front.host)) == tags
    assert stranger.requests == []


async def test_a_list_that_never_ends_is_given_up(registry, front, image):
    front.intercept = lambda request: web.json_response({"tags": ["a"]}, headers={"Link": '<?last=a>; rel="next"'})
    with pytest.raises(Unavailable, match="does not end"):
        await registry.tags(image, None)


@pytest.mark.parametrize("private", [True, False])
async def test_a_token_is_fetched_once_and_again_when_it_expires(registry, new_front, front, push, image, private):
    digest, service = push("v1", created=JUNE), await new_front()
    credentials, of = (login(front.host), ME) if private else (None, None)
    front.demand_tokens(service, of)
    assert await registry.digest(image, "v1", credentials) == digest
    assert await registry.created(image, "v1", credentials) == JUNE
    assert service.count("/token") == 1
    front.demand_tokens(service, of, token="second")
    assert await registry.digest(image, "v1", credentials) == digest


async def test_one_logins_token_is_not_lent_to_another(registry, new_front, front, push, image):
    push("v1")
    front.demand_tokens(await new_front())
    await registry.digest(image, "v1", login(front.host))
    with pytest.raises(Refused, match="No pull Secret"):
        await registry.digest(image, "v1", None)
    with pytest.raises(Refused, match="Check the pull Secret") as raised:
        await registry.digest(image, "v1", login(front.host, password="hunter3"))
    assert "hunter" not in str(raised.value)


async def test_a_basic_challenge_is_answered(registry, front, push, image):
    digest, challenge = push("v1"), {"WWW-Authenticate": 'Basic realm="ours"'}
    front.intercept = lambda request: (
        None if request.headers.get("Authorization") == ME else web.Response(status=401, headers=challenge)
    )
    assert await registry.digest(image, "v1", login(front.host)) == digest


async def test_a_token_service_on_another_host_gets_the_login_only_if_the_secret_names_it(
    registry, front, stranger, push, image
):
    digest = push("v1")
    front.demand_tokens(stranger)
    with pytest.raises(Refused, match=f"{stranger.host}, which the pull Secret does not name"):
        await registry.digest(image, "v1", login(front.host))
    assert stranger.authorizations == set()
    assert await registry.digest(image, "v1", login(front.host, stranger.host)) == digest


async def test_a_redirect_to_storage_carries_no_token_and_storage_cannot_ask_for_the_login(
    registry, new_front, front, stranger, push, image
):
    push("v1", created=JUNE)
    front.demand_tokens(await new_front())
    demand = front.intercept

    def redirect_blobs(request):
        if (challenge := demand(request)) is not None or "/blobs/" not in request.path:
            return challenge
        return web.Response(status=307, headers={"Location": f"http://{stranger.host}{request.path}"})

    front.intercept = redirect_blobs
    assert await registry.created(image, "v1", login(front.host)) == JUNE
    challenge = {"WWW-Authenticate": f'Bearer realm="http://{stranger.host}/token"'}
    stranger.intercept = lambda request: web.Response(status=401, headers=challenge)
    with pytest.raises(Refused):
        await registry.created(image, "v1", login(front.host))
    assert (stranger.count("/blobs/"), stranger.count("/token"), stranger.authorizations) == (2, 0, set())


async def test_a_mirror_is_asked_instead_and_gets_only_its_own_login(session, real, front, stranger, path):
    digest = real.push(f"cache/{path}", "v1")
    registry, image = Registry(session, {front.host: f"{stranger.host}/cache/"}, []), f"{front.host}/{path}"
    assert registry.source_of(image) == f"{stranger.host}/cache/{path}"
    stranger.intercept = lambda request: (
        None if "Authorization" in request.headers else web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
    )
    with pytest.raises(Refused, match="No pull Secret"):
        await registry.digest(image, "v1", login(front.host))
    assert await registry.digest(image, "v1", login(stranger.host)) == digest
    assert front.requests == []


async def test_a_private_ca_is_trusted_only_when_given(session, registry, new_front, authority, push, path):
    digest, (ca_file, tls) = push("v1"), authority
    front = await new_front(tls=tls)
    image = f"{front.host}/{path}"
    with pytest.raises(Unavailable, match=r"certificate .* is not trusted"):
        await registry.digest(image, "v1", None)
    async with http.new_session(ca_file) as trusting:
        assert await Registry(trusting, {}, []).digest(image, "v1", None) == digest
    assert await Registry(session, {}, [front.host]).digest(image, "v1", None) == digest


async def test_a_login_never_leaves_tls(session, new_front, authority, path):
    front, service = await new_front(tls=authority[1]), await new_front()
    front.demand_tokens(service)
    async with http.new_session(authority[0]) as trusting:
        with pytest.raises(Refused, match="does not use TLS"):
            await Registry(trusting, {}, []).tags(f"{front.host}/{path}", login(front.host))
    assert service.requests == []


def test_a_bad_ca_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"missing\.pem: No such file"):
        http.new_session(tmp_path / "missing.pem")


async def test_the_proxy_variables_are_honoured_and_its_password_is_not_shown(
    monkeypatch, registry, front, stranger, push, image
):
    digest = push("v1")
    monkeypatch.setenv("no_proxy", "nothing")
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://me:hunter2@{stranger.host}")
    stranger.intercept = lambda request: web.Response(status=403) if request.method == "CONNECT" else None
    assert await registry.digest(image, "v1", None) == digest
    assert front.requests == []
    await stranger.server.close()
    with pytest.raises(Unavailable) as raised:
        await registry.digest(image, "v1", None)
    assert "hunter" not in str(raised.value)


@pytest.mark.parametrize("as_date", [False, True])
async def test_nothing_is_asked_until_retry_after_has_passed(registry, front, image, as_date):
    header = format_datetime(datetime.now(UTC) + HOUR, usegmt=True) if as_date else "3600"
    front.intercept = lambda request: web.Response(status=429, headers={"Retry-After": header})
    for _ in range(3):
        with pytest.raises(Unavailable, match="limiting our requests") as raised:
            await registry.digest(image, "v1", None)
    assert HOUR * 0.9 < raised.value.retry_after <= HOUR
    assert len(front.requests) == 1


@pytest.mark.parametrize(
    "answer", [{"status": 503}, {"text": "<html>"}, {"text": '{"tags": 1}'}, {"body": bytes(2**25)}]
)
async def test_an_answer_that_is_not_a_registrys_is_an_outage(registry, front, image, answer):
    front.intercept = lambda request: web.Response(**answer)
    with pytest.raises(Unavailable, match=front.host):
        await registry.tags(image, None)


async def test_one_look_up_serves_a_fleet_and_each_date_is_fetched_once(releases, front, push):
    for tag in ("v0.31.0", "v0.32.0"):
        push(tag, created=JUNE)
    assert await asyncio.gather(*(releases() for _ in range(50))) == [{"0.32.0": JUNE}] * 50
    assert await releases(range_="<0.32", version="0.30.0") == {"0.31.0": JUNE}
    assert (front.count("/tags/"), front.count("/blobs/")) == (1, 2)

    for tag in ("v0.100.0", "v0.33.0rc1", "v0.33.0-cpu", "v1.0.0", "nightly"):
        push(tag)
    assert list(await releases()) == ["0.32.0"]
    assert list(await releases(max_age=timedelta(0))) == ["0.100.0", "0.32.0"]
    assert front.count("/blobs/") == 3


async def test_an_image_with_no_date_is_as_old_as_our_first_sight_of_it(releases, push):
    push("v0.32.0", created=datetime.fromtimestamp(0, UTC))
    before = datetime.now(UTC)
    first = await releases()
    assert before <= first["0.32.0"] <= datetime.now(UTC)
    assert await releases(max_age=timedelta(0)) == first


async def test_an_outage_keeps_the_last_answer_and_a_rate_limit_is_waited_out(releases, front, push):
    push("v0.32.0")
    await releases()
    push("v0.33.0")
    for answer in ({"status": 503}, {"status": 429, "headers": {"Retry-After": "1"}}):
        front.intercept = lambda request, answer=answer: web.Response(**answer)
        assert list(await releases(max_age=timedelta(0))) == ["0.32.0"]
    front.intercept = lambda request: None
    await asyncio.sleep(1.05)
    assert list(await releases(max_age=timedelta(0))) == ["0.33.0", "0.32.0"]
    await front.server.close()
    assert list(await releases(max_age=timedelta(0))) == ["0.33.0", "0.32.0"]


async def test_an_outage_with_no_earlier_answer_is_an_error_that_the_fleet_shares(releases, front):
    front.intercept = lambda request: web.Response(status=502)
    results = await asyncio.gather(*(releases() for _ in range(20)), return_exceptions=True)
    assert {type(result) for result in results} == {Unavailable}
    assert len(front.requests) == 1


async def test_a_half_pushed_release_hides_no_other_and_gets_its_turn(releases, front, push):
    for tag in ("v0.32.0", "v0.33.0"):
        push(tag)
    front.intercept = lambda request: web.Response(status=404) if request.path.endswith("v0.32.0") else None
    assert list(await releases()) == list(await releases()) == ["0.33.0"]
    assert front.count("v0.32.0") == 1
    front.intercept = lambda request: None
    assert list(await releases(max_age=timedelta(0))) == ["0.33.0", "0.32.0"]


async def test_a_private_list_is_not_shown_to_those_without_its_login(releases, new_front, front, push):
    push("v0.32.0")
    front.demand_tokens(await new_front())
    assert list(await releases(credentials=login(front.host))) == ["0.32.0"]
    with pytest.raises(Refused):
        await releases()
