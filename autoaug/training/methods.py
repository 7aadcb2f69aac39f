"""Which objective serves which policy."""

from autoaug.policy.methods import Dnd, Perturbation
from autoaug.policy.policy import Policy
from autoaug.training.classifier import Classifier
from autoaug.training.dnd.objective import AppliedDnd, LearnedDnd
from autoaug.training.model import Model
from autoaug.training.objectives import Objective
from autoaug.training.views import Perturbed, TwoViews


def objective_for(policy: Policy, model: Classifier, seed: int) -> Objective:
    method = policy.method
    if isinstance(method, Perturbation) and method.operation == "noise":
        model.mixed_precision = False  # Its rounding is far larger than R3F's noise.
    return two_views_for(policy, model, seed) if isinstance(method, Perturbation | Dnd) else Objective(method)


def two_views_for(policy: Policy, model: Model, seed: int) -> TwoViews:
    """For a policy that acts on embeddings."""
    if isinstance(policy.method, Dnd):
        return (LearnedDnd if policy.method.mode == "learn" else AppliedDnd)(policy, model, seed)
    return Perturbed(policy, seed)
