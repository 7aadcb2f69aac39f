import pytest
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from autoaug.errors import PolicyError
from autoaug.integrations.setfit import apply_policy

NAMES = ["shipping", "billing", "bug"]


@pytest.fixture
def make_trainer(small_model, tmp_path):
    def make(columns, labels=None, **options):
        model = SetFitModel.from_pretrained(str(small_model), labels=labels)
        rows, args = Dataset.from_dict(columns), TrainingArguments(str(tmp_path), report_to="none", seed=3)
        return Trainer(model, args, train_dataset=rows, eval_dataset=rows, **options)

    return make


def test_training_rows_gain_hard_copies_in_the_models_order(make_trainer, reference, make_policy, tickets):
    texts, labels = tickets(6)
    ids = list(map(NAMES.index, labels))
    trainer = make_trainer(
        {"body": texts, "team": ids}, NAMES, column_mapping={"body": "text", "team": "label"}
    )
    with pytest.warns(UserWarning, match="can't use soft labels"):
        apply_policy(reference, trainer)
    expected = make_policy().augment(texts, ids, classes=NAMES, seed=3)
    assert trainer.dataset_to_parameters(trainer.train_dataset) == [expected.texts, expected.labels]
    assert list(trainer.eval_dataset["text"]) == texts


def test_pairs_and_scores_are_refused(make_trainer, make_policy, tickets):
    texts, labels = tickets(3)
    with pytest.raises(PolicyError, match="not pairs"):
        apply_policy(make_policy(), make_trainer({"text": texts, "text_pair": texts, "label": labels}))
    with pytest.raises(PolicyError, match="are scores"):
        apply_policy(make_policy(()), make_trainer({"text": texts, "label": [0.5, 1.0, 2.0]}))
