"""Search for a text augmentation policy, and hand it to any training loop.

Names load on first use, so that applying a policy imports none of Ray, torch, pandas or NLTK.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "AutoaugError": "autoaug.errors",
    "Policy": "autoaug.policy.policy",
    "describe_data": "autoaug.api.data",
    "diff_policies": "autoaug.api.policies",
    "evaluate_policy": "autoaug.api.searching",
    "export_policy": "autoaug.api.policies",
    "import_policy": "autoaug.api.policies",
    "list_policies": "autoaug.api.policies",
    "load_policy": "autoaug.api.policies",
    "promote_policy": "autoaug.api.policies",
    "resume_run": "autoaug.api.searching",
    "run_search": "autoaug.api.searching",
    "show_policy": "autoaug.api.policies",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autoaug' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
