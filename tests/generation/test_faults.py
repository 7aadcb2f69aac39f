"""What is tried again, what stops a run, and what is kept."""

import signal
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest

from autoaug.errors import AutoaugError
from autoaug.generation import defaults
from autoaug.generation.client import Client
from tests.generation.mock_server import HANG_UP, Sent, completion, failure, made_up_list


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have waited, at its real pace."""
    asked = []
    monkeypatch.setattr(defaults, "FIRST_WAIT", 1.0)
    monkeypatch.setattr(Client, "_sleep", lambda _, seconds: asked.append(seconds) if seconds > 0 else None)
    return asked


@pytest.mark.parametrize(
    "fault",
    [
        failure(429, "Rate limit reached", code="rate_limit_exceeded"),
        failure(429, headers={"Retry-After": "soon"}),
        failure(503, "Loading model"),
        failure(200, "The provider failed", code=502),
        Sent(502, b"<html>Bad gateway</html>"),
        Sent(200, b'{"choi', {"Content-Length": 500}),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_tried_again(fault, generate, server):
    server.script = [fault, fault]
    assert generate().new_rows == 15
    assert len(server.prompts) == 6 + 2


def test_the_waits_double_and_the_tries_end(generate, server, waits, output):
    server.respond = lambda _: failure(500, "out of memory")
    with pytest.raises(AutoaugError, match=r"out of memory.*tried 6 times"):
        generate()
    assert ([int(wait) for wait in waits], len(server.prompts)) == ([1, 2, 4, 8, 16], 6)
    assert not output.exists()


@pytest.mark.parametrize("header", ["seconds", "date", "milliseconds"])
def test_retry_after_is_obeyed_by_later_prompts_too(header, generate, server, waits):
    headers = {
        "seconds": {"Retry-After": "100"},
        "date": {"Retry-After": formatdate(time.time() + 100, usegmt=True)},
        "milliseconds": {"retry-after-ms": "100000", "Retry-After": "1"},
    }[header]
    server.script = [failure(429, headers=headers)]
    generate()
    assert len(waits) == 1 + 6
    assert all(60 < wait < 102 for wait in waits)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (failure(429, "Check your plan", type="insufficient_quota"), "quota .* is spent .*Check your plan"),
        (failure(429, code="project_spend_limit_exceeded"), "quota .* is spent"),
        (failure(402), "quota .* is spent"),
        (failure(429, headers={"Retry-After": "7200"}), "wait 120 minutes"),
        (failure(401, "Incorrect API key"), "needs a key .*--llm-key-env"),
        (failure(404, "model 'smal' not found"), "no model 'smal'. Did you mean 'small'"),
        (Sent(404, {"error": 'model "smal" not found, try pulling it first'}), "no model 'smal'"),
        (Sent(404, {"object": "error", "message": "The model `smal` does not exist."}), "no model 'smal'"),
        (Sent(400, {"detail": "Server is pinned to 'large'"}), "pinned to 'large'.*Check --llm"),
        (Sent(200, b"<html>Welcome</html>"), "not a chat completion"),
        (Sent(200, {"choices": []}), "not a chat completion"),
        (Sent(200, b"[" * 100_000), "not a chat completion"),
        (Sent(200, b" " * 9_000_000), "more than 8 MB"),
    ],
)
def test_a_lasting_fault_is_sent_one_prompt(fault, message, generate, server, output):
    server.respond = lambda _: fault
    with pytest.raises(AutoaugError, match=message):
        generate(llm="smal", parallel=4)
    assert (len(server.prompts), output.exists()) == (1, False)


def test_a_wrong_path_is_told_from_a_wrong_model(generate, server):
    server.models = missing = Sent(404, b"404 page not found")
    server.script = [missing]
    with pytest.raises(AutoaugError, match=r"no chat API at .*ends in /v1"):
        generate()


def test_a_dead_server_is_not_waited_for(generate, waits):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(AutoaugError, match=r"Can't reach a server at .* Start it"):
            generate(llm_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert waits == []


def test_a_silent_server_is_tried_twice(generate, server, capsys):
    server.respond = server.stay_silent
    with pytest.raises(AutoaugError, match="Raise --timeout"):
        generate(timeout=0.05)
    assert capsys.readouterr().err.count("Trying again") == 1


def test_a_model_that_wants_the_newer_name_for_the_limit_gets_it(generate, server):
    server.script = [failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")]
    generate(max_tokens=500)
    limits = [(body.get("max_tokens"), body.get("max_completion_tokens")) for *_, body in server.requests]
    assert limits == [(500, None)] + [(None, 500)] * 6


@pytest.mark.parametrize("code", ["content_filter", "context_length_exceeded"])
def test_one_rejected_prompt_does_not_stop_the_others(code, generate, server):
    server.script = [failure(400, "Not this one", code=code)]
    made = generate()
    assert (made.new_rows, made.paraphrases) == (10, 6)
    assert "would not take 1 prompt (HTTP 400: Not this one)" in made.notes[-1]


def test_a_stopped_run_goes_on_and_gives_the_same_file(generate, server, output, tmp_path):
    server.respond = lambda prompt: failure(402) if len(server.prompts) == 4 else made_up_list(prompt)
    with pytest.raises(AutoaugError, match="Answers to 3 of 6 prompts are saved"):
        generate()
    assert len(server.prompts) == 4
    assert (generate().cached, len(server.prompts)) == (3, 7)
    generate(output=tmp_path / "whole.csv", fresh=True, parallel=4)
    assert (len(server.prompts), output.read_bytes()) == (13, (tmp_path / "whole.csv").read_bytes())


def test_the_cache_knows_what_was_asked_of_whom(generate, server, other_server, cache):
    server.script = [completion("1. A whole text\n2. A cut", "length")]
    generate()
    assert generate().prompts == []
    assert len(generate(max_tokens=4000).prompts) == 1
    assert len(generate(new_rows=10, paraphrased_rows=3).prompts) == 3 + 6
    for change in ({"llm": "large"}, {"temperature": 0.5}, {"llm_url": other_server.url}):
        assert generate(**change).cached == 0
    for file in cache.rglob("*.json"):
        file.write_text('{"text": "dama')
    assert (generate().cached, (cache / "generate").stat().st_mode & 0o077) == (0, 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_command_goes_on_after_a_signal(stop, generate, server, tickets_csv, output):
    waiting = threading.Event()

    def answer_two(prompt):
        if len(server.prompts) <= 2:
            return made_up_list(prompt)
        waiting.set()
        return server.stay_silent(prompt)

    server.respond = answer_two
    options = ["--llm", "small", "--llm-url", server.url, "--new-rows", "5", "--paraphrased-rows", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "autoaug", "generate", tickets_csv, "-o", output, "--parallel", "1", *options],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        try:
            assert waiting.wait(120)
            process.send_signal(stop)
            _, told = process.communicate(timeout=120)
        finally:
            process.kill()
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert told.endswith(
            "Answers to 2 of 6 prompts are saved, and the same command goes on from there.\n"
        )
    assert not output.exists()
    server.respond = made_up_list
    assert generate().cached == 2
