"""Augment a Hugging Face train split: python jobs/augment_dataset.py tickets@best tickets.csv"""

import argparse

import pandas as pd
from datasets import Dataset

from autoaug.integrations.datasets import augment_dataset

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
args = parser.parse_args()

rows = Dataset.from_pandas(pd.read_csv(args.data, keep_default_na=False)).class_encode_column("label")
splits = augment_dataset(args.policy, rows.train_test_split(0.2, seed=0))
print(splits)
print(splits["train"][1])
