"""A DND or perturbation policy as the loss of a user's own Hugging Face classifier."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import torch
import transformers
from torch.nn import functional

from autoaug.config.recipe import Recipe
from autoaug.data.tasks import MultiLabel, Task, task_of
from autoaug.errors import ModelError, PolicyError, offer
from autoaug.integrations.torch import refuse_tags
from autoaug.policy.methods import Dnd, Method, family, text_operations
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference
from autoaug.training.classifier import Output
from autoaug.training.dnd.objective import take_step
from autoaug.training.feed import Batch
from autoaug.training.methods import two_views_for
from autoaug.training.objectives import recipe_loss
from autoaug.training.pooled_classifier import mean_pool
from autoaug.training.tokens import Tokens, tokenize
from autoaug.training.views import TwoViews

_MODES = ("frozen", "replay", "learn")
_NEEDED = ("input_ids", "attention_mask", "labels")
_SIMILARITY_RATE = 1e-3


class PolicyLoss:
    """Use `policy_loss(batch)` where you had `model(**batch).loss`.

    `mode` says how a DND policy is used: `frozen` applies its final state, `replay` follows its trajectory,
    and `learn` learns it afresh with its settings. Nothing is added to your model or your optimiser, and no
    gradient reaches the model until you call `backward`.
    """

    def __init__(
        self,
        policy: Policy | PolicyReference,
        model: Any,
        tokenizer: Any,
        mode: Literal["frozen", "replay", "learn"] = "frozen",
        seed: int = 0,
        *,
        registry: Location = None,
    ) -> None:
        if mode not in _MODES:
            raise PolicyError(f"There is no mode {mode!r}. {offer(str(mode), _MODES)}")
        policy = load(policy, registry)
        method = policy.method
        if family(method) == "text":
            raise PolicyError(
                f"A {method.kind} policy edits text only, so it needs no loss of its own. "
                "Apply it with policy.augment, or with the dataset in autoaug.integrations.torch."
            )
        if isinstance(method, Dnd):
            method = method.model_copy(update={"mode": mode})
        self._policy = Policy(
            policy.record.model_copy(update={"method": method}), policy.lexicon, policy.fitted
        )
        self._model = _UsersModel(model, tokenizer)
        self._seed = seed
        self._progress = 0.0

    def __call__(
        self,
        batch: Mapping[str, Any],
        progress: float | None = None,
        *,
        texts: Sequence[str] | None = None,
        pairs: Sequence[str] | None = None,
        model: Any = None,
    ) -> torch.Tensor:
        """The mean loss of a tokenised batch, whose `labels` are class ids, distributions or numbers.

        `progress` is the share of training that is done, which `replay` needs. Without `texts`, operations
        on words decode the ids. `model` is your model in its distributed wrapper, if it has got one since.
        Where gradients are off, as in evaluation, this is the plain loss.
        """
        rows = self._batch(batch, texts, pairs)
        self._model.begin(model, rows.tokens)
        if not torch.is_grad_enabled():
            output = self._model.forward(
                self._model.embed(rows.tokens.ids), rows.tokens.mask, rows.tokens.types
            )
            return recipe_loss(self._model, output, rows.targets)
        self._advance(progress)
        loss = self._objective.loss(self._model, rows, self._progress)
        if own := list(self._objective.parameters()):
            take_step(self._optimizer, own, torch.autograd.grad(loss, own, retain_graph=True))
        self._objective.after_step(self._model, rows, self._progress)
        return loss

    def learned(self) -> Policy:
        """The policy as it stands, with its new trajectory if the mode is `learn`."""
        method: Method = self._objective.learned()
        if method == self._policy.method:
            return self._policy
        # The name and the scores belong to the policy that was published, not to this one.
        changes = {"method": method, "name": None, "version": None, "provenance": None}
        return Policy(
            self._policy.record.model_copy(update=changes), self._policy.lexicon, self._policy.fitted
        )

    @cached_property
    def _objective(self) -> TwoViews:
        """Made at the first batch, by when a trainer has moved the model to its device."""
        return two_views_for(self._policy, self._model, self._seed)

    @cached_property
    def _optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self._objective.parameters(), _SIMILARITY_RATE)

    def _advance(self, progress: float | None) -> None:
        if progress is None and getattr(self._policy.method, "mode", None) == "replay":
            raise PolicyError("Replay follows your training's progress. Pass progress=step / total_steps.")
        if progress is not None and not 0 <= progress <= 1:
            raise PolicyError(f"progress is the share of training that is done, from 0 to 1, not {progress}.")
        self._progress = self._progress if progress is None else float(progress)

    def _batch(
        self, batch: Mapping[str, Any], texts: Sequence[str] | None, pairs: Sequence[str] | None
    ) -> Batch:
        if missing := [name for name in _NEEDED if batch.get(name) is None]:
            raise PolicyError(
                f"The batch has no {' or '.join(missing)}. Pass the tokenizer's padded output, with labels."
            )
        device = self._model.network.device
        ids, mask, labels = (torch.as_tensor(batch[name], device=device) for name in _NEEDED)
        types = batch.get("token_type_ids")
        tokens = Tokens(ids, mask.bool(), None if types is None else torch.as_tensor(types, device=device))
        if texts is None and text_operations(self._policy.method):
            texts, pairs = _decoded(tokens, self._model.tokenizer)
        return Batch(
            tokens,
            _targets(labels, self._model.task),
            list(texts or ()),
            None if pairs is None else list(pairs),
            torch.ones(len(ids), device=device),
        )


class _UsersModel:
    """A sequence classifier of transformers, in the shape that an objective asks for."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._given = model
        self._inner = getattr(model, "module", model)
        config: Any = getattr(self._inner, "config", None)
        # A decoder finds its last word from the ids, and silently reads padding when given embeddings.
        if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING or config.is_encoder_decoder:
            raise ModelError(
                f"PolicyLoss can't train a {type(self._inner).__name__}. Give an encoder such as BERT, "
                "RoBERTa or DeBERTa, loaded with AutoModelForSequenceClassification."
            )
        self.network = self._inner.base_model
        self.tokenizer = tokenizer
        self.recipe = Recipe(epochs=1)  # An objective reads only its kind of loss, and that edits are fresh.
        self.task = task_of(range(config.num_labels) if config.num_labels > 1 else ())
        if config.problem_type == MultiLabel.problem_type:
            self.task = MultiLabel(tuple(range(config.num_labels)))

    def begin(self, wrapped: Any, tokens: Tokens) -> None:
        """Take over the caller's settings for one batch."""
        device = self.network.device.type
        self._autocast = device, torch.get_autocast_dtype(device), torch.is_autocast_enabled(device)
        self._next = self._given if wrapped is None else wrapped
        # An edit may lengthen a text, within the model's positions, of which RoBERTa reserves two.
        length = tokens.ids.shape[1]
        self._max_length = max(length, min(2 * length, self.network.config.max_position_embeddings - 2))

    def precision(self) -> torch.autocast:
        return torch.autocast(*self._autocast)

    def tokenize(self, texts: Sequence[str], pairs: Sequence[str] | None) -> Tokens:
        return tokenize(self.tokenizer, texts, pairs, self._max_length, self.network.device)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network.get_input_embeddings()(ids).float()

    def forward(self, embeddings: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None) -> Output:
        # A distributed wrapper expects one forward pass for each backward pass.
        model, self._next = self._next, self._inner
        with self.precision():
            output = model(
                inputs_embeds=embeddings.to(self.network.dtype),
                attention_mask=mask.long(),
                output_hidden_states=True,
                **({} if types is None else {"token_type_ids": types}),
            )
        hidden = output.hidden_states[-1].float()
        return Output(output.logits.float(), mean_pool(hidden, mask), hidden)


def _targets(labels: torch.Tensor, task: Task) -> torch.Tensor:
    count = task.outputs
    if not task.has_classes:
        return labels.float().flatten()
    if labels.shape[1:] == (count,):
        if task.one_class_a_row:
            refuse_tags(labels, f"Load the model with problem_type={MultiLabel.problem_type!r}.")
        return labels.float()
    if not task.one_class_a_row:
        raise PolicyError(
            f"The model is multi-label, so each row's labels must be {count} values from 0 to 1."
        )
    if (
        labels.numel() != len(labels)
        or labels.is_floating_point()
        or labels.min() < 0
        or labels.max() >= count
    ):
        raise PolicyError(
            f"The model has {count} classes, so labels must be whole numbers from 0 to {count - 1}, "
            f"or rows of {count} probabilities. Check num_labels."
        )
    return functional.one_hot(labels.long().flatten(), count).float()


def _decoded(tokens: Tokens, tokenizer: Any) -> tuple[list[str], list[str] | None]:
    """The runs of words between a row's separators are its text and, if there is a second, its pair."""
    marks = {getattr(tokenizer, f"{name}_token_id") for name in ("cls", "sep", "bos", "eos", "pad")}
    rows = [
        [
            tokenizer.decode(list(run))
            for is_mark, run in itertools.groupby(ids, marks.__contains__)
            if not is_mark
        ]
        for ids in tokens.ids.tolist()
    ]
    texts = [sides[0] if sides else "" for sides in rows]
    return texts, [" ".join(sides[1:]) for sides in rows] if max(map(len, rows)) > 1 else None
