"""How many trials a cluster runs at once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from autoaug.errors import ConfigError, RunError
from autoaug.search.cluster.work import Slots

Resources = Mapping[str, float]  # A node's, by Ray's names: "CPU", "GPU" and "memory".

_GPU_MEMORY = 12 * 10**9  # Ray doesn't tell a GPU's memory, so this is a modest card's.
_MOST_TRIALS_TO_A_GPU = 4
# Ray counts Apple Silicon as one GPU, but a trial uses it only when asked to, and needs no share of it then.
_APPLE_SILICON = re.compile(r"accelerator_type:M\d(-(Pro|Max|Ultra))?")


def capacity(nodes: Sequence[Resources], slots: Slots) -> int:
    """How many trials of this size fit on the nodes."""
    total = 0
    for node in nodes:
        limits = [node.get("CPU", 0) // slots.cpus]
        if slots.memory:
            limits.append(node.get("memory", 0) // slots.memory)
        if slots.gpus:
            limits.append(node.get("GPU", 0) * int(1 / slots.gpus))  # A share is always of one card.
        total += int(min(limits))
    return total


def size_slots(nodes: Sequence[Resources], memory: int, cpus: int | None, gpus: float | None) -> Slots:
    """As many trials as fit. Unless `cpus` is given, they share out the cores that would be left idle."""
    if gpus and gpus < 0.01:
        raise ConfigError(f"--gpus-per-trial must be 0, or a share from 0.01 to 1, and not {gpus}.")
    nodes = [{**node, "GPU": 0} if any(map(_APPLE_SILICON.fullmatch, node)) else node for node in nodes]
    if gpus is None:
        to_a_gpu = min(max(_GPU_MEMORY // max(memory, 1), 1), _MOST_TRIALS_TO_A_GPU)
        gpus = 100 // to_a_gpu / 100 if _most(nodes, "GPU") else 0.0
    slots = Slots(count=0, cpus=cpus or 1, gpus=gpus, memory=memory)
    count = capacity(nodes, slots)
    if not count:
        raise RunError(_why_none_fits(nodes, slots))
    while cpus is None and capacity(nodes, replace(slots, cpus=slots.cpus + 1)) == count:
        slots = replace(slots, cpus=slots.cpus + 1)
    return replace(slots, count=count)


def _most(nodes: Sequence[Resources], name: str) -> float:
    return max((node.get(name, 0) for node in nodes), default=0)


def _why_none_fits(nodes: Sequence[Resources], slots: Slots) -> str:
    for name, wanted in (("GPU", slots.gpus), ("CPU", slots.cpus)):
        if wanted > (most := _most(nodes, name)):
            return (
                f"Each trial asks for {wanted:g} {name}, but no node has more than {most:g}. "
                f"Ask for fewer {name}s a trial, or join a cluster that has them with --address."
            )
    if slots.memory > (most := _most(nodes, "memory")):
        return (
            f"A trial needs about {slots.memory / 1e9:.1f} GB of memory, but no node has more than "
            f"{most / 1e9:.1f} GB to give. Close other programs, or choose a smaller --model."
        )
    return (
        f"No one node has the {slots.cpus} CPU, {slots.gpus:g} GPU and {slots.memory / 1e9:.1f} GB of memory "
        "that a trial needs. Ask for fewer CPUs or GPUs a trial."
    )
