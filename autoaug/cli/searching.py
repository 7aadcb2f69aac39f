"""`search`, `resume` and `evaluate`."""

from functools import partial
from typing import Annotated

from typer import Context, Option

from autoaug.cli import options as shared
from autoaug.cli.summary import say_summary

Address = Annotated[str | None, Option(metavar="RAY", help="Join this Ray cluster in place of starting one.")]
KeepDashboard = Annotated[bool, Option("--keep-dashboard", help="Keep Ray's dashboard up until Ctrl-C.")]
Metric = Annotated[
    str | None,
    Option(
        metavar="M",
        help="For classes: accuracy, macro-f1, balanced-accuracy, geometric-mean or matthews. For tags: "
        "micro-f1 or macro-f1. For scores: pearson or spearman. Default: one that fits the labels.",
    ),
]
Seeds = Annotated[
    int | None,
    Option(
        metavar="K",
        help="Train everything that is compared K times, with new seeds. "
        "Default: as few as the verdict needs.",
    ),
]
RobustTo = Annotated[
    str | None, Option(metavar="typos", help="Also score on rows with typos, and show both scores.")
]
Cpus = Annotated[
    int | None,
    Option(metavar="K", help="The cores that each trial gets. Default: 1, or more where memory is short."),
]
Gpus = Annotated[
    float | None,
    Option(metavar="SHARE", help="The share of a GPU that each trial gets, such as 0.25. Default: to fit."),
]


def search(
    context: Context,
    dataset: shared.Dataset,
    n: shared.N = None,
    model: shared.Model = None,
    space: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="The policies to choose from: a search space's name, or your file."),
    ] = None,
    trial_type: Annotated[
        str | None,
        Option(metavar="soft-eda|dnd", help="Try only text policies (soft-eda), or only DND. Default: both."),
    ] = None,
    searcher: Annotated[
        str | None,
        Option(metavar="optuna|hyperopt|random", help="What picks the next policy. Default: optuna."),
    ] = None,
    trials: Annotated[
        int | None,
        Option(metavar="K", help="How many policies to try. Default: 20 text policies, and one of DND."),
    ] = None,
    race: Annotated[
        bool | None,
        Option(
            "--race/--no-race",
            help="Screen the policies cheaply, and train only the best in full. "
            "Default: yes, unless --space or --recipe is given.",
        ),
    ] = None,
    time_budget: Annotated[
        str | None, Option(metavar="10m", help="A limit on the time of the whole search.")
    ] = None,
    metric: Metric = None,
    seed: shared.Seed = None,
    name: Annotated[
        str | None,
        Option(help="The policy's name. Default: the data set's, with the size that --n or --shots chose."),
    ] = None,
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
    robust_to: RobustTo = None,
    folds: shared.Folds = None,
    shots: shared.Shots = None,
    imbalance: shared.Imbalance = None,
    task: shared.TaskOption = None,
    encoding: shared.Encoding = None,
    protect: shared.Protect = None,
    describe: Annotated[
        list[str] | None,
        Option(metavar="LABEL=TEXT", help="What a label means, where its name does not say. Repeatable."),
    ] = None,
    synonyms: shared.Synonyms = None,
    recipe: shared.RecipeOption = None,
    max_length: shared.MaxLength = None,
    confirmation_seeds: Seeds = None,
    device: shared.Device = None,
    address: Address = None,
    cpus_per_trial: Cpus = None,
    gpus_per_trial: Gpus = None,
    log_to: Annotated[
        list[str] | None, Option(metavar="tensorboard|mlflow", help="Log trials there too. Repeatable.")
    ] = None,
    keep_dashboard: KeepDashboard = False,
    registry: shared.RegistryOption = None,
    as_json: shared.Json = False,
) -> None:
    """Search for a policy, compare it with plain training, and store the winner."""
    options = shared.given(context)
    options["describe"] = shared.descriptions(describe or [])
    from autoaug.api.searching import run_search

    run_search(**options, on_finish=partial(say_summary, as_json=as_json))


def resume(
    context: Context,
    run: shared.Run,
    trials: Annotated[int | None, Option(metavar="K", help="Extend to this many policies in all.")] = None,
    address: Address = None,
    cpus_per_trial: Cpus = None,
    gpus_per_trial: Gpus = None,
    keep_dashboard: KeepDashboard = False,
    as_json: shared.Json = False,
) -> None:
    """Go on with a run that stopped, or extend a finished one."""
    from autoaug.api.launching import resume_run

    resume_run(**shared.given(context), on_finish=partial(say_summary, as_json=as_json))


def evaluate(
    context: Context,
    reference: shared.Reference,
    dataset: shared.Dataset,
    n: shared.N = None,
    model: shared.OwnModel = None,
    recipe: shared.RecipeOption = None,
    dnd_mode: shared.DndMode = None,
    metric: Metric = None,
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
    robust_to: RobustTo = None,
    folds: shared.Folds = None,
    shots: shared.Shots = None,
    imbalance: shared.Imbalance = None,
    task: shared.TaskOption = None,
    encoding: shared.Encoding = None,
    max_length: shared.MaxLength = None,
    confirmation_seeds: Seeds = None,
    device: shared.Device = None,
    address: Address = None,
    cpus_per_trial: Cpus = None,
    gpus_per_trial: Gpus = None,
    registry: shared.RegistryOption = None,
    as_json: shared.Json = False,
) -> None:
    """Measure what a policy gains on your data, without a search.

    To learn whether a file of extra rows is worth using, evaluate builtin:none with --extra-rows.
    """
    from autoaug.api.searching import evaluate_policy

    say_summary(evaluate_policy(**shared.given(context)), as_json)
