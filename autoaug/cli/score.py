"""`autoaug score`: saved models, side by side on the same rows."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from autoaug.cli import options as shared
from autoaug.cli.output import say, say_json, say_table
from autoaug.terminal import note

if TYPE_CHECKING:
    from autoaug.api.scoring import Comparison
    from autoaug.policy.record import Gain

_MOST_CLASSES_SHOWN = 5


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
    """Score a saved model on labelled rows. Given several, say whether one is better than the first."""
    from autoaug.api.scoring import score_models
    from autoaug.data.wording import counted
    from autoaug.registry.result_words import gain_in_points

    found = score_models(**shared.given(context))
    for line in found.notes:
        note(line)
    if as_json:
        say_json(found.model_dump(mode="json"))
        return
    say(f"Scored {counted(found.rows, 'row')}.")
    compared = [(each.model, each.gain) for each in found.models if each.gain]
    interval = "95% interval" if found.models[0].interval else ""
    say_table(
        ["model", found.metric, interval, "gain (95% interval)" if compared else ""],
        [
            [
                each.model,
                f"{each.score:.3f}",
                "{:.3f} to {:.3f}".format(*each.interval) if each.interval else "",
                gain_in_points(each.gain) if each.gain else "",
            ]
            for each in found.models
        ],
    )
    _say_weakest(found)
    if compared:
        say()
    for name, gain in compared:
        say(_verdict(name, gain, found.models[0].model))


def _say_weakest(found: "Comparison") -> None:
    from autoaug.data.tasks import TASKS
    from autoaug.data.wording import plural

    ranked = sorted((each for model in found.models for each in model.classes), key=lambda each: each.score)
    if not (weak := {each.label: each.rows for each in ranked if each.score < 1}):
        return
    task = TASKS[found.task]
    scores = [{each.label: each.score for each in model.classes} for model in found.models]
    say(f"\nThe weakest {plural(task.class_word)} by {task.class_score_name}, {task.class_score_meaning}:")
    say_table(
        [task.class_word, "rows", *(each.model for each in found.models)],
        [
            [label, f"{rows:,}", *(f"{own[label]:.3f}" for own in scores)]
            for label, rows in list(weak.items())[:_MOST_CLASSES_SHOWN]
        ],
    )


def _verdict(name: str, gain: "Gain", first: str) -> str:
    from autoaug.runs.intervals import verdict_on

    return {
        "helps": f"{name} is better than {first}.",
        "hurts": f"{name} is worse than {first}.",
        "no-reliable-gain": f"These rows show no reliable difference between {name} and {first}.",
    }[verdict_on(gain)]
