"""A shape as a mixed state: the density operator ρ = mean φφᵀ over the states φ of its points.

The *descriptor* of a shape is the matrix power ρ^q, flattened to a unit vector. The parameters
``views``, ``power`` and ``keep`` are those of ``qlcore.OutlineDensity``. Shapes come from
``normalization.normalize_shape``.
"""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from qlcore.shapes import point_features
from qlcore.shapes.contour_batch import POINTS_PER_CONTOUR, ContourBatch
from qlcore.shapes.matrix_power import (
    EIGENVALUE_FLOOR,
    raise_eigenvalues_to_power,
    raise_matrices_to_power,
)
from qlcore.shapes.normalization import NormalizedShape
from qlcore.shapes.point_features import FEATURE_FUNCTIONS, PointFeatures, concatenate_features
from qlcore.shapes.resampling import convert_to_xy

DEFAULT_VIEWS = ("bends", "texture", "places", "headings")
DEFAULT_MATRIX_POWER = 0.25  # Chosen on MPEG-7 and the leaves.
# The weight of the rotation-dependent blocks relative to the others, chosen on handwriting.
ROTATION_BLOCK_WEIGHT = 2.5
# A size s is encoded as (cos ω log s, sin ω log s). Low frequencies ω preserve the order of sizes,
# and high ones separate close sizes. The weight was chosen on trilobites, hearts and cells.
LOG_SIZE_FOURIER_FREQUENCIES, SIZE_FEATURE_WEIGHT = np.array([0.25, 0.5, 1, 2, 4, 8]), 0.6


def compute_point_states(
    shape: NormalizedShape, views: Sequence[str] = DEFAULT_VIEWS
) -> tuple[NDArray, NDArray]:
    """Return 128 points on each contour of ``shape``, and the unit vector φ of each point.

    Returns
    -------
    points : ndarray of shape (n_points, 2)
        In normalised coordinates.
    states : ndarray of shape (n_points, n_features)
    """
    batch = ContourBatch([shape])
    states = np.hstack(_compute_view_features(batch, views))
    return convert_to_xy(batch.points.ravel()), np.hstack(list(states)).T


def compute_descriptors(
    shapes: list[NormalizedShape],
    views: Sequence[str] = DEFAULT_VIEWS,
    power: float = DEFAULT_MATRIX_POWER,
    keep: Collection[str] = (),
) -> NDArray[np.float32]:
    """Return the descriptors of ``shapes``, as unit vectors of shape (n_shapes, n_features).

    Examples
    --------
    >>> import numpy as np
    >>> from qlcore.shapes.normalization import normalize_shape
    >>> from qlcore.shapes.outline_density import compute_descriptors
    >>> square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    >>> shapes = [normalize_shape([square]), normalize_shape([square * [3, 1]])]
    >>> first, second = compute_descriptors(shapes)
    >>> round(float(first @ second), 2)
    0.88
    """
    batch, blocks = ContourBatch(shapes), []
    for states, weight in _compute_block_states(batch, views, keep):
        roots = raise_matrices_to_power(_compute_densities(batch, states), power)
        blocks.append(weight * _flatten_symmetric(roots))
    descriptors = np.hstack(blocks)
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True)
    if "size" in keep:
        return _append_size_features(descriptors, np.array([shape.radius for shape in shapes]))
    return descriptors.astype(np.float32, copy=False)


def compute_point_descriptors(
    shape: NormalizedShape, views: Sequence[str], power: float, keep: Collection[str]
) -> tuple[NDArray, NDArray, NDArray]:
    """Decompose the descriptor of ``shape`` into one term for each of its points.

    Returns
    -------
    points : ndarray of shape (n_points, 2)
        In the coordinates of the original outlines.
    weights : ndarray of shape (n_points,)
    terms : ndarray of shape (n_points, n_features)
        ``weights @ terms`` is the descriptor.
    """
    batch, blocks = ContourBatch([shape]), []
    for states, weight in _compute_block_states(batch, views, keep):
        # ρ^q = A ρ A for A = ρ^((q − 1) / 2), so ρ^q is the mixture of the vectors Aφ.
        eigenvalues, eigenvectors = np.linalg.eigh(_compute_densities(batch, states))
        powers = raise_eigenvalues_to_power(eigenvalues, power)
        ratios = powers / eigenvalues.clip(EIGENVALUE_FLOOR**2)
        A = (eigenvectors * np.sqrt(ratios)[:, None]) @ eigenvectors.mT
        vectors = np.hstack(list(A @ states)).T
        blocks.append(weight * _flatten_symmetric(vectors[:, :, None] * vectors[:, None]))
    weights = shape.length_fractions.repeat(POINTS_PER_CONTOUR) / POINTS_PER_CONTOUR
    terms = np.hstack(blocks)
    terms /= np.linalg.norm(weights @ terms)
    if "size" in keep:
        terms = _append_size_features(terms, np.full(len(terms), shape.radius))
    points = shape.centroid + shape.radius * batch.points.astype(complex).ravel()
    return convert_to_xy(points), weights, terms


def _compute_view_features(batch: ContourBatch, views: Sequence[str]) -> PointFeatures:
    return concatenate_features([FEATURE_FUNCTIONS[name](batch) for name in views])


def _compute_block_states(
    batch: ContourBatch, views: Sequence[str], keep: Collection[str]
) -> list[tuple[NDArray, float]]:
    """Return the point states and the weight of each diagonal block of the density operator."""

    def split_blocks(features: PointFeatures, weight: float, is_chiral: bool) -> list:
        # Averaging with the mirror image cancels every product of an even and an odd feature.
        return [(states, weight) for states in ([np.hstack(features)] if is_chiral else features)]

    invariant_features = _compute_view_features(batch, views)
    if "rotation" not in keep:
        return split_blocks(invariant_features, 1, "reflection" in keep)
    oriented_features = concatenate_features(
        [
            point_features.compute_orientation_histogram(batch),
            point_features.compute_grid_cell_weights(batch),
            point_features.compute_tangent_sector_weights(batch),
        ]
    )
    oriented_blocks = split_blocks(oriented_features, ROTATION_BLOCK_WEIGHT, "reflection" in keep)
    return split_blocks(invariant_features, 1, False) + oriented_blocks


def _compute_densities(batch: ContourBatch, states: NDArray) -> NDArray:
    """Return each shape's mean of φφᵀ."""
    return batch.average_over_contours(states @ states.mT / POINTS_PER_CONTOUR)


def _append_size_features(descriptors: NDArray, radii: NDArray) -> NDArray[np.float32]:
    """Append Fourier features of log size. A change of units only rotates the descriptors."""
    phases = (
        np.exp(1j * np.outer(np.log(radii), LOG_SIZE_FOURIER_FREQUENCIES))
        / len(LOG_SIZE_FOURIER_FREQUENCIES) ** 0.5
    )
    extended = np.c_[descriptors, SIZE_FEATURE_WEIGHT * phases.view(float)] / np.hypot(
        1, SIZE_FEATURE_WEIGHT
    )
    return extended.astype(np.float32)


def _flatten_symmetric(matrices: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the upper triangles of symmetric matrices, weighted to preserve inner products."""
    flat_indices, weights = _get_upper_indices_and_weights(matrices.shape[1])
    return matrices.reshape(len(matrices), -1).take(flat_indices, axis=1) * weights


@cache
def _get_upper_indices_and_weights(size: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)
