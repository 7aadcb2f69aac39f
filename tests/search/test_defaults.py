"""What a search does when it is told nothing."""

from dataclasses import replace

import pytest

import autoaug
from autoaug.api.setups import search_options
from autoaug.config.space import load_space
from autoaug.data.loading import load_splits
from autoaug.policy.methods import NoAugmentation, needs_lexicon
from autoaug.policy.policy import Policy
from autoaug.runs.standings import Standings
from autoaug.runs.trials import Outcome, Trial, TrialSpec
from autoaug.search import preparing
from autoaug.training.checkpoints import find_checkpoint


@pytest.fixture
def plan(small_model, tickets):
    like_minilm = replace(find_checkpoint(str(small_model)), layers=6, layer_parameters=10_700_000)

    def make(repeats=1, **options):
        texts, labels = tickets(100)
        rows, asked = ([" ".join([text] * repeats) for text in texts], labels), search_options(options)
        splits = load_splits(rows, asked.data, asked.seed)
        return preparing.make_plan(rows, splits, asked, preparing.search_contest(asked), like_minilm)

    return make


def test_costlier_trials_are_fewer_unless_more_was_asked(plan):
    short, middling, long = (plan(repeats).trials for repeats in (1, 2, 20))
    assert 22 == short > middling > long == 7
    assert plan(20, trials=30).trials == 30
    assert [len(each.spaces) for each in (plan(2), plan(20), plan(20, trials=30))] == [2, 1, 2]
    assert "DND is left out" in plan(20).notes[-1]
    assert plan(20, space="soft-autoaugment").trials == 20


@pytest.mark.parametrize(("lead", "chosen"), [(0.01, 0), (0.03, 3)])
def test_another_recipe_must_lead_the_first_by_more_than_noise(plan, lead, chosen):
    planned, trials = plan(), []
    sizes = {"steps": 1, "epoch_steps": 1, "truncated": 0, "max_length": 128, "seconds": 1}
    for number, recipe in enumerate(planned.recipes):
        fields = {"key": str(number), "contender": "", "method": NoAugmentation(), "seed": 0}
        spec = TrialSpec(stage="control", number=number, recipe=recipe, **fields)
        outcome = Outcome(score=0.8 + lead * (number == 3), validation=(), unseen=(), **sizes)
        trials.append(Trial(spec=spec, outcome=outcome, elapsed=0))
    standings = Standings(planned, trials)
    assert standings.recipe == standings.tuned.spec.recipe == planned.recipes[chosen]


def test_with_two_rows_a_class_no_recipe_has_a_balanced_head_to_itself(small_model, tickets):
    texts, asked = tickets(60)[0], search_options({"model": small_model})

    def balanced(classes):
        rows = texts, [f"team {row % classes}" for row in range(len(texts))]
        splits, contest = load_splits(rows, asked.data, asked.seed), preparing.search_contest(asked)
        return [
            each.balanced_head
            for each in preparing.plan_with_encoder(rows, splits, asked, contest)[0].recipes
        ]

    assert balanced(30) == [True] * 4
    assert balanced(3) == [False, False, True, False, False]


def test_the_first_trial_is_the_built_in_default_and_the_second_needs_no_synonyms(tickets):
    space, builtin = load_space("default"), autoaug.load_policy("builtin:default")
    first, second = (space.at(space.defaults | start) for start in space.start[:2])
    tried = Policy(builtin.record.model_copy(update={"method": first}), builtin.lexicon)
    assert tried.augment(*tickets(60)) == builtin.augment(*tickets(60))
    assert not needs_lexicon(second)
