"""SetFit spends half of its time on padding. Where only its scores are wanted, this leaves that work out."""

from typing import Any

import torch

from autoaug.training.encoder import Encoder

_PROBE = ["A short one.", "The second text is a good deal longer than the first, so it is padded less."]


def read_without_padding(body: Any) -> None:
    """The body gives the same embeddings as before. Never time a peer that has had this done to it."""
    module, before = body[0], body.encode(_PROBE, convert_to_tensor=True)
    module.auto_model.set_attn_implementation("eager")
    encoder = Encoder(module.tokenizer, module.auto_model, body.device)

    def forward(features: dict[str, Any], **_: Any) -> dict[str, Any]:
        embedded, mask = encoder.embed(features["input_ids"]), features["attention_mask"].bool()
        features["token_embeddings"] = encoder.hidden(embedded, mask, features.get("token_type_ids"))
        return features

    module.forward = forward
    torch.testing.assert_close(body.encode(_PROBE, convert_to_tensor=True), before, atol=1e-4, rtol=0)
