"""Choosing an encoder where none was named, by how well its frozen features tell the labels."""

import functools
import random
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from autoaug.data.rows import Label, Rows, Splits
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing
from autoaug.edits.words import Reader
from autoaug.errors import AutoaugError, ModelError
from autoaug.training.checkpoints import Checkpoint, find_checkpoint
from autoaug.training.metrics import Values, truth

# The cheapest first, since it wins a tie.
ENGLISH_ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2")
MULTILINGUAL_ENCODERS = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",)
_ROWS = 300
_MOST_ROWS = 1200
_ROWS_A_CLASS = 4
_PENALTY = 0.5  # For features of unit length.
_FOREIGN_SHARE = 0.3  # Jargon and names make some English rows look foreign too.


@dataclass(frozen=True)
class Shortlist:
    checkpoints: tuple[Checkpoint, ...]
    notes: tuple[str, ...] = ()


def shortlist(splits: Splits) -> Shortlist:
    """The encoders that suit the language and can be had. Offline, those are the ones in the cache."""
    suitable: tuple[str, ...] = ENGLISH_ENCODERS
    others: tuple[str, ...] = MULTILINGUAL_ENCODERS
    notes = []
    if not _is_english(_sample(splits)):
        suitable, others = others, suitable
        notes.append("Many of these texts are not in English, so they need a multilingual encoder.")
    errors = []
    for names in (suitable, others):
        found = []
        for name in names:
            try:
                found.append(find_checkpoint(name))
            except ModelError as error:
                errors.append(error)
                notes.append(f"Left out {name}, which is not in the cache and could not be downloaded.")
        if found:
            return Shortlist(tuple(found), tuple(notes))
    raise errors[0]


def probe(candidates: Shortlist, splits: Splits) -> tuple[Checkpoint, tuple[str, ...]]:
    """The encoder to use, and sentences that say why. Test and held-back rows have no part in it."""
    best, *costlier = candidates.checkpoints
    if not costlier:
        return best, candidates.notes
    rows = _sample(splits)
    known = _credits_of(rows.fingerprint, splits.classes)
    for each in candidates.checkpoints:
        if each not in known:
            known[each] = _credits(each, rows, splits)
    credits = {each.name: known[each] for each in candidates.checkpoints}
    for rival in costlier:
        lead = credits[rival.name] - credits[best.name]
        if lead.mean() > lead.std() / np.sqrt(len(lead)):
            best = rival
    scores = ", ".join(f"{name.split('/')[-1]} {each.mean():.2f}" for name, each in credits.items())
    note = (
        f"Chose the encoder {best.name} by a probe on {len(rows):,} labels ({scores}; "
        "a near tie goes to the cheaper). --model names your own."
    )
    return best, (*candidates.notes, note)


@functools.lru_cache(maxsize=64)
def _credits_of(fingerprint: str, classes: tuple[Label, ...]) -> dict[Checkpoint, Values]:
    """A table to fill. Each arm of a grid asks about the same rows."""
    return {}


def _sample(splits: Splits) -> Rows:
    train, more = splits.train, splits.validation or splits.train.take([])
    pairs = None if train.pairs is None else train.pairs + (more.pairs or [])
    rows = Rows(train.texts + more.texts, train.labels + more.labels, pairs)
    # A repeat of a left-out row would give its label away.
    distinct = list({identity: row for row, identity in enumerate(rows.identities())}.values())
    count = min(len(distinct), max(_ROWS, _ROWS_A_CLASS * len(splits.classes)), _MOST_ROWS)
    return rows.take(random.Random(0).sample(distinct, count))


def _is_english(rows: Rows) -> bool:
    lexicon = None
    # Offline and with the user's own synonyms, WordNet may never have been fetched.
    with suppress(AutoaugError):
        lexicon = Lexicon.wordnet()
    reader = Reader(Editing(), lexicon)

    def is_foreign(text: str) -> bool:
        # A script without spaces gives the lexicon no words to judge.
        letters = [letter.isascii() for letter in text if letter.isalpha()]
        return 2 * sum(letters) < len(letters) or not reader.knows_language(reader.split(text))

    return sum(map(is_foreign, rows.texts)) < _FOREIGN_SHARE * len(rows)


def _credits(checkpoint: Checkpoint, rows: Rows, splits: Splits) -> Values:
    """For each row, how well a ridge regression on all the others predicts it, at most 1."""
    import torch

    from autoaug.config.recipe import Recipe
    from autoaug.training.classifier import Classifier
    from autoaug.training.encoder import load_encoder
    from autoaug.training.tasks import task_for

    task = task_for(rows, splits.classes)
    with torch.random.fork_rng(devices=[]):
        model = Classifier(load_encoder(checkpoint.folder), task, Recipe(steps=0, head="logistic"))
    features = model.features(rows.texts, rows.pairs).cpu().numpy().astype(np.float64)
    load_encoder.cache_clear()  # This process plans trials, and trains none.
    true = truth(rows, splits.classes)
    if not splits.classes:
        errors = left_out_fits(features, true[:, None])[:, 0] - true
        return 1 - errors**2 / (true.var() or 1)
    logits = left_out_fits(features, np.eye(len(splits.classes))[true.astype(int)])
    runners_up, shares = np.transpose(task.hedges(torch.from_numpy(logits)))
    return (logits.argmax(axis=1) == true) * (1 - shares) + (runners_up == true) * shares


def left_out_fits(features: Values, targets: Values) -> Values:
    """Ridge regression's leave-one-out predictions, which have a closed form."""
    centred = features - features.mean(axis=0)
    kernel = centred @ centred.T / (np.square(centred).sum(axis=1).mean() or 1) + 1
    hat = np.linalg.solve(kernel + _PENALTY * np.eye(len(kernel)), kernel)
    leverage = np.diag(hat)[:, None]
    return (hat @ targets - leverage * targets) / (1 - leverage)
