"""Texts and keys go only where they were meant to. Finding an address contacts nothing."""

import base64

import pytest

from autoaug.errors import AutoaugError, ConfigError
from autoaug.generation.address import find_address
from tests.generation.mock_server import Sent, completion, failure

KEY = "sk-0123456789abcdef"


@pytest.mark.parametrize(
    ("given", "base"),
    [
        (None, "http://127.0.0.1:11434/v1"),
        ("http://localhost:8080", "http://localhost:8080/v1"),
        (" http://[::1]:8080/v1/ ", "http://[::1]:8080/v1"),
        ("https://llm.invalid/api/v2/chat/completions", "https://llm.invalid/api/v2"),
        ("https://me:secret@llm.invalid/v1?key=secret#secret", "https://llm.invalid/v1"),
    ],
)
def test_addresses(given, base):
    found = find_address(given, None)
    assert found.base == base
    assert "secret" not in f"{found!r} {found.route}"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:8080",
        "me:secret@llm.invalid",
        "ftp://me:secret@llm.invalid",
        "http://me:secret/x@llm.invalid",
        "http://me:12/secret@llm.invalid",
        "http://me:12#secret@llm.invalid",
        "http://localhost:99999",
        "http://a..b/v1",
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(ConfigError, match="not a server's address") as refused:
        find_address(url, None)
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("usual", "given", "is_sent"),
    [
        (None, None, False),
        (None, "https://api.openai.com/v1", True),
        (None, "http://api.openai.com/v1", False),
        (None, "https://api.openai.com.invalid/v1", False),
        ("https://llm.invalid/v1", None, True),
        ("https://llm.invalid/v1", "https://LLM.invalid:443/other", True),
        ("https://llm.invalid/v1", "https://llm.invalid:444/v1", False),
        ("https://llm.invalid/v1", "https://api.openai.com/v1", False),
    ],
)
def test_the_openai_key_is_only_for_its_own_server(usual, given, is_sent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    if usual:
        monkeypatch.setenv("OPENAI_BASE_URL", usual)
    assert find_address(given, None).authorization == (f"Bearer {KEY}" if is_sent else None)


def test_the_server_gets_the_key_that_is_meant_for_it(generate, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    generate()
    assert not {"authorization", "openai-organization"} & {name.lower() for name in server.requests[-1][2]}
    generate(fresh=True, llm_key="another\n")
    assert server.requests[-1][2]["Authorization"] == "Bearer another"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    generate(fresh=True, llm_url=None)
    assert server.requests[-1][2]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("place", ["key", "password", "query"])
def test_no_secret_is_printed_or_stored_though_the_server_repeats_it(
    place, generate, server, cache, output, capsys
):
    options = {
        "key": {"llm_key": KEY},
        "password": {"llm_url": server.url.replace("//", f"//me:{KEY}@")},
        "query": {"llm_url": f"{server.url}?key={KEY}"},
    }[place]
    token = base64.b64encode(f"me:{KEY}".encode()).decode()
    echo = f"you sent {KEY}" + f" or {token}" * (place == "password")
    server.script = [failure(500, echo), completion(f"1. {echo}"), failure(400, echo)]
    with pytest.raises(AutoaugError, match=r"you sent \*\*\*") as stopped:
        generate(**options)
    made = generate(**options)
    _, path, headers, _ = server.requests[0]
    assert path.endswith(KEY) or headers["Authorization"] in (f"Bearer {KEY}", f"Basic {token}")
    stored = [file.read_text() for file in (output, *cache.rglob("*.*"))]
    seen = " ".join([str(stopped.value), repr(made), *capsys.readouterr(), *stored])
    assert KEY not in seen and token not in seen


def test_a_word_that_serves_as_a_password_stays_in_the_rows(generate, server, output):
    server.script = [completion("1. I forgot my password")]
    generate(llm_url=server.url.replace("//", "//me:password@"))
    assert "I forgot my password" in output.read_text()


def test_a_key_that_can_not_be_sent_is_not_repeated():
    with pytest.raises(ConfigError, match="Copy it again") as refused:
        find_address("https://llm.invalid", f"{KEY}\n…")
    assert KEY not in str(refused.value)


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(status, generate, server, other_server):
    server.script = [Sent(status, headers={"Location": f"{other_server.url}/chat/completions?token=secret"})]
    with pytest.raises(AutoaugError, match=f"redirects to {other_server.url}/chat/completions, and"):
        generate()
    assert (len(server.requests), other_server.requests) == (1, [])


def test_no_proxy_can_read_the_texts(generate, other_server, monkeypatch, capsys):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, other_server.url.removesuffix("/v1"))
    assert generate().new_rows
    assert other_server.requests == []
    assert [find_address(url, None).proxy for url in ("http://llm.invalid", "https://localhost")] == [
        None
    ] * 2

    assert find_address("https://llm.invalid", None).proxy  # So the name below is never looked up.
    with pytest.raises(AutoaugError, match="Can't reach"):
        generate(llm_url="https://llm.invalid", llm_key=KEY)
    [(method, path, headers, _)] = other_server.requests
    assert (method, path, headers["Authorization"]) == ("CONNECT", "llm.invalid:443", None)
    assert "encrypted, through the proxy" in capsys.readouterr().err
    monkeypatch.setenv("NO_PROXY", "llm.invalid")
    assert find_address("https://llm.invalid", None).proxy is None
