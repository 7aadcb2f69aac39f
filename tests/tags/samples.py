"""Made-up tickets with no tag, one or two."""

import csv
import random

from autoaug.policy.methods import SoftEda
from autoaug.search.trials.trial import work
from tests.registry.samples import searched
from tests.search.simulation import drive, prepare

PHRASES = {
    "card": ["my card is broken", "the card was declined", "I lost my debit card", "send me a new card"],
    "login": ["my password fails", "I can't log in", "reset my password", "the login screen is stuck"],
    "refund": ["I want my money back", "please refund me", "the refund is late", "where is my refund"],
}
TAGS = tuple(PHRASES)
FROZEN = {"steps": 0, "head": "logistic", "pooling": "unit-own"}
_OTHER = ["thanks for the call", "what a sunny day", "have a good weekend", "greetings from Paris"]
_NAMES = ["Ann", "Bob", "Eve", "Ivy", "Joe", "Kim", "Lee", "Max", "Pam", "Roy", "Sue", "Tom"]
_WHEN = ["today", "again", "now", "since Monday", "this week", "as before"]
_COMBINATIONS = [["card"], ["card", "refund"], ["login"], ["refund"], [], ["login", "refund"]]


def tagged(count, seed=0):
    generator, rows = random.Random(seed), {}
    while len(rows) < count:
        tags = _COMBINATIONS[len(rows) % len(_COMBINATIONS)]
        said = " and ".join(generator.choice(PHRASES[tag]) for tag in tags) or generator.choice(_OTHER)
        rows[f"{generator.choice(_NAMES)} says {said} {generator.choice(_WHEN)}"] = tags
    return list(rows), list(rows.values())


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def tag_policy(**changes):
    """A searched policy with one smoothed copy of each row, and one row from each tag's name."""
    settings = {
        "operations": {"swap": {"magnitude": 0.3}},
        "copy_smoothing": 0.3,
        "class_names": {"weight": 1},
    }
    return searched(method=SoftEda(**settings | changes), classes=TAGS, task="multi-label", metric="micro-f1")


def search(dataset, model, **options):
    """With real trials, but without Ray."""
    folder, inputs = prepare(dataset, model, searcher="random", teacher="none", **options)
    return folder, drive(folder, inputs, lambda inputs, spec: work(inputs, spec.model_dump()))
