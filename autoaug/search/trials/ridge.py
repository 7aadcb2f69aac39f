from autoaug.data.tasks.base import Values
from autoaug.training.ridge import Ridge


def ridge_predictions(features: Values, targets: Values, weights: Values, others: Values) -> Values:
    return Ridge(features, weights).predictions(targets, others)
