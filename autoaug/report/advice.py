"""What would make the model better, where a policy can't."""

import shlex
from collections.abc import Iterator

from autoaug.data.options import NO_UNLABELED
from autoaug.data.wording import counted
from autoaug.policy.methods import sources_of
from autoaug.policy.sources.class_names import in_words
from autoaug.report.paragraphs import Paragraph, quoted
from autoaug.report.result import Result

_LITTLE_ROOM = 0.99


def advice(result: Result) -> Iterator[Paragraph]:
    if result.learnt_nothing:
        yield Paragraph(
            "The model does little or no better than guessing. Check that the right columns were read, and "
            "that a person could tell each label from its text alone. If so, it needs many more labels."
        )
        return
    if result.score >= _LITTLE_ROOM:
        yield Paragraph("The model makes almost no mistakes on these rows, so there is little left to gain.")
        return
    ideas = [*_unlabelled_texts(result), *_more_labels(result), *_cleaner_labels(result)]
    if result.summary.verdict != "helps":
        ideas += _clearer_names(result)
    if ideas:
        yield Paragraph("To make the model better:", tuple(ideas))


def _more_labels(result: Result) -> Iterator[str]:
    twice = f"{2 * result.summary.labels['train']:,}"
    if study := result.review.study:
        gain = 100 * study.gain_from_doubling(result.score)
        size = "less than a point" if gain < 1 else f"about {counted(round(gain), 'point')}"
        yield (
            f"Label more rows. Training on {twice} may add {size}. That is a rough estimate, from how much a "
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
