"""The first sentences of the terminal's summary and of the report: what happened, and what to do next."""

from collections.abc import Iterator

from autoaug.data.wording import counted
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import family, sources_of
from autoaug.registry.method_words import SOURCE_WORDS, added_rows_of, joined
from autoaug.registry.result_words import augments_alone, gain_in_points, gain_of_augment
from autoaug.report import commands
from autoaug.report.advice import advice
from autoaug.report.paragraphs import Paragraph, quoted
from autoaug.report.result import Result
from autoaug.runs.summary import CONTROL, RUNNER_UP

_PLAIN_POLICY = "builtin:none"
_NOTABLE_BLIND_SCORE = 0.05  # A correlation's is 0, but for the luck of the guesses.


def opening(result: Result) -> list[Paragraph]:
    """What follows `Summary.sentence`."""
    return [
        *_doubt(result),
        Paragraph(" ".join(_how_good(result)), is_stressed=True),
        *_worth_of_extra_rows(result),
        _what_won(result),
        *_other_sources(result),
        *_next_steps(result),
        *advice(result),
    ]


def loading_code(result: Result) -> str | None:
    """A program that runs as it stands."""
    if not result.summary.loading_lines:
        return None
    lines = [line for line in result.summary.loading_lines if line != "import autoaug"]  # Format 1 has none.
    label: object = next(iter(result.plan.classes), 1.0)
    if result.plan.classes and not result.task.one_class_a_row:
        label = [label]  # Its tags.
    rows = f"texts, labels = ['Put your own rows here.'], [{label!r}]"
    return "\n".join(["import autoaug", rows, *lines])


def _doubt(result: Result) -> Iterator[Paragraph]:
    gain = result.summary.gain
    if result.summary.verdict == "no-reliable-gain" and gain and gain.low < 0 < gain.high:
        yield Paragraph("A difference of that size could be chance.")


def _how_good(result: Result) -> Iterator[str]:
    summary, count = result.summary, result.scored_rows
    rows = f"{counted(count, f'{summary.measured_on} row')} that it never trained on"
    if summary.measured_on == "cross-validated":
        rows = f"your {counted(count, 'row')}, each predicted by a model that did not train on it"
    yield f"The model's {summary.metric} is {result.score:.3f} on {rows}."
    if meaning := result.task.metric_meanings.get(summary.metric):
        yield f"That is {meaning}."
    if (blind := result.review.blind_score or 0.0) >= _NOTABLE_BLIND_SCORE:
        yield f"Guessing would score about {blind:.2f}."
    if (noised := summary.arms[result.chosen].noised) is not None:
        plain = None if result.is_plain or not result.control else summary.arms[result.control].noised
        against = "" if plain is None else f", against {plain:.3f} for plain training"
        yield f"With {summary.robust_to} in those rows it is {noised:.3f}{against}."
        yield "Gains count the clean and the noised rows alike."


def _worth_of_extra_rows(result: Result) -> Iterator[Paragraph]:
    if not (gain := result.summary.sources.get("extra-rows")):
        return
    change = f"They changed the score by {gain_in_points(gain)}"
    if gain.low > 0:
        yield Paragraph(f"The extra rows are worth using. {change}.")
    elif gain.high < 0:
        yield Paragraph(f"The extra rows are not worth using. {change}, so check their labels.")
    elif gain.mean > 0:
        yield Paragraph(f"The extra rows may be worth using. {change}, which could still be chance.")
    else:
        yield Paragraph(f"Nothing shows that the extra rows are worth using. {change}.")


def _what_won(result: Result) -> Paragraph:
    summary, published = result.summary, result.summary.published.get(result.chosen)
    if result.is_plain:
        stored = f", which is stored as {published}" if published else ""
        if summary.gain_of == RUNNER_UP:
            return Paragraph(
                f"No policy scored higher on the rows that choose, so the winner is plain training{stored}."
            )
        if summary.verdict == "hurts":
            harmful = result.name(summary.gain_of or "")
            return Paragraph(f"Do not use {harmful} on this data. Use plain training{stored}.")
        return Paragraph(f"{result.name(result.chosen)} leaves your rows as they are.")
    name = result.name(result.chosen)
    subject = f"The winner is the policy {name}. It"
    if not result.plan.spaces:
        subject = f"This evaluation of {result.plan.evaluates or name}"
    if not (sources := sources_of(result.method)):
        return Paragraph(f"{subject} adds no rows. It only softens the labels in training.")
    gains = ", each with what it gained on top of those before it" * (len(summary.sources) > 1)
    return Paragraph(
        f"{subject} adds these to your rows in training{gains}:",
        tuple(_source(result, source) for source in sources),
    )


def _source(result: Result, source: SourceName) -> str:
    words = SOURCE_WORDS[source].capitalize()
    own = result.details.examples if result.details.examples_of == result.chosen else ()
    if source == "class-names" and (named := [each.edited for each in own if not each.original]):
        words += f", such as {quoted(max(named[:3], key=len))}"
    elif source == "copies" and family(result.method) != "text":
        words = "A second, slightly disturbed reading of each text"
    elif source == "copies" and (copies := [each for each in own if each.original]):
        shortest = min(copies, key=lambda each: len(each.original))
        words += f", where {quoted(shortest.original)} may become {quoted(shortest.edited)}"
    elif source == "unlabeled":
        words += ", with the labels that other models guess for them"
    gains = result.summary.sources  # A lone source has the whole gain, which was just given.
    return f"{words}: {gain_in_points(gains[source])}" if source in gains and len(gains) > 1 else words


def _other_sources(result: Result) -> Iterator[Paragraph]:
    summary, sentences = result.summary, []
    if summary.turned_down:
        tried = joined([SOURCE_WORDS[source] for source in summary.turned_down])
        sentences.append(f"The search tried {tried}, and turned them down.")
    plain_steps = result.control and summary.arms[result.control].steps
    longer = round((summary.arms[result.chosen].steps or 0) / plain_steps, 1) if plain_steps else 1
    if result.method.unlabeled and longer > 1:
        sentences.append(f"With the unlabelled texts, training takes {longer:g} times as many steps.")
    if result.control and (part := gain_of_augment(result.method, summary.gain_alone)):
        sentences.append(f"If you have training code of your own, {part}")
    if sentences:
        yield Paragraph(" ".join(sentences))


def _next_steps(result: Result) -> Iterator[Paragraph]:
    summary, plan, method = result.summary, result.plan, result.method
    published = summary.published.get(result.chosen)
    reference = published or (_PLAIN_POLICY if result.chosen == CONTROL else plan.evaluates)
    search = commands.search_command(plan, with_extra_rows=not result.does_harm("extra-rows"))
    if not plan.spaces and summary.verdict != "helps" and search:
        yield Paragraph("Next, search for a policy that suits this data:", code=search)
    elif reference:
        step = "Next, train the model. It is saved in the folder after -o, in place of any model there:"
        if summary.verdict == "no-reliable-gain" and not result.is_plain:
            step = f"The gain is not proven, but this policy is still the best choice. {step}"
        train = commands.train_command(plan, reference, result.sources_to_use, bool(published))
        yield Paragraph(step, code=train or _training_code(result, reference))
    if summary.verdict != "helps":
        return
    if added_rows_of(method) and not augments_alone(method):
        yield Paragraph(
            "To train in code of your own, add --rows-out rows.csv to that command, which then writes "
            "every row that it trains on."
        )
    elif code := loading_code(result):
        yield Paragraph("Or use the policy in training code of your own:", code=code)


def _training_code(result: Result, reference: str) -> str:
    """For a run whose rows were given in memory, so that only its caller can name them."""
    added = {"extra-rows": ", extra_rows=your_extra_rows", "unlabeled": ", unlabeled=your_unlabelled_texts"}
    options = "".join(added.get(source, "") for source in result.sources_to_use)
    if "unlabeled" in result.plan.sources and "unlabeled" not in result.sources_to_use:
        options += ", unlabeled='none'"
    if registry := result.plan.options.registry:
        options += f", registry={registry!r}"
    folder = commands.free_folder(reference)
    return f"import autoaug\nautoaug.train_model({reference!r}, your_rows, {folder!r}{options})"
