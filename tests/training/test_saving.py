import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
import torch

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification
from autoaug.errors import ModelError
from autoaug.storage import StorageError
from autoaug.training.card import CARD, Card, check_files, checksum, current_model, read_card
from autoaug.training.encoder import load_encoder
from autoaug.training.loop import train
from autoaug.training.model_folder import check_room, replacing_model
from autoaug.training.saving import load_model, save_model
from tests.training.test_loop import CLASSES, PLAIN

GOLDEN = Path(__file__).parents[1] / "golden/model-1"
FILES = [CARD, "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
CARD_FACTS = {
    "pairs": False,
    "columns": {},
    "policy": "",
    "model": "",
    "recipe": {},
    "labels": {"train": 12},
    "scores": {},
}


def names(folder):
    return {file.name for file in folder.iterdir()}


def card_for(model):
    return Card(classes=model.task.classes, seed=0, metric="accuracy", **CARD_FACTS)


def trained(base, rows, steps=1):
    return train(
        load_encoder(base), rows, Classification(CLASSES), PLAIN, Recipe(steps=steps, precision="float32"), 0
    ).model


@pytest.fixture(scope="module")
def saved(tiny_models, tickets, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("saved"), Rows(*tickets(12))
    model = trained(tiny_models["bert"], rows)
    save_model(model, card_for(model), folder, rows)
    return folder


DAMAGES = set(itertools.product(FILES, ["missing", "cut short", "swapped"], [False, True]))
# These leave a card of format 1, which has no checksums, with files that fit together.
DAMAGES -= {("tokenizer_config.json", "swapped", True), (CARD, "swapped", False)}


@pytest.mark.parametrize(("name", "damage", "format_1"), sorted(DAMAGES))
def test_a_damaged_model_is_refused(saved, tmp_path, name, damage, format_1):
    whole, other = (GOLDEN, saved) if format_1 else (saved, GOLDEN)
    folder = shutil.copytree(whole, tmp_path / "model")
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage != "missing":
        (folder / name).write_bytes((other / name).read_bytes() if damage == "swapped" else content[:-9])
    with pytest.raises(ModelError, match=r"damaged|holds no"):
        load_model(folder, read_card(folder))


def test_a_new_model_keeps_the_users_files_and_drops_the_old_models_exports(tiny_models, tickets, tmp_path):
    rows, folder = Rows(*tickets(12)), shutil.copytree(GOLDEN, tmp_path / "model")
    folder.chmod(0o750)
    (folder / "notes").mkdir()
    (folder / "notes/config.json").write_text("mine")
    model = trained(tiny_models["bert"], rows)
    save_model(model, card_for(model), folder, rows, onnx=True)
    assert (folder / "model.onnx").exists()

    model = trained(tiny_models["bert"], rows, steps=3)
    save_model(model, card_for(model), folder, rows)
    assert names(folder) == {*FILES, "README.md", "notes"}
    assert ((folder / "notes/config.json").read_text(), folder.stat().st_mode & 0o777) == ("mine", 0o750)
    loaded = load_model(folder, read_card(folder))
    torch.testing.assert_close(loaded.logits(rows.texts, None), model.logits(rows.texts, None))


def save_version(folder, version):
    with replacing_model(folder) as draft:
        for name in ("config.json", "model.safetensors", f"only-in-{version}"):
            (draft / name).write_text(f"{name} {version}")
        checksums = {file.name: checksum(file) for file in draft.iterdir()}
        card = Card(classes=(), seed=version, metric="", checksums=checksums, **CARD_FACTS)
        (draft / CARD).write_text(card.model_dump_json())


def version_in(folder):
    card = read_card(folder)
    check_files(current_model(folder), card)
    return card.seed


def killed_while_saving(folder, operations):
    """Whether the save needed more operations on files than it was allowed."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    done = itertools.count()

    def count(event, _):
        if (
            event.split(".")[0] in ("open", "os", "shutil")
            and event != "os.kill"
            and next(done) == operations
        ):
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(count)
        save_version(folder, 2)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("working_inside", [False, True])
def test_a_kill_at_any_point_leaves_one_whole_model_and_the_next_save_clears_up(
    tmp_path, monkeypatch, working_inside
):
    folder, seen = tmp_path / "model", set()
    save_version(folder, 1)
    (folder / "notes.txt").write_text("mine")
    monkeypatch.chdir(folder if working_inside else tmp_path)
    for operations in itertools.count():
        if not killed_while_saving(folder, operations):
            break
        seen.add(version_in(folder))
        assert working_inside or current_model(folder) == folder
        check_room(folder)
        save_version(folder, 1)
        assert names(tmp_path) == {"model"}
        assert names(folder) == {CARD, "config.json", "model.safetensors", "only-in-1", "notes.txt"}
    assert (seen, version_in(folder), (folder / "notes.txt").read_text()) == ({1, 2}, 2, "mine")


def test_a_save_that_fails_leaves_the_old_model(tmp_path):
    save_version(tmp_path, 1)
    before = names(tmp_path)
    with pytest.raises(KeyboardInterrupt), replacing_model(tmp_path) as draft:
        (draft / "config.json").write_text("half")
        raise KeyboardInterrupt
    assert (version_in(tmp_path), names(tmp_path)) == (1, before)


def test_only_a_folder_of_other_files_has_no_room(tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(ModelError, match="other files"):
        check_room(tmp_path)
    (tmp_path / ".draft-k3j2h1g0").mkdir()  # What a killed save of an earlier version left.
    check_room(tmp_path)
    save_version(tmp_path, 1)
    assert not list(tmp_path.glob(".*"))


def test_a_cache_that_cannot_be_written_is_named_before_training(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AUTOAUG_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(StorageError, match="AUTOAUG_CACHE"):
        check_room(tmp_path / "model")
