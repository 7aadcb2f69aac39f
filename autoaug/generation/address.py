"""Where the texts go, and which key goes with them."""

import base64
import ipaddress
import os
import re
import urllib.request
from dataclasses import dataclass, field

import httpx2

from autoaug.errors import ConfigError

LOCAL_OLLAMA = "http://127.0.0.1:11434/v1"
_OPENAI = "https://api.openai.com/v1"
_SHORTEST_REAL_KEY = 12  # Local servers take any word for a key, and an answer may hold that word.


@dataclass(frozen=True)
class Address:
    base: str  # Safe to print and to store: it has no user, password or query.
    is_local: bool
    query: bytes = field(default=b"", repr=False)
    authorization: str | None = field(default=None, repr=False)  # The header's value.
    proxy: str | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.base

    @property
    def route(self) -> str:
        """The address, with what a user should know of the way there."""
        if self.is_local:
            return f"{self}, on this computer"
        if self.proxy:
            return f"{self}, encrypted, through the proxy that your environment names"
        return f"{self}, without encryption" if self.base.startswith("http:") else self.base

    def url(self, path: str) -> httpx2.URL:
        return httpx2.URL(f"{self.base}/{path}").copy_with(query=self.query or None)

    def safe_message(self, message: str) -> str:
        """Servers and libraries may repeat what they were sent."""
        return _hidden(message, self.secrets)

    def safe_answer(self, answer: str) -> str:
        return _hidden(answer, tuple(secret for secret in self.secrets if len(secret) >= _SHORTEST_REAL_KEY))


def find_address(url: str | None, key: str | None) -> Address:
    """Without a `url` it is OPENAI_BASE_URL, and else Ollama on this computer. It is never a hosted one."""
    usual = os.environ.get("OPENAI_BASE_URL", "").strip()
    parsed = _parsed(usual or LOCAL_OLLAMA, "OPENAI_BASE_URL") if url is None else _parsed(url, "--llm-url")
    path = parsed.path.rstrip("/")
    path = path.removesuffix("/chat/completions") if path else "/v1"
    base = str(parsed.copy_with(userinfo=b"", path=path, query=None, fragment=None)).rstrip("/")

    if key is not None and parsed.userinfo:
        raise ConfigError("The address holds a user or a password, and a key is given too. Give only one.")
    if parsed.userinfo:
        token = base64.b64encode(f"{parsed.username}:{parsed.password}".encode()).decode()
        authorization = f"Basic {token}"
    else:
        token = _checked(_openai_key(parsed, usual) if key is None else key)
        authorization = f"Bearer {token}" if token else ""
    is_local = _is_loopback(parsed.host)
    secrets = (token, parsed.password or parsed.username, *parsed.params.values())
    proxy = None if is_local else _tunnel(parsed)
    return Address(base, is_local, parsed.query, authorization or None, proxy, tuple(filter(None, secrets)))


def _parsed(url: str, source: str) -> httpx2.URL:
    """No message repeats a bad address, since any part of it may be a password."""
    try:
        parsed = httpx2.URL(url.strip())
        is_valid = parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16
        parsed.raw_host.decode().encode("idna")
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    # An @ after the host shows that a password was cut at a /, and its start taken for the host and port.
    if not is_valid or b"@" in parsed.raw_path or "@" in parsed.fragment:
        raise ConfigError(
            f"{source} is not a server's address. Write it like http://localhost:8080/v1 or "
            "https://example.com/v1. In a password, write /, ? and # as %2F, %3F and %23."
        )
    return parsed


def _openai_key(url: httpx2.URL, usual: str) -> str:
    """OPENAI_API_KEY goes only where OpenAI's own client would send it."""
    try:
        own = httpx2.URL(usual or _OPENAI)
    except httpx2.InvalidURL:
        return ""
    is_own = (url.scheme, url.raw_host, url.port) == (own.scheme, own.raw_host, own.port)
    return os.environ.get("OPENAI_API_KEY", "") if is_own else ""


def _checked(key: str) -> str:
    if not re.fullmatch(r"[!-~]*", key.strip()):
        raise ConfigError("The key holds a space, a line break or a character outside ASCII. Copy it again.")
    return key.strip()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback or ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def _tunnel(url: httpx2.URL) -> str | None:
    """A proxy could read what goes by plain HTTP, so only HTTPS may pass through one."""
    proxy = urllib.request.getproxies().get("https")
    if url.scheme != "https" or not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    return str(_parsed(proxy, "HTTPS_PROXY"))


def _hidden(text: str, secrets: tuple[str, ...]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        whole_word = len(secret) < _SHORTEST_REAL_KEY
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)" if whole_word else re.escape(secret), "***", text)
    return text
