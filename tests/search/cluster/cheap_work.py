"""Cheap work, and a schedule that runs it in stages. Workers import this module by name."""

import builtins
import json
import os
import signal
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from autoaug.search.cluster import Work
from autoaug.search.cluster.sizing import size_slots

WARMED = []


def warm():
    WARMED.append(os.getpid())


def act(shared, config):
    """Does whatever `config` names, and says where it ran."""
    began = time.time()
    print(config.get("say", ""))
    os.write(2, config.get("say_natively", "").encode())
    if "touch" in config:
        with Path(config["touch"]).open("a") as file:
            print(os.getpid(), file=file)
    while "wait_for" in config and not Path(config["wait_for"]).exists():
        time.sleep(0.02)
    if "die_unless" in config and not Path(config["die_unless"]).exists():
        if config.get("once"):
            Path(config["die_unless"]).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if "raises" in config:
        raise getattr(builtins, config["raises"])(config.get("saying"))
    time.sleep(config.get("sleep", 0))
    shared["uses"] = shared.get("uses", 0) + 1
    return {
        "score": config.get("score", 0.5),
        "predictions": [3, 1, 4],
        "warmed": list(WARMED),
        "pid": os.getpid(),
        "raylet": os.getppid(),
        "began": began,
        "shared": dict(shared),
        "environment": {name: os.environ.get(name) for name in config.get("read", ())},
        "niceness": os.nice(0),
    }


NOTHING = {}


def work(key, shared=NOTHING, title=None, **config):
    config = json.loads(json.dumps(config, default=str))
    return Work(f"run/{key}", title or f"trial {key}", shared, config)


def execute(schedule, cluster, loggers=(), folder=Path(), count=None, linger=0):
    from autoaug.search.cluster.tuner import run_experiment
    from autoaug.search.cluster.workers import WarmActors

    slots = size_slots(cluster.nodes, 10**8, 1, 0)
    with closing(WarmActors(replace(slots, count=count or slots.count), act, warm)) as workers:
        run_experiment(schedule, workers, loggers, folder, cluster.folder)
        time.sleep(linger)


def meeting(folder, keys, **config):
    """Two trials that end only if they run at the same time."""
    return [
        work(own, touch=folder / own, wait_for=folder / other, **config) for own, other in (keys, keys[::-1])
    ]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return outcome


class Stages:
    """Each stage begins when the one before it has ended."""

    def __init__(self, *stages):
        self.stages = [list(stage) for stage in stages]
        self.running = 0
        self.most_running = 0
        self.results = {}
        self.causes = {}
        self.ended = []
        self.logs = {}

    def next_work(self):
        while self.stages and not self.stages[0] and not self.running:
            self.stages.pop(0)
        if not self.stages or not self.stages[0]:
            return None
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        return self.stages[0].pop(0)

    def keep_time(self):
        pass

    def succeeded(self, work, result, log):
        self.results[self._end(work, log)] = result

    def failed(self, work, cause, log):
        self.causes[self._end(work, log)] = cause

    @property
    def figures(self):
        scores = [result["score"] for result in self.results.values() if result["score"] is not None]
        best = {"best_score": max(scores)} if scores else {}
        return {"run": {"finished": len(self.results), "failed": len(self.causes), "pruned": 0, **best}}

    def _end(self, work, log):
        self.running -= 1
        self.ended.append(work.key.removeprefix("run/"))
        self.logs[self.ended[-1]] = log
        return self.ended[-1]
