"""Measure autoaug beside its peers: `python -m benchmarks` for all, or name some, such as `trial search`."""

import importlib
import os
import sys
import tempfile

NAMES = ("startup", "augment", "step", "dnd_step", "adapters", "trial", "search", "many_trials", "scaling")

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(NAMES)}.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["AUTOAUG_HOME"] = home
        os.environ.pop("AUTOAUG_REGISTRY", None)
        for name in sys.argv[1:] or NAMES:
            for figure, value in importlib.import_module(f"benchmarks.{name}").measure().items():
                print(f"{name}.{figure:48} {value:12,.3f}", flush=True)
