"""`autoaug train`."""

import shlex
from typing import Annotated

from typer import Context, Option

from autoaug.cli import options as shared
from autoaug.cli.output import say, say_json
from autoaug.terminal import note


def train(
    context: Context,
    reference: shared.Reference,
    dataset: shared.Dataset,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to save the model in.")],
    onnx: Annotated[
        bool, Option("--onnx", help="Also write model.onnx into the folder. Needs the extra `onnx`.")
    ] = False,
    rows_out: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Also write the training rows, with their origins, weights and soft labels."
        ),
    ] = None,
    n: shared.N = None,
    model: shared.OwnModel = None,
    recipe: shared.RecipeOption = None,
    dnd_mode: shared.DndMode = None,
    seed: shared.Seed = None,
    text: shared.Text = None,
    text_pair: shared.TextPair = None,
    label: shared.LabelColumn = None,
    label_separator: shared.LabelSeparator = None,
    group: shared.Group = None,
    validation: shared.Validation = None,
    test: shared.Test = None,
    unlabeled: shared.Unlabeled = None,
    teacher: shared.Teacher = None,
    extra_rows: shared.ExtraRows = None,
    shots: shared.Shots = None,
    imbalance: shared.Imbalance = None,
    task: shared.TaskOption = None,
    encoding: shared.Encoding = None,
    max_length: shared.MaxLength = None,
    device: shared.Device = None,
    registry: shared.RegistryOption = None,
    as_json: shared.Json = False,
) -> None:
    """Train a model with a policy and its recipe, and save it as a `transformers` classifier."""
    from autoaug.api.models import train_model
    from autoaug.training import card_words

    saved = train_model(**shared.given(context), on_note=note)
    card = saved.card
    if as_json:
        say_json({"folder": str(saved.folder), **card.model_dump(mode="json")})
        return
    say(f"Trained {card.model} with the policy {card.policy} on {card_words.training_rows(card)}.")
    for sentence in card_words.score_sentences(card):
        say(sentence)
    if card.calibration:
        say(card_words.confidence_sentence(card))
    if saved.rows_file:
        order = (
            " Each soft label follows the order of the labels in the model's card." if card.classes else ""
        )
        say(f"The rows that it trained on are in {saved.rows_file}.{order}")
    say(f"The model is in {saved.folder}{', with model.onnx for ONNX Runtime' if onnx else ''}.")
    if card.own_code:
        say(card_words.own_code_sentence(card))
    say("\nIn Python it loads without autoaug:")
    say(f"    {card_words.pipeline_call(card, str(saved.folder))}")
    if card.tag_threshold:
        say(card_words.tags_sentence(card))
    command = f"autoaug predict {shlex.quote(str(saved.folder))} new-texts.csv -o labelled.csv"
    if card.calibration and card.calibration.sure:
        command += " --mark-unsure"
    say(f"\nNext, label new texts. Put your own file's name in place of new-texts.csv:\n    {command}")
