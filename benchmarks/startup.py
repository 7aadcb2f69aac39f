"""Commands that should answer at once, as a share of the time to import torch and transformers."""

import subprocess
import sys
import time

COMMANDS = {
    "help": ["--help"],
    "policy_list": ["policy", "list"],
    "status": ["status"],
    "usage_error": ["search"],
}


def measure() -> dict[str, float]:
    # transformers loads nothing until a class is asked for.
    heavy = _seconds("-c", "import torch; from transformers import AutoModel, AutoTokenizer")
    bare = _seconds("-c", "import torch, transformers")
    figures = {"import_seconds": heavy, "bare_import_seconds": bare}
    for name, arguments in COMMANDS.items():
        seconds = _seconds("-m", "autoaug", *arguments)
        figures |= {f"{name}_seconds": seconds, f"{name}_share_of_bare_import": seconds / bare}
    return figures


def _seconds(*arguments: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
        return time.perf_counter() - started

    return min(once() for _ in range(3))
