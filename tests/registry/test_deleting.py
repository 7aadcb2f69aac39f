"""Deleting versions and removing aliases, on every kind of store."""

import random
import subprocess
import sys
from contextlib import suppress

import pytest

from autoaug.api.deleting import delete_policy
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import RegistryError
from autoaug.registry.deleting import delete_version
from autoaug.registry.formats import DeletedError
from autoaug.registry.history import history_of
from autoaug.registry.listing import list_registry
from autoaug.registry.loading import load
from autoaug.registry.store import Registry
from tests.registry.samples import LEXICON, searched

OTHER_TABLE = Lexicon.from_synonyms({"late": ["overdue"]})
CHURN = """
import sys
from autoaug.errors import RegistryError
from autoaug.registry.deleting import delete_version
from autoaug.registry.loading import load
from autoaug.registry.store import Registry
from tests.registry.samples import searched

registry = Registry(sys.argv[1])
print("ready", flush=True)
input()
for _ in range(15):
    version = registry.add("tickets", searched()).version
    load(f"tickets@{version}", sys.argv[1])
    delete_version(registry, f"tickets@{version}", lambda *_: None)
    print(version)
"""


def delete(registry, reference):
    return delete_version(registry, reference, lambda *_: None)


def interrupt(patch, registry, step, action, *, calls=("create", "replace", "remove")):
    """Run `action` just before the registry's write with this number. Gives the writes that were tried."""
    writes = []

    def watch(write):
        def watched(path, *content):
            writes.append(path)
            if len(writes) == step + 1:
                action()
            return write(path, *content)

        return watched

    for call in calls:
        patch.setattr(registry.folder, call, watch(getattr(registry.folder, call)))
    return writes


def test_a_deleted_version_says_so_and_its_number_never_returns(registry):
    for score in (0.1, 0.2, 0.3):
        registry.publish("tickets", searched(score))
    assert delete_policy("tickets@3", registry.location).newest == "tickets@2"
    assert registry.record("tickets").version == 2
    for use in (
        registry.record,
        lambda each: registry.promote(each, "live"),
        lambda each: delete(registry, each),
    ):
        with pytest.raises(DeletedError, match=r"tickets@3 was deleted on 20.*newest version is tickets@2"):
            use("tickets@3")
    assert b"soft-eda" not in registry.folder.read("policies/tickets/versions/3.json", 10**6)
    delete(registry, "tickets@1")
    listing = list_registry(registry)
    assert ([entry.reference for entry in listing.policies], listing.problems) == (["tickets@2"], [])

    assert delete(registry, "tickets@2").newest is None
    with pytest.raises(DeletedError, match="Every version of tickets was deleted"):
        registry.record("tickets")
    assert registry.publish("tickets", searched(0.3), "best").version == 4  # The same run, resumed.
    assert load("tickets@best", registry.location).lexicon == LEXICON


def test_an_alias_protects_its_version_until_it_is_removed(registry):
    registry.publish("tickets", searched(), "best")
    registry.promote("tickets@1", "live")
    for reference in ("tickets@1", "tickets@best"):
        with pytest.raises(RegistryError, match=r"aliases best and live point.*unalias tickets@best"):
            delete(registry, reference)
    assert [registry.unalias("tickets", alias) for alias in ("best", "live")] == [1, 1]
    with pytest.raises(DeletedError, match="alias tickets@live was removed"):
        registry.record("tickets@live")
    with pytest.raises(RegistryError, match="Say which version"):
        delete(registry, "tickets")
    delete(registry, "tickets@1")
    assert registry.publish("tickets", searched(0.1), "best").has_alias
    kinds = [event.event for event in history_of(registry, "tickets").events]
    assert kinds == ["stored", "moved", "moved", "removed", "removed", "deleted", "stored", "moved"]


def test_a_table_goes_with_the_last_version_of_any_name_that_uses_it(registry):
    registry.add("tickets", searched())
    registry.add("mail", searched())
    registry.add("mail", searched(lexicon=OTHER_TABLE))
    assert delete(registry, "tickets@1").synonym_tables == []
    assert delete(registry, "mail@1").synonym_tables == [LEXICON.digest]
    assert registry.folder.names("lexicons") == [OTHER_TABLE.digest]


def test_what_cannot_be_read_is_given_the_benefit_of_the_doubt(tmp_path):
    registry = Registry(tmp_path)
    registry.publish("tickets", searched(), "best")
    registry.add("mail", searched())
    (tmp_path / "policies/tickets/aliases/best/1.json").write_text("{")
    (tmp_path / "policies/mail/versions/1.json").write_text("{")
    (tmp_path / "policies/mail/versions/2.json").write_text('{"schema_version": 99}')
    with pytest.raises(RegistryError, match="alias that can't be read"):
        delete(registry, "tickets@1")
    assert registry.unalias("tickets", "best") is None
    assert "were kept" in delete(registry, "tickets@1").notes[0]
    assert registry.lexicon(LEXICON.digest) == LEXICON
    with pytest.raises(RegistryError, match="too new"):
        delete(registry, "mail@2")
    (tmp_path / "policies/mail/versions/2.json").unlink()
    assert delete(registry, "mail@1").synonym_tables == [LEXICON.digest]


def test_a_writer_that_listed_before_a_deletion_does_not_take_the_number(registry, monkeypatch):
    registry.add("tickets", searched())
    rival = Registry(registry.location)
    interrupt(
        monkeypatch, registry, 0, lambda: delete(rival, f"tickets@{rival.add('tickets', searched()).version}")
    )
    assert registry.add("tickets", searched()).version == 3


def test_a_store_that_cannot_replace_leaves_the_version_usable(tmp_path, monkeypatch):
    def refuse(path, content):
        raise RegistryError("Can't replace.")

    registry = Registry(tmp_path)
    registry.add("tickets", searched())
    monkeypatch.setattr(registry.folder, "replace", refuse)
    with pytest.raises(RegistryError, match="Can't replace"):
        delete(registry, "tickets@1")
    assert registry.promote("tickets@1", "live").version == 1


ACTS = {
    "delete": lambda registry: delete(registry, "tickets@1"),
    "promote": lambda registry: registry.promote("tickets@1", "live"),
    "move": lambda registry: registry.promote("tickets@1", "best"),
    "publish": lambda registry: registry.publish("mail", searched(), "best"),
}


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"), [*(("delete", act) for act in ACTS), *((act, "delete") for act in list(ACTS)[1:])]
)
def test_at_whichever_write_a_rival_cuts_in_all_that_is_left_loads(tmp_path, ours, theirs, killed):
    for step in range(100):
        registry, rival = Registry(tmp_path / str(step)), Registry(tmp_path / str(step))
        registry.add("tickets", searched())
        registry.publish("tickets", searched(0.9, lexicon=OTHER_TABLE), "best")
        done = []

        def act(name, on, done=done):
            with suppress(RegistryError):
                ACTS[name](on)
                done.append(name)

        def cut_in(rival=rival):
            act(theirs, rival)
            if killed:
                raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
            writes = interrupt(patch, registry, step, cut_in)
            act(ours, registry)
        if len(writes) <= step:
            break
        listing = list_registry(rival)
        assert listing.problems == []
        assert killed or done
        assert not ("delete" in done and {"promote", "move"} & set(done))
        for entry in listing.policies:
            # A writer that is killed just after its version lost its table mends that when it is run again.
            if not (killed and ours == "publish" and entry.name == "mail"):
                assert load(entry.reference, rival.location).lexicon
        if rival.read("tickets", 1) and 1 not in rival.targets("tickets")[0].values():
            delete(rival, "tickets@1")  # Nothing that was cut short stands in the way.
        assert rival.record("tickets@best")
    assert step >= 2


def test_two_processes_that_publish_and_delete_never_share_a_number(tmp_path, pytestconfig):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": pytestconfig.rootpath}
    writers = [subprocess.Popen([sys.executable, "-c", CHURN, tmp_path], **pipes) for _ in range(2)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 2
    for writer in writers:
        print(file=writer.stdin, flush=True)
    numbers = [int(line) for writer in writers for line in writer.communicate()[0].split()]
    assert sorted(numbers) == list(range(1, 31))


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_commands_leaves_what_the_history_says(tmp_path, seed):
    generator, registry = random.Random(seed), Registry(tmp_path)
    registry.add("tickets", searched())
    for _ in range(40):
        reference = f"tickets@{generator.choice(registry.versions('tickets'))}"
        alias, table = generator.choice(["best", "live"]), generator.choice([LEXICON, OTHER_TABLE])
        act, *arguments = generator.choice(
            [
                (registry.publish, "tickets", searched(generator.random(), lexicon=table), "best"),
                (registry.promote, reference, alias),
                (registry.unpin, "tickets", alias),
                (registry.unalias, "tickets", alias),
                (delete, registry, reference),
            ]
        )
        with suppress(RegistryError):
            act(*arguments)
    history, versions, aliases = history_of(registry, "tickets"), set(), {}
    for event in history.events:
        if event.alias:
            assert event.previous == aliases.get(event.alias)
            aliases[event.alias] = event.version
        else:
            versions ^= {event.version}
        assert versions >= set(aliases.values()) - {None}
    assert (sorted(versions), {alias: to for alias, to in aliases.items() if to}) == (
        history.versions,
        history.aliases,
    )
    assert registry.lexicons.digests() == {
        load(f"tickets@{each}", tmp_path).lexicon.digest for each in versions
    }
