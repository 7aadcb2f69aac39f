"""Asking one OpenAI-compatible server, and trying again where that can help.

OpenAI's own client is not used, since it retries a spent quota and sends the account's ids to any server.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx2
import tenacity

from autoaug.errors import AutoaugError, offer
from autoaug.generation import defaults
from autoaug.generation.address import Address
from autoaug.generation.options import GenerationOptions
from autoaug.generation.replies import Answer, Reply

MOST_REPLY_BYTES = 8 * 1024**2
_SECONDS_TO_CONNECT = 10
_TRIES_AFTER_SILENCE = 2  # Each takes the whole timeout.
_CHECK_ADDRESS = "Check --llm-url, which usually ends in /v1."


class ServerError(AutoaugError):
    """A language model's server can't be reached, or will not answer."""


class RejectedPromptError(ServerError):
    """The server will not take this prompt, though it may take others."""


class _TemporaryError(ServerError):
    def __init__(self, cause: str, fix: str, wait: float = 0, tries: int = defaults.TRIES) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.wait, self.tries = cause, wait, tries


class Client:
    """Threads may share one. Once it is closed, it sends nothing more."""

    def __init__(self, address: Address, options: GenerationOptions, tell: Callable[[str], None]) -> None:
        self._address, self._options, self._tell = address, options, tell
        self._http = httpx2.Client(
            headers={"Authorization": address.authorization} if address.authorization else None,
            timeout=httpx2.Timeout(options.timeout, connect=_SECONDS_TO_CONNECT),
            follow_redirects=False,
            trust_env=False,
            proxy=address.proxy,
            verify=httpx2.create_ssl_context(),  # This one does read SSL_CERT_FILE.
        )
        self._closed = threading.Event()
        self._was_reached = False
        self._quiet_until = 0.0  # When one request is told to wait, all do.
        self._limit_name = "max_tokens"

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def ask(self, prompt: str) -> Answer:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TemporaryError),
            stop=lambda state: state.attempt_number >= _failure(state).tries,
            wait=lambda state: _failure(state).wait + _back_off(state),
            before_sleep=self._announce_wait,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self._ask_once, prompt)

    def _announce_wait(self, state: tenacity.RetryCallState) -> None:
        if not self._closed.is_set():
            self._tell(f"{_failure(state).cause} Trying again in {state.upcoming_sleep:.0f} s.")

    def _sleep(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise ServerError("The run was stopped.")

    def _ask_once(self, prompt: str) -> Answer:
        self._sleep(self._quiet_until - time.monotonic())
        limit_name = self._limit_name
        request = {
            "model": self._options.llm,
            "messages": [{"role": "user", "content": prompt}],  # Some models take no system message.
            "temperature": self._options.temperature,
            limit_name: self._options.max_tokens,
        }
        reply = self._send("POST", "chat/completions", request)
        if answer := reply.answer:
            return replace(answer, text=self._address.safe_answer(answer.text))
        # OpenAI's reasoning models take only the newer name, and Ollama only the older.
        is_unsupported = "max_completion_tokens" in reply.message and not reply.is_about_the_prompt
        if reply.status == 400 and limit_name == "max_tokens" and is_unsupported:
            self._limit_name = "max_completion_tokens"
            return self._ask_once(prompt)
        raise self._explained(reply)

    def _send(self, method: str, path: str, request: dict[str, Any] | None = None) -> Reply:
        address = self._address
        try:
            with self._http.stream(method, address.url(path), json=request) as response:
                self._was_reached, body = True, bytearray()
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MOST_REPLY_BYTES:
                        size = f"{MOST_REPLY_BYTES // 1024**2} MB"
                        raise ServerError(f"{address} sent a reply of more than {size}. {_CHECK_ADDRESS}")
                return Reply.of(response.status_code, response.headers, bytes(body))
        except httpx2.ReadTimeout:
            cause = f"{address} gave no answer in {self._options.timeout:g} s."
            fix = "Raise --timeout, or lower --parallel."
            raise _TemporaryError(cause, fix, tries=_TRIES_AFTER_SILENCE) from None
        except httpx2.RequestError as error:
            detail = self._quoted(str(error) or type(error).__name__)
            unconnected = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
            if unconnected and not self._was_reached:
                raise ServerError(
                    f"Can't reach a server at {address} ({detail}). "
                    "Start it, or give its address with --llm-url."
                ) from None
            cause = f"The connection to {address} failed ({detail})."
            raise _TemporaryError(cause, "Check that the server is still running.") from None

    def _explained(self, reply: Reply) -> ServerError:
        address, words = self._address, self._quoted(reply.message)
        said = f"HTTP {reply.status}: {words}" if words else f"HTTP {reply.status}"
        if reply.quota_is_spent:
            return ServerError(f"Your quota at {address} is spent ({said}). Add credit, or raise the limit.")
        if reply.model_is_unknown or reply.status == 404:
            return self._not_found(reply, said)
        if reply.status in (401, 403):
            return self._not_allowed(
                said if reply.status == 403 else "HTTP 401"
            )  # It quotes part of the key.
        if 300 <= reply.status < 400:
            place = self._quoted(reply.headers.get("location", "").partition("?")[0].rpartition("@")[2])
            return ServerError(
                f"{address} redirects to {place or 'another address'}, and texts go only to the address "
                "that you gave. If you trust the other one, give it with --llm-url."
            )
        if reply.is_about_the_prompt:
            return RejectedPromptError(said)
        if reply.is_temporary:
            return self._busy(reply, said)
        if reply.status < 300:
            cause = f"The reply from {address} is not a chat completion ({said})."
            return ServerError(f"{cause} {_CHECK_ADDRESS}")
        return ServerError(f"{address} refused the request ({said}). Check --llm and --llm-url.")

    def _busy(self, reply: Reply, said: str) -> ServerError:
        cause, wait = f"{self._address} can't answer now ({said}).", reply.retry_after
        if wait > defaults.LONGEST_WAIT:
            return ServerError(f"{cause} It asks you to wait {wait / 60:,.0f} minutes. Try again then.")
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        fix = "lower --parallel" if reply.status == 429 else "look at the server's log"
        return _TemporaryError(cause, f"It was tried {defaults.TRIES} times. Try later, or {fix}.", wait)

    def _not_allowed(self, said: str) -> ServerError:
        if self._address.authorization:
            return ServerError(f"{self._address} refused your key or password ({said}). Check it.")
        return ServerError(
            f"{self._address} needs a key ({said}). Put it in an environment variable, and name that with "
            "--llm-key-env. OPENAI_API_KEY is sent unasked only to OpenAI, or to OPENAI_BASE_URL if set."
        )

    def _not_found(self, reply: Reply, said: str) -> ServerError:
        """A wrong address and a wrong model are both a 404. The server's list of models tells them apart."""
        model, models = self._options.llm, None
        with suppress(ServerError):
            models = self._send("GET", "models").models
        if models is None and not reply.model_is_unknown:
            return ServerError(f"There is no chat API at {self._address} ({said}). {_CHECK_ADDRESS}")
        if models and model in models:
            return ServerError(
                f"{self._address} can't chat with {model!r} ({said}). Name another with --llm."
            )
        fix = offer(model, models) if models else "Check --llm, or install the model on the server."
        return ServerError(self._address.safe_message(f"The server has no model {model!r}. {fix}"))

    def _quoted(self, words: str) -> str:
        return " ".join(self._address.safe_message(words).split())[:300].rstrip(".")


def _failure(state: tenacity.RetryCallState) -> _TemporaryError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _TemporaryError)
    return error


def _back_off(state: tenacity.RetryCallState) -> float:
    """It doubles with each try, and has a random part so that parallel requests don't return together."""
    first = defaults.FIRST_WAIT
    return (tenacity.wait_exponential(first) + tenacity.wait_random(0, first / 2))(state)
