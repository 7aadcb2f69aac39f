import shutil

import pyarrow as pa
import pytest
import ray.data

from autoaug.errors import PolicyError
from autoaug.integrations.ray import augment_dataset
from autoaug.search.cluster import open_cluster
from tests.tags.samples import tag_policy, tagged

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture(scope="module")
def cluster():
    with open_cluster(dashboard=False) as cluster:
        yield cluster.address


def in_blocks(count, **columns):
    table = pa.table(columns)
    size = len(table) // count
    return ray.data.from_arrow([table.slice(start, size) for start in range(0, len(table), size)])


def listed(dataset, *names):
    batches = dataset.iter_batches(batch_format="pyarrow")
    return sorted(tuple(row[name] for name in names) for batch in batches for row in batch.to_pylist())


def test_rows_match_augment_with_no_registry_on_the_workers(reference, make_policy, tickets, home):
    texts, labels = tickets(12)
    rows = in_blocks(3, id=range(12), text=texts, label=labels)
    augmented = augment_dataset(reference, rows, epochs=2, row_id="id", seed=5)
    shutil.rmtree(home)
    expected = []
    for epoch in (0, 1):
        made = make_policy().augment(texts, labels, seed=5, epoch=epoch)
        expected += zip([epoch] * len(made), made.texts, made.labels, made.targets, strict=True)
    assert listed(augmented, "epoch", "text", "label", "target") == sorted(expected)


def test_blocks_and_their_order_change_nothing(make_policy, tickets):
    """The policy stores no classes and weighs words over the corpus, and no block shows either whole."""
    texts, labels = tickets(12)
    policy = make_policy(operations={"tfidf_insert": {}})
    policy = type(policy)(policy.record.model_copy(update={"classes": ()}), policy.lexicon)
    one = in_blocks(1, text=texts, text_pair=texts[::-1], label=labels)
    many = in_blocks(6, text=texts[::-1], text_pair=texts, label=labels[::-1])
    first, second = (
        listed(augment_dataset(policy, rows), "text", "text_pair", "target") for rows in (one, many)
    )
    assert first == second
    assert (len(first), {len(target) for *_, target in first}) == (36, {3})


def test_scores_stay_scores(make_policy, tickets):
    rows = in_blocks(2, text=tickets(2)[0], label=[1.0, 2.5])
    assert listed(augment_dataset(make_policy(()), rows), "target") == [(1.0,)] * 3 + [(2.5,)] * 3


def test_bare_ids_are_refused_before_any_work(make_policy, tickets):
    with pytest.raises(PolicyError, match="order of your ids"):
        augment_dataset(make_policy(), in_blocks(1, text=tickets(3)[0], label=[0, 1, 2]))


def test_lists_of_tags_get_a_target_for_each_tag():
    texts, labels = tagged(6)
    rows, made = in_blocks(2, id=range(6), text=texts, label=labels), tag_policy().augment(texts, labels)
    found = listed(augment_dataset(tag_policy(), rows, row_id="id"), "text", "label", "target")
    assert found == sorted(zip(made.texts, made.labels, made.targets, strict=True))
