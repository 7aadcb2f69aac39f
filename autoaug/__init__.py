"""Search for a text augmentation policy, and hand it to any training loop.

Names load on first use, so that applying a policy imports none of Ray, torch, pandas or NLTK.
"""

import importlib
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "AugmentedRows": "autoaug.policy.augmented",
    "AutoaugError": "autoaug.errors",
    "Lexicon": "autoaug.edits.lexicon",
    "Policy": "autoaug.policy.policy",
    "augment_file": "autoaug.api.files",
    "delete_policy": "autoaug.api.deleting",
    "delete_run": "autoaug.api.deleting",
    "describe_data": "autoaug.api.data",
    "diff_policies": "autoaug.api.policies",
    "evaluate_policy": "autoaug.api.searching",
    "export_policy": "autoaug.api.policies",
    "generate_rows": "autoaug.api.generating",
    "import_policy": "autoaug.api.policies",
    "list_policies": "autoaug.api.policies",
    "list_runs": "autoaug.api.runs",
    "load_policy": "autoaug.api.policies",
    "policy_history": "autoaug.api.policies",
    "predict": "autoaug.api.predicting",
    "predict_file": "autoaug.api.predicting",
    "preview_policy": "autoaug.api.files",
    "promote_policy": "autoaug.api.policies",
    "register_operation": "autoaug.edits.own.registering",
    "resume_run": "autoaug.api.launching",
    "run_job": "autoaug.api.jobs",
    "run_search": "autoaug.api.searching",
    "run_status": "autoaug.api.runs",
    "score_models": "autoaug.api.scoring",
    "show_policy": "autoaug.api.policies",
    "train_model": "autoaug.api.models",
    "unalias_policy": "autoaug.api.policies",
    "unpin_policy": "autoaug.api.policies",
    "write_report": "autoaug.api.runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autoaug' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
