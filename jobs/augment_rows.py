"""Augment lists and a DataFrame: python jobs/augment_rows.py tickets@best tickets.csv"""

import argparse

import pandas as pd

import autoaug

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
args = parser.parse_args()

frame = pd.read_csv(args.data, keep_default_na=False)
policy = autoaug.load_policy(args.policy)

rows = policy.augment(frame["text"].tolist(), frame["label"].tolist(), seed=0)
print(rows)

augmented = policy.augment(frame, seed=0)
print(augmented.head(6).to_string())
