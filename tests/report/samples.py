"""Run folders with made-up scores, written through the models that a search writes."""

import random

from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.config.space import load_space
from autoaug.edits.settings import Editing
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.policy.methods import Dnd, NoAugmentation, Snapshot, Stage
from autoaug.policy.record import Gain, Scores
from autoaug.runs.folder import RunFolder, runs_root
from autoaug.runs.plan import Plan
from autoaug.runs.review import Review, Study
from autoaug.runs.summary import CONTROL, Arm, ArmDetails, Details, Example, Progress
from autoaug.runs.trials import Outcome, Trial, TrialSpec

RECIPE = Recipe(steps=48)
LOADING = ('policy = autoaug.load_policy("tickets@2")', "rows = policy.augment(texts, labels)")
EXAMPLE = Example(original="My parcel is late", edited="My package is late", operation="synonym", label="bug")
REVIEW = Review(blind_score=0.33, study=Study(doubts=(), score=0.7, score_with_half=0.6))
SEARCH_LABELS = {"train": 100, "validation": 500, "test": 400}


def learned_dnd():
    def snapshot(done):
        magnitudes = {"cutoff": 0.3 - 0.1 * done, "noise": 1e-5 * (1 + done**2)}
        first = Stage(
            probabilities={"cutoff": 0.4 + 0.2 * done, "noise": 0.3 - 0.2 * done, "eda": 0.3},
            magnitudes=magnitudes,
            gate=0.5,
        )
        second = Stage(
            probabilities={"cutoff": 0.5, "noise": 0.5}, magnitudes=magnitudes, gate=0.5 + done / 4
        )
        return Snapshot(progress=done, sub_policies=((first, second),) * 4)

    return Dnd(trajectory=tuple(snapshot(step / 10) for step in range(11)))


def start_run(id="20300101-000000-tickets", trials=0, failed=(), failure="RuntimeError: no memory", **fields):
    """An unfinished run, in which only `probability` moves the score."""
    defaults = {
        "created": "2030-01-01T00:00:00+00:00",
        "name": "tickets",
        "options": SearchOptions(),
        "dataset": "tickets",
        "source": "tickets.csv",
        "fingerprint": "0123456789abcdef",
        "task": "classification",
        "classes": ("billing", "bug", "shipping"),
        "labels": SEARCH_LABELS,
        "folds": 0,
        "model": "small-bert",
        "metric": "accuracy",
        "editing": Editing(),
        "recipes": (RECIPE,),
        "spaces": (load_space("default"), load_space("dnd")),
        "seeds": (1, 2, 3),
        "search_seed": 0,
    }
    plan = Plan(id=id, trials=trials, **defaults | fields)
    folder, generator = RunFolder(runs_root() / id), random.Random(0)
    folder.write(plan)
    logged = [trial("control", 0, NoAugmentation(), 0.72)] if trials else []
    for number in range(trials):
        space = plan.spaces[-1 if number % 11 == 2 else 0]
        point = {
            name: generator.uniform(*each.bounds)
            if "uniform" in each.distribution
            else generator.choice(each.values)
            for name, each in space.dimensions.items()
        }
        score = 0.7 + 0.06 * point.get("probability", 0.5) + generator.gauss(0, 0.006)
        learned = learned_dnd() if space.family == "dnd" else None
        logged.append(trial("policy", number, space.at(point), score, point, learned))
        if number in failed:
            logged[-1] = logged[-1].model_copy(update={"outcome": None, "failure": failure})
    folder.write_file("trials.jsonl", "".join(each.model_dump_json() + "\n" for each in logged).encode())
    folder.write(Progress(stage="searching", done=len(logged), total=len(logged) + 9, seconds_left=75))
    return folder


def trial(stage, number, method, score, parameters=None, learned=None):
    key = f"{stage}-{number + 1:02d}"
    spec = {"key": key, "stage": stage, "contender": key, "number": number, "parameters": parameters or {}}
    outcome = Outcome(
        score=score, learned=learned, steps=48, epoch_steps=7, truncated=0, max_length=128, seconds=5.0
    )
    return Trial(
        spec=TrialSpec(**spec, method=method, recipe=RECIPE, seed=0), outcome=outcome, elapsed=3.0 * number
    )


def finish(folder, methods=None, examples=(EXAMPLE,), review=REVIEW, **fields):
    """End a run. The first of `methods` gives the verdict."""
    plan = folder.read(Plan)
    methods = methods or {"searched": BUILTIN_METHODS["default"], "dnd": learned_dnd()}
    methods = methods | ({CONTROL: NoAugmentation()} if plan.control else {})
    unseen = next((name for name in ("test", "held_back") if plan.labels.get(name)), None)
    seeds = plan.seeds if unseen else ()
    generator, arms, details = random.Random(0), {}, {}
    for place, (name, method) in enumerate(methods.items()):
        mean = 0.0 if name == CONTROL else 0.04 - 0.03 * place
        score = 0.75 + mean
        gain = Gain(mean=mean, low=mean - 0.025, high=mean + 0.025) if mean and plan.control else None
        scores = {"validation": score - 0.01} | ({unseen: score} if unseen else {})
        arms[name] = Arm(**scores, gain=gain, metrics={plan.metric: score}, steps=48)
        details[name] = ArmDetails(
            method=method,
            recipe=RECIPE,
            threads=1,
            seed_scores={
                seed: Scores(validation=score - seed / 200, test=score if unseen == "test" else None)
                for seed in seeds
            },
            recalls=tuple(round(generator.uniform(0.5, 1), 2) for _ in plan.classes),
        )
    leader = next(iter(arms))
    rows = (20,) * len(plan.classes)
    folder.write(Details(arms=details, class_rows=rows, examples=examples, examples_of=leader))
    folder.write(review)
    outline = folder.outline(plan, folder.trials())
    found = {
        "arms": outline.arms | arms,
        "gain": arms[leader].gain,
        "gain_of": leader,
        "verdict": "helps" if plan.control else None,
        "measured_on": (unseen or "cross-validated").replace("_", "-"),
        "seeds": len(seeds),
    }
    if plan.name:
        published = {"dnd": "tickets@1", "searched": "tickets@2"}
        found |= {"policy": "tickets@2", "published": published, "loading_lines": LOADING}
    folder.write(outline.model_copy(update=found | fields))
    return folder
