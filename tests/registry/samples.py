"""Small policies for the tests of the registry and of what is built on it."""

from autoaug.edits.lexicon import Lexicon
from autoaug.policy.methods import SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance, Record

SYNONYMS = {
    "broken": ["faulty", "cracked"],
    "invoice": ["bill"],
    "large": ["big", "huge"],
    "quickly": ["fast", "soon"],
    "screen": ["display"],
}
LEXICON = Lexicon.from_synonyms(SYNONYMS)
TEXTS = ["the large screen arrived broken today", "please send the invoice quickly"]
LABELS = ["bug", "billing"]
METHOD = SoftEda(
    copies=2,
    operations={"synonym": {"weight": 3, "magnitude": 0.3}, "swap": {"magnitude": 0.2}},
    copy_smoothing=0.2,
)


def searched(validation=0.8, *, method=METHOD, classes=("billing", "bug"), lexicon=LEXICON, **changes):
    """A policy as a search publishes it. Each score stands for a run of its own."""
    found = {
        "run": f"run-{validation}",
        "created": "2026-03-01T12:00:00+00:00",
        "dataset": "tickets",
        "fingerprint": "0123456789abcdef",
        "task": "classification",
        "labels": {"train": 100, "validation": 50, "test": 50},
        "split": {"seed": 0, "n": 100},
        "model": "tiny-encoder",
        "recipe": {"steps": 60, "learning_rate": 0.0001},
        "threads": 1,
        "metric": "accuracy",
        "scores": {"validation": validation, "test": 0.78},
        "seed_scores": {1: {"validation": validation, "test": 0.78}},
        "control": {"validation": 0.74, "test": 0.73},
        "gain": {"mean": 0.05, "low": 0.01, "high": 0.09},
        "verdict": "helps",
        "libraries": {"autoaug": "0.1.0"},
    }
    record = Record(
        method=method,
        classes=classes,
        lexicon=lexicon and lexicon.digest,
        provenance=Provenance(**found | changes),
    )
    return Policy(record, lexicon)
