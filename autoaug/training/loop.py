"""The one training loop."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Label, Rows
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.methods import Method
from autoaug.policy.policy import Policy
from autoaug.training.classifier import Classifier
from autoaug.training.encoder import Encoder
from autoaug.training.feed import Feed
from autoaug.training.logistic import fit_head
from autoaug.training.methods import objective_for
from autoaug.training.objectives import Objective
from autoaug.training.self_training import guessed_rows
from autoaug.training.tasks import task_for

Judge = Callable[[Classifier], float]


@dataclass(frozen=True)
class Trained:
    model: Classifier  # Shares the encoder's weights, so it lasts until that encoder is trained again.
    method: Method
    steps: int  # Those taken, which early stopping can make fewer than planned.
    epoch_steps: int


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
    classes: tuple[Label, ...],
    policy: Policy,
    recipe: Recipe,
    seed: int,
    judge: Judge | None = None,
    unlabeled: Rows | None = None,
) -> Trained:
    """Train from the pretrained weights. A recipe with patience needs `judge` to score each epoch."""
    policy = policy.fit(rows.texts, rows.pairs)  # Or an objective would generate variants batch by batch.
    accelerators = [] if encoder.device.type == "cpu" else [0]

    def once(guessed: AugmentedRows | None) -> Trained:
        torch.manual_seed(seed)
        encoder.reset(recipe.train_embeddings, recipe.frozen_layers)
        model = Classifier(encoder, task_for(rows, classes), recipe)
        objective = objective_for(policy, model, seed)
        feed = Feed(rows, policy, model, seed, guessed)
        best = _BestEpoch(model, judge) if judge and recipe.patience else None
        if recipe.head == "logistic" and feed.steps and recipe.loss == "both":
            # A head that is right from the first step keeps what the encoder knew.
            # Without the all-pairs term, it would leave the encoder too little to learn from.
            _fit_logistic_head(model, feed)
        steps = _descend(model, objective, feed, best)
        if recipe.head == "logistic":
            _fit_logistic_head(model, feed)
        return Trained(model.eval(), objective.learned(), steps, feed.epoch_steps)

    # Dropout draws from torch's global generator, which belongs to the caller.
    with torch.random.fork_rng(accelerators, device_type=encoder.device.type if accelerators else "cuda"):
        teacher = once(None)
        if not (recipe.self_training and unlabeled):
            return teacher
        student = once(guessed_rows(teacher.model, rows, unlabeled, recipe.self_training))
        return replace(student, steps=teacher.steps + student.steps)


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
            self._weights = {name: value.clone() for name, value in self._model.state_dict().items()}

    def restore(self) -> None:
        self._model.load_state_dict(self._weights, strict=False)


def _descend(model: Classifier, objective: Objective, feed: Feed, best: _BestEpoch | None) -> int:
    """Returns the number of steps taken."""
    recipe = model.recipe
    body = [value for value in model.network.parameters() if value.requires_grad]
    heads = [*model.head.parameters(), *objective.parameters()]
    rates = recipe.learning_rate, recipe.head_rate or recipe.learning_rate
    optimizer = torch.optim.AdamW(
        [{"params": body}, {"params": heads}], weight_decay=recipe.weight_decay, fused=True
    )
    model.train(recipe.dropout)
    done = 0
    for step, batch in zip(range(feed.steps), feed, strict=False):
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * _rate_factor(recipe, step, feed.steps)
        objective.loss(model, batch, step / feed.steps).backward()
        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(
                body + heads, recipe.clip, foreach=model.encoder.device.type != "mps"
            )
        optimizer.step()
        optimizer.zero_grad()
        done = step + 1
        objective.after_step(model, batch, done / feed.steps)
        if best and recipe.patience and (done % feed.epoch_steps == 0 or done == feed.steps):
            best.observe()
            model.train(recipe.dropout)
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


def _fit_logistic_head(model: Classifier, feed: Feed) -> None:
    rows = feed.first
    # Copies have done their work on the encoder. Only a frozen one leaves it to the head.
    kept = [i for i, op in enumerate(rows.ops) if not feed.steps or op is None or rows.source[i] is None]
    pairs = feed.rows.pairs and [str(rows.pairs[i]) for i in kept]
    features = model.features([rows.texts[i] for i in kept], pairs)
    targets = features.new_tensor([rows.targets[i] for i in kept])
    # Copies share their original's weight, or their number alone would weaken the head's penalty.
    versions = Counter(rows.source[i] for i in kept)
    weights = features.new_tensor(
        [1 if rows.source[i] is None else 1 / versions[rows.source[i]] for i in kept]
    )
    if model.task.classes and (model.recipe.balanced_head or model.recipe.sampling != "shuffled"):
        members = torch.nn.functional.one_hot(targets.argmax(dim=1)).to(weights)
        sizes = weights @ members
        weights *= weights.sum() / sizes.count_nonzero() / (members @ sizes)
    fit_head(model.head, model.task, features, targets, weights)
