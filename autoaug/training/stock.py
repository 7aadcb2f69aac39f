"""Rewriting a trained model as one of the stock classifiers of `transformers`, and back.

A stock BERT classifier passes its first token through a dense layer, a tanh and a linear layer. Ours mostly
pass the mean of the tokens to a linear layer. So the stock model gets one more encoder layer, which attends
evenly to all the tokens and thereby writes their mean into the first. Its dense layer then makes the values
so small that the tanh leaves them as they are.
"""

from typing import Any

import torch

from autoaug.training.weights import BERT_FAMILY, SAVED_BY_AUTOAUG

Config = dict[str, Any]
Weights = dict[str, torch.Tensor]

_CLASSES = {"bert": "Bert", "roberta": "Roberta", "xlm-roberta": "XLMRoberta", "camembert": "Camembert"}
_LABELLING = ("problem_type", "id2label", "label2id", "dtype")
_LINEAR_HEADS, _TANH_HEADS = ("linear", "logistic"), ("mlp", "pooler")
_PARTS = ("weight", "bias")

# These are powers of two, so that undoing them loses nothing. They also keep every value within float16.
_QUIET = 2.0**-12  # The last real layer's output, which the added layer's residual must not carry along.
_LOUD = 2.0**4  # The mean, as the added layer's LayerNorm gets it.
_BALLAST = 2.0**15  # A constant so large beside the mean that LayerNorm always divides by the same.
_SMALL = 2.0**-10  # What the tanh gets.


def obstacle(config: Config) -> str | None:
    """In words, what keeps a model of this configuration from being a stock classifier."""
    kind, pooling, head = config["backbone"]["model_type"], config["pooling"], config["head"]
    if kind not in BERT_FAMILY or config["backbone"].get("is_decoder"):
        return f"its encoder is a {kind} model, and not a BERT or a RoBERTa"
    if config["prompt"] or config["lower_case"]:
        return "its encoder wants a prompt or lower case, which a stock pipeline does not apply"
    if config["projection"]:
        return "its encoder has layers of its own after the pooling"
    if pooling not in ("mean", "unit-mean", "first"):
        return f"its pooling is {pooling}"
    if head not in _LINEAR_HEADS and not (head in _TANH_HEADS and pooling == "first"):
        return f"it has a {head} head on {pooling} pooling"
    return None


def to_stock(config: Config, weights: Weights, features: torch.Tensor) -> tuple[Config, Weights]:
    """From what `PooledClassifier` loads, for a model with no `obstacle`. `features` are some texts'."""
    backbone, pooling = config["backbone"], config["pooling"]
    width, depth = backbone["hidden_size"], backbone["num_hidden_layers"]
    body = {
        name.removeprefix("network."): value
        for name, value in weights.items()
        if name.startswith("network.") and not name.startswith("network.pooler.")
    }
    if config["head"] in _TANH_HEADS:
        dense, last = ([weights[f"head.{at}.{part}"] for part in _PARTS] for at in (0, 3))
    else:
        dense = [torch.eye(width), torch.zeros(width)]
        if pooling != "first":
            unit_features = features.double() if pooling == "unit-mean" else None
            dense = _add_mean_layer(body, depth, weights["head.0.weight"].double(), unit_features)
            depth += 1
        dense = [value * _SMALL for value in dense]
        last = [weights["head.0.weight"] / _SMALL, weights["head.0.bias"]]
    prefix, *places = _places(backbone["model_type"])
    stock = {prefix + name: value for name, value in body.items()}
    for place, values in zip(places, (dense, last), strict=True):
        stock |= {
            place + part: value.float().contiguous() for part, value in zip(_PARTS, values, strict=True)
        }
    added = {
        "architectures": [f"{_CLASSES[backbone['model_type']]}ForSequenceClassification"],
        "num_hidden_layers": depth,
        SAVED_BY_AUTOAUG: {"pooling": pooling, "head": config["head"]},
    }
    return backbone | {key: config[key] for key in _LABELLING} | added, stock


def from_stock(config: Config, weights: Weights) -> tuple[Config, Weights]:
    """The model as it was trained, which is a layer shorter. It lacks only the encoder's unused pooler."""
    shape, depth = config[SAVED_BY_AUTOAUG], config["num_hidden_layers"]
    prefix, dense, last = _places(config["model_type"])
    body = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
    if shape["pooling"] != "first":
        depth -= 1
        body = {name: value for name, value in body.items() if not name.startswith(_layer(depth))}
        _scale_output(body, depth - 1, 1 / _QUIET)
    own = {f"network.{name}": value for name, value in body.items()}
    if shape["head"] in _TANH_HEADS:
        for at, place in ((0, dense), (3, last)):
            own |= {f"head.{at}.{part}": weights[place + part] for part in _PARTS}
    else:
        own |= {"head.0.weight": weights[f"{last}weight"] * _SMALL, "head.0.bias": weights[f"{last}bias"]}
    backbone = config | {"num_hidden_layers": depth}
    return {"backbone": backbone, **shape, **{key: config[key] for key in _LABELLING}}, own


def _places(model_type: str) -> tuple[str, str, str]:
    """How the names of weights begin: the encoder's, the dense layer's and the last layer's."""
    if model_type == "bert":
        return "bert.", "bert.pooler.dense.", "classifier."
    return "roberta.", "classifier.dense.", "classifier.out_proj."


def _layer(index: int) -> str:
    return f"encoder.layer.{index}."


def _scale_output(body: Weights, layer: int, factor: float) -> None:
    for name in (f"{_layer(layer)}output.LayerNorm.{part}" for part in _PARTS):
        body[name] = body[name] * factor


def _add_mean_layer(
    body: Weights, depth: int, head: torch.Tensor, unit_features: torch.Tensor | None
) -> list[torch.Tensor]:
    """Returns the weight and the bias that turn the new layer's output into the head's features."""
    below = _layer(depth - 1)
    gain, shift = (body[f"{below}output.LayerNorm.{part}"].double() for part in _PARTS)
    width = len(gain)
    # Along this direction a LayerNorm's output never varies, so every text's mean has the same part in it.
    fixed = torch.nn.functional.normalize(1 / gain.where(gain != 0, 1e-30), dim=0)
    if unit_features is None:
        into, ballast, *out_of = _plain_passage(fixed, fixed @ shift, head)
    else:
        into, ballast, *out_of = _unit_passage(fixed, unit_features, head)
    layer = {
        name.removeprefix(below): torch.zeros_like(value)
        for name, value in body.items()
        if name.startswith(below)
    }
    layer |= {
        "attention.self.value.weight": torch.eye(width) / _QUIET,
        "attention.output.dense.weight": into * _LOUD,
        "attention.output.dense.bias": ballast,
        "attention.output.LayerNorm.weight": torch.ones(width),
        "output.LayerNorm.weight": torch.ones(width),
    }
    _scale_output(body, depth - 1, _QUIET)
    body |= {_layer(depth) + name: value.float() for name, value in layer.items()}
    return out_of


def _unit_passage(fixed: torch.Tensor, features: torch.Tensor, head: torch.Tensor) -> list[torch.Tensor]:
    """LayerNorm scales to one length, as wanted. It also centres, and so loses one direction.

    That is made the direction which the head and the texts use least. Other texts may use any but `fixed`.
    """
    others = (torch.eye(len(fixed)) - fixed.outer(fixed)) / len(fixed) ** 0.5
    uses = torch.cat([head, features / len(features) ** 0.5, others])
    turn = _turn(torch.linalg.svd(uses, full_matrices=False).Vh[-1:].T, torch.ones_like(fixed)[:, None])
    nothing = torch.zeros_like(fixed)
    return [turn, nothing, turn.T / len(fixed) ** 0.5, nothing]


def _plain_passage(fixed: torch.Tensor, part: torch.Tensor, head: torch.Tensor) -> list[torch.Tensor]:
    """Here LayerNorm must not scale. Two values hold ballast, in place of two that the head ignores."""
    width = len(fixed)
    ignored = torch.linalg.svd(torch.cat([head, fixed[None] * (1 + head.norm())])).Vh[-2:].T
    first_two = torch.eye(width, 2).double()
    turn = _turn(torch.cat([fixed[:, None], ignored], dim=1), torch.cat([torch.ones(width, 1), first_two], 1))
    ballast = _BALLAST * (first_two[:, 0] - first_two[:, 1])
    return [turn, ballast, turn.T * ballast.std(correction=0) / _LOUD, fixed * part]


def _turn(dropped: torch.Tensor, avoided: torch.Tensor) -> torch.Tensor:
    """A matrix that drops some directions, keeps lengths in the others, and gives nothing along `avoided`."""
    count = dropped.shape[1]
    kept, free = (torch.linalg.qr(each, mode="complete").Q[:, count:] for each in (dropped, avoided))
    return free @ kept.T
