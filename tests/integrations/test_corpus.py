from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.integrations.corpus import Corpus


@settings(derandomize=True, max_examples=25, deadline=None)
@given(probability=st.floats(0, 1), seed=st.integers(0, 99), epoch=st.integers(1, 99))
def test_every_epoch_has_one_length_and_each_original_and_name_once(
    make_policy, tickets, probability, seed, epoch
):
    texts, labels = tickets(12)
    corpus = Corpus(make_policy(probability=probability), texts, labels, seed=seed)
    rows = corpus.epoch(epoch)
    assert len(rows) == len(corpus.first)
    assert [text for text, op in zip(rows.texts, rows.ops, strict=True) if op is None] == texts
    assert rows.ops.count("class_name") == 3
    for source, label, target in zip(rows.source, rows.labels, rows.targets, strict=True):
        assert rows.classes[target.index(max(target))] == label
        assert source is None or labels[source] == label


def test_all_rows_are_copied_about_as_often_as_the_policy_says(make_policy, tickets):
    corpus = Corpus(make_policy(probability=0.3, copies=1), *tickets(30))
    share = (len(corpus.first) - 33) / 30
    epochs = [corpus.epoch(epoch) for epoch in range(200)]
    copies = [sum(rows.source.count(row) - 1 for rows in epochs) / 200 for row in range(30)]
    assert share > 0
    assert max(abs(rate - share) for rate in copies) < 0.12


def test_a_policy_of_steady_size_gives_the_rows_of_augment(make_policy, tickets):
    policy, rows = make_policy(operations={"tfidf_insert": {}}), tickets(12)
    assert Corpus(policy, *rows, seed=3).epoch(2) == policy.augment(*rows, seed=3, epoch=2)
