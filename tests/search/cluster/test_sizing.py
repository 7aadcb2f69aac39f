import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.errors import AutoaugError
from autoaug.search.cluster.sizing import size_slots

GB = 10**9


def node(cpus, gigabytes, gpus=0):
    return {"CPU": float(cpus), "memory": float(gigabytes * GB), **({"GPU": float(gpus)} if gpus else {})}


@pytest.mark.parametrize(
    ("nodes", "gigabytes", "cpus", "gpus", "expected"),
    [
        ([node(8, 32)], 1, None, None, (8, 1, 0)),
        ([node(8, 5)], 2, None, None, (2, 4, 0)),
        ([node(8, 32)], 1, 3, None, (2, 3, 0)),
        ([node(0, 32), node(3, 32), node(3, 32)], 1, 2, None, (2, 2, 0)),
        ([node(16, 64, gpus=2)], 1, None, None, (8, 2, 0.25)),
        ([node(16, 64, gpus=1)], 4, None, None, (3, 5, 0.33)),
        ([node(16, 64, gpus=1)], 20, None, None, (1, 16, 1)),
        ([node(16, 64, gpus=2)], 1, None, 0.4, (4, 4, 0.4)),
        ([node(16, 64, gpus=1)], 1, 1, 0.1, (10, 1, 0.1)),
        ([node(4, 64, gpus=1)], 1, None, 0, (4, 1, 0)),
        ([node(8, 16, gpus=1) | {"accelerator_type:M2": 1.0}], 1, None, None, (8, 1, 0)),
        ([node(8, 16, gpus=1) | {"accelerator_type:M4-Pro": 1.0}], 1, None, None, (8, 1, 0)),
        ([node(8, 16, gpus=1) | {"accelerator_type:M60": 1.0}], 1, None, None, (4, 2, 0.25)),
    ],
)
def test_slots_follow_cores_memory_and_gpus(nodes, gigabytes, cpus, gpus, expected):
    slots = size_slots(nodes, gigabytes * GB, cpus, gpus)
    assert (slots.count, slots.cpus, slots.gpus) == expected


@pytest.mark.parametrize(
    ("gigabytes", "cpus", "gpus", "message"),
    [
        (1, None, 1, "1 GPU, but no node has more than 0"),
        (1, 5, None, "5 CPU, but no node has more than 4"),
        (9, None, None, "9.0 GB of memory, but no node has more than 8.0"),
        (6, 4, None, "No one node has"),
        (1, None, 0.001, "a share from 0.01 to 1"),
    ],
)
def test_what_can_never_be_scheduled_is_refused(gigabytes, cpus, gpus, message):
    with pytest.raises(AutoaugError, match=message):
        size_slots([node(4, 4), node(2, 8)], gigabytes * GB, cpus, gpus)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 64), st.integers(8, 256)), min_size=1, max_size=5), st.integers(1, 8)
)
def test_every_slot_fits_and_none_is_missed(shapes, gigabytes):
    slots = size_slots([node(*shape) for shape in shapes], gigabytes * GB, None, None)
    assert slots.count == sum(min(cpus, memory // gigabytes) for cpus, memory in shapes)
    assert slots.count == sum(min(cpus // slots.cpus, memory // gigabytes) for cpus, memory in shapes)
