import pytest

from autoaug.policy.methods import SoftEda
from autoaug.registry.store import Registry
from tests.registry.samples import searched

CLASSES = ("billing", "bug", "shipping")


@pytest.fixture(scope="session")
def make_policy():
    """A searched policy with two smoothed copies of each row, and one row from each class's name."""

    def make(classes=CLASSES, **changes):
        settings = {
            "copies": 2,
            "operations": {"synonym": {"magnitude": 0.3}, "swap": {"weight": 3, "magnitude": 0.3}},
            "copy_smoothing": 0.3,
            "class_names": {"weight": 1} if classes else None,
        }
        task = "classification" if classes else "regression"
        return searched(method=SoftEda(**settings | changes), classes=classes, task=task)

    return make


@pytest.fixture
def reference(make_policy, home):
    Registry(None).add("tickets", make_policy())
    return "tickets@1"
