"""`PolicyLoss` as the training loss of a Hugging Face `Trainer`."""

from collections.abc import Callable, Mapping
from typing import Any

from torch.nn import functional
from transformers import TrainerCallback

from autoaug.integrations.policy_loss import PolicyLoss
from autoaug.integrations.retokenizing import real_tokens


class TrainerViews(TrainerCallback):
    def __init__(
        self,
        trainer: Any,
        make_loss: Callable[[Any], PolicyLoss],
        originals: Mapping[tuple[int, ...], tuple[str, str | None]],
    ) -> None:
        """`originals` has each row's text by its ids. Decoding loses the spacing that protects a URL."""
        self._trainer, self._make_loss, self._originals = trainer, make_loss, originals
        self._plain_loss = trainer.compute_loss
        self._loss = make_loss(trainer.model)

    def attach(self) -> None:
        self._trainer.add_callback(self)
        # `compute_loss_func` sees only outputs, and these policies run the model themselves.
        self._trainer.compute_loss = self._compute_loss
        self._trainer.loss_is_scaled_for_ga = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._loss = self._make_loss(self._trainer.model)  # `model_init` makes a new model for each run.

    def _compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **options: Any) -> Any:
        if return_outputs or not model.training:
            return self._plain_loss(model, inputs, return_outputs, **options)
        labels, smoothing = inputs["labels"], self._trainer.args.label_smoothing_factor
        if smoothing and not labels.is_floating_point():
            count = self._trainer.model.config.num_labels
            labels = functional.one_hot(labels, count) * (1 - smoothing) + smoothing / count
        progress = self._trainer.state.global_step / self._trainer.state.max_steps
        return self._loss({**inputs, "labels": labels}, progress, model=model, **self._texts(inputs))

    def _texts(self, inputs: Any) -> dict[str, Any]:
        rows = real_tokens(inputs)
        if not all(row in self._originals for row in rows):  # A collator may have changed them.
            return {}
        texts, pairs = zip(*(self._originals[row] for row in rows), strict=True)
        return {"texts": texts, "pairs": None if pairs[0] is None else pairs}
