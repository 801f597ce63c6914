"""The contours of several shapes in one array, with the intermediate results of their features.

A smoothing width σ is measured along the contour, in steps. A whole shape is
``SAMPLES_PER_CONTOUR`` steps long. Stored models depend on the values of all these constants.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qlcore.shapes.normalization import SAMPLES_PER_CONTOUR, NormalizedShape

POINTS_PER_CONTOUR = 128  # The points that get a state vector.
POINT_STRIDE = SAMPLES_PER_CONTOUR // POINTS_PER_CONTOUR
REFERENCE_POINT_COUNT = 64  # The points of a shape that each histogram counts.
# Subtracted before rounding a point count up. No ratio of lengths is likely to land on it.
POINT_COUNT_ROUNDING_EPSILON = 0.01 / np.pi
MIN_LENGTH_FRACTION = 1e-12  # A contour this short has no effect, and a shorter one overflows.
FFT_FREQUENCIES = np.fft.fftfreq(SAMPLES_PER_CONTOUR, 1 / SAMPLES_PER_CONTOUR).astype(np.float32)
# These widths remove pixel steps. Reference points are twice as far apart, and are smoothed more.
POINT_SMOOTHING_SIGMA, TANGENT_SMOOTHING_SIGMA = 2.5, 5
REFERENCE_POINT_SIGMA, REFERENCE_TANGENT_SIGMA = 5, 6
MAX_GAUSSIAN_EXPONENT = 20  # Smaller gains are set to zero, since subnormal numbers are slow.
TANGENT_NORM_EPSILON = 0.05  # At a cusp the derivative vanishes, and the tangent fades to zero.
COORDINATE_AXES = np.array([[1], [1j]], np.complex64)  # The unit vectors along x and y.
LOG_DISTANCE_EPSILON = 0.03  # In radii. It keeps the logarithm of every distance finite.


class ReferencePoints(NamedTuple):
    """For each contour, points on its whole shape. Each array has shape (n_contours, n_points)."""

    positions: NDArray[np.complex64]
    tangents: NDArray[np.complex64]
    weights: NDArray[np.float32]  # Zero for the entries that pad a row to n_points.


class ContourBatch:
    """The contours of ``shapes``, one in each row.

    Attributes
    ----------
    contour_counts, start_indices : ndarrays of shape (n_shapes,)
        The number of rows of each shape, and the index of its first row.
    length_fractions : ndarray of shape (n_contours, 1)
    samples : complex ndarray of shape (n_contours, SAMPLES_PER_CONTOUR)
    points, tangents : complex ndarrays of shape (n_contours, POINTS_PER_CONTOUR)
    """

    def __init__(self, shapes: list[NormalizedShape]) -> None:
        self.contour_counts = np.array([len(shape.contours) for shape in shapes])
        self.start_indices = self.contour_counts.cumsum() - self.contour_counts
        fractions = np.concatenate([shape.length_fractions for shape in shapes])
        self.length_fractions = fractions.clip(MIN_LENGTH_FRACTION).astype(np.float32)[:, None]
        contours = np.vstack([shape.contours for shape in shapes])
        self.fourier_coefficients = np.fft.fft(contours).astype(np.complex64)
        self.samples = self.smooth_contours(POINT_SMOOTHING_SIGMA)
        self.points = self.samples[:, ::POINT_STRIDE]
        self.tangents = self.compute_tangents(TANGENT_SMOOTHING_SIGMA, POINT_STRIDE)

    def smooth_contours(self, sigma: float, derivative_order: int = 0) -> NDArray[np.complex64]:
        """Return the samples, convolved along each contour with a Gaussian of width ``sigma``.

        With ``derivative_order=1``, return their derivatives along the contour.
        """
        if len(self.contour_counts) == len(self.length_fractions):
            gains = _get_single_contour_gains(sigma, derivative_order)
        else:
            gains = _compute_filter_gains(sigma, derivative_order, self.length_fractions)
        return np.fft.ifft(self.fourier_coefficients * gains).astype(np.complex64, copy=False)

    def compute_tangents(self, sigma: float, stride: int = 1) -> NDArray[np.complex64]:
        """Return the unit tangents of the smoothed contours, at every ``stride``-th sample."""
        derivatives = self.smooth_contours(sigma, derivative_order=1)
        return normalize_softly(derivatives[:, ::stride], TANGENT_NORM_EPSILON)

    def average_over_contours(self, matrices: NDArray) -> NDArray:
        """Average one matrix per contour to one per shape, weighted by contour length."""
        if len(matrices) == len(self.contour_counts):
            return matrices
        groups = np.split(matrices * self.length_fractions[:, :, None], self.start_indices[1:])
        return np.array([group.sum(axis=0) for group in groups])

    @cached_property
    def reference_points(self) -> ReferencePoints:
        """About ``REFERENCE_POINT_COUNT`` points per shape, and at least one per contour."""
        exact_counts = REFERENCE_POINT_COUNT * self.length_fractions[:, 0]
        counts = np.ceil(exact_counts - POINT_COUNT_ROUNDING_EPSILON).clip(1).astype(int)
        rows = np.repeat(np.arange(len(counts)), counts)
        phases = (np.arange(len(rows)) - (counts.cumsum() - counts)[rows]) / counts[rows]
        flat_indices = SAMPLES_PER_CONTOUR * rows + np.rint(SAMPLES_PER_CONTOUR * phases).astype(
            int
        )

        # Give each contour the points of its whole shape, padded cyclically to one length.
        shape_counts = np.add.reduceat(counts, self.start_indices)[:, None]
        columns = np.arange(shape_counts.max())
        selected = shape_counts.cumsum(axis=0) - shape_counts + columns % shape_counts
        selected = selected.repeat(self.contour_counts, axis=0)
        weights = (exact_counts / counts)[rows[selected]]
        weights *= columns < shape_counts.repeat(self.contour_counts, axis=0)
        return ReferencePoints(
            self.smooth_contours(REFERENCE_POINT_SIGMA).take(flat_indices[selected]),
            self.compute_tangents(REFERENCE_TANGENT_SIGMA).take(flat_indices[selected]),
            weights.astype(np.float32),
        )

    @cached_property
    def squared_distances(self) -> NDArray[np.float32]:
        """From each point to each reference point: (n_contours, n_points, n_reference_points)."""
        axes = np.broadcast_to(COORDINATE_AXES, (len(self.points), 2, POINTS_PER_CONTOUR))
        offsets = project_on_axes(axes, self.reference_points.positions, self.points[:, None])
        np.square(offsets, out=offsets)
        return offsets[:, 0] + offsets[:, 1] + LOG_DISTANCE_EPSILON**2

    @cached_property
    def log_squared_distances(self) -> NDArray[np.float32]:
        """The logarithms of ``squared_distances``."""
        return np.log(self.squared_distances)


def normalize_softly(z: NDArray, softening: float) -> NDArray:
    """Return z / √(|z|² + softening²): the direction of z, which fades to 0 as z does."""
    return z * (1 / np.sqrt(np.square(np.abs(z)) + softening**2))


def project_on_axes(
    axes: NDArray, vectors: NDArray, origins: NDArray | int = 0, scales: NDArray | int = 1
) -> NDArray:
    """Return scale · ⟨axis, vector − origin⟩, of shape (n_contours, n_axes, n_points, n_vectors).

    ``axes`` and ``origins`` broadcast to (n_contours, n_axes, n_points), and ``vectors`` and
    ``scales`` to (n_contours, n_vectors). One matrix product is much faster than broadcasting.
    """
    rows = np.stack([axes.real, axes.imag, -(origins * axes.conj()).real], axis=1)
    columns = np.stack([vectors.real, vectors.imag, np.ones_like(vectors.real)]) * scales
    return (rows.reshape(len(axes), 3, -1).mT @ columns.swapaxes(0, 1)).reshape(*axes.shape, -1)


def _compute_filter_gains(
    sigma: float, derivative_order: int, length_fractions: NDArray
) -> NDArray[np.complex64]:
    """Return the frequency response of ``smooth_contours`` for each of ``length_fractions``."""
    frequencies = FFT_FREQUENCIES / length_fractions
    exponents = 2 * (np.pi * sigma / SAMPLES_PER_CONTOUR * frequencies) ** 2
    # The Nyquist frequency has no negative counterpart, and would break mirror symmetry.
    is_passed = (exponents < MAX_GAUSSIAN_EXPONENT) & (FFT_FREQUENCIES != -SAMPLES_PER_CONTOUR // 2)
    gains = np.exp(-exponents) * is_passed * frequencies**derivative_order
    return np.complex64(1j**derivative_order) * gains


@cache
def _get_single_contour_gains(sigma: float, derivative_order: int) -> NDArray[np.complex64]:
    return _compute_filter_gains(sigma, derivative_order, np.ones(1, np.float32))
