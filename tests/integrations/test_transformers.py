import pytest
import torch
import transformers
from datasets import ClassLabel, Dataset
from transformers import AutoTokenizer, Trainer, TrainingArguments

from autoaug.errors import PolicyError
from autoaug.integrations.policy_loss import PolicyLoss
from autoaug.integrations.transformers import apply_policy
from autoaug.policy.methods import Dnd, Perturbation
from tests.registry.samples import searched

NAMES = ["shipping", "billing", "bug"]
NOISE = searched(method=Perturbation(operation="noise", magnitude=1e-6))


@pytest.fixture(scope="module")
def tokenizer(small_model):
    return AutoTokenizer.from_pretrained(small_model)


@pytest.fixture(scope="module")
def rows(tickets):
    texts, labels = tickets(7)  # With copies and names, 24 rows.
    dataset = Dataset.from_dict({"text": texts, "label": list(map(NAMES.index, labels))})
    return dataset.cast_column("label", ClassLabel(names=NAMES))


@pytest.fixture
def make_trainer(tokenizer, rows, tmp_path):
    """A stock script's Trainer. With plain SGD and no dropout, weights show the loss that was used."""

    def make(data=rows, tokenize=lambda batch: tokenizer(batch["text"]), outputs=3, **arguments):
        torch.manual_seed(0)
        shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
        still = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0, "initializer_range": 0.5}
        config = transformers.BertConfig(num_labels=outputs, **shape, **still)
        settings = {"optim": "sgd", "learning_rate": 0.5, "lr_scheduler_type": "constant", "max_grad_norm": 0}
        settings |= {"num_train_epochs": 1, "per_device_train_batch_size": 24, "save_strategy": "no"}
        data = data.add_column("kept", [0] * len(data))
        for name, values in tokenize(data[:]).items():
            data = data.add_column(name, values)
        return Trainer(
            transformers.BertForSequenceClassification(config),
            TrainingArguments(tmp_path, use_cpu=True, disable_tqdm=True, **settings | arguments),
            train_dataset=data,
            eval_dataset=data,
            processing_class=tokenizer,
            compute_metrics=lambda p: {"labels": p.label_ids.tolist()},
        )

    return make


def head(trainer):
    return trainer.model.classifier.weight.detach()


def record_inputs(trainer):
    seen = []
    trainer.model.register_forward_pre_hook(lambda _, __, inputs: seen.append(inputs), with_kwargs=True)
    return seen


def texts_in(inputs, tokenizer):
    return sorted(tokenizer.batch_decode(inputs["input_ids"], skip_special_tokens=True))


@pytest.mark.parametrize(("size", "accumulated"), [(24, 1), (5, 5)])
def test_soft_targets_reach_the_loss(
    make_trainer, reference, make_policy, rows, tokenizer, size, accumulated
):
    trainer = make_trainer(per_device_train_batch_size=size, gradient_accumulation_steps=accumulated, seed=4)
    made = make_policy().augment(rows["text"], rows["label"], classes=NAMES, seed=4)
    logits = trainer.model(**tokenizer(made.texts, padding=True, return_tensors="pt")).logits
    expected = -(torch.tensor(made.targets) * logits.log_softmax(dim=1)).sum(dim=1).mean()
    hard = torch.nn.functional.cross_entropy(logits, torch.tensor(made.labels))
    stepped = head(trainer) - 0.5 * torch.autograd.grad(expected, trainer.model.classifier.weight)[0]

    loss = apply_policy(reference, trainer).train().training_loss

    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert loss != pytest.approx(hard.item(), rel=1e-3)
    torch.testing.assert_close(head(trainer), stepped)
    assert trainer.model.config.problem_type != "multi_label_classification"


@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_evaluation_is_untouched(make_trainer, make_policy, smoothing):
    def evaluated(policy):
        trainer = make_trainer(label_smoothing_factor=smoothing)
        scores = (apply_policy(policy, trainer) if policy else trainer).evaluate()
        return scores["eval_labels"], pytest.approx(scores["eval_loss"])

    assert evaluated(make_policy()) == evaluated(None) == evaluated(NOISE)


def test_each_epoch_has_fresh_edits_after_resuming_too(make_trainer, make_policy, tokenizer, tmp_path):
    policy = make_policy(probability=0.6)
    whole, resumed = (
        apply_policy(policy, make_trainer(num_train_epochs=3, save_strategy="epoch")) for _ in "ab"
    )
    seen, seen_resumed = record_inputs(whole), record_inputs(resumed)
    whole.train()
    resumed.train(str(tmp_path / "checkpoint-2"))
    epochs = [texts_in(inputs, tokenizer) for inputs in seen]
    assert len(set(map(tuple, epochs))) == 3
    assert [texts.count("billing") for texts in epochs] == [1, 1, 1]
    assert [texts_in(inputs, tokenizer) for inputs in seen_resumed] == epochs[2:]


@pytest.mark.parametrize(
    ("options", "lengths"),
    [({"truncation": True, "max_length": 6}, {6}), ({"padding": "max_length", "max_length": 30}, {30})],
)
def test_copies_are_cut_and_padded_as_the_originals_were(
    make_trainer, make_policy, tokenizer, options, lengths
):
    trainer = apply_policy(
        make_policy(), make_trainer(tokenize=lambda batch: tokenizer(batch["text"], **options))
    )
    assert {len(trainer.train_dataset[index]["input_ids"]) for index in range(24)} == lengths


def test_another_way_of_tokenizing_is_asked_for(make_trainer, make_policy, tokenizer):
    def prefixed(batch):
        return tokenizer([f"query: {text}" for text in batch["text"]])

    trainer = make_trainer(tokenize=prefixed)
    with pytest.raises(PolicyError, match="pass tokenize="):
        apply_policy(make_policy(), trainer)
    apply_policy(make_policy(), trainer, tokenize=prefixed)
    assert tokenizer.decode(trainer.train_dataset[23]["input_ids"]) == "[CLS] query : bug [SEP]"


def test_pairs_with_scores(make_trainer, make_policy, tickets, tokenizer):
    texts, _ = tickets(4)
    data = Dataset.from_dict({"premise": texts, "hypothesis": texts[::-1], "label": [0.5, 1.0, 2.0, 3.0]})
    trainer = make_trainer(data, lambda batch: tokenizer(batch["premise"], batch["hypothesis"]), outputs=1)
    seen = record_inputs(apply_policy(make_policy(()), trainer))
    trainer.train()
    assert sorted(seen[0]["labels"].tolist()) == sorted([0.5, 1, 2, 3] * 3)
    assert seen[0]["token_type_ids"].any(dim=1).all()
    assert trainer.model.config.problem_type == "regression"


def test_a_loss_of_the_users_own_is_kept_or_refused(make_trainer, make_policy):
    trainer, seen = make_trainer(), []
    trainer.compute_loss_func = lambda outputs, labels, **_: seen.append(labels) or outputs.logits.sum()
    with pytest.raises(PolicyError, match="soft_labels=False"):
        apply_policy(make_policy(), trainer)
    apply_policy(make_policy(), trainer, soft_labels=False).train()
    assert (seen[0].dtype, seen[0].shape) == (torch.long, (24,))
    with pytest.raises(PolicyError, match="has a policy already"):
        apply_policy(make_policy(), trainer)


def test_an_input_that_copies_would_lack_is_refused(make_trainer, make_policy, rows):
    with pytest.raises(PolicyError, match="position_ids"):
        apply_policy(make_policy(), make_trainer(rows.add_column("position_ids", [[0]] * 7)))


def test_a_perturbation_is_scaled_for_accumulation(make_trainer, rows):
    six = rows.select(range(6))
    whole = apply_policy(NOISE, make_trainer(six))
    parts = apply_policy(
        NOISE, make_trainer(six, per_device_train_batch_size=2, gradient_accumulation_steps=3)
    )
    before, seen = head(whole).clone(), record_inputs(whole)
    whole.train()
    parts.train()
    assert "inputs_embeds" in seen[0]
    assert not torch.allclose(head(whole), before, atol=1e-3)
    torch.testing.assert_close(head(parts), head(whole), atol=1e-4, rtol=0)


def test_dnd_gets_the_original_texts_and_the_progress(make_trainer, rows, monkeypatch):
    calls, call = [], PolicyLoss.__call__

    def watched(self, batch, progress, **options):
        calls.append((progress, sorted(options["texts"])))
        return call(self, batch, progress, **options)

    monkeypatch.setattr(PolicyLoss, "__call__", watched)
    trainer = apply_policy(searched(method=Dnd()), make_trainer(num_train_epochs=2), mode="learn")
    assert trainer.train().training_loss > 0
    assert calls == [(0, sorted(rows["text"])), (0.5, sorted(rows["text"]))]
