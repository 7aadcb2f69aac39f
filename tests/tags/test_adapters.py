"""Every adapter trains on tags, or says that it can't."""

import numpy as np
import pytest
import torch
import transformers
from datasets import ClassLabel, Dataset, List
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from torch.nn.functional import binary_cross_entropy_with_logits

from autoaug.errors import PolicyError
from autoaug.integrations.datasets import augment_dataset
from autoaug.integrations.sklearn import AugmentedEstimator, PolicySampler
from autoaug.integrations.torch import AugmentedDataset, Collator, PolicyLoss, soft_loss
from autoaug.integrations.transformers import apply_policy
from autoaug.policy.methods import Dnd
from tests.registry.samples import searched
from tests.tags.samples import TAGS, tag_policy, tagged

TEXTS, LABELS = tagged(6)
FLAGS = [[int(tag in tags) for tag in TAGS] for tags in LABELS]
EXPECTED = tag_policy().augment(TEXTS, LABELS)


@pytest.fixture(scope="module")
def tokenizer(small_model):
    return transformers.AutoTokenizer.from_pretrained(small_model)


def classifier(problem_type="multi_label_classification"):
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(id2label=dict(enumerate(TAGS)), problem_type=problem_type, **shape)
    return transformers.BertForSequenceClassification(config)


def test_a_dataset_of_tag_ids_keeps_its_own_order():
    names = TAGS[::-1]
    rows = Dataset.from_dict({"text": TEXTS, "label": [list(map(names.index, tags)) for tags in LABELS]})
    made = augment_dataset(tag_policy(), rows.cast_column("label", List(ClassLabel(names=list(names)))))
    assert np.allclose(made["target"][:12], [target[::-1] for target in EXPECTED.targets[:12]])
    assert list(zip(made["text"], made["label"], strict=True))[-3] == ("refund", [0])


def test_a_pytorch_loop_gets_a_loss_for_tags_and_never_that_for_classes(tokenizer):
    rows = AugmentedDataset(tag_policy(), TEXTS, LABELS)
    inputs, targets = Collator(tokenizer)([rows[row] for row in range(len(rows))])
    logits = classifier()(**inputs).logits
    assert np.allclose(targets, EXPECTED.targets)
    assert soft_loss(logits, targets, multi_label=True) == binary_cross_entropy_with_logits(logits, targets)
    with pytest.raises(PolicyError, match="multi_label=True"):
        soft_loss(logits, targets)


def test_dnd_learns_in_a_loop_over_tags(tokenizer):
    policy, model = searched(method=Dnd(reconstruction_weight=0)), classifier().train()
    batch = {**tokenizer(TEXTS, padding=True, return_tensors="pt"), "labels": torch.tensor(FLAGS)}
    loss = PolicyLoss(policy, model, tokenizer, "learn")
    loss(batch, progress=0.5).backward()
    assert model.classifier.weight.grad.any()
    with pytest.raises(PolicyError, match="multi_label_classification"):
        PolicyLoss(policy, classifier(None), tokenizer)(batch)


@pytest.mark.parametrize("soft", [True, False])
def test_a_trainer_gets_soft_or_hard_targets_for_each_tag(tokenizer, tmp_path, soft):
    def make_trainer(model):
        rows = Dataset.from_dict({"text": TEXTS, "labels": np.array(FLAGS, float), **tokenizer(TEXTS)})
        settings = {"use_cpu": True, "disable_tqdm": True, "max_steps": 1, "save_strategy": "no", "seed": 0}
        arguments = transformers.TrainingArguments(tmp_path, **settings)
        return transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)

    trainer = apply_policy(tag_policy(), make_trainer(classifier()), soft_labels=soft)
    targets = [trainer.train_dataset[row]["labels"] for row in range(len(EXPECTED))]
    assert np.allclose(targets, EXPECTED.targets if soft else np.round(EXPECTED.targets))
    assert trainer.train().training_loss == pytest.approx(np.log(2), abs=0.05)  # Of a tag's even odds.
    with pytest.raises(PolicyError, match="problem_type='multi_label_classification'"):
        apply_policy(tag_policy(), make_trainer(classifier("single_label_classification")))


def test_scikit_learn_takes_a_table_of_flags_with_hard_labels():
    sampler = PolicySampler(tag_policy(), classes=TAGS)
    texts, flags = sampler.fit_resample(TEXTS, np.array(FLAGS))
    assert (texts, flags.tolist()) == (EXPECTED.texts, np.round(EXPECTED.targets).tolist())
    pipeline = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=100)))
    fitted = AugmentedEstimator(sampler, pipeline, soft_labels=False).fit(TEXTS, FLAGS)
    assert fitted.predict(TEXTS).tolist() == FLAGS
    with pytest.raises(PolicyError, match="soft_labels=False"):
        AugmentedEstimator(sampler, pipeline).fit(TEXTS, FLAGS)
    with pytest.raises(PolicyError, match="order of your columns"):
        AugmentedEstimator(tag_policy(), pipeline).fit(TEXTS, FLAGS)
    with pytest.raises(PolicyError, match="MultiLabelBinarizer"):
        AugmentedEstimator(tag_policy(), pipeline).fit(TEXTS, LABELS)


def test_setfit_gets_hard_flags(small_model, tmp_path):
    import setfit

    from autoaug.integrations.setfit import apply_policy

    model = setfit.SetFitModel.from_pretrained(str(small_model), multi_target_strategy="one-vs-rest")
    arguments = setfit.TrainingArguments(str(tmp_path), report_to="none", seed=0)
    trainer = setfit.Trainer(
        model, arguments, train_dataset=Dataset.from_dict({"text": TEXTS, "label": FLAGS})
    )
    with pytest.warns(UserWarning, match="can't use soft labels"):
        apply_policy(tag_policy(), trainer, classes=TAGS)
    given = trainer.dataset_to_parameters(trainer.train_dataset)
    assert given == [EXPECTED.texts, np.round(EXPECTED.targets).tolist()]
