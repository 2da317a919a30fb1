import json
import re

import pytest

from tests.unit.bench.shapes import STRING, call, completion, line, tool
from toolserving.bench.sources.masking import Masker


def test_a_masked_label_still_matches_its_masked_prompt(make):
    arguments = {
        "to": "ann@corp.example",
        "password": "tr0ub4dor",
        "note": "Hi\nann@corp.example",
        "account": "AC-1234",
    }
    request = line(
        "Mail ann@corp.example the word tr0ub4dor for AC-1234, and not bob@corp.example.",
        tools=[tool("send", **dict.fromkeys(arguments, STRING))],
        api_key="sk-in-the-request-itself",
    )
    record = {"request": request, "response": completion(call("send", json.dumps(arguments)))}

    [made], account = make("from-logs", [record], "--labels", "arguments", "--mask", r"AC-\d+")

    ann = "person1@example.com"
    assert (
        made["messages"][0]["content"] == f"Mail {ann} the word MASKED_KEY_1 for MASKED_1, and not person2@example.com."
    )
    assert made["expect"]["calls"][0]["arguments"] == {
        "to": ann,
        "password": "MASKED_KEY_1",
        "note": f"Hi\n{ann}",
        "account": "MASKED_1",
    }
    assert "api_key" not in made
    assert "Masked 1 key, 2 e-mail addresses and 1 other text" in account


def masked(text, *patterns):
    return Masker(list(map(re.compile, patterns))).mask({"content": text})["content"]


@pytest.mark.parametrize(
    ("context", "secret"),
    [
        ("use {}.", "sk-proj-" + "aB3_" * 10),
        ("密钥是{}请保密", "sk-" + "a1" * 12),
        ("({})", "AKIA" + "A1" * 8),
        ("{}\n", "ghp_" + "x1" * 18),
        ("'{}'", "hf_" + "Q" * 34),
        ("key={}&a=1", "AIza" + "b-" * 17 + "b"),
        ("{} ok", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2ln"),
        ('curl -H "Authorization: Bearer {}"', "abc123def456"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("postgres://app:{}@db/shop", "s3cr!t"),
        ("export DB_PASSWORD={}\n", "hunter22"),
        ("DB_PASSWORD={}\n", "sunshine"),
        ("password = {}", "hunter22"),
        ("DB_PASS={}\n", "p@$$w0rd"),
        ("POSTGRES_PASSWORD: {}\nports:", "swordfish"),
        ("password: {}", "hGtRwQzKpLmN"),
        ('Use {{"password": "{}"}}', "My Dog 8 Socks!"),
        ("- name: DB_PASSWORD\n  value: {}\n", "swordfish"),
        ('- name: HF_TOKEN\n  value: "{}"\n', "Zq8vLm2xPw"),
        ('[{{"name":"DB_PASSWORD","value":"{}"}}]', "Zq8vLm2xPw"),
        ('env: {{"name": "DB_PASSWORD", "value": "{}"}}', "Zq8vLm2xPw"),
        ("mysql --password {} shop", "Zq8vLm2xPw"),
        ("curl -s -u admin:{} localhost", "Xk29fjQ0pL"),
        ("<password>{}</password>", "Mv93kdQ1zz"),
        ("token: {}", "hvs.CAESIJ4x9Kq2mZ7"),
        ("STRIPE = {}", "sk_live_" + "a1B2" * 6),
        ("redis://:{}@cache.corp.internal:6379", "p4ss"),
        (r'echo "password=\"{}\""', "hunter22"),
        ("api_key = '{}'", "correct-horse"),
        ("GITHUB_TOKEN: {}", "0123456789abcdef"),
        ("a\n{}\nb", "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_a_key_is_masked_and_its_context_is_kept(context, secret):
    assert masked(context.format(secret)) == context.format("MASKED_KEY_1")


@pytest.mark.parametrize("context", ["<{}>", "'{}'", "联系{}谢谢", "mailto:{}?cc", "{}."])
@pytest.mark.parametrize("address", ["o'neil+x@mail.corp.example", "josé@müller.example", "ann%40corp.example"])
def test_an_address_is_masked_wherever_it_stands(context, address):
    assert masked(context.format(address)) == context.format("person1@example.com")


@pytest.mark.parametrize(
    "text",
    [
        "the task-management-service and risk_assessment_report",
        'password = request.form["password"]',
        "token = base64.b64encode(raw)",
        "secret = sha256(raw); password = args.db2_password; api_key=oauth2_token",
        "password: Base64Str = hashes2[0]",
        "password: string\nPASSWORD: SecretStr\npassword: required\n{ password: hashed, salt }",
        'label = { password: "Enter your password" }; first_pass = "geometry"',
        'log("password: " + hidden + " given"); the --password option',
        "- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {}}\n- name: API_KEY\n  value: $(FROM_VAULT)",
        "docker run -u 1000:1000 app; curl -u me:$PASSWORD localhost",
        "eos_token = 151643; pad_token = '<|endoftext|>'",
        'api_key: "${OPENAI_API_KEY}", API_KEY=process.env.API_KEY, TOKEN=/run/secrets/token',
        'f"postgres://{user}:{password}@db.corp.internal/shop"',
        "sk_buff_head_init(&queue)",
        "logo@2x.png, icon@1.5x.webp, chart@latest.min.js, getty@tty1.service, lib@1.2.3.zip",
        "git clone git@github.com:acme/shop.git",
        r"q@k.transpose(0, 1) + x@self.weight\n@pytest.fixture",
        "max_tokens=100000, Bearer authentication",
        "npm i left-pad@1.3.0 @types/node",
        '{"pageToken":  "abcdefgh"}',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


def test_a_pattern_masks_numbers_and_keys_inside_json_and_spares_the_requests_structure():
    message = {"role": "assistant", "tool_calls": [call("get42", '{"card": 4111, "7": true}', id="call42")]}

    assert Masker([re.compile(r"\d*")]).mask(message)["tool_calls"] == [
        call("get42", '{"card": "MASKED_1", "MASKED_2": true}', id="call42")
    ]


def test_tools_stay_as_served_and_a_password_that_is_a_common_word_is_masked_only_where_it_is_named(make):
    connect = tool(
        "connect", engine={"enum": ["postgres", "mysql"]}, token={"const": "session"}, to={"enum": ["a@b.io"]}
    )
    connect["function"]["description"] = "Takes a URL such as postgres://user:secret1@host. Ask dba@corp.example."
    compose = 'image: postgres:16\nPOSTGRES_USER: postgres\nPOSTGRES_PASSWORD: "{}"\n'
    arguments = {"engine": "postgres", "token": "session", "to": "a@b.io"}
    request = line(compose.format("postgres"), tools=[connect])
    record = {"request": request, "response": completion(call("connect", json.dumps(arguments)))}

    [made], _ = make("from-logs", [record], "--labels", "arguments")

    assert made["tools"] == [connect]
    assert made["messages"][0]["content"] == masked(request["messages"][0]["content"]) == compose.format("MASKED_KEY_1")
    assert made["expect"]["calls"][0]["arguments"] == arguments


def test_a_tool_still_loses_a_real_key_and_what_the_user_names():
    def described(text):
        return {"tools": [{"function": {"name": "acme", "description": text}}]}

    given = described(f"For acme, with ghp_{'x1' * 18} or Bearer {'9f3c' * 8}")

    assert Masker([re.compile("acme")]).mask(given) == described(
        "For MASKED_1, with MASKED_KEY_1 or Bearer MASKED_KEY_2"
    )


def test_a_secret_that_is_named_late_is_masked_in_the_earlier_turns_too(make):
    said = [
        {"role": "user", "content": "I am bob, and sunshine lets me in."},
        {"role": "assistant", "content": "Shall I log in?"},
        {"role": "user", "content": "Yes."},
        {"role": "assistant", "tool_calls": [call("log_in", '{"password": "sunshine"}')]},
    ]
    tools = [tool("log_in", password=STRING)]

    lines, _ = make("from-logs", [{"messages": said[:end], "tools": tools} for end in (1, 4)])

    assert [made["messages"][0]["content"] for made in lines] == ["I am bob, and MASKED_KEY_1 lets me in."] * 2


def test_a_cases_id_tells_nothing_of_what_was_masked(make):
    ids = [make("from-logs", [line(f"Mail {name}@corp.example.")])[0][0]["id"] for name in ("ann", "bob")]

    assert ids[0] == ids[1]


def test_masked_json_keeps_its_layout_and_an_image_keeps_its_bytes():
    text = '{{\n  "author":   "{}",\n  "password" : "{}",\n  "size": 1.50\n}}'

    assert masked(text.format("ann@corp.example", "pw")) == text.format("person1@example.com", "MASKED_KEY_1")
    assert masked("data:image/png;base64,iVBORw0KGgo=", r"\d") == "data:image/png;base64,iVBORw0KGgo="
