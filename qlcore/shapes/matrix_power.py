"""Fractional powers of density operators, from matrix products alone.

The logistic map y ↦ y (r − y) multiplies a small y by r, and draws a large one to the fixed point
r − 1. Its iterates are therefore smooth steps, one for each scale of y, and a weighted sum of them
approximates any power of y. Applied to a matrix, the map acts on each eigenvalue. For matrices of
this size that is over twice as fast as an eigendecomposition.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

EIGENVALUE_FLOOR = 1e-5  # Smaller eigenvalues are mostly rounding error, which a root amplifies.
# Of the values that were tried, these need the fewest iterations for an error of about 1e-5.
GROWTH_RATE, INITIAL_SCALE, ITERATION_COUNT = 2.25, 0.85, 16
# The weights are fitted at these eigenvalues. Below the first, all functions are linear.
FITTED_EIGENVALUES = np.geomspace(EIGENVALUE_FLOOR / 100, 1, 200)


def raise_eigenvalues_to_power(eigenvalues: NDArray, power: float) -> NDArray:
    """Return λ^power, regularised to have a finite slope at 0."""
    return (np.maximum(eigenvalues, 0) + EIGENVALUE_FLOOR) ** power - EIGENVALUE_FLOOR**power


def raise_matrices_to_power(matrices: NDArray, power: float) -> NDArray:
    """Apply ``raise_eigenvalues_to_power`` to symmetric matrices with eigenvalues in [0, 1].

    ``matrices`` and the result have shape (n_matrices, size, size), and ``power`` is in (0, 1].
    """
    weights = _fit_iterate_weights(power).astype(matrices.dtype)
    # Unlike BLAS, einsum rounds equally for any thread count, and so in any worker.
    return np.einsum("k,k...->...", weights, _iterate_logistic_map(matrices))


def _iterate_logistic_map(matrices: NDArray) -> NDArray:
    """Return all iterates, stacked along a new first axis."""
    rate = GROWTH_RATE * np.eye(matrices.shape[-1], dtype=matrices.dtype)
    iterates = np.empty((ITERATION_COUNT + 1, *matrices.shape), matrices.dtype)
    iterates[0] = INITIAL_SCALE * matrices
    for index in range(ITERATION_COUNT):
        np.matmul(iterates[index], rate - iterates[index], out=iterates[index + 1])
    return iterates


@cache
def _fit_iterate_weights(power: float) -> NDArray[np.float64]:
    """Return the least-squares weights of the iterates, fitted on matrices of size 1."""
    iterates = _iterate_logistic_map(FITTED_EIGENVALUES[:, None, None])[:, :, 0, 0]
    return np.linalg.lstsq(iterates.T, raise_eigenvalues_to_power(FITTED_EIGENVALUES, power))[0]
