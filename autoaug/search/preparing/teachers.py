"""The frozen encoders that help to label unlabelled texts, and what they see in them."""

from collections.abc import Iterable

from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task
from autoaug.data.tasks.base import Values
from autoaug.policy.methods import ClassNames, Method, SoftEda
from autoaug.policy.sources.class_names import name_rows
from autoaug.runs.plan import Plan
from autoaug.training.checkpoints import Checkpoint, find_checkpoint
from autoaug.training.pool import Pool, side_by_side, texts_with_pairs


def make_pool(plan: Plan, splits: Splits, methods: Iterable[Method]) -> Pool | None:
    """With the features of every text that could teach under one of these methods. No label is read."""
    if not (plan.teachers and (pool := splits.unlabeled)):
        return None
    sets = filter(None, (pool, splits.train, splits.extra))
    texts = [text for each in sets for text in texts_with_pairs(each.texts, each.pairs)]
    if pool.pairs is None:
        settings = [each.class_names for each in methods if isinstance(each, SoftEda) and each.class_names]
        for templates in dict.fromkeys(each.templates for each in (ClassNames(), *settings)):
            every = ClassNames(templates=templates).model_copy(update={"weight": len(templates)})
            texts += [(text, None) for text, _ in name_rows(every, plan.classes, plan.editing.descriptions)]
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    rows = Rows([text for text, _ in places], [""] * len(places), pool.pairs and [str(p) for _, p in places])
    reading = Recipe(steps=0, head="logistic", pooling="unit-own", max_length=plan.recipes[0].max_length)
    features = [
        frozen_features(find_checkpoint(name), rows, splits.task, reading, plan.options.device)
        for name in plan.teachers
    ]
    return Pool(pool, places, side_by_side(features))


def frozen_features(
    checkpoint: Checkpoint, rows: Rows, task: Task, reading: Recipe, device: str | None = None
) -> Values:
    import torch

    from autoaug.training.classifier import Classifier
    from autoaug.training.encoder import load_encoder

    load_encoder.cache_clear()  # An encoder that this process has trained keeps those weights.
    with torch.random.fork_rng(devices=[]):
        model = Classifier(load_encoder(checkpoint.folder, device), task, reading)
    features = model.features(rows.texts, rows.pairs).cpu().numpy()
    load_encoder.cache_clear()  # This process plans trials, and may train none.
    return features
