"""Ridge regression on frozen features. It has a closed form, so it is fitted in a moment."""

import numpy as np

from autoaug.defaults import RIDGE_PENALTY


class Ridge:
    """The costly part of a fit does not depend on the targets, so it is done once for any number of them."""

    def __init__(
        self, features: np.ndarray, weights: np.ndarray | None = None, penalty: float = RIDGE_PENALTY
    ) -> None:
        """`penalty` is for features that lie at a distance of 1 from their mean."""
        self._weights = (np.ones(len(features)) if weights is None else weights).astype(features.dtype)
        self._centre = np.average(features, axis=0, weights=self._weights)
        self._centred = centred = features - self._centre
        penalty *= float(np.average(np.square(centred).sum(axis=1), weights=self._weights)) or 1
        weighed, (rows, width) = centred.T * self._weights, centred.shape
        # The two forms are equal. Each inverts the smaller of the two matrices.
        gram = centred @ weighed if rows < width else weighed @ centred
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=gram.dtype))
        self._solver = weighed @ inverse if rows < width else inverse @ weighed

    def predictions(self, targets: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For the rows whose features are `others`."""
        weights, bias = self.coefficients(targets)
        return others @ weights + bias

    def coefficients(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.average(targets, axis=0, weights=self._weights)
        weights = self._solver @ (targets - mean).astype(self._solver.dtype)
        return weights, mean - self._centre @ weights

    def left_out(self, targets: np.ndarray) -> np.ndarray:
        """Each row's prediction by a fit on all the others."""
        leverage = (self._centred * self._solver.T).sum(axis=1) + self._weights / self._weights.sum()
        own = leverage[:, None].clip(max=1 - 1e-6)
        return (self.predictions(targets, self._centred + self._centre) - own * targets) / (1 - own)


def left_out_fits(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return Ridge(features).left_out(targets)
