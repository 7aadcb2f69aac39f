import html
import re

import pytest

import autoaug
from autoaug.config.space import load_space
from autoaug.errors import RunError
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.policy.methods import NoAugmentation, with_only
from autoaug.runs.summary import CONTROL, Details, Example, Progress
from tests.report.samples import finish, learned_dnd, start_run, trial

SEARCH = ["compared", "classes", "policy", "examples", "scores", "parameters", "dnd", "trials", "spent"]
FIXED = {"name": None, "spaces": ()}


def page_of(folder):
    return autoaug.write_report(folder.path).read_text()


def sections(page):
    return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL))


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def test_a_search_opens_with_its_verdict_and_has_every_section():
    folder = finish(start_run(trials=40, failed={4}))
    page = page_of(folder)
    assert words(page.partition("</head>")[2]).startswith(folder.summary().sentence)
    assert list(sections(page)) == SEARCH
    text = {name: words(markup) for name, markup in sections(page).items()}
    assert "0.780 0.775–0.785 0.790 0.790–0.790 +4.0 +1.5 to +6.5" in text["compared"]
    assert "plain training (0.720) failed" in text["scores"]
    assert "stood out from chance in 35 trials." in text["parameters"]
    assert re.search(
        r"explained 0 \d+0% share of rows that get copies probability, best at 0\.", text["parameters"]
    )
    assert text["policy"].index("tickets@2 the winner") < text["policy"].index("tickets@1 stored for")
    assert "My <del>parcel</del><ins>package</ins> is late" in page
    assert "cutoff 0.4 → 0.6" in text["dnd"] and "noise 1e-05 → 2e-05" in text["dnd"]
    assert "1,000 labels in all" in text["spent"] and "training policies 40 1 3m 15s" in text["spent"]
    assert "1 trial: RuntimeError: no memory" in text["spent"]
    assert page_of(folder) == page


def test_each_class_has_its_own_recalls_and_the_largest_change_is_first():
    folder = finish(start_run(trials=1))
    details = folder.read(Details)
    recalls = {"searched": (0.5, 0.9, None), CONTROL: (0.55, 0.6, None)}
    arms = {name: details.arms[name].model_copy(update={"recalls": each}) for name, each in recalls.items()}
    folder.write(details.model_copy(update={"arms": details.arms | arms, "class_rows": (20, 10, 0)}))
    text = words(sections(page_of(folder))["classes"])
    assert text.endswith("bug 10 0.600 0.900 +30.0 billing 20 0.550 0.500 -5.0")
    assert "no such row: 1 class" in text


@pytest.mark.parametrize(
    ("fields", "expected", "absent"),
    [
        ({"labels": {"train": 100, "validation": 60, "held_back": 40, "test": 0}}, "held-back rows", ""),
        ({"labels": {"train": 100, "validation": 0, "test": 0}, "folds": 3}, "split into 3 parts", ""),
        ({"labels": {"train": 100, "validation": 0, "test": 50}, "folds": 3}, "3 trainings", ""),
        ({"task": "regression", "classes": (), "metric": "pearson"}, "Mean pearson", "classes"),
    ],
)
def test_each_way_of_measuring_is_named(fields, expected, absent):
    found = sections(page_of(finish(start_run(trials=3, **fields))))
    assert expected in words(found["compared"])
    assert list(found) == [name for name in SEARCH if name != absent]


@pytest.mark.parametrize(
    ("space", "expected"),
    [("default", "synonym"), ("text-autoaugment", ", then "), ("mixup", "ix")],
)
def test_an_evaluation_shows_its_policy_and_no_search(space, expected):
    found = sections(page_of(finish(start_run(**FIXED), {"policy": load_space(space).at({})})))
    assert list(found) == ["compared", "classes", "policy", "examples", "spent"]
    assert expected in words(found["policy"]) and "load_policy" not in found["policy"]


@pytest.mark.parametrize("method", [NoAugmentation(), learned_dnd()])
def test_a_cell_without_a_control_claims_no_gain(method):
    page = page_of(finish(start_run(control=False, **FIXED), {"cell": method}, examples=()))
    assert "No gain was measured" in page
    assert "interval" not in words(sections(page)["compared"])
    assert "plain training" not in words(sections(page)["classes"])


def test_where_the_control_won_the_best_policy_is_shown_as_not_published():
    methods = {"best-text-policy": BUILTIN_METHODS["eda"], "searched": NoAugmentation()}
    folder = finish(start_run(trials=2), methods, winner=CONTROL, published={"searched": "tickets@2"})
    text = words(sections(page_of(folder))["policy"])
    assert text.index("rows as they are") < text.index("not stored") < text.index("synonym")


def test_a_trial_is_listed_once_with_the_settings_that_it_trained_with():
    folder, method = start_run(), BUILTIN_METHODS["default"]
    drawn = {"probability": 0.4, "class_names.weight": 3, "unlabeled.share": 0.5}
    folder.append(trial("policy", 0, with_only(method, ["class-names"]), 0.8, drawn))
    folder.write(Progress(running=("policy-01", "policy-02")))
    with folder.claimed():
        text = words(sections(page_of(folder))["trials"])
    assert text.count("policy-01") == 1 and "policy-02 running" in text
    assert "class names probability 0 class_names.weight 3 This trial" in text


def test_the_bar_goes_by_time_and_screens_are_kept_apart_from_trainings():
    folder = start_run()
    folder.append(trial("screen", 0, BUILTIN_METHODS["eda"], 0.98))
    progress = Progress(done=22, total=29, seconds_spent=42, seconds_left=168)
    assert (progress.share_done(age=63), progress.share_done(age=999) < 1) == (0.5, True)
    folder.write(progress)
    with folder.claimed():
        page = page_of(folder)
    assert 'class="bar"><b style="width:20.0%"' in page and "0.980" not in sections(page)["policy"]
    folder.append(trial("policy", 0, BUILTIN_METHODS["eda"], 0.97))
    assert sections(page_of(folder))["scores"].count("<svg") == 2


def test_a_run_being_extended_shows_its_trials_and_not_its_old_result():
    folder = finish(start_run(trials=4))
    folder.reopen()
    page = page_of(folder)
    assert list(sections(page)) == ["policy", "scores", "parameters", "dnd", "trials", "spent"]
    assert "has not finished" in page and f"autoaug resume {folder.path.name}" in page


@pytest.mark.parametrize("trials", [0, 2])
def test_a_run_with_no_finished_policy_trial_has_a_page(trials):
    assert list(sections(page_of(start_run(trials=trials, failed={0, 1})))) == ["trials"] * bool(trials) + [
        "spent"
    ]


def test_a_thousand_trials_150_classes_and_long_texts_stay_small():
    text = " ".join(f"word{number}" for number in range(20_000))
    example = Example(original=text, edited=text.replace("word3 ", "", 1), operation="delete", label=0)
    page = page_of(finish(start_run(trials=1000, classes=tuple(range(150))), examples=(example,) * 12))
    assert len(page.encode()) < 1_000_000
    assert "The first 701 are only in" in page
    assert sections(page)["classes"].count("<tr><th><bdi>") == 150
    assert re.findall(r"<(?:del|ins)> ?(word\d+) ?<", page) == ["word3"] * 12


def test_the_report_replaces_only_a_report(tmp_path):
    folder = start_run()
    (tmp_path / "tickets.csv").write_text("text,label")
    (tmp_path / "index.html").write_text("<!doctype html><title>Mine</title>")
    causes = {
        "tickets.csv": "not an autoaug",
        "index.html": "not an autoaug",
        "": "is a folder",
        "tickets.csv/a": "Can't",
    }
    for output, cause in causes.items():
        with pytest.raises(RunError, match=cause):
            autoaug.write_report(folder.path, tmp_path / output)
    assert (tmp_path / "tickets.csv").read_text() == "text,label"
    assert "Mine" in (tmp_path / "index.html").read_text()
    earlier = autoaug.write_report("latest", tmp_path / "report.html")
    assert "Augmentation helps" in autoaug.write_report(finish(folder).path, earlier).read_text()


def test_the_file_of_a_live_run_says_when_its_time_left_was_true():
    folder = start_run(trials=2)
    with folder.claimed():
        text = words(page_of(folder))
    assert (
        f"{folder.written_at(Progress):%H:%M:%S %Z}, with about 1m 15s to go. This file does not change"
        in text
    )
