import json
import shutil
import subprocess
import sys

import pytest

from autoaug.cli import main
from autoaug.runs.summary import Progress, Summary
from tests.report.samples import LOADING, finish, start_run

HOLD_THE_RUN = """
import sys
from autoaug.runs.folder import find_run
with find_run("latest").claimed():
    print("claimed", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `autoaug ...`. Gives stdout and stderr."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["autoaug", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == status
        return capsys.readouterr()

    return run


def python(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, *arguments], text=True, **pipes)


def test_with_no_runs_it_says_how_to_start_one(command):
    out, err = command("status")
    assert not out and "autoaug search" in err
    assert json.loads(command("status", "--json").out)["runs"] == []
    assert "There are no runs" in command("report", "latest", status=2).err


def test_the_list_gives_each_state_and_a_damaged_run_hides_no_other(command):
    finish(start_run("1-done", trials=3))
    (start_run("2-bad-plan").path / "plan.json").write_text("{")
    (start_run("3-bad-log").path / "trials.jsonl").write_text("{\n")
    start_run("4-dead", trials=2)
    with start_run("5-live", trials=1).claimed():
        out, err = command("status")
        listing = json.loads(command("status", "--json").out)
    assert [" ".join(line.split()) for line in out.splitlines()[1:]] == [
        "5-live running 1 0s - 2/11 searching, 1m 15s left",
        "4-dead stopped 2 3s - 3/12 searching",
        "1-done finished 3 6s tickets@2 helps: +4.0 points (+1.5 to +6.5) of accuracy",
    ]
    assert "2-bad-plan" in err and "3-bad-log" in err and "autoaug resume" in err
    assert (len(listing["runs"]), len(listing["problems"])) == (3, 2)
    assert "damaged" in command("status", "2-bad-plan", status=2).err


def test_a_finished_run_shows_its_result(command):
    folder = finish(start_run(trials=3))
    out = command("status", "latest", "--watch").out
    assert folder.summary().sentence in out and LOADING[0] in out
    assert Summary.model_validate_json(command("status", folder.path, "--json").out) == folder.summary()


def test_a_stopped_run_says_why_and_how_to_go_on(command, tmp_path):
    folder = start_run(trials=3, failed={1}, dataset="[red]\x1b[2J")
    folder.write(Progress(done=4, total=9, dashboard="http://127.0.0.1:8265", stopped_by="Ctrl-C"))
    moved = shutil.move(folder.path, tmp_path / "my run")
    out = command("status", moved).out
    assert "is stopped: [red]\\x1b[2J" in out and "3 policies tried, 1 failed" in out and "by: Ctrl-C" in out
    assert out.endswith(f"autoaug resume '{moved}'\n") and "8265" not in out


def test_a_live_run_shows_what_it_is_doing(command):
    folder = start_run()
    folder.write(Progress(running=("policy-07",), dashboard="http://127.0.0.1:8265"))
    with folder.claimed():
        out = command("status", "latest").out
    assert "is running" in out and "policy-07" in out and "8265" in out and "resume" not in out


@pytest.mark.parametrize("ending", ["finished", "stopped"])
def test_watch_follows_a_run_until_it_finishes_or_is_killed(ending):
    folder = start_run(trials=2)
    with python("-c", HOLD_THE_RUN) as driver:
        assert driver.stdout.readline() == "claimed\n"
        with python("-m", "autoaug", "status", "--watch", "--json") as watcher:
            try:
                assert "Following" in watcher.stderr.readline()
                assert "http://127.0.0.1:" in watcher.stderr.readline()
                assert "3/12 searching" in watcher.stderr.readline()
                folder.write(Progress(stage="confirming", done=8, total=12, best_score=0.8))
                assert "8/12 confirming, best policy's accuracy 0.800" in watcher.stderr.readline()
                if ending == "finished":
                    finish(folder)
            finally:
                driver.kill()
            assert json.loads(watcher.communicate(timeout=60)[0])["state"] == ending


def test_status_imports_nothing_heavy(run_autoaug, monkeypatch):
    finish(start_run("1-done", trials=3))
    start_run("2-dead", trials=3)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for arguments in ([], ["1-done"]):
        result = run_autoaug("status", *arguments)
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "1-done" in result.stdout and "autoaug.runs.folder" in imported
        assert not imported & {"torch", "ray", "numpy", "pandas", "scipy", "matplotlib", "jinja2", "nltk"}


def test_report_prints_where_it_wrote(command, tmp_path, monkeypatch):
    folder = start_run()
    monkeypatch.chdir(tmp_path)
    for arguments, path in [([], folder.path / "report.html"), (["-o", "a/b.html"], tmp_path / "a/b.html")]:
        assert command("report", "latest", *arguments).out == f"{path}\n"
        assert "This run has not finished." in path.read_text()
