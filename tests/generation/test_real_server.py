"""`transformers serve` with a real chat model, on a free loopback port."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from autoaug.data.formats.reading import read_table
from autoaug.errors import AutoaugError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


@pytest.fixture(scope="module")  # So the download comes before `cache` takes the proxies away.
def folder():
    """The Hub is contacted only for a file that is not in the cache."""

    def fetched(name):
        cached = try_to_load_from_cache(MODEL, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(MODEL, name))

    (shared,) = {fetched(name).parent for name in FILES}
    return str(shared)


@pytest.fixture
def real_server(folder, tmp_path):
    """Its address, and the name of its model."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", tmp_path / "server.log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file:
        process = psutil.Popen(
            command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdout=file, stderr=subprocess.STDOUT
        )
    try:
        deadline = time.monotonic() + 300
        while not _answers(url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)
        yield url, folder
    finally:
        with suppress(psutil.NoSuchProcess):
            for part in (*process.children(recursive=True), process):
                part.kill()
        process.wait()


def _answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health", trust_env=False).is_success


def test_a_real_model_writes_rows(real_server, generate, tmp_path, output):
    url, model = real_server
    own = tmp_path / "own.csv"
    own.write_text(
        "text,label\n"
        "I was charged twice for my March invoice,billing\n"
        "Can I get a refund for the unused months?,billing\n"
        "Where do I change the card that you bill?,billing\n"
        "The app crashes when I open the settings page,bug\n"
        "The export button does nothing in Firefox,bug\n"
        "I get error 500 after logging in,bug\n"
    )
    options = {"new_rows": 3, "paraphrases": 0, "examples": 0, "about": "short complaints from customers"}
    options |= {"llm_url": url, "temperature": 0, "max_tokens": 56}
    made = generate(own, llm=model, **options)
    rows = read_table(output)
    assert made.new_rows == len(rows) > 0
    assert set(rows["label"]) <= {"billing", "bug"}
    assert not any(text.startswith(("Here are", "Text", "1", '"')) for text in rows["text"])
    with pytest.raises(AutoaugError, match="--llm"):
        generate(own, llm="no-such-model", **options)
