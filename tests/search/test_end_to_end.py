"""Real searches, on real Ray, with a small real model."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import autoaug
from autoaug import storage
from autoaug.runs.folder import all_runs, find_run
from autoaug.runs.summary import Details, Progress
from tests.clusters import kill_node, ray_nodes

QUICK = "steps: 8\nlearning_rate: 5e-4\nhead: logistic\n"


@pytest.fixture
def quick_recipe(tmp_path):
    (tmp_path / "quick.yaml").write_text(QUICK)
    return tmp_path / "quick.yaml"


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def logged():
    return [trial for run in all_runs() for trial in run.trials()]


def test_a_spreadsheet_goes_through_search_train_and_predict(run_autoaug, tickets, small_model, tmp_path):
    texts, labels = tickets(90)
    pd.DataFrame({"Body": texts, "Team": labels}).to_csv(tmp_path / "export.csv", sep=";", index=False)
    here = {"cwd": tmp_path}

    searched = run_autoaug("search", "--dataset", "export.csv", "--model", small_model, "--trials", 3, **here)
    assert searched.returncode == 0, searched.stderr
    assert "http://127.0.0.1:" in searched.stderr
    assert "90 labels to train and to cross-validate in 3 folds" in searched.stderr
    assert "Verdict: " in searched.stdout

    summary = json.loads(run_autoaug("status", "latest", "--json").stdout)
    assert summary["trials"] == {"finished": 2, "pruned": 1, "failed": 0}
    assert summary["labels"] == {"train": 90, "validation": 0, "test": 0}
    for arm in ("searched", "no-augmentation", "eda", "dnd"):
        assert summary["arms"][arm]["validation"] > 0.6
        assert summary["arms"][arm]["test"] is None

    # The lines that load the winner, in another process.
    lines = summary["loading_lines"]
    light = "assert not {'ray', 'torch', 'pandas', 'nltk'} & set(sys.modules)"
    program = ["import sys", f"texts, labels = {texts}, {labels}", *lines, light, "print(len(rows))"]
    assert int(subprocess.check_output([sys.executable, "-c", "\n".join(program)])) >= 90

    autoaug.train_model("export@best", tmp_path / "export.csv", tmp_path / "model")
    labelled = autoaug.predict(tmp_path / "model", tmp_path / "export.csv")
    assert (labelled["prediction"] == labelled["Team"]).mean() > 0.9


def test_a_driver_killed_at_any_moment_resumes_with_every_trial_once(
    tickets_folder, small_model, quick_recipe, tmp_path
):
    generator = random.Random(0)
    options = ["--dataset", tickets_folder, "--n", 60, "--model", small_model, "--recipe", quick_recipe]
    arguments = ["search", *options, "--trials", 14, "--searcher", "hyperopt"]
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        before = logged()
        command = [sys.executable, "-m", "autoaug", *map(str, arguments)]
        driver = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
        target = len(before) + generator.randint(2, 6)
        wait_for(lambda: len(logged()) >= target or driver.poll() is not None)  # noqa: B023
        assert find_run("latest").state == "running"
        children = driver.children(recursive=True)
        time.sleep(generator.uniform(0, 0.2))
        os.kill(driver.pid, how)
        _, errors = driver.communicate(timeout=60)

        assert find_run("latest").state == "stopped"
        assert logged()[: len(before)] == before
        assert psutil.wait_procs(children, timeout=30)[1] == []
        if how == signal.SIGINT:
            assert (driver.returncode, b"autoaug resume" in errors, b"Traceback" in errors) == (
                130,
                True,
                False,
            )
        arguments = ["resume", "latest"]

    summary = autoaug.resume_run("latest", trials=16, quiet=True)
    lines = (find_run("latest").path / "trials.jsonl").read_text().splitlines()
    keys = [json.loads(line)["spec"]["key"] for line in lines]
    assert len(keys) == len(set(keys))
    assert summary.trials.finished == sum(key.startswith(("policy", "dnd")) for key in keys) == 16

    for reference in summary.published.values():
        saved = autoaug.train_model(reference, tickets_folder, tmp_path / "model")
        recorded = autoaug.load_policy(reference).record.provenance.seed_scores[saved.card.seed]
        assert saved.card.scores == recorded.model_dump()


def test_a_grid_is_tabulated_and_its_finished_cells_are_skipped(tickets_folder, small_model, quick_recipe):
    job = quick_recipe.with_name("job.yaml")
    job.write_text(f"""
recipe: quick.yaml
model: {small_model}
datasets: [{tickets_folder}]
sizes: [{{shots: 4}}]
seeds: [0, 1]
metrics: [accuracy, matthews]
arms:
  plain: none
  built in: {{policy: "builtin:aeda"}}
  tuned: {{space: cutoff, search: true}}
  diverging: {{space: none, recipe: {{steps: 4, learning_rate: 1e30, clip: null}}}}
""")
    first = autoaug.run_job(job, quiet=True)
    assert (first.cells, first.skipped, first.failed) == (8, 0, 2)
    table = pd.read_csv(first.folder / "results.csv")
    assert table["arm"].unique().tolist() == ["plain", "built in", "tuned"]
    assert set(table["seeds"]) == {2}
    plain = table.iloc[0]
    assert f"| plain    | {100 * plain['mean']:.1f} ± {100 * plain['deviation']:.1f} / " in first.markdown

    job.write_text(job.read_text().split("  diverging")[0])
    again = autoaug.run_job(job, quiet=True)
    assert (again.skipped, again.markdown) == (6, first.markdown)


def test_a_search_on_three_nodes_survives_the_loss_of_one(
    tickets_folder, small_model, quick_recipe, monkeypatch
):
    # The workers must get their model and synonyms from the driver, so they are given an empty cache.
    drivers_cache = storage.cache()
    monkeypatch.setenv("AUTOAUG_CACHE", str(cache := quick_recipe.with_name("cache")))
    with ray_nodes(cpus=(0, 1, 1)) as nodes:
        monkeypatch.setenv("AUTOAUG_CACHE", str(drivers_cache))

        def pull_the_plug():
            wait_for(lambda: len(logged()) >= 4 and len(find_run("latest").read(Progress).running) == 2)
            kill_node(next(iter(nodes.worker_nodes)))
            return len(logged())

        with ThreadPoolExecutor(1) as pool:
            logged_by_then = pool.submit(pull_the_plug)
            options = {"model": small_model, "recipe": quick_recipe, "address": nodes.address, "quiet": True}
            summary = autoaug.run_search(tickets_folder, n=60, trials=10, **options)
        assert logged_by_then.result() < len(logged())
        assert (summary.trials.finished, summary.trials.failed) == (10, 0)
        assert all(trial.outcome for trial in logged())
        assert [path.name for path in cache.iterdir()] == ["models"]

        again = autoaug.evaluate_policy(summary.published["dnd"], tickets_folder, **options)
        recorded = autoaug.load_policy(summary.published["dnd"]).record.provenance.seed_scores
        assert recorded.items() < find_run(again.run).read(Details).arms["policy"].seed_scores.items()
        assert again.arms["no-augmentation"].validation == summary.arms["no-augmentation"].validation
