"""The answers that were already given, so that no prompt is sent twice."""

import hashlib
import json
from pathlib import Path

from autoaug import storage
from autoaug.data.rows import digest
from autoaug.generation.address import Address
from autoaug.generation.options import GenerationOptions
from autoaug.generation.prompts import Prompt
from autoaug.generation.replies import Answer


class Cache:
    """Each answer is a file of its own, written whole, so a kill or a second run damages none."""

    def __init__(self, address: Address, options: GenerationOptions) -> None:
        self._answerer = [address.base, options.llm, options.temperature]
        self._max_tokens = options.max_tokens
        self._folder = storage.cache() / "generate"

    def open(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Paraphrases give the texts away.

    def find(self, prompt: Prompt) -> Answer | None:
        try:
            stored = json.loads(self._path(prompt).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        match stored:
            case {"text": str(text), "ending": str(ending), "max_tokens": int(limit)}:
                return None if ending == "cut off" and limit < self._max_tokens else Answer(text, ending)
        return None

    def keep(self, prompt: Prompt, answer: Answer) -> None:
        stored = vars(answer) | {"max_tokens": self._max_tokens}
        storage.write_atomically(self._path(prompt), json.dumps(stored))

    def remember_output(self, path: Path) -> None:
        self._mark(path).touch()

    def made(self, path: Path) -> bool:
        """Whether a file is just as it was written. Otherwise someone may have corrected its rows."""
        return self._mark(path).exists()

    def _mark(self, path: Path) -> Path:
        with path.open("rb") as file:
            return self._folder / f"{hashlib.file_digest(file, 'sha256').hexdigest()}.written"

    def _path(self, prompt: Prompt) -> Path:
        return self._folder / f"{digest([*self._answerer, prompt.text, prompt.repeat])}.json"
