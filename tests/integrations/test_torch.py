import copy

import pytest
import torch
from datasets import ClassLabel, Dataset
from torch.utils.data import ConcatDataset, DataLoader, RandomSampler
from transformers import AutoTokenizer

from autoaug.errors import PolicyError
from autoaug.integrations.torch import AugmentedDataset, Collator, soft_loss
from autoaug.policy.methods import Perturbation
from tests.registry.samples import searched


def texts_of(loader):
    return [row["text"] for rows in loader for row in rows]


def passes(dataset, count=3, **options):
    loader = DataLoader(dataset, batch_size=8, collate_fn=list, **options)
    return [texts_of(loader) for _ in range(count)]


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize(
    "workers",
    [
        {},
        {"num_workers": 4, "multiprocessing_context": "fork"},
        {"num_workers": 2, "multiprocessing_context": "fork", "persistent_workers": True},
        {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True},
    ],
)
def test_each_pass_is_a_new_epoch_whatever_the_workers(reference, make_policy, tickets, workers):
    rows = tickets(20)
    expected = [make_policy().augment(*rows, seed=1, epoch=epoch).texts for epoch in (0, 1, 2, 7, 7)]
    dataset = AugmentedDataset(reference, *rows, seed=1)
    loader = DataLoader(dataset, batch_size=8, collate_fn=list, **workers)
    seen = [texts_of(loader) for _ in range(3)]
    dataset.set_epoch(7)
    assert [*seen, texts_of(loader), texts_of(loader)] == expected
    assert expected[0] != expected[1]


def test_shuffling_and_dropping_a_batch_keep_one_epoch_a_pass(make_policy, tickets):
    policy, rows = make_policy(), tickets(20)
    seen = passes(AugmentedDataset(policy, *rows), 6, shuffle=True, drop_last=True)
    for epoch, texts in enumerate(seen):
        assert set(texts) <= set(policy.augment(*rows, epoch=epoch).texts)


def test_a_look_at_a_row_does_not_start_an_epoch(make_policy, tickets):
    dataset = AugmentedDataset(make_policy(), *tickets(20))
    assert dataset[1] == dataset[1]
    assert passes(dataset, 1)[0] == make_policy().augment(*tickets(20)).texts


def test_edits_stay_fresh_in_a_wrapper_a_copy_and_under_replacement(make_policy, tickets):
    dataset = AugmentedDataset(make_policy(), *tickets(20))
    first, second = passes(copy.deepcopy(dataset), 2, num_workers=1, multiprocessing_context="fork")
    assert first != second
    assert passes(ConcatDataset([copy.deepcopy(dataset)]), 2) == [first, second]
    drawn = passes(
        dataset, 4, sampler=RandomSampler(dataset, True, generator=torch.Generator().manual_seed(0))
    )
    assert len({text for texts in drawn for text in texts}) > len(dataset)


def test_the_collator_keeps_pairs_and_soft_targets(make_policy, tickets, small_model):
    texts, labels = tickets(6)
    dataset = AugmentedDataset(make_policy(), texts, labels, pairs=texts[::-1])
    collator = Collator(AutoTokenizer.from_pretrained(small_model), max_length=12)
    inputs, targets = next(iter(DataLoader(dataset, batch_size=99, collate_fn=collator)))
    assert inputs["input_ids"].shape == (18, 12)  # Pairs get no rows from class names.
    assert inputs["token_type_ids"].any(dim=1).all()
    assert "labels" not in inputs
    assert targets[1].tolist() == pytest.approx([0.8, 0.1, 0.1])


def test_the_loss_suits_distributions_and_scores(make_policy, tickets):
    logits, targets = torch.tensor([[2.0, 0.0]]), torch.tensor([[0.75, 0.25]])
    assert soft_loss(logits, targets) == pytest.approx(-(targets * logits.log_softmax(1)).sum())
    dataset = AugmentedDataset(make_policy(()), tickets(2)[0], [1.0, 3.0])
    scores = torch.tensor([dataset[index]["target"] for index in range(6)])
    assert soft_loss(torch.ones(6, 1), scores) == pytest.approx(2)


def test_a_policy_on_embeddings_names_the_loss_to_use(tickets):
    from autoaug.integrations.torch import PolicyLoss

    policy = searched(method=Perturbation(operation="noise", magnitude=0.1), classes=())
    with pytest.raises(PolicyError, match=PolicyLoss.__name__):
        AugmentedDataset(policy, *tickets(6))


def test_a_class_label_column_gives_the_order(make_policy, tickets):
    names = ["shipping", "billing", "bug"]
    rows = Dataset.from_dict({"text": tickets(3)[0], "label": [1, 2, 0]})
    rows = rows.cast_column("label", ClassLabel(names=names))
    assert AugmentedDataset(make_policy(), rows["text"], rows["label"]).classes == tuple(names)
