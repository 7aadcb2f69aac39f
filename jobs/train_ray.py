"""Train with a text policy on Ray Data and Ray Train: python jobs/train_ray.py tickets@best tickets.csv"""

import argparse
import tempfile

import pandas as pd
import ray.data
import ray.train.torch
import torch
from sklearn.model_selection import train_test_split
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from autoaug.integrations.ray import augment_dataset
from autoaug.integrations.torch import Collator, soft_loss
from autoaug.search.cluster import open_cluster

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--workers", type=int, default=1, help="Ray Data needs a spare CPU")
parser.add_argument("--learning-rate", type=float, default=1e-4)
args = parser.parse_args()

frame = pd.read_csv(args.data, keep_default_na=False)
train, test = train_test_split(frame, test_size=0.2, random_state=0)
names = sorted(frame["label"].unique().tolist())


def train_on_worker() -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    network = AutoModelForSequenceClassification.from_pretrained(args.model, num_labels=len(names))
    model, device = ray.train.torch.prepare_model(network.train()), ray.train.torch.get_device()
    optimizer = torch.optim.AdamW(model.parameters(), lr=args.learning_rate, fused=True)
    for batch in ray.train.get_dataset_shard("train").iter_batches(batch_size=16, batch_format="pyarrow"):
        inputs, targets = Collator(tokenizer)(batch.to_pylist())
        soft_loss(model(**inputs.to(device)).logits, targets.to(device)).backward()
        optimizer.step()
        optimizer.zero_grad()

    with torch.no_grad(), tempfile.TemporaryDirectory() as saved:
        inputs = tokenizer(test["text"].tolist(), padding=True, truncation=True, return_tensors="pt")
        predicted = [names[index] for index in network.eval()(**inputs.to(device)).logits.argmax(dim=1)]
        network.save_pretrained(saved)
        accuracy = float((test["label"] == predicted).mean())
        ray.train.report({"accuracy": accuracy}, ray.train.Checkpoint.from_directory(saved))


# Unlike ray.init at its defaults, open_cluster keeps a new cluster on loopback.
with open_cluster(dashboard=False) as cluster, tempfile.TemporaryDirectory() as folder:
    print(f"Ray is at {cluster.address}")
    rows = augment_dataset(args.policy, ray.data.from_pandas(train), epochs=args.epochs, classes=names)
    result = ray.train.torch.TorchTrainer(
        train_on_worker,
        datasets={"train": rows.random_shuffle(seed=0)},
        scaling_config=ray.train.ScalingConfig(num_workers=args.workers),
        run_config=ray.train.RunConfig(storage_path=folder),
    ).fit()
    print(f"accuracy {result.metrics['accuracy']:.3f}")
