import functools
import json
import os
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import autoaug
from autoaug.config.space import load_space
from autoaug.edits.own import registering
from autoaug.edits.settings import Editing
from autoaug.errors import ConfigError, PolicyError
from autoaug.policy.methods import Edit, SoftEda, Step, TextAutoAugment, text_operations
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry.store import Registry

TEXTS = [f"the parcel number {number} was not delivered" for number in range(12)]
SPACE = """
method:
  kind: soft-eda
  probability: {uniform: [0.0, 1.0]}
  operations:
    NAME: {weight: {uniform: [0.0, 1.0]}}
"""


@pytest.fixture(autouse=True)
def nothing_registered(monkeypatch):
    monkeypatch.setattr(registering, "_registered", {})
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("AUTOAUG_OPERATIONS", raising=False)


def needing(name="mine", **editing):
    return Policy(Record(method=SoftEda(operations={name: Edit(magnitude=0.25)}), editing=Editing(**editing)))


def copies(function, texts=TEXTS, protect=(), **options):
    autoaug.register_operation("mine", function)
    return needing(protect=protect).augment(texts, **options).texts[1::2]


def in_a_new_process(code, *arguments, **options):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def elsewhere(policy, tmp_path):
    """What a worker that has registered nothing makes of the pickled policy."""
    (tmp_path / "sent").write_bytes(pickle.dumps(policy))
    code = """if True:
        import pickle, sys
        try:
            print(pickle.load(open(sys.argv[1], "rb")).augment(["a b"]).texts[1])
        except Exception as error:
            print(repr(error))
    """
    return in_a_new_process(code, tmp_path / "sent")


class LikeNlpaug(list):
    def augment(self, data, n=1, num_thread=1):
        return [f"{data} {n}"]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (str.upper, "A B"),
        (str.strip, "a b"),
        (lambda text, n=2: text * n, "a ba b"),
        (lambda text, magnitude: f"{text} {magnitude}", "a b 0.25"),
        (lambda text, *, magnitude=1: f"{text} {magnitude}", "a b 0.25"),
        (lambda text, m, r: f"{m} {type(r).__name__}", "0.25 Random"),
        (lambda text, rng, strength: f"{strength} {type(rng).__name__}", "0.25 Random"),
        (lambda text, n=3, rng=None: f"{n} {type(rng).__name__}", "3 Random"),
        (lambda text, *, seed: type(seed).__name__, "int"),
        (lambda *args, **options: str((args, options)), "(('a b',), {})"),
        (functools.partial(lambda mark, text: text + mark, "!"), "a b!"),
        (lambda text: np.str_("c"), "c"),
        (LikeNlpaug(), "a b 1"),
    ],
)
def test_the_forms_that_a_function_may_take(function, expected):
    (copy,) = copies(function, ["a b"])
    assert (type(copy), copy) == (str, expected)


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [
        ("swap", str.upper, "already uses the name"),
        ("a+b", str.upper, "letters, digits"),
        (str.upper, "mine", r"register_operation\(name, function\)"),
        ("mine", "os.system", "not a function"),
        ("mine", LikeNlpaug, r"LikeNlpaug\(\)"),
        ("mine", lambda: "", "can't be called"),
        ("mine", lambda text, a, b, c: "", "can't be called"),
        ("mine", lambda text, *, level: "", "can't be called"),
    ],
)
def test_a_wrong_registration_is_refused(name, function, message):
    with pytest.raises(PolicyError, match=message):
        autoaug.register_operation(name, function)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda text: 1 / 0, "'mine' raised ZeroDivisionError .* on the text 'the parcel number 0"),
        (lambda text: None, "'mine' returned None for the text"),
        (lambda text: [text, 3], "must return a text"),
        (str.encode, "must return a text"),
    ],
)
def test_a_faulty_function_is_named_with_its_text_and_before_any_trial(function, message):
    state = random.getstate()
    with pytest.raises(PolicyError, match=message):
        copies(function)
    with pytest.raises(PolicyError, match=message):
        Policy(Record(method=SoftEda())).fit(TEXTS, operations=["mine"])
    assert random.getstate() == state


def torch_number():
    import torch

    return torch.rand(1).item()


@pytest.mark.parametrize(
    "function",
    [
        lambda text: str(random.random()),
        lambda text: str(np.random.normal()),
        lambda text: str(torch_number()),
        lambda text, rng: str(rng.random()),
        lambda text, seed: str(np.random.default_rng(seed).random()),
    ],
)
def test_copies_depend_on_the_seed_the_epoch_and_the_row_alone(function):
    import torch

    def states():
        return random.getstate(), pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()

    before, whole = states(), copies(function)
    assert states() == before
    random.random(), np.random.normal(), torch_number()
    assert copies(function, TEXTS[5:], row_ids=range(5, 12)) == whole[5:]
    assert len({*whole, *copies(function, seed=1), *copies(function, epoch=1)}) == 36


def test_threads_do_not_disturb_each_other():
    def function(text):
        threading.Event().wait(0.0005)
        return str(random.random())

    expected, policy = copies(function), needing()
    with ThreadPoolExecutor(3) as pool:
        assert [rows.texts[1::2] for rows in pool.map(policy.augment, [TEXTS] * 3)] == [expected] * 3


def test_a_library_that_the_function_imports_is_seeded_from_the_first_row_on():
    code = """if True:
        import sys, autoaug
        def function(text):
            import numpy
            return str(numpy.random.random())
        autoaug.register_operation("mine", function)
        policy = autoaug.load_policy("builtin:aeda")
        assert not {"numpy", "cloudpickle"} & sys.modules.keys()
        print(policy.variants(["a"], None, "mine", 0.1) == policy.variants(["a"], None, "mine", 0.1))
    """
    assert in_a_new_process(code) == "True"


def test_one_of_several_results_is_drawn_and_no_text_is_emptied():
    assert set(copies(lambda text: ["x", " ", "y"])) == {"x", "y"}
    assert copies(lambda text: []) == copies(lambda text: " \n") == TEXTS
    assert copies(lambda text: text[0] + "!", ["", " "]) == ["", " "]


def test_each_side_of_a_pair_is_edited_alone_and_steps_follow_each_other():
    autoaug.register_operation("mine", str.upper)
    autoaug.register_operation("ask", lambda text: text + " please")
    steps = [Step(operation=name, probability=1, magnitude=0.1) for name in ("mine", "ask")]
    rows = Policy(Record(method=TextAutoAugment(sub_policies=[steps]))).augment(["a"], pairs=["b"])
    assert (rows.texts[1], rows.pairs[1], rows.ops[1]) == ("A please", "B please", "mine+ask")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda text: text + " today", "my Credit card, was  declined\n today"),
        (str.upper, "MY Credit card, WAS  DECLINED\n"),
        (lambda text: " ".join(text.split()[::-1]), "my Credit card, declined was\n"),
        (lambda text: " x ".join(text.split()), "my Credit card, was x declined\n"),
    ],
)
def test_protected_phrases_stay_whole(function, expected):
    assert copies(function, ["my Credit card, was  declined\n"], protect=["credit card"]) == [expected]


def test_a_function_goes_to_a_worker_with_the_modules_that_it_lacks(tmp_path):
    (tmp_path / "my_marks.py").write_text("MARK = '!'\ndef marked(text): return text + MARK")
    (tmp_path / "my_edits.py").write_text(
        "import my_marks\nclass Shout:\n    def augment(self, text): return [my_marks.marked(text.upper())]"
    )
    sys.path.append(str(tmp_path))
    autoaug.register_operation("mine", __import__("my_edits").Shout())
    assert elsewhere(needing(), tmp_path) == "A B!"
    autoaug.register_operation("mine", lambda text: text[::-1])
    assert elsewhere(pickle.loads(pickle.dumps(needing())), tmp_path) == "b a"


def test_a_function_that_can_not_travel_says_why(tmp_path):
    lock = threading.Lock()
    autoaug.register_operation("mine", lambda text: lock and text)
    with pytest.raises(PolicyError, match=r"'mine' can't be sent to workers.*lock"):
        pickle.dumps(needing())
    installed = tmp_path / "site-packages"
    installed.mkdir()
    (installed / "only_here.py").write_text("class Edit:\n    def augment(self, text): return text")
    sys.path.append(str(installed))
    autoaug.register_operation("mine", __import__("only_here").Edit())
    assert "No module named 'only_here'). Install the packages" in elsewhere(needing(), tmp_path)


def test_a_stored_policy_is_whole_without_its_operation_but_can_not_be_applied(tmp_path):
    Registry().publish("tickets", needing(), "best")
    autoaug.promote_policy("tickets@1", "production")
    file = autoaug.export_policy("tickets@production", tmp_path / "policy.json")
    assert autoaug.import_policy(file).version == 2
    assert autoaug.show_policy("tickets@best").method == needing().method
    for use in (lambda: autoaug.load_policy("tickets@best"), lambda: needing().augment(TEXTS)):
        with pytest.raises(PolicyError, match=r"needs the operation 'mine'.*register_operation\('mine'"):
            use()
    autoaug.register_operation("mine", str.upper)
    assert autoaug.load_policy(file).augment(["a"]).texts == ["a", "A"]


def test_an_operation_that_is_never_drawn_is_not_needed():
    for method in (
        SoftEda(operations={"mine": Edit()}, probability=0),
        SoftEda(operations={"mine": Edit(weight=0)}),
    ):
        assert autoaug.load_policy(Policy(Record(method=method))).augment(["a"]).texts == ["a"]


@pytest.mark.parametrize("name", ["planted", "planted.edit", "planted.py", "planted:edit", "./planted.py"])
def test_loading_runs_no_code_that_the_record_names(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sys.path.append(str(tmp_path))
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()\nedit = str.upper")
    file = tmp_path / "policy.json"
    file.write_text(json.dumps({"method": {"kind": "soft-eda", "operations": {name: {}}}}))
    with pytest.raises(autoaug.AutoaugError, match="operation"):
        autoaug.load_policy(file)
    assert not (tmp_path / "ran").exists()


def test_a_space_takes_a_registered_name_and_corrects_a_misspelt_one(tmp_path):
    def space(name):
        (tmp_path / "space.yaml").write_text(SPACE.replace("NAME", name))
        return load_space(str(tmp_path / "space.yaml"))

    autoaug.register_operation("shout", str.upper)
    mine = space("shout")
    assert {name for point in mine.extremes() for name in text_operations(mine.at(point))} == {"shout"}
    for misspelt, meant in (("shoot", "shout"), ("synonim", "synonym")):
        with pytest.raises(ConfigError, match=f"Did you mean '{meant}'"):
            space(misspelt)


def test_the_command_line_registers_from_the_files_that_the_user_names(tmp_path, run_autoaug, monkeypatch):
    policy = autoaug.export_policy(needing(), tmp_path / "policy.json")
    (tmp_path / "rows.csv").write_text("text,label\nlate parcel,shipping\nwrong invoice,billing\n")
    (tmp_path / "edits.py").write_text("import autoaug\nautoaug.register_operation('mine', str.upper)")
    command = "augment", policy, tmp_path / "rows.csv", "-o", tmp_path / "out.csv"
    refused = run_autoaug(*command)
    assert (refused.returncode, "AUTOAUG_OPERATIONS" in refused.stderr) == (2, True)
    run_autoaug(*command, env=os.environ | {"AUTOAUG_OPERATIONS": str(tmp_path / "edits.py")})
    assert "LATE PARCEL" in (tmp_path / "out.csv").read_text()

    (tmp_path / "broken.py").write_text("import no_such_module")
    for file, message in (("broken.py", "raised ModuleNotFoundError"), ("absent.py", "not a file")):
        monkeypatch.setenv("AUTOAUG_OPERATIONS", str(tmp_path / file))
        with pytest.raises(PolicyError, match=message):
            autoaug.load_policy(policy)
