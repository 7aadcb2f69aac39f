"""Runs and models that a release wrote must keep opening. The files in golden/ never change."""

import shutil
from pathlib import Path

import pytest

import autoaug
from autoaug.errors import RunError
from autoaug.runs.folder import find_run
from autoaug.runs.plan import Plan
from autoaug.search.opening import stored_inputs
from tests.search.simulation import drive, guessing

GOLDEN = Path(__file__).parent / "golden"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(GOLDEN / "run-1", tmp_path / "run")


def test_a_run_of_format_1_is_shown_reported_and_extended(run):
    summary = autoaug.run_status(run)
    assert (summary.verdict, summary.trials.finished) == ("helps", 3)
    assert summary.gain.mean == pytest.approx(14 / 30)
    assert summary.sentence.split(":")[0] in autoaug.write_report(run).read_text()

    folder = find_run(run)
    plan, before = folder.read(Plan), folder.trials()
    folder.write(plan.model_copy(update={"trials": 4}))
    assert drive(folder, stored_inputs(folder, plan), guessing(lambda spec: 0.5)).trials.finished == 4
    assert folder.trials()[:-1] == before


def test_a_newer_or_damaged_run_says_which(run):
    log = run / "trials.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"stage"', b'"stag', 1))
    with pytest.raises(RunError, match=r"Line 1 of .* is damaged"):
        find_run(run).trials()
    (run / "plan.json").write_text('{"schema_version": 2}')
    with pytest.raises(RunError, match="newer autoaug"):
        autoaug.resume_run(run)


def test_a_model_of_format_1_gives_its_probabilities():
    texts = ["My charge is still wrong again", "My error is still late since Monday"]
    predicted = autoaug.predict(GOLDEN / "model-1", texts)
    assert predicted["prediction"].tolist() == ["billing", "bug"]
    assert predicted["confidence"].tolist() == pytest.approx([0.99524, 0.99092], abs=1e-4)
