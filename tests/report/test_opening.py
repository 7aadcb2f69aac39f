import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import autoaug
from autoaug.cli.summary import say_summary
from autoaug.config.options import SearchOptions
from autoaug.policy.added_rows import ExtraRows, PseudoLabels
from autoaug.policy.builtin import BUILTIN_METHODS, builtin_policy
from autoaug.policy.methods import NoAugmentation
from autoaug.policy.record import Gain
from autoaug.registry.store import Registry
from autoaug.report.opening import opening
from autoaug.report.result import Result
from autoaug.runs.review import Confusion, Review, Suspect
from autoaug.runs.summary import CONTROL, RUNNER_UP, Details, Summary
from tests.report.samples import REVIEW, finish, start_run
from tests.report.test_page import FIXED, page_of, words

UNSURE = {"verdict": "no-reliable-gain", "gain": Gain(mean=0.004, low=-0.02, high=0.03)}
HARM = {"verdict": "hurts", "gain": Gain(mean=-0.04, low=-0.06, high=-0.02)}


@pytest.fixture
def said(capsys):
    def terminal(folder):
        say_summary(folder.summary(), as_json=False)
        return capsys.readouterr().out

    return terminal


def codes(folder):
    return [paragraph.code for paragraph in opening(Result.read(folder)) if paragraph.code]


def arguments(folder):
    """Of the next command."""
    return shlex.split(codes(folder)[0])[len([sys.executable, "-m", "autoaug"]) :]


def test_the_terminal_and_the_report_open_with_the_same_words(said):
    folder = finish(start_run(trials=3), **UNSURE)
    first = said(folder).partition("What was compared")[0].replace("  - ", "").split()
    assert words(page_of(folder).partition("<header")[2].partition(">")[2]).split()[: len(first)] == first
    assert "accuracy is 0.790 on 400 test rows" in " ".join(first)


def test_the_winner_has_one_name_and_the_other_names_are_explained(said):
    methods = {"searched": BUILTIN_METHODS["eda"], "eda": BUILTIN_METHODS["eda"]}
    folder = finish(start_run(trials=3), methods, winner="eda", published={"searched": "tickets@2"})
    assert [entry.name for entry in Result.read(folder).entries] == ["tickets@2", "plain training"]
    for text in (said(folder), words(page_of(folder).partition("<body")[2])):
        assert "searched" not in text and " arm" not in text and "fixed mix of word edits" in text


def test_after_a_gain_the_code_runs_as_it_stands():
    for _ in range(2):
        Registry().publish("tickets", builtin_policy("aeda"), "best")
    names = {}
    exec(codes(finish(start_run()))[1], names)
    assert names["rows"].labels[0] == "billing"


def test_without_a_gain_there_is_no_code_to_add_and_there_is_advice(said):
    text = said(finish(start_run(classes=(0, 1)), **UNSURE))
    assert "load_policy" not in text and "train tickets@2" in text and "could be chance" in text
    assert "--unlabeled FILE" in text and "--describe '0=a few words'" in text
    assert "Training on 200 may add about 3 points" in text


def test_advice_is_left_out_where_it_can_not_apply(said):
    regression = start_run("1", task="regression", classes=(), metric="pearson")
    pairs = start_run("2", classes=(0, 1), unlabeled=500)
    for text in (
        said(finish(regression, **UNSURE)),
        said(finish(pairs, review=Review(has_pairs=True), **UNSURE)),
    ):
        assert "Label more rows" in text and "--unlabeled" not in text and "--describe" not in text


def test_a_model_that_guesses_is_not_used_to_doubt_labels(said):
    suspects = (Suspect(text="Late again", pair=None, label="bug", suggested="shipping"),)
    confusions = (Confusion(label="bug", taken_for="billing", rows=6.0, of=20),)
    review = REVIEW.model_copy(update={"suspects": suspects, "confusions": confusions})
    folder = finish(start_run(), review=review)
    assert '"Late again", which is labelled "bug"' in said(folder) and "6 of 20 rows" in said(folder)
    assert "Late again bug shipping" in words(page_of(folder))
    finish(folder, review=review.model_copy(update={"blind_score": 0.78}), **UNSURE)
    assert "no better than guessing" in said(folder)
    assert "Late again" not in said(folder) + page_of(folder)


def test_a_harmful_policy_is_never_the_one_to_train(said):
    published = {"searched": "tickets@2", CONTROL: "tickets@3"}
    text_search = finish(start_run("1"), policy="tickets@3", published=published, **HARM)
    assert "Do not use tickets@2" in said(text_search) and "accuracy is 0.750" in said(text_search)
    assert arguments(text_search)[:2] == ["train", "tickets@3"] and len(codes(text_search)) == 1
    dnd_search = finish(
        start_run("2"), gain_of="dnd", policy="tickets@1", published={"dnd": "tickets@1"}, **HARM
    )
    assert arguments(dnd_search)[:2] == ["train", "builtin:none"] and "small-bert" in arguments(dnd_search)


def test_where_plain_training_won_it_is_the_winner(said):
    methods = {RUNNER_UP: BUILTIN_METHODS["eda"], "searched": NoAugmentation()}
    folder = finish(start_run(), methods, winner=CONTROL, published={"searched": "tickets@2"}, **UNSURE)
    assert "the winner is plain training, which is stored as tickets@2" in said(folder)


def test_an_evaluation_leads_to_training_or_to_a_search():
    methods = {"policy": BUILTIN_METHODS["eda"]}
    folder = start_run(evaluates="old@3", arms=methods, **FIXED)
    assert arguments(finish(folder, methods))[:2] == ["train", "old@3"]
    assert arguments(finish(folder, methods, **UNSURE))[:3] == ["search", "--dataset", "tickets.csv"]


@pytest.mark.parametrize(
    ("mean", "verdict", "answer", "next_step"),
    [
        (0.04, "helps", "The extra rows are worth using.", "train"),
        (0.01, "no-reliable-gain", "The extra rows may be worth using.", "search"),
        (-0.01, "no-reliable-gain", "Nothing shows that the extra rows are worth using.", "search"),
        (-0.04, "hurts", "The extra rows are not worth using.", "search"),
        (-0.04, "helps", "The extra rows are not worth using.", "train"),  # Other sources made up for them.
    ],
)
def test_an_evaluation_says_whether_extra_rows_are_worth_using(said, mean, verdict, answer, next_step):
    methods = {"policy": NoAugmentation(extra_rows=ExtraRows())}
    options = SearchOptions(extra_rows="/old.csv")
    folder = start_run(evaluates="builtin:none", arms=methods, options=options, **FIXED)
    sources = {"extra-rows": Gain(mean=mean, low=mean - 0.02, high=mean + 0.02)}
    finish(folder, methods, sources=sources, verdict=verdict)
    assert answer in said(folder) and "builtin:none with extra rows" in said(folder)
    assert arguments(folder)[0] == next_step
    assert ("/old.csv" in arguments(folder)) == ("not worth" not in answer)


def test_the_next_command_adds_only_the_rows_that_the_winner_uses(said):
    options = SearchOptions(extra_rows="/old.csv", unlabeled="/inbox.csv", label=["card", "refund"])
    folder = start_run(options=options, sources=("copies", "extra-rows", "unlabeled"), unlabeled=500)
    pooled = {"searched": NoAugmentation(unlabeled=PseudoLabels())}
    line = " ".join(arguments(finish(folder, pooled)))
    assert "--label card --label refund --unlabeled /inbox.csv" in line and "--extra-rows" not in line
    assert "alone gives none of the gain" in said(folder) and "load_policy" not in said(folder)
    # builtin:none would take whatever rows it is given, and so not be plain training.
    line = " ".join(arguments(finish(folder, pooled, published={}, **HARM)))
    assert "train builtin:none" in line and "--unlabeled none" in line and "--extra-rows" not in line


def test_each_source_has_its_gain_and_noised_scores_stand_beside_clean_ones(said):
    method = BUILTIN_METHODS["default"].model_copy(update={"unlabeled": PseudoLabels()})
    gains = [Gain(mean=mean, low=mean - 0.01, high=mean + 0.01) for mean in (0.012, 0.001, 0.027, 0.013)]
    sources = dict(zip(("class-names", "copies", "unlabeled"), gains, strict=False))
    fields = {
        "sources": sources,
        "gain_alone": gains[3],
        "turned_down": ("extra-rows",),
        "robust_to": "typos",
    }
    folder = finish(start_run(), {"searched": method}, **fields)
    summary = folder.read(Summary)
    arms = {
        name: arm.model_copy(update={"noised": arm.test and arm.test - 0.1})
        for name, arm in summary.arms.items()
    }
    folder.write(summary.model_copy(update={"arms": arms}))
    text = " ".join(said(folder).split())
    assert "class names: +1.2 points (+0.2 to +2.2)" in text and "guess for them: +2.7 points" in text
    assert '"My parcel is late" may become "My package is late": +0.1' in text
    assert "tried extra rows, and turned them down" in text and "alone gives +1.3 points" in text
    assert "0.690, against 0.650" in text and "clean with typos" in text and "0.780 0.790 0.690" in text
    assert "0.790 0.790–0.790 0.690" in words(page_of(folder))


def test_the_next_command_saves_in_the_manuals_folder_unless_that_is_taken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = finish(start_run())
    for free in ("model", "tickets-2-model", "tickets-2-model-2"):
        assert arguments(folder)[-2:] == ["-o", free]
        Path(free).mkdir()


@pytest.mark.parametrize("score", [0.985, 0.99])
def test_a_rare_class_that_is_missed_is_the_first_advice_however_good_the_score(score):
    review = REVIEW.model_copy(update={"training_rows": (1, 2, 97)})
    folder = finish(start_run(), review=review)
    summary, details = folder.read(Summary), folder.read(Details)
    arm = summary.arms["searched"].model_copy(update={"metrics": {"accuracy": score}})
    folder.write(summary.model_copy(update={"arms": summary.arms | {"searched": arm}}))
    missed = details.arms["searched"].model_copy(update={"recalls": (0.0, 1.0, 0.7)})
    folder.write(details.model_copy(update={"arms": details.arms | {"searched": missed}}))
    first, *others = opening(Result.read(folder))[-1].items
    assert first.startswith('Label more rows of "billing" (1 training row, recall 0.00). ')
    assert any("close about 14% of the gap" in each for each in others) == (score < 0.99)


def test_no_difference_at_all_is_said_in_words(said):
    nil = Gain(mean=0, low=0, high=0)
    folder = finish(start_run(), verdict="no-reliable-gain", gain=nil)
    summary = folder.read(Summary)
    arms = summary.arms | {"dnd": summary.arms["dnd"].model_copy(update={"gain": nil})}
    folder.write(summary.model_copy(update={"arms": arms}))
    for text in (said(folder), words(page_of(folder))):
        assert "the same accuracy as plain training" in text and "every row scored the same" in text
        assert "+0.0 to +0.0" not in text


def test_the_next_command_carries_the_data_options_and_the_registry(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = SearchOptions(
        n=60, folds=3, seed=4, label="the team", test="/my data/it's.csv", registry="/our/shelf"
    )
    assert arguments(finish(start_run("1", source="/my data/$x.csv", options=options))) == [
        *("train", "tickets@2", "--dataset", "/my data/$x.csv", "--label", "the team"),
        *("--test", "/my data/it's.csv", "--n", "60", "--seed", "4", "--registry", "/our/shelf"),
        *("-o", "model"),
    ]
    assert str(home / "registry") in arguments(finish(start_run("2")))
    assert "train_model('tickets@2', your_rows, 'model')" in codes(finish(start_run("3", source=None)))[0]
    shelved = start_run("3b", source=None, options=SearchOptions(registry="/our/shelf"))
    assert codes(finish(shelved))[0].endswith("'model', registry='/our/shelf')")
    in_memory = start_run("4", options=SearchOptions(unlabeled=("a text",)))
    pooled = {"searched": NoAugmentation(unlabeled=PseudoLabels())}
    assert "unlabeled=your_unlabelled_texts" in codes(finish(in_memory, pooled))[0]


@pytest.mark.parametrize("way", ["by name", "by path", "by a launcher", "as a module"])
def test_the_next_command_works_however_autoaug_was_started(way):
    finish(start_run())
    script = Path(sysconfig.get_path("scripts"), "autoaug")
    on_path = f"PATH={shlex.quote(str(script.parent))}:$PATH"
    started, expected = {
        "by name": (f"export {on_path}; autoaug", ["autoaug"]),
        "by path": (f"cd {shlex.quote(str(script.parent))}; ./autoaug", [str(script)]),
        "by a launcher": (f"env {on_path} autoaug", [str(script)]),
        "as a module": (shlex.join([sys.executable, "-m", "autoaug"]), [sys.executable, "-m", "autoaug"]),
    }[way]
    root = shlex.quote(str(Path(autoaug.__file__).parents[1]))
    line = f"export PYTHONPATH={root} PATH=/usr/bin:/bin; {started} status latest; true"
    out = subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=True).stdout
    assert f"\n{shlex.join(expected)} train tickets@2 " in out
