"""`autoaug predict`: a saved model applied to a file."""

import sys
from typing import Annotated

from typer import Argument, Option

from autoaug.cli.augment import InputFile, RawCells
from autoaug.cli.options import Encoding, Text, TextPair
from autoaug.cli.output import say
from autoaug.terminal import note, plain


def predict(
    model: Annotated[str, Argument(metavar="DIR", help="A folder that `autoaug train` wrote.")],
    file: InputFile,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="The file to write. Default: print CSV.")
    ] = None,
    mark_unsure: Annotated[
        bool,
        Option(
            "--mark-unsure",
            help="Add the column needs_review: true where a person should check the prediction.",
        ),
    ] = False,
    min_confidence: Annotated[
        float | None,
        Option(metavar="CONFIDENCE", help="Add needs_review, which is true below this confidence."),
    ] = None,
    text: Text = None,
    text_pair: TextPair = None,
    encoding: Encoding = None,
    device: Annotated[
        str | None, Option(metavar="cpu|cuda|mps", help="Where to run. Default: CUDA if there is a GPU.")
    ] = None,
    raw_cells: RawCells = False,
) -> None:
    """Label each row of a file, with probabilities. Its other columns are kept."""
    from autoaug.api.predicting import Predictions, predict_file
    from autoaug.data.wording import counted

    if output is not None:
        count = predict_file(
            model,
            file,
            output,
            text=text,
            text_pair=text_pair,
            encoding=encoding,
            device=device,
            mark_unsure=mark_unsure,
            min_confidence=min_confidence,
            raw_cells=raw_cells,
            on_note=note,
        )
        say(f"Wrote {counted(count, 'row')} to {output}.")
        return
    rows = Predictions(model, file, text, text_pair, encoding, device, mark_unsure, min_confidence, note)
    # What is sent on to a file keeps the input's byte-order mark, and is UTF-8 in any locale.
    mark = "" if rows.layout.encoding == "utf-8" else "\ufeff"
    for lines in rows.as_csv(raw_cells):
        if sys.stdout.isatty():
            sys.stdout.write(plain(lines.replace("\r\n", "\n")).encode(errors="backslashreplace").decode())
        else:
            sys.stdout.buffer.write((mark + lines).encode(errors="backslashreplace"))
            mark = ""
