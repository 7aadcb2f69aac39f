"""What a search concludes, on made-up trials whose true quality is known."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import autoaug
from autoaug.api.settings import search_options
from autoaug.data.loading import load_splits
from autoaug.registry.describing import describe
from autoaug.runs.evaluation import evaluation_of
from autoaug.runs.plan import Plan
from autoaug.search.preparing.recipes import recipes_to_try
from autoaug.training.checkpoints import find_checkpoint
from tests.search.simulation import drive, guessing, prepare

PROTOCOLS = {"held-back": {"n": 60}, "cross-validated": {}}


@pytest.fixture
def search(tickets, small_model):
    def run(skill, rows=600, **options):
        return drive(*prepare(tickets(rows), small_model, searcher="random", **options), guessing(skill))

    return run


def by_kind(none, text, dnd):
    return lambda spec: {"none": none, "soft-eda": text, "dnd": dnd}[spec.method.kind]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_real_gain_is_found_and_published(search, protocol):
    summary = search(by_kind(0.6, 0.8, 0.6), trials=4, **PROTOCOLS[protocol])
    assert (summary.verdict, summary.measured_on) == ("helps", protocol)
    assert summary.gain.low < 0.2 < summary.gain.high
    assert autoaug.load_policy("simulated@best").method.kind == "soft-eda"
    assert autoaug.load_policy("simulated").record.version == int(summary.policy.split("@")[1])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_augmentation_wins_where_every_edit_hurts(search, protocol):
    summary = search(by_kind(0.8, 0.6, 0.6), trials=4, **PROTOCOLS[protocol])
    assert (summary.verdict, summary.winner) == ("hurts", "no-augmentation")
    assert summary.arms["searched"].validation == summary.arms["no-augmentation"].validation
    assert autoaug.load_policy("simulated@best").augment(["left as it is"]).texts == ["left as it is"]


def test_dnd_gets_its_own_alias_and_a_word_when_it_leads(search):
    summary = search(by_kind(0.6, 0.7, 0.9), trials=4, n=60)
    assert summary.gain_of == "searched"
    assert any("DND scored higher" in note for note in summary.notes)
    assert autoaug.load_policy("simulated@best").method.kind == "soft-eda"
    assert autoaug.load_policy("simulated@best-dnd").method.kind == "dnd"


def test_the_summary_and_each_record_give_one_gain_and_say_whose_it_is(search):
    summary = search(by_kind(0.7, 0.5, 0.95), trials=4, n=60)
    assert (summary.winner, summary.verdict, summary.gain_of) == (
        "no-augmentation",
        "hurts",
        "best-text-policy",
    )
    assert summary.gain == summary.arms["best-text-policy"].gain
    assert "was not chosen" in summary.sentence
    best, dnd = (autoaug.load_policy(f"simulated@{alias}").record for alias in ("best", "best-dnd"))
    assert (best.provenance.verdict, best.provenance.gain) == (summary.verdict, summary.gain)
    assert "the best policy that augments" in describe(best, "simulated@best")
    assert (dnd.provenance.verdict, dnd.provenance.gain) == ("helps", summary.arms["dnd"].gain)


def test_the_summary_says_where_dnd_lost(search):
    summary = search(by_kind(0.7, 0.8, 0.4), trials=4, n=60)
    assert any("DND lost to plain training" in note for note in summary.notes)
    assert autoaug.load_policy("simulated@best-dnd").method.kind == "dnd"


def on_other_rows(validation, unseen):
    def trial(inputs, spec):
        return guessing(validation)(inputs, spec) | {"unseen": guessing(unseen)(inputs, spec)["unseen"]}

    return trial


def test_a_winner_that_hurts_keeps_its_version_and_figures_but_not_the_alias(tickets, small_model):
    trial = on_other_rows(by_kind(0.6, 0.8, 0.6), by_kind(0.9, 0.5, 0.5))
    summary = drive(*prepare(tickets(600), small_model, n=60, trials=2), trial)
    assert (summary.verdict, summary.gain_of) == ("hurts", "searched")
    assert summary.gain == summary.arms["searched"].gain and summary.gain.mean < -0.3
    assert autoaug.load_policy(summary.published["searched"]).method.kind == "soft-eda"
    for reference in ("simulated", "simulated@best", summary.policy):
        assert autoaug.load_policy(reference).method.kind == "none"
    assert summary.policy in "".join(summary.loading_lines)


def test_a_policy_that_was_not_published_earns_no_claim(tickets, small_model):
    trial = on_other_rows(by_kind(0.8, 0.6, 0.6), by_kind(0.5, 0.9, 0.5))
    summary = drive(*prepare(tickets(600), small_model, n=60, trials=2), trial)
    assert (summary.winner, summary.verdict) == ("no-augmentation", "no-reliable-gain")
    assert summary.gain.low > 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_search_of_dnd_alone_gives_dnds_verdict(search, protocol):
    summary = search(by_kind(0.7, 0.95, 0.45), trials=2, trial_type="dnd", **PROTOCOLS[protocol])
    assert (summary.gain_of, summary.verdict, list(summary.published)) == ("dnd", "hurts", ["dnd"])
    assert summary.arms["searched"] == summary.arms["eda"]


def test_rows_that_chose_a_policy_are_known_again_from_its_run_alone(search, tickets, monkeypatch):
    summary = search(by_kind(0.6, 0.8, 0.6), trials=2, n=60)
    monkeypatch.setattr("autoaug.api.searching.launch", lambda plan, *_: plan)

    def evaluated(**options):
        return autoaug.evaluate_policy("simulated@best", tickets(600), **options)

    assert not evaluated().chose_arms
    assert evaluated(n=60, seed=1).chose_arms
    assert evaluated(shots=5).chose_arms
    shutil.rmtree(summary.folder)
    assert "can't check whether these rows chose it" in evaluated(shots=5).notes[-1]


def test_luck_alone_earns_no_claim_and_the_score_is_not_the_luckiest_trials(tickets, small_model):
    verdicts, reported, luckiest, controls = [], [], [], []
    for seed in range(12):
        folder, inputs = prepare(tickets(99, seed), small_model, searcher="random", seed=seed, trials=15)
        summary = drive(folder, inputs, guessing(lambda spec: 0.5))
        verdicts.append(summary.verdict)
        reported.append(summary.arms["searched"].validation)
        controls.append(summary.arms["no-augmentation"].validation)
        luckiest.append(max(trial.score for trial in folder.trials() if trial.spec.fold is None))
    assert verdicts.count("helps") <= 1
    assert np.mean(controls) == pytest.approx(0.5, abs=0.03)
    assert np.mean(reported) < np.mean(luckiest) - 0.02


def test_test_rows_choose_nothing(tickets_folder, small_model):
    def choices(test_skill):
        honest, misleading = guessing(lambda spec: 0.7), guessing(test_skill)

        def trial(inputs, spec):
            return honest(inputs, spec) | {"unseen": misleading(inputs, spec)["unseen"]}

        summary = drive(*prepare(tickets_folder, small_model, n=60, trials=4), trial)
        return summary.winner, summary.gain_of

    assert (
        choices(by_kind(1.0, 0.0, 0.0)) == choices(by_kind(0.0, 1.0, 0.0)) == choices(by_kind(0.0, 0.0, 1.0))
    )


def test_every_arm_has_the_controls_recipe_and_confirmation_has_fresh_seeds(tickets_folder, small_model):
    folder, inputs = prepare(tickets_folder, small_model, n=60, trials=4)
    best = folder.read(Plan).recipes[1]
    drive(folder, inputs, guessing(lambda spec: 0.9 if spec.recipe == best else 0.5))
    specs = [trial.spec for trial in folder.trials()]
    assert {spec.recipe for spec in specs if spec.stage not in ("control", "screen")} == {best}
    confirming = {spec.seed for spec in specs if spec.stage == "confirm"}
    assert len(confirming) >= 2
    assert confirming.isdisjoint(spec.seed for spec in specs if not spec.final)


def test_a_gain_that_is_only_extra_steps_is_not_called_one(search):
    def longer_is_better(spec):
        return 0.85 if spec.method.kind != "none" or spec.recipe.epoch_steps else 0.6

    summary = search(longer_is_better, n=100, recipe="choi-2024", space="soft-autoaugment", trials=3)
    arms = summary.arms
    assert arms["searched"].held_back > arms["no-augmentation"].held_back + 0.15
    assert arms["no-augmentation-equal-steps"].steps == arms[summary.gain_of].steps
    assert summary.verdict == "no-reliable-gain"


def test_skewed_classes_are_not_scored_by_accuracy(tickets, small_model):
    texts, _ = tickets(100)
    folder, _ = prepare((texts, ["common"] * 90 + ["rare"] * 9 + ["lone"]), small_model)
    plan = folder.read(Plan)
    assert plan.metric == "macro-f1"
    assert {recipe.sampling for recipe in plan.recipes} == {"balanced"}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_equal_scores_are_told_apart_by_how_close_the_calls_were(tickets, small_model, protocol):
    def trial(inputs, spec):
        result = guessing(lambda spec: 1.0)(inputs, spec)
        share = 0.1 if spec.contender == "policy-04" else 0.3
        hedges = [((guess + 1) % 3, share) for guess in result["validation"]]
        return result | {"hedges": hedges, "smooth_score": 1 - share}

    folder, inputs = prepare(tickets(300), small_model, trials=5, **PROTOCOLS[protocol])
    summary = drive(folder, inputs, trial)
    confirmed = {each.spec.contender for each in folder.trials() if each.spec.stage == "confirm"}
    assert "policy-04" in (confirmed or {summary.winner})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_dnd_claims_no_gain_over_a_frozen_control(search, protocol):
    def skill(spec):
        return 1.0 if spec.method.kind == "dnd" else 0.8 if spec.recipe.steps == 0 else 0.4

    summary = search(skill, trials=4, **PROTOCOLS[protocol])
    assert summary.arms["no-augmentation"].steps == summary.arms["eda"].steps == 0
    assert summary.arms["dnd"].steps > 0
    assert summary.arms["dnd"].gain is None
    assert summary.gain.mean < 0.1
    assert autoaug.load_policy("simulated@best-dnd").record.provenance.verdict is None
    assert search(skill, trials=2, trial_type="dnd", **PROTOCOLS[protocol]).verdict == "helps"


def test_long_texts_make_cross_validation_cheaper_and_leave_the_final_training_whole(tickets, small_model):
    texts, labels = tickets(99)
    checkpoint = replace(find_checkpoint(str(small_model)), layer_parameters=10_000_000)

    def recipe_for(repeats):
        asked = search_options({})
        splits = load_splits(([text * repeats for text in texts], labels), asked.data, seed=0)
        return recipes_to_try(asked, evaluation_of(splits, "accuracy"), checkpoint, may_freeze=True)[0]

    short, long = recipe_for(1), recipe_for(20)
    assert short.steps == long.steps > short.on_a_fold.steps >= 2 * long.on_a_fold.steps
