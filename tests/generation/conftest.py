import os
from contextlib import closing

import pytest

from autoaug.api.generating import generate_rows
from tests.generation.mock_server import MockServer


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test has the user's keys, proxies or cached answers, and none waits long to try again."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("AUTOAUG_CACHE", str(folder))
    monkeypatch.setattr("autoaug.generation.defaults.FIRST_WAIT", 0.001)
    return folder


@pytest.fixture
def server():
    with closing(MockServer()) as started:
        yield started


@pytest.fixture
def other_server():
    with closing(MockServer()) as started:
        yield started


@pytest.fixture
def output(tmp_path):
    return tmp_path / "rows.csv"


@pytest.fixture
def generate(server, tickets_csv, output):
    """By default it sends six prompts, one at a time: for each class, one of each kind."""

    def run(dataset=tickets_csv, output=output, **options):
        usual = {"llm": "small", "llm_url": server.url, "new_rows": 5, "paraphrased_rows": 1, "parallel": 1}
        return generate_rows(dataset, output, **usual | options)

    return run
