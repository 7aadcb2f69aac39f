import json
import shutil
import subprocess
import sys

import pytest

import autoaug
from autoaug.cli import main
from autoaug.registry.store import Registry
from tests.registry.samples import LABELS, TEXTS, searched


@pytest.fixture
def policy(tmp_path, monkeypatch, capsys, pytestconfig):
    """Run `autoaug policy ...` on a copy of the golden registry. Gives stdout and stderr."""
    shutil.copytree(pytestconfig.rootpath / "tests/registry/golden/registry", tmp_path / "registry")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AUTOAUG_REGISTRY", "registry")

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["autoaug", "policy", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == status
        return capsys.readouterr()

    return run


def test_list_shows_each_version_and_warns_of_a_damaged_one(policy, tmp_path):
    (tmp_path / "registry/policies/tickets/versions/3.json").write_text("{")
    out, err = policy("list")
    assert out.splitlines()[1].split()[:7] == [
        "tickets@1",
        "best",
        "soft-eda",
        "accuracy",
        "0.8000",
        "0.7800",
        "helps",
    ]
    assert "tickets@3" not in out
    assert "tickets@3" in err
    listing = json.loads(policy("list", "--json").out)
    assert [entry["version"] for entry in listing["policies"]] == [1, 2, 4, 5]
    assert ["damaged" in problem for problem in listing["problems"]] == [True]


def test_an_empty_registry_lists_nothing_and_says_so(policy):
    out, err = policy("list", "--registry", "empty")
    assert (out, "no policies yet" in err) == ("", True)
    assert json.loads(policy("list", "--registry", "empty", "--json").out)["policies"] == []


@pytest.mark.usefixtures("policy")
def test_list_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "autoaug", "policy", "list"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "autoaug.registry.store" in imported
    assert imported.isdisjoint({"ray", "torch", "pandas", "nltk", "numpy"})


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_show_gives_the_verdict_and_ends_with_lines_that_run(policy, monkeypatch, version):
    monkeypatch.setenv("AUTOAUG_REGISTRY", "elsewhere")
    lines = policy("show", f"tickets@{version}", "--registry", "registry").out.splitlines()
    assert lines[2].startswith("Verdict     " + ("hurts" if version == 5 else "helps"))
    names = {"autoaug": autoaug, "texts": TEXTS, "labels": LABELS}
    exec("\n".join(lines[-2:]), names)
    assert (names["policy"].record.version, names["rows"].texts[0]) == (version, TEXTS[0])


def test_show_as_json_is_the_stored_record(policy):
    record = json.loads(policy("show", "tickets@best", "--json").out)
    assert (record["version"], record["editing"]["protect"]) == (1, ["credit card"])


def test_stored_text_stays_text(policy):
    hostile = "[red]\x1b]0;title\x07"
    Registry().add("odd", searched(classes=(hostile,), dataset=hostile, metric=hostile))
    for arguments in (["show", "odd"], ["list"], ["diff", "odd", "tickets"]):
        out = policy(*arguments).out
        assert "[red]" in out
        assert "\x1b" not in out


def test_a_policy_travels_to_another_registry(policy):
    assert "tickets@staging now points to tickets@1" in policy("promote", "tickets@best", "staging").out
    policy("export", "tickets@staging", "-o", "out.json")
    assert "Imported tickets@1" in policy("import", "out.json", "--registry", "theirs").out
    assert "are the same" in policy("diff", "out.json", "tickets", "--registry", "theirs").out
    differences = json.loads(policy("diff", "out.json", "tickets@2", "--json").out)["differences"]
    assert {"field": "method.copies", "first": 2, "second": 1} in differences


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "ticket"], "Did you mean 'tickets'?"),
        (["list", "ticket"], "Did you mean 'tickets'?"),
        (["show", "builtin:edo"], "Did you mean 'eda'?"),
        (["promote", "tickets@9", "production"], "tickets@9 is missing"),
        (["promote", "tickets@1", "../out"], "can't be an alias"),
        (["import", "gone"], "no policy file"),
    ],
)
def test_a_mistake_is_one_message(policy, arguments, words):
    out, err = policy(*arguments, status=2)
    assert (out, len(err.splitlines())) == ("", 1)
    assert words in err
