import pytest
from datasets import ClassLabel, Dataset, DatasetDict

from autoaug.errors import AutoaugError
from autoaug.integrations.datasets import augment_dataset

NAMES = ["shipping", "billing", "bug"]


@pytest.fixture
def rows(tickets):
    texts, labels = tickets(9)
    dataset = Dataset.from_dict({"id": range(9), "body": texts, "team": list(map(NAMES.index, labels))})
    return dataset.cast_column("team", ClassLabel(names=NAMES))


def test_only_the_train_split_is_augmented_in_its_own_class_order(reference, make_policy, rows):
    train = rows.select([5, 3, 1, 0, 2, 4]).with_format("numpy")
    splits = augment_dataset(
        reference, DatasetDict(train=train, validation=rows), label="team", seed=2, epoch=1
    )
    plain = train.with_format(None)[:]
    expected = make_policy().augment(plain["body"], plain["team"], classes=NAMES, seed=2, epoch=1)
    assert splits["validation"] is rows
    assert splits["train"].features["team"].names == NAMES
    assert splits["train"][:] == {
        "id": [None if index is None else plain["id"][index] for index in expected.source],
        "body": expected.texts,
        "team": expected.labels,
        "target": expected.targets,
        "op": expected.ops,
        "source": expected.source,
    }


def test_pairs_and_scores_with_a_column_called_source(make_policy, tickets):
    texts, _ = tickets(4)
    columns = {"sentence1": texts, "sentence2": texts[::-1], "label": [0.5, 1, 2, 3], "source": ["web"] * 4}
    rows = augment_dataset(make_policy(()), Dataset.from_dict(columns))[:]
    assert rows["sentence2"] == make_policy(()).augment(texts, pairs=texts[::-1]).pairs
    assert rows["target"][:4] == [0.5, 0.5, 0.5, 1]
    assert (rows["source"][0], rows["augmented_source"][3]) == ("web", 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.add_column("input_ids", [[1]] * 9), {}, "tokenized"),
        (lambda rows: augment_dataset("tickets", rows), {}, "augmented already"),
        (lambda rows: DatasetDict(test=rows), {}, "no train split"),
        (lambda rows: rows.to_iterable_dataset(), {}, "not IterableDataset"),
        (lambda rows: rows.select([]), {}, "no training rows"),
        (lambda rows: rows, {"text_pair": "other"}, "text_pair=.*Choose from: id, body, team"),
    ],
)
def test_mistakes_are_named(reference, rows, change, options, message):
    changed = change(rows)
    with pytest.raises(AutoaugError, match=message):
        augment_dataset(reference, changed, **options)
