"""What the prompts show, which rows are kept, and the file that holds them."""

import csv
import json
import sys

import pytest

from autoaug.cli import main
from autoaug.data.formats.reading import read_table
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.errors import AutoaugError
from tests.generation.mock_server import completion, failure, made_up_list


def rows_of(path):
    return read_table(path).to_dict("records")


def sources(row):
    cell = row["source_text"] if isinstance(row["source_text"], str) else ""
    return json.loads(cell or "[]") if row["generated_as"] == "new" else [cell]


def saved(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("drawing", [{}, {"n": 30}, {"shots": 4}, {"n": 30, "folds": 3}])
@pytest.mark.parametrize("seed", [0, 1])
def test_each_row_names_what_its_prompt_showed_and_that_is_trained_on(
    drawing, seed, generate, server, tickets, tickets_folder, output
):
    made = generate(tickets_folder, new_rows=12, paraphrased_rows=3, seed=seed, **drawing)
    splits = load_splits(tickets_folder, DataOptions(**drawing), seed)
    label_of = dict(zip(splits.train.texts, splits.train.labels, strict=True))
    shown = {prompt: {text for text in tickets(300)[0] if text in prompt} for prompt in server.prompts}
    assert all(1 <= len(texts) <= 2 and texts <= label_of.keys() for texts in shown.values())
    assert (made.prompts, made.texts_sent) == (server.prompts, len(set().union(*shown.values())))
    assert (made.new_rows, made.paraphrases) == (3 * 12, 3 * 3 * 2)

    folds = [set(splits.train.take(fold).texts) for fold in splits.folds]
    for row in rows_of(output):
        [prompt] = [prompt for prompt in shown if row["text"] in str(made_up_list(prompt).body)]
        assert set(sources(row)) == shown[prompt]
        assert {label_of[text] for text in sources(row)} == {row["label"]}
        assert sum(not fold.isdisjoint(sources(row)) for fold in folds) == bool(folds)


def test_examples_take_turns(generate, output):
    generate(new_rows=25, paraphrases=0)
    shown = [text for cell in {row["source_text"] for row in rows_of(output)} for text in json.loads(cell)]
    assert len(shown) == len(set(shown)) > 15


def test_it_says_what_goes_where_before_it_sends(generate, server, capsys):
    told = []
    server.respond = lambda prompt: told.append(capsys.readouterr().err) or made_up_list(prompt)
    made = generate()
    assert f"Sending {made.texts_sent} of your texts, in 6 prompts, to small at {server.url}, on" in told[0]


def test_a_dry_run_sends_and_writes_nothing(generate, server, output, cache):
    planned = generate(dry_run=True)
    assert (server.requests, output.exists(), list(cache.iterdir())) == ([], False, [])
    generate()
    assert planned.prompts == server.prompts


def test_with_no_examples_no_text_is_sent(generate, server, tickets, output):
    made = generate(examples=0, paraphrases=0, new_rows=40, describe={"bug": "a fault"}, about="emails")
    assert (made.texts_sent, len(server.prompts)) == (0, 3 * 8)
    assert not any(text in prompt for text in tickets(90)[0] for prompt in server.prompts)
    assert sum('the class "a fault"' in prompt and "emails" in prompt for prompt in server.prompts) == 8
    assert not any(map(sources, rows_of(output)))


def test_labels_that_say_nothing_need_examples_or_words(generate, tickets, tmp_path):
    rows = [{"text": text, "label": number % 3} for number, text in enumerate(tickets(30)[0])]
    numbered = saved(tmp_path / "numbered.jsonl", rows)
    assert "only the examples to go by" in " ".join(generate(numbered).notes)
    with pytest.raises(AutoaugError, match="--describe 0="):
        generate(numbered, examples=0)
    assert generate(numbered, examples=0, describe={0: "bills", 1: "bugs", 2: "post"}).new_rows == 15


def test_scores_get_paraphrases_with_the_same_score(generate, tickets, tmp_path, output):
    scores = {text: number / 7 for number, text in enumerate(tickets(40)[0])}
    made = generate(saved(tmp_path / "s.jsonl", [{"text": t, "label": s} for t, s in scores.items()]))
    assert (made.new_rows, made.paraphrases > 0) == (0, True)
    assert all(float(row["label"]) == scores[row["source_text"]] for row in rows_of(output))


def test_unlabelled_texts_are_neither_sent_nor_said_to_be_used(generate, server, tickets, tmp_path):
    rows = [{"text": text, "label": label} for text, label in zip(*tickets(30), strict=True)]
    rows += [{"text": f"A secret about {text}", "label": None} for text in tickets(30, seed=1)[0]]
    made = generate(saved(tmp_path / "partly.jsonl", rows))
    assert server.prompts and not any("secret" in prompt for prompt in server.prompts)
    assert "Dropped 30 training rows with no label." in made.notes


@pytest.mark.parametrize("ending", [".csv", ".jsonl"])
@pytest.mark.parametrize("options", [{"label_separator": "|"}, {"label": ["billing", "bug", "shipping"]}])
def test_rows_with_several_tags_come_back_as_extra_rows(options, ending, generate, tickets, tmp_path):
    rows = []
    for place, (text, label) in enumerate(zip(*tickets(60), strict=True)):
        tags = sorted({label, "bug"} if place % 2 else {label})
        columns = {name: int(name in tags) for name in options.get("label", ())}
        rows.append({"text": text} | (columns or {"label": "|".join(tags)}))
    own, output = saved(tmp_path / "tagged.jsonl", rows), tmp_path / f"rows{ending}"
    made = generate(own, output, **options)
    splits = load_splits(own, DataOptions(extra_rows=output, **options), 0)
    assert len(splits.extra) == made.new_rows + made.paraphrases
    label_of = dict(zip(splits.train.texts, splits.train.labels, strict=True))
    assert list(splits.extra.labels) == [label_of[sources(row)[0]] for row in rows_of(output)]
    assert max(map(len, splits.extra.labels)) == 2


def test_a_long_text_is_shown_by_its_start_and_named_whole(generate, server, tickets, tmp_path, output):
    rows = [{"text": f"{t} " * 100 + "End", "label": label} for t, label in zip(*tickets(30), strict=True)]
    made = generate(saved(tmp_path / "long.jsonl", rows))
    assert (made.paraphrases, max(map(len, server.prompts)) < 3000) == (0, True)
    assert all(text.endswith("End") for row in rows_of(output) for text in sources(row))


def test_what_is_not_a_new_row_is_dropped_and_counted(generate, server, tickets, tickets_folder, output):
    trained, tested = tickets(300)[0][0], tickets(300)[0][-1]
    listed = [
        "Why was I billed twice?",
        "why was i billed TWICE",
        trained.upper(),
        f"{tested[:5]}x{tested[5:]}",
        "Answer with a numbered list, one text on each line, and nothing else.",
        "I'm sorry, but I can't help with that.",
        "It is late. " * 4,
        "and so on " * 50,
        "This fits two classes",
    ]
    server.script = [
        completion("\n".join(f"{number}. {text}" for number, text in enumerate(listed, 1))),
        completion("1. This fits two classes\n2. The menu froze\n3. The win", "length"),
        completion("I cannot create that content."),
        completion(None, refusal="No."),
        completion([{"type": "thinking", "text": "1. Hmm"}, {"type": "text", "text": "1. A screen broke"}]),
        completion(None, reasoning_content="1. Hmm"),
    ]
    made = generate(tickets_folder)
    assert [row["text"] for row in rows_of(output)] == [listed[0], "The menu froze", "A screen broke"]
    assert made.dropped == {
        "duplicate": 1,
        "copied text": 3,
        "refusal": 3,
        "rambling text": 2,
        "ambiguous text": 2,
        "cut-off answer": 1,
        "empty answer": 1,
    }


def test_no_usable_row_leaves_the_earlier_file(generate, server, output):
    generate()
    before = output.read_bytes()
    server.respond = lambda _: completion("<think>Let me see", "length")
    with pytest.raises(AutoaugError, match=r"no usable row.*6 cut-off answers.*raise --max-tokens"):
        generate(llm="large")
    assert output.read_bytes() == before


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_texts_stay_text(ending, generate, server, tmp_path):
    own = ['=cmd|"/c calc"!A1', '["not", "a list"]', 'two\n"lines"', "größer, 大きい"]
    rows = [{"text": text, "label": "-a" if number % 2 else "@b"} for number, text in enumerate(own)]
    server.script = [completion("1. =HYPERLINK(A1)\n2. \x1b[31mred\x07\x00 alert\n3. half \ud83d of it")]
    path = tmp_path / f"rows{ending}"
    for _ in range(2):  # The second run has to know the file for its own.
        generate(saved(tmp_path / "own.jsonl", rows), path, paraphrased_rows=2)
    found = rows_of(path)
    assert [row["text"] for row in found[:3]] == ["=HYPERLINK(A1)", "red alert", "half ? of it"]
    named = {row["source_text"] for row in found if row["generated_as"] == "paraphrase"}
    assert named == {own[0], json.dumps([own[1]]), *own[2:]}
    if ending == ".csv":
        with path.open(newline="") as file:
            assert not any(cell.startswith(tuple("=+-@")) for line in csv.reader(file) for cell in line)


def test_no_file_is_lost(generate, server, tickets_csv, output, tmp_path):
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    generate()
    output.write_text(output.read_text().replace("billing", "bug", 1))
    for path, cause in [
        (tickets_csv, "is the input too"),
        (tmp_path / "notes.csv", "is not what `autoaug generate` writes"),
        (output, "has changed since"),
    ]:
        before = path.read_bytes()
        with pytest.raises(AutoaugError, match=cause):
            generate(output=path, fresh=True)
        assert (path.read_bytes(), len(server.prompts)) == (before, 6)


def test_a_file_that_appears_meanwhile_is_not_lost(generate, server, output):
    server.respond = lambda prompt: output.write_text("a,b\n1,2\n") and made_up_list(prompt)
    with pytest.raises(AutoaugError, match="would be lost"):
        generate()
    assert output.read_text() == "a,b\n1,2\n"


@pytest.fixture
def command(server, tickets_csv, output, monkeypatch, capsys):
    def run(*arguments, dataset=tickets_csv):
        usual = ["generate", dataset, "--llm", "small", "--llm-url", server.url, "-o", output]
        monkeypatch.setattr(sys, "argv", ["autoaug", *map(str, [*usual, *arguments])])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_command(command, server, output, monkeypatch):
    monkeypatch.setenv("MY_KEY", "from-the-environment")
    code, printed, told = command(
        "--n", 12, "--new-rows", 7, "--llm-key-env", "MY_KEY", "--describe", "bug=x y"
    )
    assert (code, printed.splitlines()[0]) == (0, f"Wrote {output}: 21 new rows and 24 paraphrases.")
    assert "Sending 12 of your texts, in 18 prompts" in told
    assert server.requests[0][2]["Authorization"] == "Bearer from-the-environment"
    assert json.loads(command("--n", 12, "--new-rows", 0, "--json")[1])["output"] == str(output)
    assert command("--n", 12, "--dry-run")[1].startswith("--- Prompt 1 of ")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (["--describe", "bugs=faults"], "Did you mean 'bug'?"),
        (["--examples", 3], "examples"),
        (["--new-rows", 0, "--paraphrases", 0], "nothing to ask for"),
        (["--llm", " "], "llm"),
        (["--llm-key-env", "sk-secret"], "empty or not set"),
        (["--llm-url", "me:secret@localhost"], "not a server's address"),
        (["--n", 5000], "more than the 90"),
        (["-o", "rows.doc"], "End the name with"),
    ],
)
def test_a_mistake_is_one_message_and_sends_nothing(mistake, cause, command, server):
    code, printed, told = command(*mistake)
    assert (code, printed, told.count("Error:"), server.requests) == (2, "", 1, [])
    assert cause in told and "secret" not in told


def test_pairs_are_refused(command, tickets, tmp_path):
    rows = [{"text": t, "text_pair": t[::-1], "label": label} for t, label in zip(*tickets(30), strict=True)]
    code, _, told = command(dataset=saved(tmp_path / "pairs.jsonl", rows))
    assert (code, "can't write pairs" in told) == (2, True)


def test_a_server_can_not_steer_the_terminal(command, server):
    server.script = [failure(500, "\x1b[2Jbusy"), failure(400, "\x1b]0;title\x07")]
    code, _, told = command()
    assert (code, "\x1b" in told, told.count("\\x1b")) == (2, False, 2)
