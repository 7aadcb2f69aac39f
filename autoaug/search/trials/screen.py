"""A cheap look at a policy: a ridge head on the frozen encoder's features of the policy's rows."""

from collections.abc import Iterator

import numpy as np
import torch

from autoaug.config.recipe import Recipe
from autoaug.data.tasks import Task
from autoaug.data.tasks.base import Values
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.methods import ClassNames, Method, SoftEda, sources_of
from autoaug.runs.evaluation import Fit
from autoaug.runs.trials import TrialSpec
from autoaug.search.trials.inputs import Inputs
from autoaug.training.added import extra_rows, pseudo_labelled
from autoaug.training.classifier import Classifier
from autoaug.training.committee import Committee, Opinion
from autoaug.training.pool import texts_with_pairs
from autoaug.training.ridge import Ridge
from autoaug.training.thresholds import ThresholdedHead


def screen(inputs: Inputs, spec: TrialSpec) -> Iterator[tuple[Fit, Task, torch.Tensor]]:
    """For each fit, the logits of the rows that it scores. A copy leaves a fold with its original."""
    splits, train = inputs.splits, inputs.splits.train
    encoder, task = inputs.encoder(), splits.task.fitted(train.labels)
    encoder.reset()
    reading = spec.recipe.model_dump(include={"pooling", "max_length", "precision"})
    model = Classifier(encoder, task, Recipe(steps=0, head="logistic", **reading))
    known = inputs.frozen_features
    sets = {"train": train, "scored": inputs.evaluation.rows, "extra": splits.extra, "pool": splits.unlabeled}
    for name, each in sets.items():
        if each and name not in known:
            known[name] = model.features(each.texts, each.pairs).cpu().numpy()
    features_of = {
        text: features
        for name, each in sets.items()
        if each
        for text, features in zip(texts_with_pairs(each.texts, each.pairs), known[name], strict=True)
    }

    policy = inputs.policy(spec.method)
    own = policy.augment(train.texts, train.labels, pairs=train.pairs, seed=spec.seed, classes=task)
    if made := own.take(row for row, origin in enumerate(own.origins) if origin != "original"):
        features = model.features(made.texts, train.pairs and made.pairs).cpu().numpy()
        features_of = dict(zip(texts_with_pairs(made.texts, made.pairs), features, strict=True)) | features_of
    for fit in inputs.evaluation.fits():
        taught = {None, *fit.trained}
        rows = own.take(row for row, source in enumerate(own.source) if source in taught)
        rows += extra_rows(policy, inputs.extra_rows(fit.trained), task, len(fit.trained))
        if spec.method.unlabeled and inputs.pool:
            rows += pseudo_labelled(policy, _opinion(inputs, fit, task, spec.method), task, len(fit.trained))
        features = np.array([features_of[text] for text in texts_with_pairs(rows.texts, rows.pairs)])
        logits = _fitted(
            task, rows, features, train.group_ids, spec.recipe, known["scored"][list(fit.scored)]
        )
        yield fit, task, torch.from_numpy(logits)


def _fitted(
    task: Task, rows: AugmentedRows, features: Values, groups: list[int], recipe: Recipe, others: Values
) -> Values:
    if task.has_threshold:
        head = ThresholdedHead.chosen(task, rows, features, groups, recipe.balances_head)
        slopes, bias = head.fitted(rows, features)
        return others @ slopes + bias
    weights = np.array(rows.head_weights(task.one_class_a_row and recipe.balances_head))
    return Ridge(features, weights).predictions(task.head_targets(torch.tensor(rows.targets)).numpy(), others)


def _opinion(inputs: Inputs, fit: Fit, task: Task, method: Method) -> Opinion:
    """The frozen teachers', which the screens share. They learn class names only if the policy does."""
    key = fit.fold, "class-names" in sources_of(method)
    if key not in inputs.opinions:
        assert inputs.pool
        rows = inputs.splits.train.take(fit.trained)
        policy = inputs.policy(SoftEda(class_names=ClassNames() if key[1] else None))
        teaching = policy.augment(rows.texts, rows.labels, pairs=rows.pairs, classes=task)
        inputs.opinions[key] = Committee(inputs.pool, task, teaching).opinion()
    return inputs.opinions[key]
