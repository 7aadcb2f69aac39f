"""Train with a DND or perturbation policy: python jobs/train_policy_loss.py tickets@best-dnd tickets.csv"""

import argparse

import pandas as pd
import torch
from sklearn.model_selection import train_test_split
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from autoaug.integrations.torch import PolicyLoss

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--learning-rate", type=float, default=1e-4)
args = parser.parse_args()

torch.manual_seed(0)
frame = pd.read_csv(args.data, keep_default_na=False)
frame["label"], classes = pd.factorize(frame["label"], sort=True)
train, test = train_test_split(frame, test_size=0.2, random_state=0)
tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModelForSequenceClassification.from_pretrained(args.model, num_labels=len(classes)).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=args.learning_rate, fused=True)

policy_loss = PolicyLoss(args.policy, model, tokenizer)

loader = torch.utils.data.DataLoader(train[["text", "label"]].to_dict("records"), batch_size=16, shuffle=True)
for _ in range(args.epochs):
    for rows in loader:
        inputs = tokenizer(rows["text"], padding=True, truncation=True, return_tensors="pt")
        policy_loss({**inputs, "labels": rows["label"]}, texts=rows["text"]).backward()
        optimizer.step()
        optimizer.zero_grad()

with torch.no_grad():
    inputs = tokenizer(test["text"].tolist(), padding=True, truncation=True, return_tensors="pt")
    predicted = model.eval()(**inputs).logits.argmax(dim=1).tolist()
print(f"accuracy {(test['label'] == predicted).mean():.3f}")
