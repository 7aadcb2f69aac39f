"""What a search does when it is told nothing."""

from dataclasses import replace

import pytest

import autoaug
from autoaug.api.settings import search_options
from autoaug.config.space import load_space
from autoaug.data.loading import load_splits
from autoaug.policy.methods import NoAugmentation, needs_lexicon
from autoaug.policy.policy import Policy
from autoaug.runs.evaluation import evaluation_of
from autoaug.runs.trials import Outcome, Trial, TrialSpec
from autoaug.search.planning.standings import Standings
from autoaug.search.preparing.contest import search_contest
from autoaug.search.preparing.plans import make_plan
from autoaug.training.checkpoints import find_checkpoint
from tests.search.simulation import planned


@pytest.fixture
def plan(small_model, tickets, monkeypatch):
    like_minilm = replace(find_checkpoint(str(small_model)), layers=6, layer_parameters=10_700_000)
    monkeypatch.setattr("autoaug.search.preparing.plans.shortlist", lambda *_: ([like_minilm], []))

    def make(repeats=1, **options):
        texts, labels = tickets(100)
        rows, asked = ([" ".join([text] * repeats) for text in texts], labels), search_options(options)
        splits = load_splits(rows, asked.data, asked.seed)
        return make_plan(rows, splits, asked, search_contest(asked))

    return make


def test_long_texts_keep_their_policies_and_lose_dnd_unless_it_was_asked_for(plan):
    plans = plan(1), plan(20), plan(20, trials=30)
    assert [(each.trials, len(each.spaces)) for each in plans] == [(21, 2), (20, 1), (30, 2)]
    assert "DND is left out" in plan(20).notes[-1]


def test_only_the_default_space_and_recipes_are_raced_unasked(plan):
    assert plan().raced and plan(recipe="trainer", race=True).raced
    others = plan(race=False), plan(space="soft-autoaugment"), plan(recipe="trainer"), plan(trial_type="dnd")
    assert not any(each.raced for each in others)


@pytest.mark.parametrize(("lead", "chosen"), [(0.01, 0), (0.03, 3)])
def test_another_recipe_must_lead_the_first_by_more_than_noise(small_model, tickets, lead, chosen):
    (plan, splits), trials = planned(tickets(100), model=small_model), []
    sizes = {"steps": 1, "epoch_steps": 1, "truncated": 0, "max_length": 128, "seconds": 1}
    for number, recipe in enumerate(plan.recipes):
        fields = {"key": str(number), "contender": "", "method": NoAugmentation(), "seed": 0}
        spec = TrialSpec(stage="control", number=number, recipe=recipe, **fields)
        trials.append(Trial(spec=spec, outcome=Outcome(score=0.8 + lead * (number == 3), **sizes), elapsed=0))
    assert Standings(plan, evaluation_of(splits, plan.metric), trials).recipe == plan.recipes[chosen]


def test_with_two_rows_a_class_no_recipe_has_a_balanced_head_to_itself(small_model, tickets):
    texts = tickets(60)[0]

    def balanced(classes):
        rows = texts, [f"team {row % classes}" for row in range(len(texts))]
        return [each.balanced_head for each in planned(rows, model=small_model)[0].recipes]

    assert balanced(30) == [True] * 4
    assert balanced(3) == [False, False, True, False, False]


def test_the_first_trial_is_the_built_in_default_and_the_second_needs_no_synonyms(tickets):
    space, builtin = load_space("default"), autoaug.load_policy("builtin:default")
    first, second = (space.at(space.defaults | start) for start in space.start[:2])
    tried = Policy(builtin.record.model_copy(update={"method": first}), builtin.lexicon)
    assert tried.augment(*tickets(60)) == builtin.augment(*tickets(60))
    assert not needs_lexicon(second)
