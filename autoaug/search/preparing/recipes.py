"""The recipes that the control chooses among, and the metric that suits the data."""

import math

from autoaug import defaults
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.tasks import Metric
from autoaug.errors import ConfigError
from autoaug.runs.evaluation import Evaluation
from autoaug.search.planning.cost import work_of_a_row
from autoaug.training.checkpoints import Checkpoint


def check_metrics(metrics: tuple[Metric, ...], splits: Splits) -> None:
    task = splits.task
    for metric in metrics:
        if metric not in task.metrics:
            raise ConfigError(f"{metric} does not score {task.name}. Choose from: {', '.join(task.metrics)}.")


def choose_metric(options: SearchOptions, splits: Splits) -> Metric:
    labels = (splits.validation or splits.train).labels
    return options.metric or splits.task.default_metric(labels, long_tailed=(options.imbalance or 1) > 1)


def steps_for(rows: int) -> int:
    """Ten passes over 100 rows, and fewer over more, down to one."""
    by_root = round(defaults.STEPS_A_ROOT_ROW * math.sqrt(rows))
    return max(defaults.FEWEST_STEPS, by_root, math.ceil(rows / defaults.BATCH_SIZE))


def layers_to_freeze(layers: int, trained: int = defaults.TRAINED_LAYERS) -> int:
    return max(layers - trained, 0)


def recipes_to_try(
    options: SearchOptions, evaluation: Evaluation, checkpoint: Checkpoint, may_freeze: bool
) -> tuple[Recipe, ...]:
    """The likeliest first. Without `may_freeze`, a frozen encoder is not among them."""
    recipes = [options.recipe] if isinstance(options.recipe, Recipe) else None
    recipes = recipes or [
        each for each in _built_in(options, evaluation, checkpoint) if may_freeze or each.steps
    ]
    overrides = options.model_dump(include={"max_length", "sampling"}, exclude_none=True)
    recipes = [each.model_copy(update=overrides) for each in recipes]
    _check(recipes[0], evaluation, checkpoint.layers)
    return tuple(recipes)


def _built_in(options: SearchOptions, evaluation: Evaluation, checkpoint: Checkpoint) -> list[Recipe]:
    splits, task = evaluation.splits, evaluation.task
    evenly = task.weighs_classes_equally(evaluation.metric)
    sampling = "balanced" if task.one_class_a_row and evenly else "shuffled"
    tiny_classes = len(splits.train) < defaults.FEW_ROWS_A_CLASS * len(task.classes)
    common = {
        "head": "logistic",
        "pooling": "unit-own" if task.unit_features else "own",
        # Holding a row out halves so small a class, and an unweighted head would then shun that very class.
        "balanced_head": tiny_classes if task.one_class_a_row else evenly,
        "dropout": False,
        "sampling": "long-tail" if options.imbalance and task.one_class_a_row else sampling,
    }
    tuning = common | {
        "steps": steps_for(len(splits.train)),
        "fold_steps": _fold_steps(evaluation, checkpoint),
        "batch_size": defaults.BATCH_SIZE,
        "head_rate": defaults.HEAD_RATE,
    }
    deep = tuning | {
        "learning_rate": defaults.LEARNING_RATE,
        "frozen_layers": layers_to_freeze(checkpoint.layers),
    }
    shallow = tuning | {
        "learning_rate": defaults.SHALLOW_RATE,
        "frozen_layers": layers_to_freeze(checkpoint.layers, defaults.SHALLOW_LAYERS),
    }
    likeliest, *others = (
        # A head that starts at zero learns too slowly on features of unit length.
        {"loss": loss} | ({"pooling": "own"} if loss == "task" else {})
        for loss in task.losses
        # A batch seldom holds two rows of a tiny class, so all-pairs alone could only push rows apart.
        if not (tiny_classes and loss == "all-pairs")
    )
    frozen = common | {"steps": 0, "balanced_head": task.one_class_a_row or evenly}
    recipes = [deep | likeliest, shallow | likeliest, frozen, *(deep | each for each in others)]
    return list(map(Recipe.model_validate, recipes))


def _fold_steps(evaluation: Evaluation, checkpoint: Checkpoint) -> int | None:
    """A fold trains on fewer rows. Costly steps are halved at most: cutting the texts would lose more."""
    train, fits = evaluation.splits.train, evaluation.fits()
    if (rows := round(sum(len(fit.trained) for fit in fits) / len(fits))) == len(train):
        return None
    steps = steps_for(rows)
    return round(min(steps, max(steps / 2, defaults.FOLD_WORK / work_of_a_row(train, checkpoint))))


def _check(recipe: Recipe, evaluation: Evaluation, layers: int) -> None:
    splits = evaluation.splits
    if recipe.loss == "all-pairs" and recipe.steps != 0 and recipe.frozen_layers >= layers > 0:
        raise ConfigError(f"The recipe freezes all {layers} layers, which leaves all-pairs nothing to train.")
    needs = splits.task.recipe_needs
    if any(getattr(recipe, name) != value for name, value in needs.items()):
        settings = " and ".join(f"`{name}: {value}`" for name, value in needs.items())
        raise ConfigError(f"This recipe needs classes. For {splits.task.name} set {settings}.")
    if recipe.self_training and not splits.unlabeled:
        raise ConfigError(
            "This recipe self-trains, which needs texts without labels. Give them with --unlabeled FILE, "
            "or give a --recipe without `self_training`."
        )
    evaluation.recipe_of_a_fit(recipe)
