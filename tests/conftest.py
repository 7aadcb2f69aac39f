import csv
import json
import os
import random
import subprocess
import sys

import pytest

# Tests share few cores with the processes that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SMALL_MODEL = "google/bert_uncased_L-2_H-128_A-2"
START_RAY = (
    "tests/search/cluster/",
    "tests/search/test_end_to_end.py",
    "tests/edits/test_own_operations_in_workers.py",
    "tests/integrations/test_ray.py",
    "tests/test_job_scripts.py",
)
TOPICS = {
    "billing": ["invoice", "payment", "refund", "charge", "receipt", "price"],
    "bug": ["screen", "button", "crash", "error", "window", "menu"],
    "shipping": ["parcel", "delivery", "courier", "package", "truck", "box"],
}
TEMPLATES = [
    "The {} looks {} and I want help {}",
    "Please check the {} because it seems {} {}",
    "Our team found a {} that was {} {}",
    "My {} is still {} {}",
]
STATES = ["wrong", "strange", "late", "broken", "missing", "slow"]
TIMES = ["today", "this morning", "again", "since Monday", "right now"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two processes share the files. One takes all that start Ray, and begins with them, as they are slow."""
    files = {item: item.nodeid.partition("::")[0] for item in items}
    groups = {item: "ray" if file.startswith(START_RAY) else file for item, file in files.items()}
    items.sort(key=lambda item: groups[item] != "ray")
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item]))


def make_tickets(count, seed=0):
    """Distinct made-up support tickets, as (texts, labels), with the classes in turn."""
    generator, rows = random.Random(seed), {}
    while len(rows) < count:
        label = list(TOPICS)[len(rows) % len(TOPICS)]
        words = (generator.choice(options) for options in (TOPICS[label], STATES, TIMES))
        rows[generator.choice(TEMPLATES).format(*words)] = label
    return list(rows), list(rows.values())


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own runs or registry."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("AUTOAUG_HOME", str(folder))
    monkeypatch.delenv("AUTOAUG_REGISTRY", raising=False)
    return folder


@pytest.fixture(scope="session")
def tickets():
    return make_tickets


@pytest.fixture(scope="session")
def tickets_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "tickets.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*make_tickets(90), strict=True)])
    return path


@pytest.fixture(scope="session")
def tickets_folder(tmp_path_factory):
    """240 training rows and 60 test rows."""
    folder = tmp_path_factory.mktemp("data") / "tickets"
    folder.mkdir()
    lines = [json.dumps({"text": t, "label": label}) for t, label in zip(*make_tickets(300), strict=True)]
    (folder / "train.jsonl").write_text("\n".join(lines[:240]))
    (folder / "test.jsonl").write_text("\n".join(lines[240:]))
    return folder


@pytest.fixture(scope="session")
def small_model():
    """The folder of a real two-layer BERT."""
    from autoaug.training.checkpoints import find_checkpoint

    return find_checkpoint(SMALL_MODEL).folder


@pytest.fixture(scope="session")
def tiny_models(small_model, tmp_path_factory):
    """Folders of tiny random models, by architecture. They share the small model's tokenizer."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model)
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "pad_token_id": tokenizer.pad_token_id,
    }
    configs = {
        "bert": transformers.BertConfig(**shape),
        "roberta": transformers.RobertaConfig(**shape),
        "deberta-v3": transformers.DebertaV2Config(
            **shape,
            relative_attention=True,
            position_buckets=16,
            position_biased_input=False,
            pos_att_type=["p2c", "c2p"],
            share_att_key=True,
            norm_rel_ebd="layer_norm",
            pooler_hidden_size=32,
        ),
    }
    folders = {}
    for name, config in configs.items():
        torch.manual_seed(0)
        folders[name] = tmp_path_factory.mktemp(name)
        transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def run_autoaug():
    """Run the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "autoaug", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
