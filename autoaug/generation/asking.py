"""Getting an answer to every prompt: from the cache, or else from the server."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool

from autoaug.data.wording import counted
from autoaug.generation.cache import Cache
from autoaug.generation.client import Client, RejectedPromptError, ServerError
from autoaug.generation.prompts import Prompt
from autoaug.generation.replies import Answer

_SECONDS_BETWEEN_LINES = 10


@dataclass
class Answers:
    prompts: Sequence[Prompt]
    given: dict[Prompt, Answer]
    rejected: list[str] = field(default_factory=list)  # The server's reason for each prompt that it refused.

    @property
    def missing(self) -> list[Prompt]:
        return [prompt for prompt in self.prompts if prompt not in self.given]

    @property
    def how_to_resume(self) -> str:
        saved = f"Answers to {len(self.given):,} of {counted(len(self.prompts), 'prompt')} are saved"
        return f"{saved}, and the same command goes on from there." if self.given else ""


def ask_for_missing(
    answers: Answers, client: Client, cache: Cache, parallel: int, tell: Callable[[str], None]
) -> None:
    """Add to `answers`, and close the client. Each answer is in the cache as soon as it arrives."""

    def ask(prompt: Prompt) -> None:
        try:
            answer = client.ask(prompt.text)
        except RejectedPromptError as error:
            answers.rejected.append(str(error))
        else:
            cache.keep(prompt, answer)
            answers.given[prompt] = answer

    try:
        with closing(client), closing(_each(ask, answers.missing, parallel)) as asked:
            told = time.monotonic()
            for _ in asked:
                if time.monotonic() > told + _SECONDS_BETWEEN_LINES:
                    told = time.monotonic()
                    tell(f"Answered: {len(answers.given):,} of {counted(len(answers.prompts), 'prompt')}.")
    except ServerError as error:
        raise ServerError(f"{error} {answers.how_to_resume}".strip()) from None
    except KeyboardInterrupt:
        tell(f"Stopped. {answers.how_to_resume}".strip())
        raise


def _each(ask: Callable[[Prompt], None], prompts: list[Prompt], parallel: int) -> Generator[None, None, None]:
    ask(prompts[0])  # Alone, so that a wrong address, key or model is sent one prompt.
    yield
    failed = False

    def ask_unless_failed(prompt: Prompt) -> None:
        nonlocal failed
        try:
            if not failed:
                ask(prompt)
        except Exception:
            failed = True
            raise

    # Unlike an executor, this pool does not make Ctrl-C wait for the requests that are under way.
    with ThreadPool(parallel) as pool:
        yield from pool.imap_unordered(ask_unless_failed, prompts[1:])
