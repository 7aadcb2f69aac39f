"""What the replies of an OpenAI-compatible server mean."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Self

import httpx2

_SPENT = re.compile(r"insufficient_quota|credit_balance|(spend|usage|hard)_limit")
_ABOUT_THE_PROMPT = re.compile(
    r"context[ _](length|size|window)|too long|content[ _](filter|policy|management)|invalid_prompt",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid|no such) model|model\b.{0,200}(not found|not exist)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answer:
    text: str
    ending: str = "complete"  # Or "cut off", or "refused" where the server itself says so.


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx2.Headers
    content: Any  # None unless the body is JSON.

    @classmethod
    def of(cls, status: int, headers: httpx2.Headers, body: bytes) -> Self:
        try:
            content = json.loads(body)
        except (ValueError, RecursionError):
            content = None
        match content:  # A gateway that has already sent "200 OK" reports a later failure in the body.
            case {"error": {"code": int(code)}} if status == 200 and code >= 400:
                status = code
        return cls(status, headers, content)

    @property
    def answer(self) -> Answer | None:
        match self.content:
            case {"choices": [{"message": dict(message)} as choice, *_]} if self.status == 200:
                reason, text = choice.get("finish_reason"), _text(message.get("content"))
                if message.get("refusal") or reason == "content_filter":
                    return Answer("", "refused")
                return Answer(text, "cut off" if reason in ("length", "abort", "error") else "complete")
        return None

    @property
    def models(self) -> list[str] | None:
        match self.content:
            case {"data": list(models)} if self.status == 200:
                return [str(model.get("id")) for model in models if isinstance(model, dict)]
            case {"data": None} if self.status == 200:  # Ollama, before any model is pulled.
                return []
        return None

    @property
    def message(self) -> str:
        """The server's own words for what went wrong."""
        error = self._error
        return str(error.get("message") or error.get("detail") or "")

    @property
    def quota_is_spent(self) -> bool:
        """OpenAI answers 429 both to this and to a rate limit, and only the second passes with time."""
        return self.status == 402 or bool(_SPENT.search(self._codes))

    @property
    def is_temporary(self) -> bool:
        return self.status in (408, 409, 429) or (self.status >= 500 and self.status != 501)

    @property
    def is_about_the_prompt(self) -> bool:
        """Then other prompts may still be answered."""
        return self.status == 413 or (self.status in (400, 422) and self._says(_ABOUT_THE_PROMPT))

    @property
    def model_is_unknown(self) -> bool:
        return self.status in (400, 403, 404, 422) and self._says(_UNKNOWN_MODEL)

    @property
    def retry_after(self) -> float:
        """The seconds that the server asks for: as a number, as a date, or in OpenAI's own header."""
        value = self.headers.get("retry-after", "")
        for number, unit in ((self.headers.get("retry-after-ms", ""), 0.001), (value, 1)):
            if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", number):
                return float(number) * unit
        with suppress(ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        return 0.0

    @property
    def _error(self) -> dict[str, Any]:
        match self.content:
            case {"error": dict(error)} | [{"error": dict(error)}]:
                return error
            case {"error": str(message)}:
                return {"message": message}
        return self.content if isinstance(self.content, dict) else {}

    @property
    def _codes(self) -> str:
        return f"{self._error.get('type')} {self._error.get('code')}"

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(f"{self._codes} {self.message[:2000]}"))


def _text(content: object) -> str:
    """Some servers give a list of parts, with the model's reasoning among them."""
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(str(part.get("text", "")) for part in parts)
    return content if isinstance(content, str) else ""
