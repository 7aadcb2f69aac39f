"""What a method does to the training rows, in plain words. A setting that has no effect is left out."""

from collections.abc import Iterator
from statistics import fmean

from autoaug.edits.operations import NAMES
from autoaug.policy.added_rows import ExtraRows, PseudoLabels, SourceName
from autoaug.policy.methods import (
    ClassNames,
    Dnd,
    Method,
    Perturbation,
    SoftEda,
    TextAutoAugment,
    sources_of,
    text_operations,
)

SOURCE_WORDS: dict[SourceName, str] = {
    "class-names": "rows from class names",
    "copies": "changed copies of rows",
    "extra-rows": "extra rows",
    "unlabeled": "unlabelled texts",
}
_OPERATIONS = {
    "synonym": "replaces words with synonyms",
    "insert": "inserts synonyms of the text's words",
    "swap": "makes words change places",
    "delete": "drops words",
    "eda": "replaces, inserts, swaps or drops words",
    "aeda": "inserts punctuation marks",
    "typo": "makes typing mistakes",
    "casing": "changes upper and lower case",
    "tfidf_insert": "repeats the text's most informative words",
    "tfidf_substitute": "replaces uninformative words with common ones",
    "masked_lm": "replaces words with a language model's guesses",
    "back_translation": "translates the text into another language and back",
}
_ON_EMBEDDINGS = {
    "cutoff": "hides a stretch of the text from the model",
    "adversarial": "nudges the numbers that stand for the words in the way that misleads the model most",
    "noise": "adds random noise to the numbers that stand for the words",
    "mixup": "blends two rows and their labels",
}
_DND_MODES = {
    "learn": "learns which changes to make while the model trains",
    "frozen": "keeps the chance of each change fixed while the model trains",
    "replay": "repeats the changes that an earlier training learned, in their order",
}


def method_in_words(method: Method) -> list[str]:
    """One or more whole sentences that say what the method does."""
    match method:
        case SoftEda():
            sentences = list(_soft_eda(method))
        case TextAutoAugment():
            sentences = list(_text_autoaugment(method))
        case Perturbation():
            sentences = list(_perturbation(method))
        case Dnd():
            sentences = list(_dnd(method))
        case _:
            sentences = []
    if method.extra_rows:
        sentences += _extra_rows(method.extra_rows)
    if method.unlabeled:
        sentences += _unlabelled_texts(method, method.unlabeled)
    return sentences or ["It uses the rows as they are, with no augmentation."]


def method_in_brief(method: Method) -> str:
    """A few words for a table's cell."""
    parts = sorted(text_operations(method))
    match method:
        case SoftEda():
            parts += ["class names"] * bool(class_names_of(method))
            parts += ["label smoothing"] * bool(method.original_smoothing and not parts)
        case Perturbation():
            parts.append(method.operation)
        case Dnd():
            parts = list(method.pool)
    return ", ".join([*parts, *added_rows_of(method)]) or "nothing"


def amounts_in_brief(method: Method) -> str:
    """How much it takes of each source, which tells a search's policies apart where their edits don't."""
    if not isinstance(method, SoftEda):
        return method_in_brief(method)
    names, extra, unlabelled = class_names_of(method), method.extra_rows, method.unlabeled
    amounts = (
        names and "class names",
        "copies" in sources_of(method) and _copies_of_rows(method),
        extra and f"{_share(extra.share)} of the extra rows",
        unlabelled and f"{_share(unlabelled.share)} of the unlabelled texts",
    )
    return ", ".join(each for each in amounts if isinstance(each, str)) or method_in_brief(method)


def glossary(method: Method) -> list[str]:
    """A sentence for each term in `method_in_words` that a newcomer would not know."""
    sentences, edits = " ".join(method_in_words(method)), sorted(text_operations(method))
    terms = [f'"{name}" {_OPERATIONS[name]}.' for name in edits if name in _OPERATIONS]
    match method:
        case Perturbation():
            terms.append(f'"{method.operation}" {_ON_EMBEDDINGS[method.operation]}.')
        case Dnd():
            terms += [f'"{name}" {_ON_EMBEDDINGS[name]}.' for name in method.pool if name in _ON_EMBEDDINGS]
    if "magnitude" in sentences:
        on_words = not isinstance(method, Perturbation)
        terms.append(
            f"The magnitude is the strength of a change{': roughly, the share of words' * on_words}."
        )
    if "smoothed" in sentences:
        terms.append(
            "Smoothing by 0.1 spreads a tenth of a label over all classes, so the model is less sure."
        )
    return terms


def own_operations(method: Method) -> list[str]:
    """Those that a user registered, and must register again to load the policy."""
    return sorted(text_operations(method).difference(NAMES))


def added_rows_of(method: Method) -> list[str]:
    """In words, the rows that the method trains on and `policy.augment` can't make."""
    used = {"extra-rows": method.extra_rows, "unlabeled": method.unlabeled}
    return [words for source, words in SOURCE_WORDS.items() if used.get(source)]


def joined(words: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def class_names_of(method: Method) -> ClassNames | None:
    """The settings of the rows from class names, if the method makes any."""
    names = method.class_names if isinstance(method, SoftEda) else None
    return names if names and names.weight else None


def _soft_eda(method: SoftEda) -> Iterator[str]:
    names = class_names_of(method)
    if "copies" in sources_of(method):
        yield f"It adds {_copies_of_rows(method)}."
        yield f"A copy is made by {_edits(method)}."
        if method.copy_smoothing:
            yield f"The labels of the copies are smoothed by {method.copy_smoothing:.3g}."
    elif (names or method.original_smoothing) and not text_operations(method):
        yield "It edits no text."
    if names:
        least = f", and at least {names.at_least} in all" if names.at_least else ""
        smoothed = f", with labels smoothed by {names.smoothing:.3g}" if names.smoothing else ""
        rows = "1 row" if names.weight == 1 else f"{names.weight} rows"
        yield f"It makes {rows} from the name of each class{least}{smoothed}."
    if method.original_smoothing:
        yield f"The labels of the original rows are smoothed by {method.original_smoothing:.3g}."


def _copies_of_rows(method: SoftEda) -> str:
    rows = "every row" if method.probability == 1 else f"{_percent(method.probability)} of the rows"
    return f"{_copies(method.copies)} of {rows}"


def _edits(method: SoftEda) -> str:
    edits = {name: edit for name, edit in method.operations.items() if edit.weight}
    total = sum(edit.weight for edit in edits.values())
    shares = [
        f"{name} ({_percent(edit.weight / total)} of the time{_magnitude(name, edit.magnitude)})"
        for name, edit in edits.items()
    ]
    return joined(shares, "or")


def _extra_rows(settings: ExtraRows) -> Iterator[str]:
    smoothed = f", with labels smoothed by {settings.smoothing:.3g}" if settings.smoothing else ""
    share = _share(settings.share)
    yield f"It trains on {share} of the extra rows that you give with --extra-rows{smoothed}."
    yield f"Together, the extra rows count {_weight(settings.weight)}."


def _unlabelled_texts(method: Method, settings: PseudoLabels) -> Iterator[str]:
    kept = "all of them" if settings.share == 1 else f"the surest {_percent(settings.share)} of each class"
    yield f"It has models guess the labels of your unlabelled texts, and trains on {kept}."
    if isinstance(method, SoftEda) and settings.edited and text_operations(method):
        how = "as a copy is" if "copies" in sources_of(method) else f"by {_edits(method)}"
        yield f"In {_share(settings.edited)} of its readings, such a text is first edited {how}."
    yield f"Together, those texts count {_weight(settings.weight)}."
    if settings.steps_factor > 1:
        yield f"With them, training takes up to {settings.steps_factor:.2g} times as many steps."


def _weight(weight: float) -> str:
    return f"at most {'' if weight == 1 else f'{round(weight, 2):g} times '}as much as your labelled rows"


def _text_autoaugment(method: TextAutoAugment) -> Iterator[str]:
    if not any(step.probability for steps in method.sub_policies for step in steps):
        return
    yield f"It adds up to {_copies(method.copies)} of every row, each by one of these sequences of edits."
    for number, steps in enumerate(method.sub_policies, 1):
        words = (
            f"{step.operation} ({_percent(step.probability)} of the time"
            f"{_magnitude(step.operation, step.magnitude)})"
            for step in steps
            if step.probability
        )
        yield f"Sequence {number} applies {', then '.join(words) or 'nothing'}."


def _perturbation(method: Perturbation) -> Iterator[str]:
    yield (
        "In training, the model sees each batch a second time, with its word embeddings changed by "
        f"{method.operation} (magnitude {method.magnitude:.3g})."
    )
    if method.after:
        yield f"Before that, the texts are edited by {method.after}."
    goal = "labels" if method.loss == "task" else "predictions"
    yield f"The changed batch is trained towards the {goal} of the unchanged rows."


def _dnd(method: Dnd) -> Iterator[str]:
    yield f"In training, the model also sees each batch changed by {joined(list(method.pool), 'or')}."
    yield f"The policy {_DND_MODES[method.mode]}."
    if method.trajectory:
        stages = [stage.probabilities for each in method.trajectory[-1].sub_policies for stage in each]
        shares = {name: fmean(stage.get(name, 0.0) for stage in stages) for name in method.pool}
        ranked = sorted(shares.items(), key=lambda pair: -pair[1])
        picks = [f"{name} {_percent(share)}" for name, share in ranked if share]
        yield f"By the end of training, it picks {joined(picks)} of the time."


def _magnitude(operation: str, magnitude: float) -> str:
    return "" if operation == "back_translation" else f", magnitude {magnitude:.3g}"


def _copies(count: int) -> str:
    return "1 edited copy" if count == 1 else f"{count} edited copies"


def _share(share: float) -> str:
    return "all" if share == 1 else _percent(share)


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
