"""Trials on the embedded cluster. Most tests read one run, since every run must start its workers."""

import os
import re
import signal
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import ray.util.state

from autoaug.errors import ConfigError, RunError
from autoaug.search.cluster import check_loggers, open_cluster
from autoaug.search.cluster.workers import Worker
from tests.search.cluster.cheap_work import Stages, eventually, execute, meeting, work
from tests.search.cluster.logged import mlflow_runs, read_events

NESTED = {"method": {"kind": "eda", "rate": 0.25, "edits": ["swap", "delete"], "limit": None}}
THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "TOKENIZERS_PARALLELISM")


def process_state():
    return dict(os.environ), [signal.getsignal(number) for number in signal.valid_signals()]


def token():
    return (Path.home() / ".ray" / "auth_token").read_text().strip()


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "7")
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        with open_cluster() as opened:
            if opened.nodes[0]["CPU"] < 2:
                pytest.skip("needs two cores")
            yield opened


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    rows, other_rows = {"name": "rows"}, {"name": "other"}
    schedule = Stages(
        meeting(folder, "ab", read=THREADS),
        [work("slow", sleep=0.5)],
        [
            work("raises", raises="ValueError", saying="bad\nrate", touch=folder / "raised"),
            work("exits", raises="SystemExit", saying=3),
            work("greedy", raises="MemoryError"),
            work("unscored", score=None, say="from Python", say_natively="from C\n"),
            work("plain"),
        ],
        [work(f"rows-{number}", rows) for number in range(6)],
        [work("other", other_rows)],
        meeting(folder, "cd"),
        [
            work("dies-once", die_unless=folder / "died", once=True),
            work("dies", die_unless=folder / "never", touch=folder / "attempts"),
        ],
        [work("alone", score=0.8125, say="words from the trial", title="tickets policy 7", **NESTED)],
    )
    before = process_state()
    execute(schedule, cluster, ["tensorboard", "mlflow"], folder, count=2, linger=1.5)
    return SimpleNamespace(**vars(schedule), folder=folder, left_as_found=process_state() == before)


def test_each_work_ends_once_and_no_more_are_asked_for_than_slots(run):
    assert len(run.ended) == len(set(run.ended)) == 20
    assert run.most_running == 2


def test_workers_outlive_barriers_and_errors(run):
    first, last = ({run.results[key]["pid"] for key in pair} for pair in ("ab", "cd"))
    assert len(first) == 2
    assert first == last


def test_each_worker_is_warmed_once_before_its_first_trial(run):
    assert all(run.results[key]["warmed"] == [run.results[key]["pid"]] for key in "abcd")


def test_failures_have_short_causes_and_a_killed_worker_gets_one_retry(run):
    assert run.causes == {
        "raises": "ValueError: bad rate",
        "exits": "SystemExit: 3",
        "greedy": "out of memory",
        "dies": "worker died (out of memory?)",
    }
    assert "dies-once" in run.results
    assert [len((run.folder / name).read_text().split()) for name in ("raised", "attempts")] == [1, 2]


def test_each_trial_has_a_log_of_its_own_that_ends_in_its_score_or_traceback(run):
    assert run.logs["unscored"] == "from Python\nfrom C\nFinished\n"
    assert re.fullmatch(r"\nTraceback .*ValueError: bad\nrate\nFailed: .*", run.logs["raises"], re.DOTALL)
    assert "died" in run.logs["dies"]


def test_a_worker_keeps_the_shared_object_until_it_changes(run):
    results = [run.results[f"rows-{number}"] for number in range(6)]
    fetches = sum(result["shared"]["uses"] == 1 for result in results)
    assert fetches == len({result["pid"] for result in results})
    assert run.results["other"]["shared"] == {"name": "other", "uses": 1}


def test_workers_use_their_own_cores_at_full_priority(run):
    assert run.results["a"]["environment"] == dict(zip(THREADS, ("1", "1", "false"), strict=True))
    assert run.results["a"]["niceness"] == os.nice(0)


def test_environment_and_signal_handlers_are_given_back(run):
    assert run.left_as_found


def test_tensorboard_gets_scores_and_parameters(run):
    (events,) = (run.folder / "tensorboard" / "run" / "alone").iterdir()
    scalars, parameters = read_events(events)
    assert scalars["ray/tune/score"] == 0.8125
    assert "ray/tune/predictions" not in scalars
    assert parameters["method/rate"].number_value == 0.25
    assert parameters["method/kind"].string_value == "eda"
    assert parameters["method/edits"].string_value == '["swap", "delete"]'


def test_mlflow_gets_scores_parameters_and_states(run):
    logged = mlflow_runs(run.folder)
    assert logged["run/alone"].data.metrics["score"] == 0.8125
    assert logged["run/alone"].data.params.items() >= {("method/rate", "0.25"), ("method/kind", "eda")}
    assert {name for name, entry in logged.items() if entry.info.status != "FINISHED"} == {
        f"run/{key}" for key in run.causes
    }
    assert logged["run/raises"].info.status == "FAILED"
    assert len(logged) == 20


def test_a_logger_that_is_not_installed_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    check_loggers(["tensorboard"])
    with pytest.raises(ConfigError, match="pip install mlflow"):
        check_loggers(["mlflow"])


def test_counts_and_best_score_are_ray_metrics(run):
    url = f"http://127.0.0.1:{ray.nodes()[0]['MetricsExportPort']}/metrics"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token()}"})
    expected = (r'ray_autoaug_best_score\{.*run="run".*\} 0.8125', r'ray_autoaug_trials.*"failed"\} 4.0')

    def exported():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            page = response.read().decode()
        return all(re.search(line, page) for line in expected)

    assert eventually(exported)


def test_the_dashboard_has_a_task_for_each_attempt_with_its_state(cluster, run):
    def listed():
        tasks = ray.util.state.list_tasks(cluster.dashboard_url)
        states = {task.name: task.state for task in tasks}
        return len(tasks) >= 20 and states.get("tickets policy 7") == "FINISHED" and states

    states = eventually(listed)
    assert states["trial raises"] == "FAILED"
    assert all(name.startswith(("trial ", "tickets ")) for name in states)


def test_an_error_of_the_schedule_stops_busy_workers_and_arrives_unchanged(cluster, tmp_path):
    error = OSError(28, "No space left on device")
    workers = []

    class FullDisk(Stages):
        def succeeded(self, work, result, log):
            pids = result["pid"], int(eventually((tmp_path / "busy").read_text))
            workers.extend(map(psutil.Process, pids))
            raise error

    schedule = FullDisk(
        [work("slow", touch=tmp_path / "busy", sleep=600), work("quick", wait_for=tmp_path / "busy")]
    )
    with pytest.raises(OSError) as caught:
        execute(schedule, cluster, ["mlflow"], tmp_path, count=2)
    assert caught.value is error
    assert not schedule.causes
    assert eventually(lambda: not any(worker.is_running() for worker in workers))
    states = {name: entry.info.status for name, entry in mlflow_runs(tmp_path).items()}
    assert states == {"run/slow": "KILLED", "run/quick": "FINISHED"}


def test_no_work_is_lost_when_tunes_own_actors_are_killed(cluster):
    """First an idle one dies, and then one that waits for a running trial."""

    def kill_tunes_actors(raylet):
        for process in psutil.Process(raylet).children():
            with suppress(psutil.NoSuchProcess, IndexError):
                if process.cmdline()[0].startswith("ray::ImplicitFunc"):
                    killed.append(process.kill())

    class Sabotaged(Stages):
        def succeeded(self, work, result, log):
            super().succeeded(work, result, log)
            if work.key in ("run/first", "run/quick"):
                kill_tunes_actors(result["raylet"])

    killed = []
    schedule = Sabotaged([work("first")], [work("slow", sleep=3), work("quick")], [work("last")])
    execute(schedule, cluster, count=2)
    assert len(killed) >= 2
    assert sorted(schedule.results) == sorted(schedule.ended) == ["first", "last", "quick", "slow"]


def test_a_worker_that_cannot_start_stops_the_search_with_the_cause(cluster, monkeypatch):
    class Incomplete(Worker):
        def __init__(self, *_):
            raise ModuleNotFoundError("No module named 'autoaug'")

    monkeypatch.setattr("autoaug.search.cluster.workers.Worker", Incomplete)
    schedule = Stages([work("only")])
    with pytest.raises(RunError, match=r"can't start \(.*No module named 'autoaug'"):
        execute(schedule, cluster, count=2)
    assert not schedule.ended


def test_a_schedule_that_is_out_of_time_is_heard_while_every_slot_is_busy(cluster, tmp_path):
    class Timed(Stages):
        def keep_time(self):
            if (tmp_path / "busy").exists():
                raise TimeoutError

    schedule = Timed([work("endless", touch=tmp_path / "busy", sleep=600)])
    with pytest.raises(TimeoutError):
        execute(schedule, cluster, count=1)
    assert not schedule.ended


def test_an_empty_schedule_starts_nothing(cluster):
    schedule = Stages()
    execute(schedule, cluster, count=2)
    assert not schedule.ended
