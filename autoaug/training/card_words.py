"""What a model's card says, in sentences for the terminal and for the README.md in its folder."""

import json
import re
from pathlib import PurePath

from autoaug.data.wording import counted
from autoaug.registry.method_words import joined
from autoaug.training.card import ONNX, SURE_ACCURACY, Card

_ROWS_FOR_A_VERDICT = 100  # With fewer, finding no threshold says more about the rows than about the model.
_MOST_LABELS_SHOWN = 200
_ROWS_FOR_A_FIRM_THRESHOLD = 100  # Above it. The lowest one that fewer bear out owes something to luck.
_ADDED_ROWS = {
    "class-name": ("row", " from class names"),
    "extra": ("extra row", ""),
    "pseudo-label": ("unlabelled text", ""),
}


def training_rows(card: Card) -> str:
    parts = [counted(card.labels["train"], "labelled pair" if card.pairs else "labelled text")]
    if "copy" in card.added:  # Each pass has new ones, so they have no one number.
        parts.append("changed copies of them")
    parts += [
        counted(card.added[origin], noun) + after
        for origin, (noun, after) in _ADDED_ROWS.items()
        if origin in card.added
    ]
    return joined(parts)


def score_sentences(card: Card) -> list[str]:
    sentences = [
        f"Its {card.metric} is {score:.3f} on {counted(card.labels[rows], rows.replace('_', '-') + ' row')}."
        for rows, score in card.scores.items()
    ]
    if folds := card.cross_validated:
        sentences.append(
            f"In cross-validation, where each model trains on only a part of the rows, the {card.metric} "
            f"was {folds.score:.3f} on {counted(folds.rows, 'held-out row')}."
        )
    return sentences


def confidence_sentence(card: Card) -> str:
    if not (found := card.calibration):
        return "This model's confidences were not calibrated."
    rows = counted(found.rows, "held-out row")
    if sure := found.sure:
        is_firm = sure.share * found.rows >= _ROWS_FOR_A_FIRM_THRESHOLD
        cut_off = f"a confidence of at least {sure.threshold:g}"
        measured = (
            f"All {rows} had {cut_off}, and {sure.accuracy:.0%} of them were right."
            if sure.share == 1
            else f"Of the {rows}, {sure.share:.0%} had {cut_off}, and {sure.accuracy:.0%} of them were right."
        )
        few = "" if is_firm else " That is few rows, so new texts may do several points worse."
        return f"{measured}{few} `autoaug predict --mark-unsure` marks the texts below that confidence."
    if found.rows < _ROWS_FOR_A_VERDICT:
        return f"With {rows}, there were too few rows to say which predictions are {SURE_ACCURACY:.0%} right."
    return (
        f"Of the {rows}, too few were both confident and right to say which predictions are "
        f"{SURE_ACCURACY:.0%} right."
    )


def tags_sentence(card: Card) -> str:
    return f"A text has each tag whose score is above {card.tag_threshold:g}, and may have none."


def own_code_sentence(card: Card) -> str:
    return (
        f"This model is not a stock classifier, because {card.own_code}. So transformers needs "
        "trust_remote_code=True, which runs the short pooled_classifier.py in its folder."
    )


def pipeline_call(card: Card, folder: str) -> str:
    options = ", top_k=None" * bool(card.tag_threshold) + ", trust_remote_code=True" * bool(card.own_code)
    return f'transformers.pipeline("text-classification", {json.dumps(folder)}, truncation=True{options})'


def readme(card: Card, max_length: int) -> str:
    """A model card as the Hugging Face Hub shows it. It names no text and no path of this machine."""
    encoder = PurePath(card.model).name if PurePath(card.model).is_absolute() else card.model
    labels = ", ".join(map(_code, card.classes[:_MOST_LABELS_SHOWN]))
    if len(card.classes) > _MOST_LABELS_SHOWN:
        labels += " and the others in config.json"
    example = '{"text": "The first text", "text_pair": "The second"}' if card.pairs else '"A text"'
    use = [tags_sentence(card)] if card.tag_threshold else []
    if card.own_code:
        use.append(own_code_sentence(card))
    if ONNX in card.exports:
        use.append(f"`{ONNX}` takes the tokenizer's outputs by name, and gives the logits.")
    calibrated = [confidence_sentence(card)] if card.calibration else []
    paragraphs = [
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\ntags: [autoaug]\n---",
        "# Model card",
        f"autoaug trained this model from {_code(encoder)}, with the augmentation policy "
        f"{_code(card.policy)} and the seed {card.seed}. It learnt from {training_rows(card)}.",
        f"Its labels are {labels}." if labels else "It predicts a number.",
        "## How good it is",
        " ".join([*score_sentences(card), *calibrated]),
        "## Using it",
        f"```python\nimport transformers\n\nclassify = {pipeline_call(card, '.')}\n"
        f"print(classify({example}))\n```",
        *use,
        "## Limits",
        f"- It reads the first {max_length} tokens (words or parts of words) of a text.\n"
        "- The figures above hold for texts like those that it was trained on. It gives an answer for any "
        "other text too, and may then be confidently wrong.\n"
        f"- It keeps the biases of its labels and of {_code(encoder)}, whose licence also applies.",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _code(value: object) -> str:
    """Markdown shows it as it is, whatever it holds."""
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
