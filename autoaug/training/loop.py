"""The one training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.methods import Method
from autoaug.policy.policy import Policy
from autoaug.training.classifier import Classifier
from autoaug.training.encoder import Encoder
from autoaug.training.feed import Feed
from autoaug.training.logistic import fit_head
from autoaug.training.methods import objective_for
from autoaug.training.objectives import Objective
from autoaug.training.optimizer import Optimizer
from autoaug.training.thresholds import ThresholdedHead

Judge = Callable[[Classifier], float]


@dataclass(frozen=True)
class Trained:
    model: Classifier  # Shares the encoder's weights, so it lasts until that encoder is trained again.
    method: Method
    steps: int  # Those taken, which early stopping can make fewer than planned.
    epoch_steps: int
    rows: AugmentedRows  # Those of the first pass, and all the added ones.


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train(
    encoder: Encoder,
    rows: Rows,
    task: Task,
    policy: Policy,
    recipe: Recipe,
    seed: int,
    judge: Judge | None = None,
    added: AugmentedRows | None = None,
) -> Trained:
    """Train from the pretrained weights. A recipe with patience needs `judge` to score each epoch."""
    policy = policy.fit(rows.texts, rows.pairs)  # Or an objective would generate variants batch by batch.
    accelerators = [] if encoder.device.type == "cpu" else [0]

    # Dropout draws from torch's global generator, which belongs to the caller.
    with torch.random.fork_rng(accelerators, device_type=encoder.device.type if accelerators else "cuda"):
        torch.manual_seed(seed)
        encoder.reset(recipe.train_embeddings, recipe.frozen_layers)
        encoder.untrained = True
        model = Classifier(encoder, task.fitted(rows.labels), recipe)
        objective = objective_for(policy, model, seed)
        feed = Feed(rows, policy, model, seed, added)
        best = _BestEpoch(model, judge) if judge and recipe.patience else None
        thresholded = _choose_thresholds(model, feed) if recipe.head == "logistic" else None
        if recipe.head == "logistic" and feed.steps and recipe.loss == "both":
            # A head that is right from the first step keeps what the encoder knew.
            # Without the all-pairs term, it would leave the encoder too little to learn from.
            _fit_logistic_head(model, feed)
        steps = _descend(model, objective, feed, best) if feed.steps else 0
        if thresholded:
            _fit_thresholded_head(model, feed, thresholded)
        elif recipe.head == "logistic":
            _fit_logistic_head(model, feed)
        return Trained(model.eval(), objective.learned(), steps, feed.epoch_steps, feed.first_pass)


class _BestEpoch:
    """Early stopping, which keeps the weights of the best epoch."""

    def __init__(self, model: Classifier, judge: Judge) -> None:
        self._model = model
        self._judge = judge
        self._score = -float("inf")
        self._weights: dict[str, torch.Tensor] = {}
        self.epochs_since = 0

    def observe(self) -> None:
        self.epochs_since += 1
        if (score := self._judge(self._model)) > self._score:
            self._score, self.epochs_since = score, 0
            self._weights = {
                name: value.detach().clone()
                for name, value in self._model.named_parameters()
                if value.requires_grad
            }

    def restore(self) -> None:
        self._model.load_state_dict(self._weights, strict=False)


def _descend(model: Classifier, objective: Objective, feed: Feed, best: _BestEpoch | None) -> int:
    """Returns the number of steps taken."""
    recipe, encoder = model.recipe, model.encoder
    body = [value for value in model.network.parameters() if value.requires_grad]
    heads = [*model.head.parameters(), *objective.parameters()]
    rates = recipe.learning_rate, recipe.head_rate or recipe.learning_rate
    optimizer = Optimizer([body, heads], recipe.weight_decay, recipe.clip, encoder.kernels.rounded)
    unedited = [feed.texts(rows) for origin, rows in feed.by_origin().items() if origin != "copy"]
    done = 0
    with encoder.learning(), model.rereading([] if recipe.dropout else unedited):
        for step, batch in zip(range(feed.steps), feed, strict=False):
            if model.training != recipe.dropout:
                model.train(recipe.dropout)
            objective.loss(model, batch, step / feed.steps).backward()
            optimizer.step([rate * _rate_factor(recipe, step, feed.steps) for rate in rates])
            done = step + 1
            objective.after_step(model, batch, done / feed.steps)
            if best and recipe.patience and (done % feed.epoch_steps == 0 or done == feed.steps):
                best.observe()
                if best.epochs_since >= recipe.patience:
                    break
    if best:
        best.restore()
    return done


def _rate_factor(recipe: Recipe, step: int, steps: int) -> float:
    warmup = recipe.warmup * steps
    if step + 1 < warmup:
        return (step + 1) / warmup
    return 1.0 if recipe.schedule == "constant" else min(1.0, (steps - step) / max(steps - warmup, 1))


def _head_rows(model: Classifier, feed: Feed) -> tuple[AugmentedRows, torch.Tensor]:
    """The rows that a head is fitted to, and their features."""
    # Copies have done their work on the encoder. Only a frozen one leaves it to the head.
    sets = [each for origin, each in feed.by_origin().items() if origin != "copy" or not feed.steps]
    # Origin by origin, since other trials will ask for the same sets.
    features = torch.cat([model.features(*feed.texts(each)) for each in sets])
    return feed.first_pass.take(index for each in sets for index in each), features


def _choose_thresholds(model: Classifier, feed: Feed) -> ThresholdedHead | None:
    if not model.task.has_threshold:
        return None
    (rows, features), groups = _head_rows(model, feed), feed.rows.group_ids
    return ThresholdedHead.chosen(
        model.task, rows, features.cpu().numpy(), groups, model.recipe.balances_head, bool(feed.steps)
    )


@torch.no_grad()
def _fit_thresholded_head(model: Classifier, feed: Feed, head: ThresholdedHead) -> None:
    rows, features = _head_rows(model, feed)
    for parameter, values in zip(
        model.head.parameters(), head.fitted(rows, features.cpu().numpy()), strict=True
    ):
        parameter.copy_(torch.from_numpy(values.T))


def _fit_logistic_head(model: Classifier, feed: Feed) -> None:
    rows, features = _head_rows(model, feed)
    weights = rows.head_weights(model.task.one_class_a_row and model.recipe.balances_head)
    fit_head(
        model.head, model.task, features, features.new_tensor(rows.targets), features.new_tensor(weights)
    )
