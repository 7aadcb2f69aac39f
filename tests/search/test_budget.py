"""Time budgets, on made-up trials and a made-up clock."""

import time
from contextlib import nullcontext, suppress

import pytest

import autoaug
from autoaug.api.launching import _extended
from autoaug.api.progress import Display
from autoaug.errors import ConfigError
from autoaug.policy.methods import sources_of
from autoaug.runs.evaluation import evaluation_of
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress
from autoaug.runs.trials import TrialSpec
from autoaug.search import session
from autoaug.search.cluster import Slots
from autoaug.search.planning import cost
from autoaug.search.planning.budget import check_budget
from autoaug.search.running import OutOfTimeError, Runs
from autoaug.search.session import Ready
from autoaug.training.checkpoints import find_checkpoint
from tests.search.simulation import drive, guessing, planned, prepare

TRIAL = guessing(lambda spec: 0.3 + 0.2 * len(sources_of(spec.method)))


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    def install(operations_a_second=1e11, crowding=1.0):
        monkeypatch.setattr(cost, "this_machine", lambda: cost.Machine(1, operations_a_second, crowding))

    install()
    return install


@pytest.fixture
def new_run(tickets_folder, small_model):
    return lambda **options: prepare(tickets_folder, small_model, n=60, searcher="random", **options)


@pytest.fixture
def timed(monkeypatch):
    """Runs a search in which a trial takes `seconds(spec, now)`. Returns its summary."""
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def run(folder, inputs, seconds, slots=1):
        ready = Ready(folder, folder.read(Plan), inputs, clock[0])
        runs, running = Runs([nullcontext(ready)], Slots(slots, 1), None, Display(quiet=True), False), []
        with suppress(OutOfTimeError):
            while True:
                while len(running) < slots and (work := runs.next_work()):
                    spec = TrialSpec.model_validate(work.config)
                    running.append((clock[0], clock[0] + seconds(spec, clock[0]), spec, work))
                if not running:
                    break
                start, end, spec, work = first = min(running, key=lambda each: each[1])
                clock[0] = min(end, clock[0] + 1)
                if clock[0] == end:
                    running.remove(first)
                    runs.succeeded(work, TRIAL(inputs, spec) | {"seconds": end - start})
                runs.keep_time()
        return folder.summary()

    return run


@pytest.fixture
def inbox(tickets):
    return [f"Hello, ticket {7919 * row}: {text}" for row, text in enumerate(tickets(40, 8)[0])]


def usual(spec, now):
    return 2.0 if spec.stage == "screen" else 30.0 if spec.method.kind == "dnd" else 10.0


@pytest.mark.parametrize(("budget", "race"), [(130, True), (260, True), (130, False), (260, False)])
def test_a_time_budget_covers_confirmation_and_still_publishes(new_run, timed, budget, race):
    summary = timed(*new_run(trials=100, time_budget=budget, race=race), usual)
    assert 0.6 * budget < summary.seconds <= budget
    assert summary.trials.finished + summary.trials.pruned >= 2
    assert any("time budget" in note for note in summary.notes)
    assert summary.gain
    assert autoaug.load_policy(summary.policy).record.provenance.run == summary.run


def test_slow_confirmations_are_timed_early_and_fixed_eda_gives_way_to_them(new_run, timed):
    def large_test_set(spec, now):
        return 25.0 if spec.final else 1.0 if spec.stage == "screen" else 5.0

    summary = timed(*new_run(trials=20, time_budget=145), large_test_set)
    assert summary.seconds <= 145
    assert summary.gain and summary.arms["eda"].validation is None


def test_a_trial_that_the_verdict_can_do_without_is_cut_off_at_the_deadline(new_run, timed, machine):
    machine(crowding=3)
    folder, inputs = new_run(trials=3, time_budget=300)
    summary = timed(folder, inputs, lambda spec, now: 1000 if spec.method.kind == "dnd" else 5, slots=2)
    assert 270 < summary.seconds < 290  # A crowded machine needs longer to close.
    assert summary.gain and summary.arms["dnd"].validation is None
    assert [trial.spec.key for trial in folder.trials() if trial.skipped] == ["dnd-01"]


def test_a_trial_that_the_verdict_needs_is_never_cut_off(new_run, timed):
    summary = timed(*new_run(trials=2, time_budget=60), lambda spec, now: 1 if spec.stage == "screen" else 40)
    assert summary.seconds > 60 and summary.gain and summary.seeds == 2


@pytest.mark.parametrize("slots", [1, 2])
def test_a_load_that_comes_halfway_does_not_break_the_budget(new_run, timed, slots):
    run = new_run(trials=100, time_budget=200, race=False)
    summary = timed(*run, lambda spec, now: usual(spec, now) * (1.6 if now > 100 else 1), slots)
    assert summary.gain and summary.seconds <= 200


@pytest.mark.parametrize(("budget", "slots", "is_used"), [(170, 1, False), (330, 1, True), (95, 16, False)])
def test_unlabelled_texts_are_tried_only_with_time_to_confirm_them(
    new_run, timed, inbox, budget, slots, is_used
):
    def with_teachers(spec, now):
        return usual(spec, now) * (4.2 if spec.method.unlabeled and spec.stage != "screen" else 1)

    options = {"unlabeled": inbox, "teacher": "none", "recipe": {"steps": 40}, "race": True}
    summary = timed(*new_run(trials=3, time_budget=budget, **options), with_teachers, slots)
    assert summary.seconds <= budget
    assert ("unlabeled" in summary.sources) == is_used


def test_teachers_read_nothing_where_no_student_could_be_trained(tickets_folder, small_model, inbox, machine):
    machine(operations_a_second=1e9)
    options = {"model": small_model, "n": 60, "unlabeled": inbox, "teacher": "none"}
    assert planned(tickets_folder, time_budget="1d", **options)[0].teachers
    plan = planned(tickets_folder, time_budget=200, **options)[0]
    assert not plan.teachers and any("too short to learn" in note for note in plan.notes)


def test_the_load_and_the_time_already_spent_count_against_a_budget(tickets_folder, small_model, machine):
    plan, splits = planned(tickets_folder, model=small_model, n=60, time_budget=60)
    asked = plan, evaluation_of(splits, plan.metric), find_checkpoint(plan.model)
    check_budget(*asked, spent=0)
    with pytest.raises(ConfigError, match="can't cover"):
        check_budget(*asked, spent=50)
    machine(crowding=4)
    with pytest.raises(ConfigError, match="can't cover"):
        check_budget(*asked, spent=0)


@pytest.mark.parametrize("options", [{"n": 60}, {"folds": 3}, {"n": 60, "space": "soft-autoaugment"}])
def test_the_first_count_of_trials_is_near_the_last(tickets, small_model, options):
    folder, inputs = prepare(tickets(200), small_model, trials=8, searcher="random", **options)
    drive(folder, inputs, TRIAL, stop_after=1)
    first = folder.read(Progress).total
    drive(folder, inputs, TRIAL)
    last = folder.read(Progress)
    assert last.done == last.total == len(folder.trials())
    assert abs(first - last.total) <= 4


def test_lifting_a_budget_credits_no_policy_with_a_better_recipe(new_run, monkeypatch):
    folder, inputs = new_run(time_budget=600, trial_type="soft-eda")
    plan = folder.read(Plan)

    def skill(spec):
        if spec.stage == "screen":
            return 0.95 if spec.number == 9 else 0.6
        return 0.95 if spec.recipe == plan.recipes[1] else 0.5

    with monkeypatch.context() as hurried:
        hurried.setattr(session, "must_skip", lambda spec, *_: spec.optional)
        drive(folder, inputs, guessing(skill))
    folder.write(_extended(folder, plan, 12))
    summary = drive(folder, inputs, guessing(skill))
    assert summary.trials.finished + summary.trials.pruned == 12
    assert {trial.spec.recipe for trial in folder.trials() if trial.spec.final} == {plan.recipes[0]}
    assert not any("time budget" in note for note in summary.notes)
