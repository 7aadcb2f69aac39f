"""Which objective serves which policy."""

from autoaug.policy.policy import Policy
from autoaug.training.classifier import Classifier
from autoaug.training.objectives import Objective


def objective_for(policy: Policy, model: Classifier, seed: int) -> Objective:
    return Objective(policy.method)
