import json
import sys

import pytest

from autoaug.cli import main
from autoaug.policy.methods import SoftEda
from autoaug.registry.store import Registry
from tests.registry.samples import searched

HOSTILE = "[red]\x1b[2J"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command with the policy `tickets` on a file of these rows. Gives stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    method = SoftEda(operations={"synonym": {"magnitude": 1}}, copy_smoothing=0.2)
    Registry().publish("tickets", searched(method=method, classes=("billing", HOSTILE)))

    def run(command, texts, *options, label="billing", status=0):
        lines = (json.dumps({"text": text, "label": label}) for text in texts)
        (tmp_path / "in.jsonl").write_text("\n".join(lines))
        monkeypatch.setattr(sys, "argv", ["autoaug", command, "tickets", "in.jsonl", *options])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == status
        return capsys.readouterr()

    return run


def test_augment_writes_the_file_and_names_the_class_order(run, tmp_path):
    out, err = run("augment", ["the invoice screen", ""], "-o", "out.csv", "--protect", "screen")
    assert (tmp_path / "out.csv").read_text().splitlines()[
        2
    ] == 'the bill screen,billing,0,synonym,"[0.9, 0.1]"'
    assert "2 original and 1 copied rows" in out
    assert "probabilities of: billing, [red]\\x1b[2J" in out
    assert "1 row with no text" in err


def test_preview_shows_edits_soft_labels_and_the_share(run):
    lines = run("preview", ["the invoice is late", "404"]).out.splitlines()
    assert lines[:2] == [
        "row 1    the invoice is late  (billing 1)",
        "synonym  the bill is late  (billing 0.9, [red]\\x1b[2J 0.1)",
    ]
    assert lines[-1] == "This policy can change 50% of the 2 rows."


def test_preview_colours_edits_and_nothing_that_a_text_asks_for(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    out = run("preview", [f"the invoice is {HOSTILE} :smile: and\nso \ud83d"], label=HOSTILE).out
    assert (
        "the \x1b[9;31minvoice\x1b[0m\x1b[1;32mbill\x1b[0m is [red]\\x1b[2J :smile: and\\nso \\ud83d" in out
    )
    assert "\x1b[2J" not in out


def test_preview_cuts_a_long_text(run):
    lines = run("preview", ["the invoice " * 5000]).out.splitlines()
    assert [" ..." in line and len(line) < 1500 for line in lines[:2]] == [True, True]


@pytest.mark.parametrize(
    ("command", "options", "words"),
    [
        ("augment", ["-o", "out.pdf"], ".csv"),
        ("augment", ["-o", "in.jsonl"], "is the input"),
        ("augment", ["-o", "x" * 300 + ".csv"], "too long"),
        ("augment", ["-o", "out.csv", "--text", "body"], "Choose from: text, label"),
        ("preview", ["--synonyms", "gone.txt"], "gone.txt"),
        ("preview", ["--rows", "0"], "--rows"),
    ],
)
def test_a_mistake_is_one_message(run, tmp_path, command, options, words):
    out, err = run(command, ["the invoice is late"], *options, status=2)
    assert (out, len(err.splitlines()), words in err) == ("", 1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
