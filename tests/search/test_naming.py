"""What a search is published as."""

import shutil

import pandas as pd
import pytest

import autoaug
from autoaug.errors import ConfigError
from autoaug.runs.folder import RunFolder, runs_root
from autoaug.search.preparing.plans import make_inputs
from tests.search.simulation import drive, guessing


@pytest.fixture
def search(monkeypatch, small_model):
    def launch(plan, splits, *_):
        (folder := RunFolder(runs_root() / plan.id)).write(plan)
        return drive(folder, make_inputs(plan, splits, None), guessing(lambda _: 0.7))

    monkeypatch.setattr("autoaug.api.searching.launch", launch)

    def run(path, texts, labels, **options):
        path.parent.mkdir(exist_ok=True)
        pd.DataFrame({"text": texts, "label": labels}).to_csv(path, index=False)
        return autoaug.run_search(path, model=small_model, trials=1, **options)

    return run


def test_a_file_that_gains_labels_is_a_new_version_of_one_name(search, tickets, tmp_path):
    texts, labels = tickets(100)
    assert search(tmp_path / "tickets.csv", texts[:60], labels[:60]).policy == "tickets@1"
    assert search(tmp_path / "moved/tickets.csv", texts[::-1], labels[::-1]).policy == "tickets@2"
    assert autoaug.load_policy("tickets@best").record.version == 2
    assert search(tmp_path / "tickets.csv", texts, labels, n=30).policy == "tickets-30@1"
    assert search(tmp_path / "tickets.csv", texts, labels, shots=4).policy == "tickets-12@1"


def test_another_projects_file_of_the_same_name_is_refused(search, tickets, tmp_path):
    texts, labels = tickets(120)
    first = search(tmp_path / "a/data.csv", texts[:60], labels[:60])
    with pytest.raises(ConfigError, match=r"other classes.*--name"):
        search(tmp_path / "b/data.csv", texts[60:], ["good", "bad"] * 30)
    with pytest.raises(ConfigError, match=r"other texts.*--name"):
        search(tmp_path / "b/data.csv", texts[60:], labels[60:])
    shutil.rmtree(first.folder)
    with pytest.raises(ConfigError, match=r"not on this machine.*--name"):
        search(tmp_path / "b/data.csv", texts[60:], labels[60:])
    assert search(tmp_path / "b/data.csv", texts, labels).policy == "data@2"
    assert search(tmp_path / "c/data.csv", texts[60:], ["good", "bad"] * 30, name="data").policy == "data@3"
