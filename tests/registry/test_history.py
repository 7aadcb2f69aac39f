import json
import os
import shutil
from pathlib import Path

from autoaug.api.deleting import delete_policy
from autoaug.api.policies import policy_history, promote_policy, unpin_policy
from autoaug.registry.store import Registry
from tests.registry.samples import searched


def test_each_version_and_move_has_its_time_and_reason(registry):
    for score in (0.7, 0.9, 0.8):
        registry.publish("tickets", searched(score), "best")
    promote_policy("tickets@1", "best", registry.location, why="Version 2 missed refunds.")
    history = policy_history("tickets", registry.location)
    assert [(event.event, event.version, event.previous) for event in history.events] == [
        ("stored", 1, None),
        ("moved", 1, None),
        ("stored", 2, None),
        ("moved", 2, 1),
        ("stored", 3, None),
        ("moved", 1, 2),
    ]
    assert "run-0.7" in history.events[0].why
    assert "rose from 0.7000 to 0.9000" in history.events[3].why
    assert history.events[5].why == "Version 2 missed refunds."
    assert not any(event.estimated for event in history.events)
    assert [(back.alias, back.version) for back in history.rollbacks] == [("best", 2)]

    delete_policy("tickets@2", registry.location)
    after = policy_history("tickets", registry.location)
    assert (after.events[:-1], after.rollbacks, after.versions) == (history.events, [], [1, 3])


def test_a_move_with_no_journal_takes_the_date_of_its_file(registry):
    registry.add("tickets", searched())
    registry.folder.create("policies/tickets/aliases/live/1.json", b'{"version": 1, "promoted": true}')
    stored, moved = policy_history("tickets", registry.location).events
    assert (moved.estimated, "promote" in moved.why) == (True, True)
    assert moved.at[:4] == stored.at[:4]


def test_a_registry_of_schema_1_has_a_history_whatever_its_files_dates(tmp_path):
    copy = shutil.copytree(Path(__file__).parent / "golden/registry", tmp_path / "registry")
    for file in copy.glob("policies/tickets/aliases/*/*"):
        os.utime(file, (0, 0))
    history = policy_history("tickets", copy)
    places = {(event.event, event.version): place for place, event in enumerate(history.events)}
    assert (history.versions, history.problems, len(places)) == ([1, 2, 3, 4, 5], [], 8)
    assert all(places["stored", version] < places["moved", version] for version in history.aliases.values())


def test_a_move_stays_readable_by_the_first_release(tmp_path):
    Registry(tmp_path).add("tickets", searched())
    promote_policy("tickets", "live", tmp_path, why="A reason.")
    move = json.loads((tmp_path / "policies/tickets/aliases/live/1.json").read_text())
    assert move == {"schema_version": 1, "version": 1, "promoted": True}


def test_an_unpinned_alias_moves_only_to_a_better_score():
    registry = Registry()
    registry.add("tickets", searched(0.8))
    promote_policy("tickets", "best")
    assert unpin_policy("tickets@best") == unpin_policy("tickets@best") == 1
    assert [registry.publish("tickets", searched(score), "best").has_alias for score in (0.7, 0.9)] == [
        False,
        True,
    ]
    assert [event.event for event in policy_history("tickets").events].count("unpinned") == 1
