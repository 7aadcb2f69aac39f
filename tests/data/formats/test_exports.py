"""The exports of labelling tools, in the shapes that each tool's documentation and source give."""

import json

import pandas as pd
import pytest

from autoaug.api.files import augment_file
from autoaug.data.columns.finding import find_columns
from autoaug.data.formats.reading import read_chunks, read_table
from autoaug.data.labels.reading import match_labels
from autoaug.errors import DataError
from autoaug.policy.methods import ClassNames
from tests.registry.samples import METHOD, searched

TEXTS = [f"The {thing} is wrong today" for thing in ("invoice", "screen", "parcel", "menu", "price", "box")]


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def as_csv(rows):
    return pd.DataFrame(rows, dtype=object).to_csv(index=False)


def read(path, label=None):
    """The texts, the labels and the notes. Streaming must give the same."""
    table = read_table(path)
    assert pd.concat(read_chunks(path)).to_dict() == table.to_dict()
    columns = find_columns(table, label=label)
    return table[columns.text].tolist(), table[columns.label].tolist(), " ".join(table.attrs["notes"])


def prodigy(text, answer, **task):
    return {"text": text, "_input_hash": 1, "_task_hash": 2, "answer": answer, **task}


def annotation(*choices, question="team", **details):
    result = {
        "from_name": question,
        "to_name": "text",
        "type": "choices",
        "value": {"choices": list(choices)},
    }
    return {"result": [result], "was_cancelled": False, **details}


def task(text, *annotations, **data):
    return {
        "id": 1,
        "meta": {},
        "data": {"body": text, **data},
        "annotations": annotations,
        "predictions": [annotation("x")],
    }


def flat_task(task_id, text, answer):
    return {"annotation_id": 7, "annotator": 1, "id": task_id, "lead_time": 2.5, "team": answer, "text": text}


def record(text, responses, statuses):
    answers = {"team.responses": responses, "team.responses.status": statuses, "team.suggestion": "x"}
    return {"id": text[4:7], "status": "pending", "_server_id": "s", "text": text, **answers}


ANSWERS = ["accept", "reject", "accept", "ignore"]
LABELS = ["billing", "billing", "bug", "bug"]
BINARY = [prodigy(*row[:2], label=row[2]) for row in zip(TEXTS, ANSWERS, LABELS, strict=False)]
CHOICE = [prodigy(*row[:2], accept=[row[2]]) for row in zip(TEXTS, ANSWERS, LABELS, strict=False)]
TASKS = [
    task(TEXTS[0], annotation("billing"), annotation("bug", was_cancelled=True)),
    task(TEXTS[1], annotation("billing"), annotation("bug")),
    task(TEXTS[2], annotation("billing"), annotation("bug", ground_truth=True)),
    task(TEXTS[3]),
]
FLAT = [
    flat_task(*row) for row in zip(range(4), TEXTS, ["billing", "", '{"choices": ["bug"]}', ""], strict=False)
]
RECORDS = [
    record(TEXTS[0], ["billing", "bug"], ["submitted", "discarded"]),
    record(TEXTS[1], ["billing", "bug"], ["submitted", "submitted"]),
    record(TEXTS[2], ["bug", "bug"], ["submitted", "submitted"]),
    record(TEXTS[3], ["bug"], ["draft"]),
]
NESTED = [
    {"fields": {"text": text}, "status": status, "responses": {"team": [{"value": label, "user_id": "u"}]}}
    for text, status, label in zip(TEXTS, ["completed", "pending"] * 2, LABELS, strict=False)
]
FIRST_VERSION = [
    {"text": text, "status": status, "annotation": label, "annotation_agent": "a"}
    for text, status, label in zip(
        TEXTS, ["Validated", "Discarded", "Validated", "Default"], LABELS, strict=False
    )
]
DOCCANO = [
    {"id": 1, "text": text, "label": label, "Comments": ""}
    for text, label in zip(TEXTS, ["billing", "", "bug", ""], strict=False)
]
EXPORTS = {
    "prodigy-binary.jsonl": lines(BINARY),
    "prodigy-binary.csv": as_csv(BINARY).replace("answer", "Answer").replace("accept", "Accept"),
    "prodigy-choice.jsonl": lines(CHOICE),
    "prodigy-choice.csv": as_csv(CHOICE),
    "label-studio.json": json.dumps(TASKS),
    "label-studio.csv": as_csv(FLAT),
    "argilla.jsonl": lines(RECORDS),
    "argilla.csv": as_csv(RECORDS),
    "argilla-nested.json": json.dumps(NESTED),
    "argilla-1.jsonl": lines(FIRST_VERSION),
    "doccano.csv": as_csv(DOCCANO),
    "fasttext.txt": f"__label__billing {TEXTS[0]}\n{TEXTS[1]}\n\n{TEXTS[2]} __label__bug\n{TEXTS[3]}\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_only_accepted_answers_are_labels(save, name):
    path = save(EXPORTS[name], name)
    texts, labels, notes = read(path)
    assert (texts, labels) == (TEXTS[:4], [["billing"], None, ["bug"], None])
    assert name.split("-")[0].split(".")[0] in notes.lower().partition(" as ")[2]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("name", EXPORTS)
def test_an_augmented_export_reads_back_with_its_edits_and_without_rejected_answers(save, name, ending):
    named = METHOD.model_copy(update={"class_names": ClassNames(weight=1)})
    policy, path = searched(method=named, classes=("billing", "bug")), save(EXPORTS[name], name)
    augment_file(policy, path, output := path.with_name(f"out.{ending}"))
    table = read_table(output)
    columns = find_columns(table, need_label=False, classes=policy.classes)
    labels = match_labels(table, columns.label, policy.record.task)
    labelled = [row for row in zip(table[columns.text], labels, strict=True) if row[1]]
    made = policy.augment(TEXTS[0:3:2], ["billing", "bug"], row_ids=[0, 2]) + policy.class_rows()
    assert labelled == list(zip(made.texts, made.labels, strict=True))


def test_a_data_set_holds_the_accepted_rows_and_all_their_tags(save, load):
    rows = [row | {"text": f"{row['text']} {word}"} for word in ("here", "too") for row in BINARY]
    assert load(save(lines(rows), "a.jsonl")).train.labels == ["billing", "bug"] * 2
    tagged = load(save(as_csv([*DOCCANO, DOCCANO[0] | {"label": "billing#bug"}])))
    assert tagged.train.labels == [("billing",), ("bug",), ("billing", "bug")]


def test_an_augmented_export_keeps_the_tools_own_cells(save):
    path = save(lines(BINARY), "rows.jsonl")
    augment_file("builtin:aeda", path, output := path.with_name("out.jsonl"))
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert [{key: row[key] for key in BINARY[0]} for row in rows if row["op"] is None] == BINARY


def test_rows_without_a_label_are_counted_by_their_reason(save):
    assert "1 row whose answer was rejected" in read(save(lines(BINARY), "a.jsonl"))[2]
    assert "1 row on which the answers disagree" in read(save(lines(RECORDS), "a.jsonl"))[2]


def test_naming_the_column_brings_no_rejected_answer_back(save):
    assert read(save(lines(BINARY), "a.jsonl"), label="label")[1] == [["billing"], None, ["bug"], None]


def test_a_yes_or_no_question_in_prodigy_has_two_classes(save):
    rows = [row | {"label": "spam"} for row in BINARY]
    assert read(save(lines(rows), "a.jsonl"))[1] == [["spam"], ["not spam"], ["spam"], None]


def test_prodigys_numbered_options_go_by_their_text(save):
    rows = [prodigy(TEXTS[0], "accept", accept=[0], options=[{"id": 0, "text": "bug"}])]
    assert read(save(lines(rows), "a.jsonl"))[1] == [["bug"]]


def test_people_who_disagree_in_a_flat_export_give_no_label(save):
    rows = [flat_task(1, TEXTS[0], "bug"), flat_task(1, TEXTS[0], "billing"), flat_task(2, TEXTS[1], "bug")]
    assert read(save(as_csv(rows), "a.csv"))[1] == [None, None, ["bug"]]


def test_an_answer_beats_a_column_that_was_imported_and_two_questions_are_asked_about(save):
    assert read(save(json.dumps([task(TEXTS[0], annotation("bug"), label="old")]), "a.json"))[1] == [["bug"]]
    both = {"result": annotation("bug")["result"] + annotation("high", question="urgency")["result"]}
    path = save(json.dumps([task(TEXTS[0], both)]), "a.json")
    with pytest.raises(DataError, match="--label"):
        read(path)
    assert read(path, label="urgency")[1] == [["high"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines([prodigy(TEXTS[0], "accept", label=label) for label in ("billing", "bug")])),
        ("a.jsonl", lines([prodigy(TEXTS[0], "accept", accept=["billing", "bug"])])),
        ("a.jsonl", lines([record(TEXTS[0], [["billing", "bug"]], ["submitted"])])),
        ("a.json", json.dumps([task(TEXTS[0], annotation("billing", "bug"))])),
        ("a.csv", as_csv([flat_task(1, TEXTS[0], '{"choices": ["billing", "bug"]}')])),
        ("a.csv", as_csv([DOCCANO[0] | {"label": "billing#bug"}])),
        ("a.train", f"__label__billing __label__bug {TEXTS[0]}"),
        ("a.yml", f"nlu:\n- intent: billing+bug\n  examples: |\n    - {TEXTS[0]}\n"),
    ],
    ids=lambda value: value[:7],
)
def test_several_tags_stay_apart(save, name, content):
    assert read(save(content, name))[1][0] == ["billing", "bug"]


def test_plain_tables_are_not_taken_for_exports(save):
    assert read(save(as_csv([DOCCANO[0] | {"label": "C#"}])))[1] == [["C#"]]
    assert read(save(lines([{"text": TEXTS[0], "answer": "Paris", "label": "a"}]), "a.jsonl"))[1] == ["a"]
    assert read(save(f"label\ttext\n__label__a\t{TEXTS[0]}\n", "a.txt"))[1] == ["__label__a"]


RASA = """
version: "3.1"
nlu:
- intent: no
  examples: |
    - not to [Oslo](city), thanks
    - nor [LA]{"entity": "city", "value": "Los Angeles"} [sic]
    - nor [Rome][{"entity": "city"}, {"entity": "band"}]
- synonym: Oslo
  examples: |
    - Christiania
- intent: faq/hours
  examples:
  - text: |
      when do you open?
    metadata: {tone: calm}
stories: []
"""


def test_rasas_examples_lose_their_entity_marks(save):
    texts, labels, _ = read(save(RASA, "nlu.yml"))
    assert texts == ["not to Oslo, thanks", "nor LA [sic]", "nor Rome", "when do you open?"]
    assert labels == [["no"], ["no"], ["no"], ["faq/hours"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trials: 3", "Rasa's training data"),
        ("nlu:\n- intent: a\n examples: x", "Line 3 .* not valid YAML"),
        ("nlu:\n- intent: a\n  examples: |\n    no dash", "Start each example with a dash"),
        ("[" * 1000, "nests too deeply"),
    ],
    ids=lambda value: value[:12],
)
def test_other_yaml_is_refused_with_the_cause(save, content, message):
    with pytest.raises(DataError, match=message):
        read_table(save(content, "a.yaml"))
