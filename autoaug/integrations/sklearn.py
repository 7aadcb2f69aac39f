"""A policy in scikit-learn. Rows are augmented inside `fit`, so no validation fold is ever touched."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from autoaug.data.labels.tags import are_flags
from autoaug.errors import PolicyError
from autoaug.integrations.corpus import are_soft
from autoaug.policy.inputs import as_labels
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference

__all__ = ["AugmentedEstimator", "PolicySampler"]


class PolicySampler(BaseEstimator):
    """A step for an imbalanced-learn `Pipeline`. Labels stay hard: a resampler can only return X and y.

    X is a list of texts, an array with one column or two for pairs, or a DataFrame.
    """

    def __init__(
        self,
        policy: PolicyReference | Policy,
        *,
        classes: Any = None,
        text: str | None = None,
        text_pair: str | None = None,
        seed: int = 0,
        text_only: bool = False,
        registry: Location = None,
    ) -> None:
        self.policy = policy
        self.classes = classes
        self.text = text
        self.text_pair = text_pair
        self.seed = seed
        self.text_only = text_only
        self.registry = registry

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X, labels, _, _ = _augment(self, X, y, self.classes)
        return X, labels


def _delegated(name: str) -> Any:
    def method(self: "AugmentedEstimator", X: Any, *args: Any, **kwargs: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, name)(X, *args, **kwargs)

    method.__name__ = name
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), name))(method)


class AugmentedEstimator(MetaEstimatorMixin, BaseEstimator):
    """Fits `estimator`, usually a `Pipeline` that starts from text, on augmented rows.

    Soft labels are kept: the last step sees each row once for each class, weighted by its target.
    For a seed or another option, give a `PolicySampler` as the policy.
    """

    def __init__(
        self, policy: PolicyReference | Policy | PolicySampler, estimator: Any, *, soft_labels: bool = True
    ) -> None:
        self.policy = policy
        self.estimator = estimator
        self.soft_labels = soft_labels

    def fit(self, X: Any, y: Any) -> Self:
        sampler = self.policy if isinstance(self.policy, PolicySampler) else PolicySampler(self.policy)
        X, labels, targets, classes = _augment(sampler, X, y, () if is_regressor(self) else sampler.classes)
        estimator = clone(self.estimator)
        if self.soft_labels and classes and are_soft(targets):
            if labels.ndim == 2:
                raise PolicyError(
                    "scikit-learn can't learn from soft labels where a row has several tags. "
                    "Pass soft_labels=False to train on hard ones."
                )
            _fit_soft(estimator, X, labels, targets)
        else:
            estimator.fit(X, labels)
        self.estimator_ = estimator
        return self

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    predict_log_proba = _delegated("predict_log_proba")
    decision_function = _delegated("decision_function")
    score = _delegated("score")

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Tags:
        return deepcopy(get_tags(self.estimator))


def _augment(
    step: PolicySampler, X: Any, y: Any, classes: Any
) -> tuple[Any, np.ndarray, np.ndarray, list[Any]]:
    """X in the form that it came in, with its labels, its targets and their classes."""
    policy = load(step.policy, step.registry)
    options = {"seed": step.seed, "classes": classes, "text_only": step.text_only}
    y = as_labels(y, "labels")
    if any(isinstance(label, list | tuple) for label in y) and not are_flags(y):
        raise PolicyError(
            "scikit-learn takes tags as a table with a 1 or a 0 for each. Make one with MultiLabelBinarizer."
        )
    if isinstance(X, pd.DataFrame):
        if len(y) != len(X):
            raise PolicyError(f"There are {len(X)} rows but {len(y)} labels. Each row needs one label.")
        label = "autoaug_label"
        labelled = X.assign(**{label: y})
        frame = policy.augment(labelled, text=step.text, text_pair=step.text_pair, label=label, **options)
        targets = frame.iloc[:, -1].tolist()
        return frame[X.columns], np.array(frame[label].tolist()), np.array(targets), frame.attrs["classes"]

    table = X if hasattr(X, "shape") else np.asarray(X, dtype=object)
    if table.ndim != 2:
        rows = policy.augment(X, y, **options)
        texts: Any = rows.texts
    elif table.shape[1] in (1, 2):
        rows = policy.augment(table[:, 0], y, pairs=table[:, 1] if table.shape[1] == 2 else None, **options)
        texts = np.array([rows.texts, rows.pairs], dtype=object).T[:, : table.shape[1]]
    else:
        raise PolicyError(
            f"X has {table.shape[1]} columns. A policy edits text, so put it before the vectorizer."
        )
    return texts, np.array(rows.labels), np.array(rows.targets), list(rows.classes)


def _fit_soft(estimator: Any, X: Any, labels: np.ndarray, targets: np.ndarray) -> None:
    """A weighted row for each class gives the same log loss as one row with a distribution."""
    while isinstance(estimator, Pipeline):
        # Earlier steps see each row once, or repeats would change their counts and cost.
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "fit_resample"):
                X, labels, targets = _resample(step, X, labels, targets)
            elif hasattr(step, "fit_transform"):
                X = step.fit_transform(X, labels)
            elif step not in (None, "passthrough"):
                X = step.fit(X, labels).transform(X)
        estimator = estimator[-1]
    if not has_fit_parameter(estimator, "sample_weight"):
        raise PolicyError(
            f"{type(estimator).__name__} takes no sample_weight, so it can't learn from this policy's soft "
            "labels. Pass soft_labels=False to train it on hard ones."
        )
    # A class that these rows lack gets no weight. The rest are found by where their rows' targets peak.
    classes, inverse = np.unique(labels, return_inverse=True)
    weights = targets[:, [targets[inverse == index].sum(axis=0).argmax() for index in range(len(classes))]]
    rows, places = np.nonzero(weights)
    estimator.fit(_safe_indexing(X, rows), classes[places], sample_weight=weights[rows, places])


def _resample(
    sampler: Any, X: Any, labels: np.ndarray, targets: np.ndarray
) -> tuple[Any, np.ndarray, np.ndarray]:
    """A sampler that picks rows keeps their targets. After any other, a row has its class's mean target."""
    X, resampled = sampler.fit_resample(X, labels)
    resampled = np.asarray(resampled)
    picked = getattr(sampler, "sample_indices_", None)
    if picked is not None and np.array_equal(labels[picked], resampled):
        return X, resampled, targets[picked]
    means = {label: targets[labels == label].mean(axis=0) for label in np.unique(resampled)}
    return X, resampled, np.array([means[label] for label in resampled])
