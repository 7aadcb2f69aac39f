"""A record in words, and the lines that load it."""

import json
import shlex
from collections.abc import Mapping
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from autoaug.policy.methods import family, needs_lexicon, text_operations
from autoaug.policy.record import Provenance, Record
from autoaug.policy.sources.class_names import name_rows
from autoaug.registry.method_words import class_names_of, glossary, joined, method_in_words, own_operations
from autoaug.registry.references import is_builtin, is_file
from autoaug.registry.result_words import Line, result_lines, under
from autoaug.registry.store import Registry

MOST_CLASSES_SHOWN = 20
MOST_EXAMPLES_SHOWN = 3
_PURPOSES = {"train": "to train", "validation": "to choose", "held_back": "held back", "test": "to test"}


def describe(record: Record, reference: str, registry: str | None = None) -> str:
    title = reference
    if is_builtin(reference) or is_file(reference):
        registry = None
    else:
        store, name = Registry(registry), record.name or ""
        aliases = [alias for alias, version in store.targets(name)[0].items() if version == record.version]
        reference = f"{name}@{record.version}"
        title = reference + (
            f"  (also called {joined([f'{name}@{each}' for each in aliases])})" if aliases else ""
        )
        registry = registry and store.location
    sections = [
        result_lines(record),
        [*_method_lines(record), *under("Terms", glossary(record.method)), *_editing_lines(record)],
        _origin_lines(record.provenance) if record.provenance else [],
    ]
    use = ["To use it in Python:", *loading_lines(record, reference, registry)]
    return "\n\n".join([title, *(_block(lines) for lines in sections if lines), "\n".join(use)])


def describe_briefly(record: Record, reference: str) -> str:
    """What a policy does and what it gained, to set beside another."""
    results = [line for line in result_lines(record) if line[0] in ("Verdict", "Gain", "Alone")]
    return f"{reference}\n{_block([*_method_lines(record), *results])}"


def loading_lines(record: Record, reference: str, registry: str | None = None) -> list[str]:
    """Python that loads and applies the policy. What needs more than texts and labels is in comments."""
    if is_file(reference):
        reference = str(Path(reference).expanduser().absolute())
    method, place = record.method, f", registry={_quoted(registry)}" if registry else ""
    lines = [
        "import autoaug",
        *(
            f"# First: autoaug.register_operation({_quoted(name)}, your_function)"
            for name in own_operations(method)
        ),
        f"policy = autoaug.load_policy({_quoted(reference)}{place})",
        "rows = policy.augment(texts, labels)"
        if family(method) == "text"
        else "rows = policy.augment(texts, labels, text_only=True)  # The rest acts inside training.",
    ]
    if method.extra_rows:
        lines.append("# Train on your extra rows too, with the weights that this gives:")
        lines.append("# extra = policy.extra_rows(extra_texts, extra_labels, originals=len(texts))")
    if method.unlabeled:
        words = ["autoaug", "train", reference, "--dataset", "FILE"]
        words += ["--extra-rows", "EXTRA_FILE"] * bool(method.extra_rows)
        words += ["--registry", registry] if registry else []
        lines.append(
            "# policy.augment can't label unlabelled texts. This does, and writes every row for your trainer:"
        )
        lines.append(f"# {shlex.join(words)} -o model --rows-out rows.csv")
    return lines


def _block(lines: list[Line]) -> str:
    return "\n".join(f"{heading:<12}{text}" for heading, text in lines)


def _method_lines(record: Record) -> list[Line]:
    lines = under("Does", method_in_words(record.method))
    if (settings := class_names_of(record.method)) and record.classes:
        by_class = groupby(name_rows(settings, record.classes, record.editing.descriptions), itemgetter(1))
        texts = [[text for text, _ in rows] for _, rows in islice(by_class, MOST_EXAMPLES_SHOWN)]
        shown = [own[turn % len(own)] for turn, own in enumerate(texts)]  # Each with the next template.
        lines.append(("Name rows", ", ".join(map(_quoted, shown)) or "none, as the labels are not words"))
    if own := own_operations(record.method):
        needs = [
            f"Your own code for {joined(list(map(_quoted, own)))}, which is not stored with the policy.",
            "In Python, give it to autoaug.register_operation before you load the policy.",
            "For commands, set AUTOAUG_OPERATIONS to a Python file that makes that call.",
        ]
        lines += under("Needs", needs)
    return lines


def _editing_lines(record: Record) -> list[Line]:
    editing, lines = record.editing, []
    if operations := text_operations(record.method):
        own, phrases = own_operations(record.method), list(map(_quoted, editing.protect))
        usual = editing.protections and editing.editor == "autoaug" and operations.difference(own)
        kept = ["negations", "question words", "numbers", "ids", "code", "addresses"] * bool(usual) + phrases
        edits = "The built-in edits" if own and usual else "Edits"
        lines.append(("Protected", f"{edits} leave alone {joined(kept)}." if kept else "Nothing."))
    if record.lexicon and needs_lexicon(record.method):
        lines.append(
            ("Synonyms", f"They come from a table that is stored with the policy ({record.lexicon[:12]}).")
        )
    if record.classes:
        more = len(record.classes) - MOST_CLASSES_SHOWN
        shown = ", ".join(map(_quoted, record.classes[:MOST_CLASSES_SHOWN]))
        has_tags = record.provenance and record.provenance.task == "multi-label"
        lines.append(("Tags" if has_tags else "Classes", shown + (f" and {more} more" if more > 0 else "")))
    return lines


def _origin_lines(found: Provenance) -> list[Line]:
    uses = [
        f"{count:,} {_PURPOSES.get(purpose, purpose)}" for purpose, count in found.labels.items() if count
    ]
    return [
        ("Data", f"{found.dataset}, with these labelled rows: {', '.join(uses)}"),
        ("Model", found.model),
        ("Training", _training(found.recipe)),
        ("Run", f"{found.run}, on {found.created[:10]}"),
    ]


def _training(recipe: Mapping[str, Any]) -> str:
    """The recipe's outline. It may come from any release, so no field is sure to be there."""
    if recipe.get("steps") == 0:
        words = "A linear classifier on top of the model, which was left as it is"
    else:
        words = f"{recipe['epochs']} epochs" if recipe.get("epochs") else f"{recipe.get('steps')} steps"
        if isinstance(rate := recipe.get("learning_rate"), float):
            words += f" at a learning rate of {rate:.3g}"
        if frozen := recipe.get("frozen_layers"):
            words += f", leaving the lowest {frozen} layers as they are"
    return f"{words}. --json gives every setting."


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
