"""The current epoch, as one number that a data loader's workers share."""

from collections.abc import Sequence
from typing import Any

import torch

from autoaug.policy import inputs

_EPOCH, _TOLD = 0, 1


class EpochClock:
    """Holds the epoch that it was told. Until it is told one, a new epoch starts when rows come round again.

    It lives in shared memory, because workers hold copies of a dataset, and persistent ones keep theirs.
    It needs no lock: in a pass each row goes to one worker, and all workers work out the same next epoch.
    """

    def __init__(self, rows: int) -> None:
        self._state = torch.zeros(2, dtype=torch.int64).share_memory_()
        self._last_epochs = torch.full((rows,), -1, dtype=torch.int32).share_memory_()
        self._reads = torch.zeros(rows, dtype=torch.int32).share_memory_()
        shared = torch.distributed.is_available() and torch.distributed.is_initialized()
        self._rows_in_pass = rows / (torch.distributed.get_world_size() if shared else 1)

    def set(self, epoch: int) -> None:
        self._state.numpy()[:] = inputs.as_whole(epoch, "epoch"), True

    def read(self, indices: Sequence[int]) -> int:
        """The epoch to take these rows from."""
        state, last_epochs, reads = self._state.numpy(), self._last_epochs.numpy(), self._reads.numpy()
        epoch, rows = int(state[_EPOCH]), list(indices)
        if state[_TOLD]:
            return epoch
        # Sampling with replacement repeats rows at once, so an epoch also takes half a pass on average.
        if (last_epochs[rows] == epoch).any() and 2 * reads.sum() >= (epoch + 1) * self._rows_in_pass:
            state[_EPOCH] = epoch = epoch + 1
        last_epochs[rows] = epoch
        reads[rows] += 1
        return epoch

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        # A plain copy, such as Ray sends to its workers, has left shared memory.
        self.__dict__.update(attributes)
        for tensor in (self._state, self._last_epochs, self._reads):
            tensor.share_memory_()
