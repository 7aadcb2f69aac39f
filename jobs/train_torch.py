"""Train with a text policy in a PyTorch loop: python jobs/train_torch.py tickets@best tickets.csv"""

import argparse

import pandas as pd
import torch
from sklearn.model_selection import train_test_split
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from autoaug.integrations.torch import AugmentedDataset, Collator, soft_loss

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--learning-rate", type=float, default=1e-4)
args = parser.parse_args()

torch.manual_seed(0)
train, test = train_test_split(pd.read_csv(args.data, keep_default_na=False), test_size=0.2, random_state=0)
tokenizer = AutoTokenizer.from_pretrained(args.model)

dataset = AugmentedDataset(args.policy, train["text"], train["label"])
loader = torch.utils.data.DataLoader(dataset, batch_size=16, shuffle=True, collate_fn=Collator(tokenizer))

model = AutoModelForSequenceClassification.from_pretrained(
    args.model, num_labels=len(dataset.classes)
).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=args.learning_rate, fused=True)
for _ in range(args.epochs):
    for inputs, targets in loader:
        soft_loss(model(**inputs).logits, targets).backward()
        optimizer.step()
        optimizer.zero_grad()

with torch.no_grad():
    inputs = tokenizer(test["text"].tolist(), padding=True, truncation=True, return_tensors="pt")
    predicted = [dataset.classes[index] for index in model.eval()(**inputs).logits.argmax(dim=1)]
print(f"accuracy {(test['label'] == predicted).mean():.3f}")
