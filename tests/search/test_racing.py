"""Which trials a raced search spends its time on."""

from collections import Counter

import numpy as np
import pytest

from autoaug.policy.methods import ClassNames, NoAugmentation, SoftEda, sources_of
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress
from autoaug.runs.trials import TrialSpec
from autoaug.search.trials.trial import run_trial
from tests.search.simulation import drive, guessing, prepare


def first_recipe_is_best(folder, skill):
    first = folder.read(Plan).recipes[0]
    return guessing(lambda spec: skill(spec) if spec.recipe == first else 0.1)


def stages(folder):
    return Counter(trial.spec.stage for trial in folder.trials())


def test_a_default_search_trains_few_policies_and_few_seeds(tickets, small_model):
    folder, inputs = prepare(tickets(700), small_model, n=60, searcher="random")
    skill = first_recipe_is_best(folder, lambda spec: 0.4 + 0.27 * len(sources_of(spec.method)))
    summary = drive(folder, inputs, skill)
    assert summary.trials.model_dump() == {"finished": 2, "pruned": 19, "failed": 0}
    assert stages(folder) == {"control": 3, "screen": 20, "policy": 3, "confirm": 6}
    seeds = {name: arm.seeds for name, arm in summary.arms.items()}
    assert seeds == {"searched": 2, "no-augmentation": 2, "eda": 1, "dnd": 1}
    assert all(arm.validation and arm.held_back for arm in summary.arms.values())


def test_a_close_verdict_gets_a_third_seed_and_asking_gives_every_arm_its_seeds(tickets, small_model):
    def seeds(**options):
        folder, inputs = prepare(tickets(700), small_model, n=60, trials=3, **options)
        lucky = folder.read(Plan).seeds[0]
        skill = guessing(
            lambda spec: 0.6 + (spec.method.kind != "none") * (0.3 if spec.seed == lucky else 0.05)
        )
        return [arm.seeds for arm in drive(folder, inputs, skill).arms.values()]

    assert seeds() == [3, 3, 1, 1]
    assert seeds(confirmation_seeds=4) == [4, 4, 4, 4]


def test_the_papers_space_trains_every_policy_in_full(tickets, small_model):
    folder, inputs = prepare(tickets(300), small_model, n=60, space="soft-autoaugment", trials=6)
    assert drive(folder, inputs, guessing(lambda spec: 0.7)).trials.finished == 6
    assert "screen" not in stages(folder)


def test_a_rival_recipe_that_loses_on_one_fold_goes_no_further(tickets, small_model):
    folder, inputs = prepare(tickets(99), small_model, trials=2)
    drive(folder, inputs, first_recipe_is_best(folder, lambda spec: 0.8))
    controls = {trial.spec.key for trial in folder.trials() if trial.spec.stage == "control"}
    assert controls == {"control-1", "control-2-fold-1", "control-3"}


def test_a_fold_is_not_scored_by_the_policy_that_it_favoured(tickets, small_model):
    """One policy is perfect on the first fold and useless elsewhere. That fold must not get the credit."""
    folder, inputs = prepare(tickets(99), small_model, trials=3, trial_type="soft-eda")
    evaluation, space = inputs.evaluation, folder.read(Plan).spaces[0]
    second = space.at(space.start[2])

    def trial(inputs, spec):
        result = guessing(lambda spec: 0.0)(inputs, spec)
        rows = np.array(evaluation.scored_rows(spec.fold))
        right = np.isin(rows, evaluation.scored_rows(0)) & ((spec.fold_methods or [spec.method])[0] == second)
        predicted = np.where(right, evaluation.true[rows], result["validation"])
        return result | {"validation": predicted.tolist(), "score": right.mean()}

    summary = drive(folder, inputs, trial)
    (trained,) = (each.spec for each in folder.trials() if each.spec.stage == "policy")
    assert trained.contender == "policy-03" and trained.fold_methods[1:] == (second, second)
    assert summary.gain.mean == summary.arms["searched"].validation == 0


def test_progress_gives_the_best_policy_beside_the_chosen_recipe(tickets, small_model):
    folder, inputs = prepare(tickets(700), small_model, n=60, trials=2)
    drive(folder, inputs, guessing(lambda spec: 1.0 if spec.stage in ("control", "screen") else 0.0))
    assert "best policy's accuracy 0.000 (plain training 1.000)" in folder.read(Progress).line("accuracy")


@pytest.mark.parametrize("options", [{"n": 30}, {}])
def test_a_real_screen_sees_what_a_policy_adds_and_repeats_itself(tickets, small_model, options):
    folder, inputs = prepare(tickets(200 if options else 30), small_model, **options)

    def screened(method):
        fields = {"key": "", "contender": "", "recipe": folder.read(Plan).recipes[0], "seed": 0}
        return run_trial(inputs, TrialSpec(stage="screen", method=method, **fields))

    plain = screened(NoAugmentation())
    assert plain.score > 0.5 and len(plain.validation) == len(inputs.evaluation.rows)
    assert screened(SoftEda(class_names=ClassNames())).hedges != plain.hedges
    assert screened(NoAugmentation()).hedges == plain.hedges


def test_a_screen_leaves_out_the_copies_of_the_rows_that_it_scores(tickets, small_model):
    texts, _ = tickets(60)
    labels = np.random.default_rng(0).choice(["0", "1"], len(texts)).tolist()
    folder, inputs = prepare(
        ([f"{text} {index * 7919}" for index, text in enumerate(texts)], labels), small_model
    )
    fields = {"key": "", "contender": "", "recipe": folder.read(Plan).recipes[0], "seed": 0}
    copying = SoftEda(operations={"aeda": {}}, copies=4)
    assert run_trial(inputs, TrialSpec(stage="screen", method=copying, **fields)).score < 0.7
