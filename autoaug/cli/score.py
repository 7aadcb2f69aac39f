"""`autoaug score`: saved models, side by side on the same rows."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from autoaug.cli import options as shared
from autoaug.cli.output import say, say_json, say_table
from autoaug.terminal import note

if TYPE_CHECKING:
    from autoaug.policy.record import Gain


def score(
    context: Context,
    models: Annotated[
        list[str],
        Argument(
            metavar="MODEL...", help="Folders that `autoaug train` wrote. Each is compared with the first."
        ),
    ],
    dataset: Annotated[str, Option(metavar="FILE", help="Labelled rows that the models did not train on.")],
    metric: Annotated[
        str | None, Option(metavar="NAME", help="What to measure. Default: the first model's metric.")
    ] = None,
    text: shared.Text = None,
    text_pair: shared.TextPair = None,
    label: shared.LabelColumn = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Rows that share a value here count as one in the intervals.")
    ] = None,
    encoding: shared.Encoding = None,
    device: shared.Device = None,
    as_json: shared.Json = False,
) -> None:
    """Score saved models on the same labelled rows, and say whether one is better than the first."""
    from autoaug.api.scoring import score_models
    from autoaug.data.wording import counted

    found = score_models(**shared.given(context))
    for line in found.notes:
        note(line)
    if as_json:
        say_json(found.model_dump(mode="json"))
        return
    groups = f", in {counted(found.groups, 'group')} of related rows" if found.groups < found.rows else ""
    say(f"Scored {counted(found.rows, 'row')}{groups}.")
    compared = [(each.model, each.gain) for each in found.models if each.gain]
    say_table(
        ["model", found.metric, "gain (95% interval)" if compared else ""],
        [[each.model, f"{each.score:.3f}", each.gain.in_words if each.gain else ""] for each in found.models],
    )
    for name, gain in compared:
        say(_verdict(name, gain, found.models[0].model))


def _verdict(name: str, gain: "Gain", first: str) -> str:
    from autoaug.runs.intervals import verdict_on

    return {
        "helps": f"{name} is better than {first}.",
        "hurts": f"{name} is worse than {first}.",
        "no-reliable-gain": f"These rows show no reliable difference between {name} and {first}.",
    }[verdict_on(gain)]
