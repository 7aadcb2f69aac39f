import json
import shlex
import shutil
import subprocess
import sys

import pytest

from autoaug.cli import main
from autoaug.edits.operations import NAMES
from autoaug.policy.methods import Dnd, NoAugmentation, Perturbation, SoftEda
from autoaug.registry.method_words import glossary
from autoaug.registry.store import Registry
from tests.registry.samples import LABELS, METHOD, TEXTS, searched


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
    names = {"texts": TEXTS, "labels": LABELS}
    exec("\n".join(lines[-3:]), names)
    assert (names["policy"].record.version, names["rows"].texts[0]) == (version, TEXTS[0])


def test_a_policy_that_copies_no_row_is_not_said_to_edit(policy):
    method = METHOD.model_validate(METHOD.model_dump() | {"probability": 0, "class_names": {}})
    Registry().add("names", searched(method=method))
    shown, listed = policy("show", "names").out, policy("list", "names").out
    assert "It edits no text." in shown
    assert 'Name rows   "billing", "This is about bug."' in shown
    assert listed.splitlines()[1].endswith("  class names")
    assert not any(word in (shown + listed).lower() for word in ("synonym", "swap", "copies", "protected"))
    assert "synonym (75% of the time, magnitude 0.3)" in policy("show", "tickets@1").out


def test_another_policys_verdict_is_labelled_as_such(policy):
    whose = "the best policy that augments"
    Registry().add("plain", searched(method=NoAugmentation(), verdict="hurts", gain_of=whose))
    assert f"+5.0 points (+1.0 to +9.0) for {whose}" in policy("show", "plain").out
    _, row, footnote = policy("list", "plain").out.splitlines()
    assert "hurts*" in row
    assert whose in footnote
    assert "*" not in policy("list", "tickets").out


@pytest.mark.parametrize(("test", "lost"), [(0.6, "validation and test"), (0.9, "validation")])
def test_dnd_below_its_control_is_said_to_have_lost(policy, test, lost):
    scores = {"validation": 0.5, "test": test}
    Registry().add("dnd", searched(method=Dnd(), scores=scores, gain=None, verdict=None))
    assert f"lost to plain training on the {lost} rows." in policy("show", "dnd").out
    assert "lost" not in policy("show", "tickets@4").out


def gain(mean):
    return {"mean": mean, "low": mean - 0.02, "high": mean + 0.02}


def test_show_gives_each_sources_part_and_what_augment_gives_alone(policy):
    method = SoftEda.model_validate(METHOD.model_dump() | {"extra_rows": {"share": 0.5}, "unlabeled": {}})
    sources = {"copies": gain(0.01), "extra-rows": gain(0.005), "unlabeled": gain(0.035)}
    found = {"sources": sources, "gain_alone": gain(0.011), "turned_down": ["class-names"]}
    Registry().add("all", searched(method=method, **found))
    shown = policy("show", "all").out
    for words in (
        "Unlabelled texts added +3.5 points",
        "turned down rows from class names",
        "policy.augment alone gives +1.1 points",
        "50% of the extra rows",
        "guess the labels of your unlabelled texts, and trains on all of them",
        "up to 2.5 times as many steps",
    ):
        assert words in shown
    code, names = shown.partition("To use it in Python:")[2], {"texts": TEXTS, "labels": LABELS}
    assert "autoaug train all@1 --dataset FILE --extra-rows" in code
    exec(code.replace("# extra =", "extra ="), names | {"extra_texts": TEXTS, "extra_labels": LABELS})
    compared = policy("diff", "tickets@1", "all").out
    assert all(words in compared for words in ("your unlabelled texts", "alone gives", "unlabeled.share"))
    assert "extra rows, unlabelled texts" in policy("list", "all").out
    assert "alone gives" not in policy("show", "tickets@1").out


def test_a_policy_that_only_uses_unlabelled_texts_is_not_called_plain_training(policy):
    Registry().add("pool", searched(method=NoAugmentation(unlabeled={})))
    shown = policy("show", "pool").out
    assert "alone gives none of the gain" in shown
    assert "rows as they are" not in shown


def test_edits_of_unlabelled_texts_are_not_called_copies(policy):
    fields = METHOD.model_dump() | {"probability": 0, "unlabeled": {"edited": 0.5}}
    Registry().add("views", searched(method=SoftEda.model_validate(fields)))
    shown = policy("show", "views").out
    assert "In 50% of its readings, such a text is first edited by synonym" in shown
    assert "copy" not in shown and "copies" not in shown and "edits no text" not in shown


def test_scores_on_noised_rows_are_marked(policy):
    Registry().add("robust", searched(robust_to="typos"))
    assert "rows with typos" in policy("show", "robust").out
    assert "0.8000~" in policy("list", "robust").out
    assert "can't be compared" in policy("diff", "tickets@1", "robust").out
    assert "can't be compared" not in policy("diff", "tickets@1", "tickets@2").out


def test_a_policy_with_an_unregistered_operation_is_whole_and_says_what_it_needs(policy, tmp_path):
    (tmp_path / "own.json").write_text('{"method": {"kind": "soft-eda", "operations": {"shout": {}}}}')
    policy("import", "own.json", "--alias", "live")
    policy("export", "own@live", "-o", "again.json")
    shown = policy("show", "own").out
    assert 'register_operation("shout"' in shown
    assert "AUTOAUG_OPERATIONS" in shown
    assert "negations" not in shown
    assert json.loads(policy("list", "--json").out)["problems"] == []


@pytest.mark.parametrize("operation", sorted(set(NAMES) - {"eda"}))
def test_every_built_in_operation_is_explained(operation):
    terms = glossary(Perturbation(operation="mixup", magnitude=1, after=operation))
    assert [term.split()[0] for term in terms[:2]] == [f'"{operation}"', '"mixup"']


def test_the_printed_commands_roll_back_and_make_way_for_a_deletion(policy, monkeypatch):
    def paste(output):
        policy(*shlex.split(output.splitlines()[0].rpartition("autoaug policy ")[2]))

    monkeypatch.setenv("AUTOAUG_REGISTRY", "elsewhere")
    place = ("--registry", "registry")
    policy("promote", "tickets@3", "production", "--why", "Looked better", *place)
    history = policy("history", "tickets", *place).out
    assert "production moved from tickets@2 to tickets@3  Looked better" in history
    paste(history.partition("To roll production back: ")[2])
    assert json.loads(policy("history", "tickets", "--json", *place).out)["aliases"]["production"] == 2
    paste(policy("delete", "tickets@2", *place, status=2).err)
    assert "Deleted tickets@2" in policy("delete", "tickets@2", *place).out
    assert "was deleted" in policy("show", "tickets@2", *place, status=2).err
    assert json.loads(policy("delete", "tickets@5", "--json", *place).out)["newest"] == "tickets@4"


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
        (["history", "ticket"], "Did you mean 'tickets'?"),
        (["delete", "tickets"], "Say which version"),
        (["delete", "tickets@9"], "tickets@9 is missing"),
        (["delete", "./registry"], "not in the registry"),
        (["unalias", "tickets@1"], "NAME@ALIAS"),
        (["unpin", "tickets@bets"], "Did you mean 'best'?"),
        (["import", "gone"], "no policy file"),
    ],
)
def test_a_mistake_is_one_message(policy, arguments, words):
    out, err = policy(*arguments, status=2)
    assert (out, len(err.splitlines())) == ("", 1)
    assert words in err
