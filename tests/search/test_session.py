"""Resuming and failures, on made-up trials."""

import errno
import os

import pytest

import autoaug
from autoaug.errors import FailedTrialsError, RunError
from autoaug.runs.plan import Plan
from tests.search.simulation import drive, guessing, prepare

TRIAL = guessing(lambda spec: 0.5 + 0.4 * getattr(spec.method, "probability", 0))


@pytest.fixture
def new_run(tickets_folder, small_model):
    return lambda **options: prepare(tickets_folder, small_model, **{"n": 60, "trials": 12, **options})


def tried(summary):
    return summary.trials.finished + summary.trials.pruned


def sampled(folder):
    return {
        trial.spec.key: trial.spec.parameters
        for trial in folder.trials()
        if trial.spec.parameters and trial.spec.key.startswith(("screen", "dnd"))
    }


def log_lines(folder):
    return (folder.path / "trials.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("searcher", ["optuna", "hyperopt", "random"])
def test_a_run_stopped_again_and_again_then_extended_is_the_run_that_was_never_stopped(new_run, searcher):
    whole, inputs = new_run(searcher=searcher, trials=16)
    expected = drive(whole, inputs, TRIAL, order=1)

    broken, inputs = new_run(searcher=searcher)
    for stop_after in (3, 8, 4):
        assert drive(broken, inputs, TRIAL, order=stop_after, stop_after=stop_after).state == "stopped"
        with (broken.path / "trials.jsonl").open("ab") as log:
            log.write(b'{"spec": {"key": "torn')
    assert tried(drive(broken, inputs, TRIAL)) == 12
    plan = broken.read(Plan)
    broken.write(plan.model_copy(update={"trials": 16}))
    extended = drive(broken, inputs, TRIAL)

    assert sampled(broken) == sampled(whole)
    assert (extended.arms, extended.gain) == (expected.arms, expected.gain)
    assert len(log_lines(broken)) == len(broken.trials())


def test_a_failed_trial_is_recorded_and_the_search_goes_on(new_run):
    def flaky(inputs, spec):
        if spec.key in ("control-1", "screen-02", "confirm-no-augmentation-2"):
            raise MemoryError("out of memory")
        return TRIAL(inputs, spec)

    summary = drive(*new_run(trials=5), flaky)
    assert (tried(summary), summary.trials.failed) == (4, 1)
    assert summary.policy
    assert any("3 of" in note and "out of memory" in note for note in summary.notes)


def test_trials_that_all_fail_alike_stop_the_run_and_get_another_try(new_run):
    def diverging(inputs, spec):
        if spec.stage == "screen":
            raise FloatingPointError("NaN")
        return TRIAL(inputs, spec)

    folder, inputs = new_run()
    with pytest.raises(FailedTrialsError, match="FloatingPointError: NaN"):
        drive(folder, inputs, diverging)
    assert len(sampled(folder)) <= 4
    summary = drive(folder, inputs, TRIAL)
    assert (tried(summary), summary.trials.failed) == (12, 0)


def test_the_control_is_not_published_in_place_of_policies_that_failed(new_run):
    def starved(inputs, spec):
        if spec.stage == "confirm" and spec.method.kind != "none":
            raise MemoryError("out of memory")
        return TRIAL(inputs, spec)

    folder, inputs = new_run(trials=2)
    with pytest.raises(FailedTrialsError, match="out of memory"):
        drive(folder, inputs, starved, slots=1)
    assert drive(folder, inputs, TRIAL).gain


def test_a_full_disk_stops_the_run_with_its_cause_and_loses_nothing(new_run, monkeypatch):
    folder, inputs = new_run(trials=4)
    drive(folder, inputs, TRIAL, stop_after=5)

    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full, pytest.raises(RunError, match=r"No space left.*resume"):
        full.setattr(os, "fsync", no_space)
        drive(folder, inputs, TRIAL)
    assert len(folder.trials()) == 5
    assert tried(drive(folder, inputs, TRIAL)) == 4


def test_a_run_killed_between_publishing_and_its_summary_publishes_once(new_run):
    folder, inputs = new_run(trials=2)
    first = drive(folder, inputs, TRIAL)
    assert drive(folder, inputs, TRIAL).policy == first.policy == "simulated@1"


def test_a_second_process_is_refused_and_a_dead_run_is_told_from_a_live_one(new_run):
    folder, _ = new_run()
    with folder.claimed():
        assert folder.state == "running"
        with pytest.raises(RunError, match="Another process"):
            autoaug.resume_run(folder.path)
    assert folder.state == "stopped"


def test_changed_data_is_refused(tickets_csv, small_model, tmp_path):
    file = tmp_path / "tickets.csv"
    file.write_text(tickets_csv.read_text())
    folder, _ = prepare(str(file), small_model)
    file.write_text(tickets_csv.read_text().replace(",bug", ",billing", 1))
    with pytest.raises(RunError, match="has changed"):
        autoaug.resume_run("latest")
    assert folder.state == "stopped"
