"""Train SetFit with a text policy: python jobs/train_setfit.py tickets@best tickets.csv"""

import argparse
import tempfile

import pandas as pd
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.metrics import accuracy_score

from autoaug.integrations.setfit import apply_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=1)
args = parser.parse_args()

splits = Dataset.from_pandas(pd.read_csv(args.data, keep_default_na=False)).train_test_split(0.2, seed=0)

with tempfile.TemporaryDirectory() as folder:
    trainer = Trainer(
        model=SetFitModel.from_pretrained(args.model),
        # Without num_iterations SetFit trains on every pair of rows, so copies would cost their square.
        args=TrainingArguments(
            folder, num_epochs=args.epochs, num_iterations=1, save_strategy="no", report_to="none"
        ),
        train_dataset=splits["train"],
        metric=lambda predicted, labels: {"accuracy": accuracy_score(labels, predicted)},
    )
    apply_policy(args.policy, trainer)
    trainer.train()
    print(f"accuracy {trainer.evaluate(splits['test'])['accuracy']:.3f}")
