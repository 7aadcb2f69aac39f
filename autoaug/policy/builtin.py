"""The policies that need no search."""

from autoaug.edits.lexicon import Lexicon
from autoaug.errors import PolicyError, offer
from autoaug.policy.methods import (
    ClassNames,
    Edit,
    Method,
    NoAugmentation,
    SoftEda,
    TextOperation,
    needs_lexicon,
)
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

_EDA: dict[TextOperation, Edit] = {"synonym": Edit(), "insert": Edit(), "swap": Edit(), "delete": Edit()}

BUILTIN_METHODS: dict[str, Method] = {
    "none": NoAugmentation(),
    "eda": SoftEda(operations=_EDA),
    "aeda": SoftEda(operations={"aeda": Edit()}),
    "soft-eda": SoftEda(operations=_EDA, copy_smoothing=0.1),
    "default": SoftEda(
        operations={name: Edit(magnitude=0.15) for name in _EDA},
        probability=0.4,
        copy_smoothing=0.1,
        class_names=ClassNames(at_least=48),
    ),
}


def builtin_policy(name: str) -> Policy:
    if name not in BUILTIN_METHODS:
        raise PolicyError(f"There is no built-in policy {name!r}. {offer(name, BUILTIN_METHODS)}")
    method = BUILTIN_METHODS[name]
    lexicon = Lexicon.wordnet() if needs_lexicon(method) else None
    return Policy(Record(name=f"builtin:{name}", method=method, lexicon=lexicon and lexicon.digest), lexicon)
