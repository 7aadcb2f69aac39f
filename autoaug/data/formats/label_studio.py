"""Label Studio's exports: JSON with a task to a row, and CSV, TSV or JSON-MIN with an annotation to a row."""

from collections import defaultdict
from typing import Any

from autoaug.data.columns import names
from autoaug.data.formats.answers import Export, Tags, as_tags, keyword, objects

NAME = "Label Studio"
_FLAT_COLUMNS = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_KINDS = ("choices", "taxonomy", "rating", "number")


def wrote(export: Export) -> bool:
    if export.has("annotation_id", "annotator", "lead_time"):
        return True
    return export.has("data", "annotations") and bool(objects(export.cells("data")))


def read_answers(export: Export) -> None:
    (_read_flat if export.has("annotation_id") else _read_tasks)(export)


def _read_tasks(export: Export) -> None:
    spellings: dict[str | None, str] = {}
    tasks = [
        [_answers(each, spellings) for each in _counted(objects(cell))]
        for cell in export.cells("annotations")
    ]
    questions = list(spellings.values())
    if export.has_fields("data"):
        export.offer(questions)
        return
    own = list(export.table.columns)
    export.set_aside(own)
    export.add_fields("data", reserved=questions)
    for question in questions:
        # Where several tags can be chosen, submitting none says that a text has none.
        has_tags = any(len(each.get(question, ())) > 1 for task in tasks for each in task)
        answers = (
            [each.get(question, []) for each in task if has_tags or question in each] for task in tasks
        )
        labels = list(map(export.agreed, answers))
        export.set_labels(f"annotations.{question}" if question in own else question, labels)
    if not questions:
        export.notes.append("No annotation in it holds a choice or a rating for a whole text.")


def _counted(annotations: list[dict]) -> list[dict]:
    """Skipped annotations don't count, and one that is marked as the ground truth overrules the others."""
    submitted = [each for each in annotations if not each.get("was_cancelled")]
    return [each for each in submitted if each.get("ground_truth")] or submitted


def _answers(annotation: dict, spellings: dict[str | None, str]) -> dict[str, list[Any]]:
    """The labels by the name of their question. Those of a span of the text are not the text's."""
    return {
        spellings.setdefault(keyword(name := str(result.get("from_name"))), name): tags
        for result in objects(annotation.get("result"))
        if isinstance(value := result.get("value"), dict) and (tags := _tags(value)) is not None
    }


def _tags(value: dict) -> Tags:
    kind = next((kind for kind in _KINDS if kind in value), None)
    if kind is None or "start" in value:
        return None
    # A taxonomy gives each label as its path from the root.
    return [" > ".join(map(str, tag)) if isinstance(tag, list) else tag for tag in as_tags(value[kind])]


def _read_flat(export: Export) -> None:
    """Nothing tells the answers from the task's own columns, but those are the same for every annotator."""
    export.set_aside(_FLAT_COLUMNS)
    tasks = defaultdict(list)
    for row, task in enumerate(export.cells("id")):
        tasks[str(task) if task is not None else row].append(row)
    added = names.added_by_augment(export.table.columns)  # Its copies share their task's id.
    is_original = [op is None for op in export.cells(added.get("op", ""))]
    own = {*map(export.spelt, _FLAT_COLUMNS), *added.values()}
    for column in [name for name in export.table.columns if name not in own]:
        cells = export.cells(column)
        decoded = [_decoded(cell) for cell in cells]
        labels = [
            as_tags(cell) or None if tags is None else tags for cell, tags in zip(cells, decoded, strict=True)
        ]
        disputed = False
        for rows in tasks.values():
            answers = [tags for row in rows if is_original[row] and (tags := labels[row]) is not None]
            if len(answers) > 1 and export.agreed(answers) is None:
                disputed = True
                for row in rows:
                    labels[row] = None
        if disputed or any(tags is not None for tags in decoded):
            export.set_labels(column, labels)


def _decoded(cell: Any) -> Tags:
    """One choice is written as it is. Any other answer is an object, or a list of them."""
    found = [tags for value in objects(as_tags(cell)) if (tags := _tags(value)) is not None]
    return [tag for tags in found for tag in tags] if found else None
