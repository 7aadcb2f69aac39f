"""One real search, watched through Ray's dashboard, its metrics, TensorBoard, MLflow and its own logs."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from autoaug.runs.folder import RunFolder
from tests.search.cluster.cheap_work import eventually
from tests.search.cluster.logged import mlflow_runs, read_events

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def fetch(url, token):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read().decode()


@pytest.fixture(scope="module")
def search(tickets_csv, small_model, tmp_path_factory):
    """It is started by its path, with nothing of ours on PATH, and has ended but keeps its dashboard."""
    home = tmp_path_factory.mktemp("watched")
    (recipe := home / "quick.yaml").write_text("steps: 4\nlearning_rate: 5e-4\n")
    bare = {"PATH": os.defpath, "HOME": str(Path.home())}
    command = [Path(sys.executable).with_name("autoaug"), "search", "--dataset", tickets_csv, "--trials", "3"]
    command += ["--model", small_model, "--recipe", recipe, "--trial-type", "soft-eda", "--keep-dashboard"]
    command += ["--log-to", "tensorboard", "--log-to", "mlflow"]
    variables = os.environ | bare | {"AUTOAUG_HOME": str(home), "RAY_metrics_report_interval_ms": "1000"}
    with (home / "printed").open("w") as printed:
        process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=printed)

    def said(pattern):
        found = re.search(pattern, (home / "printed").read_text())
        assert found or process.poll() is None, (home / "printed").read_text()
        return found

    try:
        link, site, asking = eventually(lambda: said(r"dashboard: ((\S+)/#\S+) \(`(.*)`")).groups()
        token = subprocess.check_output(asking, shell=True, env=bare, text=True).strip()
        exported = []
        while not said("The search is over"):  # Ray drops a job's metrics when it ends.
            with suppress(OSError, LookupError):
                targets = json.loads(fetch(f"{site}/api/prometheus/sd", token))[0]["targets"]
                exported += re.findall("(?m)^ray_autoaug.*", fetch(f"http://{targets[0]}/metrics", token))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        (folder,) = map(RunFolder, (home / "runs").iterdir())
        trials = {trial.spec.key: trial for trial in folder.trials()}
        yield SimpleNamespace(
            link=link, site=site, token=token, exported=exported, folder=folder.path, trials=trials, said=said
        )
    finally:
        process.terminate()
    assert process.wait(60) == 0


def test_the_terminal_says_where_to_look_and_the_job_has_ended(search):
    assert search.said(re.escape(f"log is in {search.folder}/logs/trials"))
    assert search.said(re.escape(f"until you press Ctrl-C: {search.link}"))
    jobs = f"{search.site}/api/jobs/"
    assert eventually(
        lambda: [job["status"] for job in json.loads(fetch(jobs, search.token))] == ["SUCCEEDED"]
    )


def test_each_trial_has_a_log_with_its_parameters_and_score(search):
    logs = {path.stem: path.read_text() for path in (search.folder / "logs" / "trials").iterdir()}
    assert logs.keys() == search.trials.keys()
    for key, trial in search.trials.items():
        assert f"parameters: {json.dumps(trial.spec.parameters)}\n" in logs[key]
        assert logs[key].endswith(f"Score: {trial.score:.4f}\n")


def test_tensorboard_and_mlflow_have_each_trials_parameters_and_score(search):
    logs, in_mlflow = search.folder / "logs", mlflow_runs(search.folder / "logs")
    assert len(in_mlflow) == len(search.trials)
    assert any(trial.spec.parameters for trial in search.trials.values())
    for key, trial in search.trials.items():
        (events,) = (logs / "tensorboard" / search.folder.name / key).iterdir()
        scalars, parameters = read_events(events)
        logged = in_mlflow[f"{search.folder.name}/{key}"]
        assert scalars["ray/tune/score"] == pytest.approx(trial.score)
        assert (logged.info.status, logged.data.metrics["score"]) == ("FINISHED", trial.score)
        for name, value in trial.spec.parameters.items():
            assert logged.data.params[f"parameters/{name}"] == str(value)
            if isinstance(value, float):
                assert parameters[f"parameters/{name}"].number_value == value


def test_rays_metrics_follow_the_search(search):
    def values(pattern):
        lines = (line for line in search.exported if f'run="{search.folder.name}"' in line)
        return {float(line.split()[-1]) for line in lines if re.match(pattern, line)}

    assert max(values('ray_autoaug_trials.*state="finished"')) == 3
    best = max(trial.score for trial in search.trials.values() if trial.spec.stage == "policy")
    assert max(values("ray_autoaug_best_score")) == pytest.approx(best)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_link_opens_on_the_trials_and_each_has_one_row_and_a_log(search, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    policy = search.trials["policy-02"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.goto(search.link)
        page.get_by_role("dialog").locator("input").fill(search.token)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text(f"Score: {policy.score:.4f}  tickets policy-02 (trial ")).to_be_visible()
        page.screenshot(path=tmp_path / "link.png")

        page.get_by_role("link", name="01000000").first.click()
        page.get_by_text("Task Table").click()
        rows = page.locator("tr", has_text="Worker.run")
        expect(rows).to_have_count(len(search.trials))
        page.screenshot(path=tmp_path / "job.png", full_page=True)
        row = rows.filter(has_text="tickets policy-02")
        expect(row).to_contain_text(f"{next(iter(policy.spec.parameters))}=")
        row.get_by_text("Log", exact=True).click()
        expect(page.get_by_text('key: "policy-02"')).to_be_visible()
        page.screenshot(path=tmp_path / "log.png")
