"""The recipes that the control chooses among, and the metric that suits the data."""

import math

import numpy as np

from autoaug.config.options import Metric, SearchOptions
from autoaug.config.recipe import Recipe, SelfTraining
from autoaug.data.rows import Rows, Splits
from autoaug.errors import ConfigError
from autoaug.training.checkpoints import Checkpoint
from autoaug.training.metrics import METRICS, skewed

_BATCH_SIZE = 16
_TRAINED_LAYERS = 6
_FEW_ROWS_A_CLASS = 4
_LONG_TEXT_TOKENS = 64
_FOLD_WORK = 1.5e10  # Steps times tokens a row times parameters: 50 steps of MiniLM on 27 tokens.
_TRIAL_WORK = 2.5e10  # Three folds of 100 rows of 16 tokens.
_CHARACTERS_A_TOKEN = 4.5


def check_metrics(metrics: tuple[Metric, ...], splits: Splits) -> None:
    fitting = METRICS[splits.task]
    for metric in metrics:
        if metric not in fitting:
            raise ConfigError(f"{metric} does not score {splits.task}. Choose from: {', '.join(fitting)}.")


def choose_metric(options: SearchOptions, splits: Splits) -> Metric:
    if options.metric:
        return options.metric
    if splits.task == "regression":
        return "spearman"
    if options.imbalance and options.imbalance > 1:
        return "balanced-accuracy"
    return "macro-f1" if skewed((splits.validation or splits.train).labels) else "accuracy"


def steps_for(rows: int) -> int:
    """Ten passes over 100 rows, and fewer over more, down to one."""
    return max(30, round(6 * math.sqrt(rows)), math.ceil(rows / _BATCH_SIZE))


def layers_to_freeze(layers: int, trained: int = _TRAINED_LAYERS) -> int:
    return max(layers - trained, 0)


def mean_tokens(rows: Rows, max_length: int) -> float:
    """A guess that needs no tokenizer."""
    lengths = np.array([len(text) for text in rows.texts]) + [len(text) for text in rows.pairs or [""]]
    return float(np.minimum(lengths / _CHARACTERS_A_TOKEN + 2, max_length).mean())


def fold_steps(splits: Splits, checkpoint: Checkpoint) -> int | None:
    """A fold trains on fewer rows. Costly steps are halved at most: cutting the texts would lose more."""
    if not splits.folds:
        return None
    steps = steps_for(round(len(splits.train) * (1 - 1 / len(splits.folds))))
    return round(min(steps, max(steps / 2, _FOLD_WORK / _step_work(splits, checkpoint))))


def affordable_share(splits: Splits, checkpoint: Checkpoint) -> float:
    """Of the usual number of trials, with the control's recipes."""
    steps = len(splits.folds) * (fold_steps(splits, checkpoint) or 0) or steps_for(len(splits.train))
    return min(1.0, _TRIAL_WORK / (steps * _step_work(splits, checkpoint)))


def too_long_for_dnd(splits: Splits, affordable: float) -> bool:
    """Its steps cost twice as much, which matters once long texts have cut the trials to the fewest."""
    return affordable < 1 / 3 and mean_tokens(splits.train, 128) > _LONG_TEXT_TOKENS


def _step_work(splits: Splits, checkpoint: Checkpoint) -> float:
    return mean_tokens(splits.train, 128) * checkpoint.layer_parameters


def candidate_recipes(
    options: SearchOptions, splits: Splits, metric: Metric, checkpoint: Checkpoint
) -> tuple[Recipe, ...]:
    """The likeliest first, since a time budget cuts from the end."""
    sampling = "shuffled" if metric in ("accuracy", "pearson", "spearman") else "balanced"
    tiny_classes = len(splits.train) < _FEW_ROWS_A_CLASS * len(splits.classes)
    common = {
        "head": "logistic",
        # A class's name is a short text, whose mean is up to three times as long as a long text's.
        "pooling": "unit-mean" if splits.classes else "mean",
        # Holding a row out halves so small a class, and an unweighted head would then shun that very class.
        "balanced_head": tiny_classes,
        "dropout": False,
        "sampling": "long-tail" if options.imbalance and splits.classes else sampling,
    }
    tuning = common | {
        "steps": steps_for(len(splits.train)),
        "fold_steps": fold_steps(splits, checkpoint),
        "batch_size": _BATCH_SIZE,
        "head_rate": 2e-3,
    }
    deep = tuning | {"learning_rate": 1e-4, "frozen_layers": layers_to_freeze(checkpoint.layers)}
    shallow = tuning | {"learning_rate": 3e-4, "frozen_layers": layers_to_freeze(checkpoint.layers, 3)}
    # A head that starts at zero learns too slowly on features of unit length.
    task = {"loss": "task", "pooling": "mean"}
    if splits.task == "regression":
        recipes = [deep | task, shallow | task]
    else:
        both = {"loss": "both"}
        # A batch seldom holds two rows of a tiny class, so all-pairs alone could only push rows apart.
        pairs = [] if tiny_classes else [deep | {"loss": "all-pairs"}]
        recipes = [deep | both, shallow | both, *pairs, deep | task]
    recipes.insert(2, common | {"steps": 0, "balanced_head": bool(splits.classes)})
    return tuple(map(Recipe.model_validate, recipes))


def with_self_training(recipes: tuple[Recipe, ...]) -> tuple[Recipe, ...]:
    """The likeliest few again with it, after the first. A recipe that asks for it is left alone."""
    if recipes[0].self_training:
        return recipes
    again = (each.model_copy(update={"self_training": SelfTraining()}) for each in recipes[:3])
    return recipes[0], *again, *recipes[1:]


def check_recipe(recipe: Recipe, splits: Splits, layers: int) -> None:
    if recipe.loss == "all-pairs" and recipe.steps != 0 and recipe.frozen_layers >= layers > 0:
        raise ConfigError(f"The recipe freezes all {layers} layers, which leaves all-pairs nothing to train.")
    if splits.task == "regression" and (recipe.loss != "task" or recipe.sampling != "shuffled"):
        raise ConfigError(
            "This recipe needs classes. For regression set `loss: task` and `sampling: shuffled`."
        )
    if recipe.self_training and not splits.unlabeled:
        raise ConfigError(
            "This recipe self-trains, which needs texts without labels. Give them with --unlabeled FILE, "
            "or give a --recipe without `self_training`."
        )
    if splits.folds and (recipe.patience or recipe.copies_add_steps):
        raise ConfigError(
            "A recipe with `patience` or `equal_steps: false` needs validation rows, and this data is "
            "cross-validated. Give --validation or a smaller --n, or take those lines out of the recipe."
        )
