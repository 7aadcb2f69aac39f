"""Train with any policy in Hugging Face's Trainer: python jobs/train_trainer.py tickets@best tickets.csv"""

import argparse
import tempfile

import pandas as pd
from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from autoaug.integrations.transformers import apply_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--learning-rate", type=float, default=1e-4)
args = parser.parse_args()

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(args.model)
rows = Dataset.from_pandas(pd.read_csv(args.data, keep_default_na=False)).class_encode_column("label")
splits = rows.train_test_split(0.2, seed=0)
splits = splits.map(lambda batch: tokenizer(batch["text"], truncation=True), batched=True)
names = dict(enumerate(rows.features["label"].names))

with tempfile.TemporaryDirectory() as folder:
    trainer = Trainer(
        model=AutoModelForSequenceClassification.from_pretrained(args.model, id2label=names),
        args=TrainingArguments(
            folder,
            num_train_epochs=args.epochs,
            learning_rate=args.learning_rate,
            per_device_train_batch_size=16,
        ),
        train_dataset=splits["train"],
        eval_dataset=splits["test"],
        processing_class=tokenizer,
        compute_metrics=lambda p: {"accuracy": (p.predictions.argmax(axis=1) == p.label_ids).mean()},
    )
    apply_policy(args.policy, trainer)
    trainer.train()
    print(f"accuracy {trainer.evaluate()['eval_accuracy']:.3f}")
