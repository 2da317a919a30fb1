import base64
import json

import pytest
from yarl import URL

from toolserving.registry.connection import may_see_login
from toolserving.registry.credentials import for_repository
from toolserving.registry.images import full_name, host_of

LOGIN = {"username": "me", "password": "hunter:2"}


def config(auths):
    return json.dumps({"auths": auths}).encode()


@pytest.mark.parametrize(
    ("repository", "name"),
    [
        ("vllm/vllm-openai", "docker.io/vllm/vllm-openai"),
        ("python", "docker.io/library/python"),
        ("index.docker.io/python", "docker.io/library/python"),
        ("localhost/a", "localhost/a"),
        ("registry:5000/a/b/c", "registry:5000/a/b/c"),
        ("Registry.Example/a", "registry.example/a"),
    ],
)
def test_names_are_read_as_docker_reads_them(repository, name):
    assert full_name(repository) == name
    assert host_of(repository) == name.split("/")[0]


@pytest.mark.parametrize(
    ("server", "repository", "applies"),
    [
        ("https://index.docker.io/v1/", "vllm/vllm-openai", True),
        ("docker.io", "vllm/vllm-openai", True),
        ("docker.io", "docker.io.other.example/vllm", False),
        ("https://r.example/v2/", "r.example/a", True),
        ("r.example", "r.example:5000/a", False),
        ("r.example/team", "r.example/team/a", True),
        ("r.example/team", "r.example/team-b/a", False),
        ("*.r.example", "eu.r.example/a", True),
        ("*.r.example", "r.example/a", False),
        ("*.r.example", "a.eu.r.example/a", False),
    ],
)
def test_a_login_applies_only_to_what_its_entry_names(server, repository, applies):
    assert (for_repository(repository, [config({server: LOGIN})]) is not None) == applies


@pytest.mark.parametrize(
    "content",
    [
        config({"r.example": {"auth": base64.b64encode(b"me:hunter:2").decode()}}),
        config({"r.example": {"auth": base64.b64encode(b"me:hunter:2\n").decode()}}),
        config({"r.example": {"auth": base64.b64encode(b"me:hunter:2").decode().rstrip("=")}}),
        config({"r.example": {"auth": "", **LOGIN}}),
        json.dumps({"r.example": LOGIN}).encode(),
        config({"r.example": LOGIN}).decode().encode("utf-8-sig"),
        config({"r.example": LOGIN}).decode().encode("utf-16"),
    ],
)
def test_every_form_of_secret_gives_the_same_credentials(content):
    plain = for_repository("r.example/a", [config({"r.example": LOGIN})])
    assert (plain.username, plain.password) == ("me", "hunter:2")
    assert {for_repository("r.example/a", [content])} == {plain}
    assert "hunter" not in repr(plain)


def test_the_most_specific_entry_wins_and_broken_ones_are_passed_over():
    broken = [b"", b"\xff", b"[]", b'{"auths": 1}', config({"r.example/team/a": {"auth": "é"}, "r.example": None})]
    good = [config({"r.example": LOGIN}), config({"r.example/team": {"username": "team", "password": "x"}})]
    assert for_repository("r.example/team/a", broken + good).username == "team"


@pytest.mark.parametrize(
    ("registry", "realm", "allowed"),
    [
        ("registry-1.docker.io", "auth.docker.io", True),
        ("registry.gitlab.com", "gitlab.com", True),
        ("r.example:5000", "r.example:5001", True),
        ("ours.cloud.example", "theirs.cloud.example", False),
        ("ghcr.io", "auth.io", False),
        ("r.example", "r.example.other.example", False),
    ],
)
def test_a_login_goes_only_to_the_registrys_own_token_service(registry, realm, allowed):
    credentials = for_repository(f"{registry}/a", [config({registry: LOGIN})])
    assert may_see_login(credentials, URL(f"https://{realm}/token"), URL(f"https://{registry}/v2/")) == allowed
