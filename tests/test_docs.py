"""The manual's examples run as written, and its links lead somewhere.

Each page runs from top to bottom, in a copy of one folder that holds the files which the manual names, a
finished search and a trained model. A block is saved as a file, and not run, if the line before it ends in
"`name.ext`:". Blocks marked `py` or `sh` are fragments, or need what a test lacks.

To keep this quick, every encoder is a two-layer BERT, searches are tiny, trials run without Ray, and the
language model is a mock.
"""

import asyncio
import contextlib
import importlib.util
import os
import re
import runpy
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import typer
from aiohttp.test_utils import TestClient as HttpClient
from aiohttp.test_utils import TestServer as HttpServer

import autoaug
from autoaug import defaults, storage
from autoaug.cli import app
from autoaug.config.job import read_job
from benchmarks.without_ray import without_ray
from tests.generation.mock_server import MockServer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:`(?P<file>[\w.-]+\.\w+)`:\n+)?^```(?P<language>\w*)\n(?P<code>.*?)^```", re.S | re.M)
ENCODERS = re.compile("|".join([*defaults.ENGLISH_ENCODERS, "google-bert/bert-base-cased"]))
TINY_SEARCH = {"TRIALS": 1, "FOLDS": 2, "FEWEST_STEPS": 1, "STEPS_A_ROOT_ROW": 0, "MOST_SEEDS": 2}
# These commands only have their options parsed.
BENCHMARK_PAGES = {"results.md", "performance.md"}
NEED_A_SERVER = {"--address", "--keep-dashboard", "--llm-url", "--log-to"}
OTHER_PROGRAMS = {"cat", "curl", "pip", "pytest", "ollama", "ray"}


@dataclass(frozen=True)
class Block:
    file: str | None
    language: str
    code: str


def blocks(page):
    return [Block(**found.groupdict()) for found in BLOCK.finditer(page.read_text())]


def commands(script):
    """The words of each command, whose program is named without its folder."""
    for line in script.replace("\\\n", " ").splitlines():
        for command in line.split(" && "):
            if words := shlex.split(command, comments=True):
                yield [Path(words[0]).name, *words[1:]]


def run_autoaug(*arguments):
    assert not app(list(arguments), standalone_mode=False), arguments  # It returns any exit code.


def parse_autoaug(*arguments):
    command, words = typer.main.get_command(app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    if job := command.make_context("autoaug", words).params.get("job"):
        assert read_job(job).mistakes == []


def run_command(words, page, monkeypatch):
    match words:
        case ["autoaug", *arguments]:
            can_run = NEED_A_SERVER.isdisjoint(arguments) and page.name not in BENCHMARK_PAGES
            (run_autoaug if can_run else parse_autoaug)(*arguments)
        case ["ray", *_] if "autoaug" in words:
            parse_autoaug(*words[words.index("autoaug") + 1 :])
        case ["export", setting]:
            monkeypatch.setenv(*setting.split("=", 1))
        case ["python" | "python3", "-m", module, *_]:
            assert importlib.util.find_spec(module), module
        case ["python", script]:
            runpy.run_path(script, run_name="__main__")
        case [program, *_]:
            assert program in OTHER_PROGRAMS, f"Teach this test to run: {shlex.join(words)}"


def ask_once(server, **_):
    """In place of serving for ever."""

    async def ask():
        async with HttpClient(HttpServer(server)) as client:
            return await (await client.post("/", data="You charged me twice this month")).json()

    (answer,) = asyncio.run(ask())
    assert answer["label"] in set(pd.read_csv("tickets.csv")["label"])


@contextlib.contextmanager
def working_in(folder, encoder):
    with pytest.MonkeyPatch.context() as monkeypatch, without_ray(), contextlib.closing(MockServer()) as llm:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("AUTOAUG_HOME", str(folder / "home"))
        monkeypatch.delenv("AUTOAUG_REGISTRY", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        # Only the mock's answers go elsewhere. The rest of the user's cache is slow to build again.
        own_cache = SimpleNamespace(**vars(storage) | {"cache": lambda: folder / "cache"})
        monkeypatch.setattr("autoaug.generation.cache.storage", own_cache)
        monkeypatch.setattr("aiohttp.web.run_app", ask_once)
        for name, value in (TINY_SEARCH | {"ENGLISH_ENCODERS": (os.fspath(encoder),)}).items():
            monkeypatch.setattr(defaults, name, value)
        yield monkeypatch


@pytest.fixture(scope="module")
def desk(tickets, small_model, tmp_path_factory):
    """What a reader has after the tutorial, with the other files that pages speak of."""
    folder = tmp_path_factory.mktemp("desk")
    with working_in(folder, small_model):
        shutil.copy(ROOT / "docs/tickets.csv", ".")
        more = pd.DataFrame(dict(zip(("text", "label"), tickets(90), strict=True)))
        more[:30].to_csv("checked.csv", index=False)
        more[30:60].to_csv("old-tickets.csv", index=False)
        more[60:80]["text"].to_csv("inbox.csv", index=False)
        more[80:]["text"].to_csv("new-tickets.csv", index=False)
        for earlier in ("builtin:aeda", "builtin:none"):  # To roll back to.
            run_autoaug("policy", "import", earlier, "--name", "tickets")
        run_autoaug("search", "--dataset", "tickets.csv", "--name", "tickets", "--trials", "3")  # One is DND.
        run_autoaug("train", "tickets@best", "--dataset", "tickets.csv", "-o", "model")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, desk, small_model, tmp_path):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    rows = pd.read_csv(desk / "tickets.csv").dropna()
    names = {"__name__": "example", "autoaug": autoaug}
    names |= {"texts": list(rows["text"]), "labels": list(rows["label"])}
    with working_in(tmp_path, small_model) as monkeypatch:
        for block in blocks(page):
            code = ENCODERS.sub(os.fspath(small_model), block.code)
            if block.file:
                Path(block.file).write_text(code)
            elif block.language == "python":
                exec(compile(code, page, "exec"), names)
            elif block.language == "py":
                compile(code, page, "exec")
            elif block.language == "bash":
                for words in commands(code):
                    run_command(words, page, monkeypatch)


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links(page)]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [
        f"{file.name}#{anchor}" for file, anchor in targets if anchor and anchor not in anchors(file)
    ] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {ROOT / file for file, _ in links(PAGES[0])} == set()


def test_every_option_is_in_the_manual():
    def options(command):
        yield from (name for each in command.params for name in each.opts[:1] if name.startswith("--"))
        for below in getattr(command, "commands", {}).values():
            yield from options(below)

    named = set(re.findall(r"--[a-z-]+", " ".join(page.read_text() for page in PAGES[2:])))
    assert set(options(typer.main.get_command(app))) - named == set()
