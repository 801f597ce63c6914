"""Mixtures of states, and their eigendecompositions.

States are the rows of an array. A row of norm √w has the weight w in a mixture.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Spectrum(NamedTuple):
    """The eigendecomposition of a Hermitian operator.

    Attributes
    ----------
    eigenvalues : ndarray of shape (rank,)
        In descending order.
    bras : ndarray of shape (rank, dimension)
        The conjugated eigenvectors, as rows.
    """

    eigenvalues: NDArray
    bras: NDArray

    def truncate(self, rank: int) -> Self:
        """Keep the ``rank`` largest eigenvalues and their eigenvectors."""
        return type(self)(self.eigenvalues[:rank], self.bras[:rank])

    def normalize_trace(self) -> Self:
        """Scale the eigenvalues to sum to 1, as those of a density operator do."""
        return type(self)(self.eigenvalues / self.eigenvalues.sum(), self.bras)

    def reconstruct_operator(self) -> NDArray:
        """Return Σ λ |v⟩⟨v|, of shape (dimension, dimension)."""
        return self.bras.conj().T * self.eigenvalues @ self.bras


def sum_outer_products(states: NDArray) -> NDArray:
    """Return Σ ψψ† over the rows ψ of ``states``. Divided by its trace, it is their mixture."""
    return states.T @ states.conj()


def decompose_operator(operator: NDArray) -> Spectrum:
    """Return the eigendecomposition of a Hermitian matrix."""
    eigenvalues, eigenvectors = np.linalg.eigh(operator)
    return Spectrum(eigenvalues[::-1], eigenvectors.T[::-1].conj())


def decompose_mixture(states: NDArray) -> Spectrum:
    """Return the eigendecomposition of Σ ψψ†, by an SVD of ``states`` (uncentred PCA).

    The singular values are the square roots of the eigenvalues. The SVD preserves the precision
    of small eigenvalues, and forms no large matrix when there are few states.

    Parameters
    ----------
    states : ndarray of shape (n_states, dimension)

    Returns
    -------
    Spectrum
        With min(n_states, dimension) eigenvalues.
    """
    bras = states.conj()
    if len(bras) > bras.shape[1]:  # The square factor R has the same sum of outer products.
        bras = np.asarray(np.linalg.qr(bras, mode="r"))
    # LAPACK decomposes a tall matrix twice as fast as a wide one.
    columns, singular_values, _ = np.linalg.svd(bras.T, full_matrices=False)
    return Spectrum(singular_values**2, np.ascontiguousarray(columns.T))
