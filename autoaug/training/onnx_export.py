"""A saved model as a file for ONNX Runtime."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from autoaug.errors import ModelError

if TYPE_CHECKING:
    import torch

_PACKAGES = ("onnx", "onnxscript", "onnxruntime")
_OPSET = 18  # The oldest that torch writes directly. ONNX Runtime has read it since 1.14.


def check_onnx_is_installed() -> None:
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        raise ModelError(
            f"--onnx needs {' and '.join(missing)}. Install autoaug with its extra `onnx`: in its folder, "
            'run `pip install ".[onnx]"`. Or leave out --onnx.'
        )


def write_onnx(network: "torch.nn.Module", inputs: dict[str, "torch.Tensor"], file: Path) -> "torch.Tensor":
    """Returns the logits that ONNX Runtime computes from the file, for these outputs of the tokenizer."""
    import onnxruntime
    import torch

    # Traced on another shape than the checked one, and with padding, so that neither becomes a constant.
    example = {name: torch.ones(3, 7, dtype=torch.long) for name in inputs}
    example["attention_mask"][0, -2:] = 0
    if "token_type_ids" in example:
        example["token_type_ids"].zero_()
    try:
        with _quietly():
            program = torch.onnx.export(
                network,
                kwargs=example,
                input_names=list(example),
                output_names=["logits"],
                dynamic_shapes={name: {0: "texts", 1: "tokens"} for name in example},
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().split("\n")[0][:200]
        raise ModelError(f"This encoder can't be written as ONNX ({cause}). Train without --onnx.") from None
    assert program is not None
    program.save(file)
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return torch.from_numpy(session.run(None, {name: value.numpy() for name, value in inputs.items()})[0])


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter remarks on its own insides, such as optional packages that it did not find."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
