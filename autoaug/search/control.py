"""The recipes that the control chooses among, and the metric that suits the data."""

import math

from autoaug.config.options import Metric, SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.data.rows import Splits
from autoaug.errors import ConfigError
from autoaug.training.metrics import SCORERS, skewed

_BATCH_SIZE = 16


def check_metrics(metrics: tuple[Metric, ...], splits: Splits) -> None:
    fitting = SCORERS[splits.task]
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


def layers_to_freeze(layers: int) -> int:
    """On a few hundred rows the upper half learns as well as the whole, in two thirds of the time."""
    return layers // 2 if layers > 2 else 0


def candidate_recipes(
    options: SearchOptions, splits: Splits, metric: Metric, layers: int
) -> tuple[Recipe, ...]:
    """The likeliest first, since a time budget cuts from the end."""
    sampling = "shuffled" if metric in ("accuracy", "pearson", "spearman") else "balanced"
    common = {
        "steps": steps_for(len(splits.train)),
        "frozen_layers": layers_to_freeze(layers),
        "batch_size": _BATCH_SIZE,
        "head_rate": 2e-3,
        "head": "logistic",
        "dropout": False,
        "sampling": "long-tail" if options.imbalance and splits.classes else sampling,
    }
    if splits.task == "regression":
        choices = [("task", 2e-4), ("task", 7e-5)]
    else:
        choices = [("both", 3e-4), ("all-pairs", 2e-4), ("both", 1e-4), ("task", 2e-4)]
    return tuple(
        Recipe.model_validate(common | {"loss": loss, "learning_rate": rate}) for loss, rate in choices
    )


def check_recipe(recipe: Recipe, splits: Splits, layers: int) -> None:
    if recipe.loss == "all-pairs" and recipe.steps != 0 and recipe.frozen_layers >= layers > 0:
        raise ConfigError(f"The recipe freezes all {layers} layers, which leaves all-pairs nothing to train.")
    if splits.task == "regression" and (recipe.loss != "task" or recipe.sampling != "shuffled"):
        raise ConfigError(
            "This recipe needs classes. For regression set `loss: task` and `sampling: shuffled`."
        )
    if splits.folds and (recipe.patience or recipe.copies_add_steps):
        raise ConfigError(
            "A recipe with `patience` or `equal_steps: false` needs validation rows, and this data is "
            "cross-validated. Give --validation or a smaller --n, or take those lines out of the recipe."
        )
