"""Cross-validate a policy in scikit-learn: python jobs/train_sklearn.py tickets@best tickets.csv"""

import argparse

import pandas as pd
from imblearn.pipeline import make_pipeline
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from autoaug.integrations.sklearn import AugmentedEstimator, PolicySampler

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a policy reference")
parser.add_argument("data", help="a CSV file with the columns text and label")
args = parser.parse_args()

frame = pd.read_csv(args.data, keep_default_na=False)
plain = make_pipeline(TfidfVectorizer(), LogisticRegression())
models = {
    "no augmentation": plain,
    "hard labels": make_pipeline(PolicySampler(args.policy), TfidfVectorizer(), LogisticRegression()),
    "soft labels": AugmentedEstimator(args.policy, plain),
}
for name, model in models.items():
    print(f"{name}: accuracy {cross_val_score(model, frame['text'], frame['label']).mean():.3f}")
