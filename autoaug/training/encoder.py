"""A pretrained encoder, loaded once and reset for each trial."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from torch.nn.attention import SDPBackend, sdpa_kernel

from autoaug.errors import ModelError
from autoaug.terminal import quiet_loading
from autoaug.training.devices import find_device
from autoaug.training.kernels import CpuKernels
from autoaug.training.memory import Memory
from autoaug.training.packing import Packing, plan_packing
from autoaug.training.pooled_classifier import make_projection, prepared
from autoaug.training.sentence_settings import SentenceSettings, read_settings
from autoaug.training.tokens import TokenCache, Tokens, pad
from autoaug.training.unpadded import through_layers
from autoaug.training.weights import BERT_FAMILY

_PROBE = ["A short one.", "The second text is a good deal longer than the first, so it is padded less.", "Hi"]
# cuDNN's is left out: it builds a plan for each new shape, which takes longer than a short training does.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Encoder:
    """Takes and returns padded batches. In between it packs them, where that gives the same result."""

    def __init__(
        self, tokenizer: Any, network: Any, device: torch.device, settings: SentenceSettings | None = None
    ) -> None:
        self.tokenizer = tokenizer
        self.network = network.to(device).eval()
        self.device = device
        self.settings = settings or SentenceSettings()
        self.projection = _load_projection(self.settings).to(device).requires_grad_(False)
        self.kernels = CpuKernels()
        self.memory = Memory()
        self.untrained = False  # True from the start of a training to its first step.
        self.frozen_depth = 0  # How many layers can be run apart from the rest, and never change.
        self._tokens = TokenCache(tokenizer)
        self._pretrained: dict[torch.Tensor, torch.Tensor] = {}
        self._takes_types = "token_type_ids" in inspect.signature(self.network.forward).parameters
        # RoBERTa and its relatives count positions from just past the padding token.
        padding = getattr(getattr(self.network, "embeddings", None), "padding_idx", None)
        self._first_position = 0 if padding is None else padding + 1
        self.causal = self._first_token_sees_no_other()
        self.packs = not self.causal and self._packing_matches_padding()
        # Then the layers can be run one by one, without the network's own forward pass.
        self.is_cpu_bert = self.packs and network.config.model_type in BERT_FAMILY and device.type == "cpu"

    @property
    def width(self) -> int:
        return self.network.config.hidden_size

    def length_limit(self, wanted: int) -> int:
        """The most tokens that a text keeps."""
        positions = getattr(self.network.config, "max_position_embeddings", None)
        return min(wanted, positions - self._first_position) if positions else wanted

    def reset(self, train_embeddings: bool = True, frozen_layers: int = 0) -> None:
        """Return to the pretrained weights, and choose the ones that learn."""
        for weight, pretrained in self._pretrained.items():
            weight.detach().copy_(pretrained)
        self.network.zero_grad()
        self.network.requires_grad_(True)
        if not train_embeddings:
            for table in ("embeddings", "embeddings_project"):
                getattr(self.network, table, self.network.get_input_embeddings()).requires_grad_(False)
        depth = getattr(self.network.config, "num_hidden_layers", None)
        for module in self.network.modules():
            # ALBERT shares one layer across its depth, so it has no lower layers to freeze.
            if isinstance(module, torch.nn.ModuleList) and len(module) == depth:
                module[:frozen_layers].requires_grad_(False)
        self._pretrained = {
            weight: self._pretrained[weight] if weight in self._pretrained else weight.detach().clone()
            for weight in self.network.parameters()
            if weight.requires_grad
        }
        self.frozen_depth = min(frozen_layers, depth or 0) if self.is_cpu_bert and not train_embeddings else 0
        self.untrained = False

    @contextmanager
    def learning(self) -> Iterator[None]:
        """For training by `Optimizer`, which takes gradients from rounded weights and from sparse tables."""
        self.untrained = False
        table = self.network.get_input_embeddings()
        table.sparse = self.device.type == "cpu"
        try:
            with self.kernels.keeping_rounded_weights():
                yield
        finally:
            table.sparse = False

    def tokenize(self, texts: Sequence[str], pairs: Sequence[str] | None, max_length: int) -> Tokens:
        encoded = self._encode(texts, pairs, self.length_limit(max_length))
        return pad(encoded, self.tokenizer.pad_token_id, self.device)

    def count_truncated(self, texts: Sequence[str], pairs: Sequence[str] | None, max_length: int) -> int:
        limit = self.length_limit(max_length)
        return sum(each.shape[1] > limit for each in self._encode(texts, pairs, limit + 1))

    def _encode(self, texts: Sequence[str], pairs: Sequence[str] | None, limit: int) -> list[np.ndarray]:
        prompt, lower_case = self.settings.prompt, self.settings.lower_case
        seconds = None if pairs is None else [prepared(text, "", lower_case) for text in pairs]
        return self._tokens.encode([prepared(text, prompt, lower_case) for text in texts], seconds, limit)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network.get_input_embeddings()(ids)

    def hidden(
        self, embeddings: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None
    ) -> torch.Tensor:
        """The last layer's output for word embeddings. Its values where `mask` is false mean nothing."""
        with sdpa_kernel(_ATTENTION_KERNELS), self.kernels if self.device.type == "cpu" else nullcontext():
            return (self.packed if self.packs else self.padded)(embeddings, mask, types)

    def unpadded(self, tokens: Tokens) -> torch.Tensor:
        """As `hidden`, without dropout or gradients. It is fastest for texts in order of length."""
        mask = tokens.mask
        embedded = self.network.embeddings(
            input_ids=tokens.ids[mask][None],
            position_ids=mask.nonzero()[None, :, 1] + self._first_position,
            token_type_ids=(torch.zeros_like(tokens.ids) if tokens.types is None else tokens.types)[mask][
                None
            ],
        )
        hidden = embedded.new_zeros(*mask.shape, self.width)
        with self.kernels:
            hidden[mask] = through_layers(self.network.encoder.layer, embedded[0], mask.sum(dim=1))
        return hidden

    def lower_layers(self, tokens: Tokens) -> torch.Tensor:
        """The output of the lowest `frozen_depth` layers."""
        packing = plan_packing(tokens.mask)
        hidden = self.network.embeddings(**self._packed_inputs(packing, self.embed(tokens.ids), tokens.types))
        return self._through(self.network.encoder.layer[: self.frozen_depth], hidden, packing)

    def upper_layers(self, lower: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The last layer's output, from that of `lower_layers`."""
        packing = plan_packing(mask)
        return self._through(self.network.encoder.layer[self.frozen_depth :], packing.pack(lower), packing)

    def _through(self, layers: torch.nn.ModuleList, hidden: torch.Tensor, packing: Packing) -> torch.Tensor:
        mask = _attention_mask(packing)
        with self.kernels:
            for layer in layers:
                hidden = layer(hidden, mask)
        return packing.unpack(hidden)

    def padded(
        self, embeddings: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None
    ) -> torch.Tensor:
        inputs = {"inputs_embeds": embeddings, "attention_mask": mask.long(), **self._sides(types)}
        return self.network(**inputs).last_hidden_state

    def packed(
        self, embeddings: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None
    ) -> torch.Tensor:
        packing = plan_packing(mask)
        inputs = self._packed_inputs(packing, embeddings, types)
        if self.network.config.model_type == "deberta-v2":
            # Its own forward pass accepts only a padding mask.
            output = self.network.encoder(self.network.embeddings(**inputs), packing.visible.long())
        else:
            output = self.network(**inputs, attention_mask=_attention_mask(packing))
        return packing.unpack(output.last_hidden_state)

    def _packed_inputs(
        self, packing: Packing, embeddings: torch.Tensor, types: torch.Tensor | None
    ) -> dict[str, torch.Tensor]:
        return {
            "inputs_embeds": packing.pack(embeddings),
            "position_ids": packing.positions + self._first_position,
            **self._sides(None if types is None else packing.pack(types)),
        }

    def _sides(self, types: torch.Tensor | None) -> dict[str, torch.Tensor]:
        return {"token_type_ids": types} if types is not None and self._takes_types else {}

    @torch.no_grad()
    def _first_token_sees_no_other(self) -> bool:
        ids = self.tokenize(_PROBE[1:2], None, 64).ids[0]
        ids = torch.stack([ids[:4], torch.cat([ids[:1], ids[-3:]])])
        first = self.padded(self.embed(ids), torch.ones_like(ids, dtype=torch.bool), None)[:, 0]
        return bool(torch.dist(first[0], first[1]) < 1e-5 * first[0].norm())

    @torch.no_grad()
    def _packing_matches_padding(self) -> bool:
        config = self.network.config
        # A short probe can't show that a sliding window was lost.
        if getattr(config, "sliding_window", None) or getattr(config, "local_attention", None):
            return False
        tokens = self.tokenize(_PROBE, None, 64)
        batch = self.embed(tokens.ids), tokens.mask, tokens.types
        expected = self.padded(*batch)[tokens.mask]
        try:
            return torch.allclose(self.packed(*batch)[tokens.mask], expected, atol=1e-3)
        except (RuntimeError, TypeError, ValueError, IndexError):
            return False


def _attention_mask(packing: Packing) -> torch.Tensor:
    # Eager attention adds the mask to its scores, and would silently misread a boolean one.
    mask = ~packing.visible[:, None] * -1e9
    # In the scores' own type, or adding it would widen them all.
    return mask.bfloat16() if mask.is_cpu and torch.is_autocast_enabled("cpu") else mask


def _load_projection(settings: SentenceSettings) -> torch.nn.Sequential:
    projection = make_projection(settings.projection)
    dense = [layer for layer in projection if isinstance(layer, torch.nn.Linear)]
    # A model of ours names no files, since its one file of weights holds these too.
    for layer, file in zip(dense, settings.dense_weights, strict=False):
        weights = (
            load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
        )
        layer.load_state_dict({name.removeprefix("linear."): value for name, value in weights.items()})
    return projection


def _align_weights(network: torch.nn.Module) -> None:
    """Loaded weights lie wherever their file put them, and vector instructions want round addresses."""
    for module in network.modules():
        if isinstance(module, torch.nn.Linear):
            module.weight.data = module.weight.data.clone()


def loading_options(device: torch.device) -> dict[str, Any]:
    # On a CPU the fused attention kernel is the slower one for rows this narrow.
    attention = {"attn_implementation": "eager"} if device.type == "cpu" else {}
    return {"dtype": torch.float32, "trust_remote_code": False, **attention}


@functools.lru_cache(maxsize=1)
def load_encoder(folder: Path, device: str | None = None) -> Encoder:
    """A worker keeps the last encoder that it used. `device` is a name that `find_device` takes."""
    place, settings = find_device(device), read_settings(folder)
    try:
        with quiet_loading(), torch.random.fork_rng(devices=[]):
            # A pooler that the checkpoint lacks must come out alike in every worker.
            torch.manual_seed(0)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            # Left to itself, transformers downloads kernels from the Hub and runs them.
            network, report = transformers.AutoModel.from_pretrained(
                folder, use_kernels=False, output_loading_info=True, **loading_options(place)
            )
            _align_weights(network)
            encoder = Encoder(tokenizer, network, place, settings)
    except Exception as error:  # transformers and safetensors raise many kinds for a bad folder.
        cause = str(error).strip().split("\n")[0]
        if "ignore_mismatched_sizes" in str(error):
            cause = "Its weights do not have the sizes that its config.json gives."
        raise ModelError(f"{folder} can't be loaded as a text encoder: {cause} Choose another.") from error
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler")):
        raise ModelError(
            f"{folder} lacks {len(missing)} of the weights of a {network.config.model_type} model, such as "
            f"{missing[0]}, so training would start from random ones. It is damaged, or needs code of its "
            "own, which autoaug never runs. Choose another model."
        )
    return encoder
