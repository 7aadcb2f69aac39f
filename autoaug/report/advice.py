"""What would make the model better, where a policy can't."""

import shlex
from collections.abc import Iterator
from statistics import fmean

from autoaug.data.options import NO_UNLABELED
from autoaug.data.wording import counted, plural
from autoaug.policy.methods import sources_of
from autoaug.policy.sources.class_names import in_words
from autoaug.registry.method_words import joined
from autoaug.report.paragraphs import Paragraph, quoted
from autoaug.report.result import Result

_LITTLE_ROOM = 0.99
_RARE = 0.5  # Of the rows of an average class.
_OFTEN_MISSED = 0.8  # A class's score is below it.
_MOST_CLASSES_NAMED = 3


def advice(result: Result) -> Iterator[Paragraph]:
    if result.learnt_nothing:
        yield Paragraph(
            "The model does little or no better than guessing. Check that the right columns were read, and "
            "that a person could tell each label from its text alone. If so, it needs many more labels."
        )
        return
    ideas = list(_rare_classes(result))  # They can fail whole, and hardly lower the score.
    if result.score < _LITTLE_ROOM:
        ideas += [*_unlabelled_texts(result), *_more_labels(result), *_cleaner_labels(result)]
        if result.summary.verdict != "helps":
            ideas += _clearer_names(result)
    elif not ideas:
        yield Paragraph("The model makes almost no mistakes on these rows, so there is little left to gain.")
    if ideas:
        yield Paragraph("To make the model better:", tuple(ideas))


def _rare_classes(result: Result) -> Iterator[str]:
    task, sizes = result.task, result.review.training_rows
    few = _RARE * fmean(sizes) if sizes else 0
    classes = zip(result.details.arms[result.chosen].recalls, sizes, result.plan.classes, strict=False)
    weak = sorted(
        (score, rows, quoted(label))
        for score, rows, label in classes
        if score is not None and score < _OFTEN_MISSED and rows <= few
    )
    named = [
        f"{label} ({counted(rows, 'training row')}, {task.class_score_name} {score:.2f})"
        for score, rows, label in weak[:_MOST_CLASSES_NAMED]
    ]
    if others := len(weak) - len(named):
        named.append(f"{others:,} more")
    if named:
        yield (
            f"Label more rows of {joined(named)}. The model often misses such rare "
            f"{plural(task.class_word)}, which will cost more if they are commoner among new texts."
        )


def _more_labels(result: Result) -> Iterator[str]:
    twice = f"{2 * result.summary.labels['train']:,}"
    if study := result.review.study:
        gain = study.gain_from_doubling(result.score)
        effect = f"add about {counted(round(100 * gain), 'point')}"
        if gain < 0.01:  # A good model has few points left to gain.
            effect = f"close about {gain / (1 - result.score):.0%} of the gap to a perfect score"
        yield (
            f"Label more rows. Training on {twice} may {effect}. That is a rough estimate, from how much a "
            "simple model loses on half of your rows, and from other data."
        )
    elif result.summary.verdict != "helps":
        yield "Label more rows. That usually gains more than any policy."


def _cleaner_labels(result: Result) -> Iterator[str]:
    if suspects := result.review.suspects:
        first = suspects[0]
        yield (
            f"Check {counted(len(suspects), 'training row')} that may be mislabelled, such as "
            f"{quoted(first.text)}, which is labelled {quoted(first.label)} and reads like "
            f"{quoted(first.suggested)}. The report lists {'them' if suspects[1:] else 'it'}."
        )
    for worst in result.review.confusions[:1]:
        yield (
            f"Add rows that tell {quoted(worst.label)} from {quoted(worst.taken_for)}. The model takes the "
            f"first for the second in {worst.rows:.0f} of {counted(worst.of, 'row')}, its commonest mistake."
        )


def _unlabelled_texts(result: Result) -> Iterator[str]:
    plan = result.plan
    had_none = not plan.unlabeled and plan.options.unlabeled != NO_UNLABELED
    if plan.spaces and result.task.takes_pseudo_labels and had_none:
        how = "Leave their label blank in your file, or give them with --unlabeled FILE."
        if not result.task.one_class_a_row:  # A blank cell may mean that a row has no tags.
            how = "Give them with --unlabeled FILE."
        if plan.options.n or plan.options.shots:
            how = "--unlabeled rest uses the rows that were left out, without their labels."
        yield f"Search again with a few hundred unlabelled texts, which it can also learn from. {how}"


def _clearer_names(result: Result) -> Iterator[str]:
    plan = result.plan
    if not (plan.spaces and plan.classes) or result.review.has_pairs:
        return
    opaque = [label for label in plan.classes if not in_words(label, plan.editing.descriptions)]
    example = shlex.quote(f"{(opaque or plan.classes)[0]}=a few words")
    if opaque:
        yield (
            f"Say what each class means. A name such as {quoted(opaque[0])} tells the model nothing, so "
            f"search again with --describe {example} for each."
        )
    elif not plan.editing.descriptions and "class-names" not in sources_of(result.method):
        yield (
            "Make the class names clearer, if they are codes or jargon. The search can learn from plain "
            f"words, which you give with --describe {example}."
        )
