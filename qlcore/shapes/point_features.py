"""Local features of a shape at each point of its contours.

Each function returns two arrays of shape (n_contours, n_features, POINTS_PER_CONTOUR): the even
features, which are invariant under reflection, and the odd ones, which change sign. Lengths along
a contour are in steps, as in ``contour_batch``, and other lengths in root-mean-square radii. The
constants were chosen on MPEG-7, leaves and handwriting. Stored models depend on their values.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from qlcore.shapes.contour_batch import (
    POINT_STRIDE,
    POINTS_PER_CONTOUR,
    ContourBatch,
    normalize_softly,
    project_on_axes,
)
from qlcore.shapes.normalization import SAMPLES_PER_CONTOUR

# The scales of the turning angles, a factor 3 apart.
CHORD_SPANS_IN_SAMPLES = np.array([10, 30, 90, 270])
TURNING_ANGLE_EPSILON = 0.01  # Where a chord vanishes, its turning angle fades to zero.
ARC_LENGTH_EPSILON, SQUARED_NORM_EPSILON = 1e-9, 1e-12  # They prevent divisions by zero.

ROUGHNESS_SIGMAS = (1, 2, 4, 8)  # Octaves, from pixel noise to the teeth of a leaf.
# A tangent is compared with one that is smoothed this much more.
ROUGHNESS_BASELINE_SIGMA_RATIO = 4
ROUGHNESS_GAIN = 2.5  # It makes typical roughness comparable to the constant feature.
# A Gaussian about one point wide, truncated at 5 σ.
DOWNSAMPLING_SIGMA, DOWNSAMPLING_KERNEL_RADIUS = 10, 50
DOWNSAMPLING_BLOCK_SIZE = 64  # The smallest divisor of the sample count that exceeds the radius.

# Log-polar bins: the number of radial bins, the centre of the first, and the number of sectors.
SHAPE_CONTEXT_RING_COUNT, SHAPE_CONTEXT_MIN_RADIUS, SHAPE_CONTEXT_SECTOR_COUNT = 4, 0.1, 8
ORIENTATION_RING_COUNT, ORIENTATION_MIN_RADIUS, ORIENTATION_SECTOR_COUNT = 3, 0.15, 6
MAX_RING_RADIUS = 2.0  # The diameter of a circle.

GRID_COORDINATES = np.linspace(-1.2, 1.2, 4, dtype=np.float32)  # They cover most of a character.
GRID_SIGMA = 0.45  # A little over half the grid spacing, so that neighbouring bins overlap.
MIN_AXIS_VARIANCE = 0.01  # It limits the stretching of a straight stroke.
TANGENT_SECTOR_COUNT = 8  # The four axes and the four diagonals lie on sector boundaries.

PointFeatures = tuple[NDArray[np.float32], NDArray[np.float32]]  # Even and odd.


def compute_turning_angles(batch: ContourBatch) -> PointFeatures:
    """Describe the chords before and after each point at four scales, and the point's position."""
    z, points = batch.samples, batch.points[:, None]
    # On a short contour the step count is capped, so that a chord never wraps around.
    steps = np.minimum(CHORD_SPANS_IN_SAMPLES / batch.length_fractions, CHORD_SPANS_IN_SAMPLES[-1])
    steps = steps.round().astype(int)[:, :, None]
    step_lengths = np.abs(z - np.roll(z, 1, axis=1)).mean(axis=1)[:, None, None]
    inverse_arc_lengths = (1 / (step_lengths * steps + ARC_LENGTH_EPSILON)).astype(np.float32)
    indices = np.arange(0, SAMPLES_PER_CONTOUR, POINT_STRIDE)
    row_offsets = SAMPLES_PER_CONTOUR * np.arange(len(z))[:, None, None]
    previous_points = z.take(row_offsets + (indices - steps) % SAMPLES_PER_CONTOUR)
    next_points = z.take(row_offsets + (indices + steps) % SAMPLES_PER_CONTOUR)
    incoming = (points - previous_points) * inverse_arc_lengths
    outgoing = (next_points - points) * inverse_arc_lengths

    turn = normalize_softly(outgoing * incoming.conj(), TURNING_ANGLE_EPSILON)
    chord_deficit = 1 - np.abs(incoming + outgoing) / 2
    position = points * batch.tangents[:, None].conj()  # In the frame of the tangent.
    constant = np.ones_like(position.real)
    even = [turn.imag, 1 - turn.real, chord_deficit, position.imag, abs(position), constant]
    odd = [np.abs(incoming) - np.abs(outgoing), position.real]
    return np.concatenate(even, axis=1), np.concatenate(odd, axis=1)


def compute_edge_roughness(batch: ContourBatch) -> PointFeatures:
    """Return the local energy of the band-pass filtered tangent angle and of its derivative.

    Positive and negative parts are pooled separately, which distinguishes teeth from notches.
    """
    sigmas = {
        *ROUGHNESS_SIGMAS,
        *(ROUGHNESS_BASELINE_SIGMA_RATIO * sigma for sigma in ROUGHNESS_SIGMAS),
    }
    tangents = {sigma: batch.compute_tangents(sigma) for sigma in sigmas}
    contour_count = len(batch.samples)
    signals = np.empty((contour_count, 2, len(ROUGHNESS_SIGMAS), SAMPLES_PER_CONTOUR), np.float32)
    for index, sigma in enumerate(ROUGHNESS_SIGMAS):
        baseline = tangents[ROUGHNESS_BASELINE_SIGMA_RATIO * sigma]
        sines = (tangents[sigma] * baseline.conj()).imag.copy()  # A contiguous array rolls faster.
        signals[:, 0, index] = sines
        signals[:, 1, index] = np.roll(sines, -sigma, axis=1) - np.roll(sines, sigma, axis=1)
    squares = _square_signed_parts(signals)
    energies = _smooth_and_downsample(squares).reshape(contour_count, -1, POINTS_PER_CONTOUR)
    amplitudes: NDArray = ROUGHNESS_GAIN * np.sqrt(energies)
    left, convex, right, concave = np.split(amplitudes, 4, axis=1)
    even = [convex, concave, left + right, np.ones_like(left[:, :1])]
    return np.concatenate(even, axis=1), left - right


def compute_shape_context(batch: ContourBatch) -> PointFeatures:
    """Return a log-polar histogram of the other points (Belongie, Malik and Puzicha, 2002)."""
    positions, _, weights = batch.reference_points
    axes = 1j * batch.tangents[:, None] * _get_sector_axes(SHAPE_CONTEXT_SECTOR_COUNT)
    offsets = project_on_axes(axes, positions, batch.points[:, None], scales=weights**0.25)
    rings = _compute_ring_weights(batch, SHAPE_CONTEXT_RING_COUNT, SHAPE_CONTEXT_MIN_RADIUS)
    # An offset is a cosine times a distance, so its fourth power is divided by distance⁴.
    rings /= np.square(batch.squared_distances)[:, None]
    return _accumulate_histogram(rings, offsets)


def compute_orientation_histogram(batch: ContourBatch) -> PointFeatures:
    """Return a histogram of the other points by distance and by relative tangent direction."""
    _, tangents, weights = batch.reference_points
    axes = batch.tangents[:, None] * _get_sector_axes(ORIENTATION_SECTOR_COUNT)
    rings = _compute_ring_weights(batch, ORIENTATION_RING_COUNT, ORIENTATION_MIN_RADIUS)
    return _accumulate_histogram(rings, project_on_axes(axes, tangents, scales=weights**0.25))


def compute_grid_cell_weights(batch: ContourBatch) -> PointFeatures:
    """Return Gaussian weights of each point on a 4 × 4 grid. They depend on the rotation."""
    xy = np.stack([batch.points.real, batch.points.imag], axis=1)
    # Writers differ in the width of their characters, so half of the aspect ratio is removed.
    variances = 2 * batch.average_over_contours(np.mean(xy**2, axis=2, keepdims=True))
    xy /= (variances + MIN_AXIS_VARIANCE).repeat(batch.contour_counts, axis=0) ** 0.25
    weights = np.exp(-0.5 * ((xy[:, :, None] - GRID_COORDINATES[:, None]) / GRID_SIGMA) ** 2)
    return _split_by_mirror_parity(weights[:, 1, :, None] * weights[:, 0, None])


def compute_tangent_sector_weights(batch: ContourBatch) -> PointFeatures:
    """Return the weights of each tangent in eight sectors. They depend on the rotation."""
    directions = _get_sector_directions(TANGENT_SECTOR_COUNT)[:, None]
    cosines = (batch.tangents[:, None, None] * directions.conj()).real
    return _split_by_mirror_parity(cosines.clip(0, 1) ** 4)


def concatenate_features(feature_sets: list[PointFeatures]) -> PointFeatures:
    """Concatenate the feature sets with equal weights, to one unit vector for each point."""
    evens, odds = [], []
    for even, odd in feature_sets:
        squares = sum(np.einsum("cfp,cfp->cp", part, part) for part in (even, odd))
        weights = 1 / np.sqrt(len(feature_sets) * squares + SQUARED_NORM_EPSILON)[:, None]
        evens.append(even * weights)
        odds.append(odd * weights)
    return np.hstack(evens), np.hstack(odds)


def _square_signed_parts(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return max(values, 0)² and min(values, 0)², concatenated along axis 1."""
    parts = np.empty((len(values), 2, *values.shape[1:]), np.float32)
    values.clip(0, np.inf, out=parts[:, 0])
    values.clip(-np.inf, 0, out=parts[:, 1])
    return np.square(parts, out=parts).reshape(len(values), -1, *values.shape[2:])


def _smooth_and_downsample(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Average the last axis around each point with Gaussian weights: from samples to points."""
    # The weights are a band matrix. A block of samples reaches its own points and its neighbours'.
    # One product for each contour is too small for BLAS's threads, which would change its rounding.
    blocks = values.reshape(len(values), -1, DOWNSAMPLING_BLOCK_SIZE)
    to_previous, to_own, to_next = (
        (blocks @ weights).reshape(-1, POINTS_PER_CONTOUR)
        for weights in _build_downsampling_weights()
    )
    shift = DOWNSAMPLING_BLOCK_SIZE // POINT_STRIDE
    return np.roll(to_previous, -shift, axis=1) + to_own + np.roll(to_next, shift, axis=1)


@cache
def _build_downsampling_weights() -> list[NDArray[np.float32]]:
    """Return the weights of a block's samples for the points of three consecutive blocks."""
    size = DOWNSAMPLING_BLOCK_SIZE
    steps = abs(np.arange(size)[:, None] - np.arange(-size, 2 * size, POINT_STRIDE))
    weights = np.exp(-0.5 * (steps / DOWNSAMPLING_SIGMA) ** 2) * (
        steps < DOWNSAMPLING_KERNEL_RADIUS
    )
    blocks = np.stack(np.hsplit(weights, 3))
    return list((blocks / blocks.sum(axis=(0, 1))).astype(np.float32))


@cache
def _get_sector_directions(count: int) -> NDArray[np.complex64]:
    """Return equally spaced unit vectors, whose order a reflection reverses."""
    return np.exp(2j * np.pi * (np.arange(count) + 0.5) / count).astype(np.complex64)


def _get_sector_axes(count: int) -> NDArray[np.complex64]:
    """Return a column of the first half of the directions. The second half is their negatives."""
    return _get_sector_directions(count)[: count // 2, None]


def _compute_ring_weights(batch: ContourBatch, count: int, min_radius: float) -> NDArray:
    """Interpolate each log distance linearly between the two nearest of ``count`` radial bins.

    The result has shape (n_contours, count, n_points, n_reference_points).
    """
    positions = batch.log_squared_distances - np.float32(2 * np.log(min_radius))
    positions *= np.float32((count - 1) / 2 / np.log(MAX_RING_RADIUS / min_radius))
    weights = np.empty((count, *positions.shape), np.float32)
    weights[0] = 1
    for index in range(1, count):  # Between two centres, the weight moves to the outer bin.
        positions.clip(0, 1, out=weights[index])
        weights[index - 1] -= weights[index]
        positions -= 1
    return weights.swapaxes(0, 1)


def _accumulate_histogram(ring_weights: NDArray, cosines: NDArray) -> PointFeatures:
    """Return square roots of the counts by ring and sector. A sector's weight is max(cos, 0)⁴.

    ``cosines`` are those with ``_get_sector_axes``, times the fourth root of each point's weight.
    """
    sector_weights = _square_signed_parts(cosines)
    np.square(sector_weights, out=sector_weights)
    counts = ring_weights.swapaxes(1, 2) @ sector_weights.transpose(0, 2, 3, 1)
    return _split_by_mirror_parity(np.sqrt(counts.transpose(0, 2, 3, 1), order="C"))


def _split_by_mirror_parity(bins: NDArray) -> PointFeatures:
    """Split (n_contours, n_rows, n_columns, n_points), whose columns a reflection reverses."""
    half = bins.shape[2] // 2
    left, right = bins[:, :, :half], bins[:, :, : half - 1 : -1]
    shape = len(bins), -1, POINTS_PER_CONTOUR
    return (left + right).reshape(shape), (left - right).reshape(shape)


# The keys are the public values of the parameter ``views``.
FEATURE_FUNCTIONS: dict[str, Callable[[ContourBatch], PointFeatures]] = {
    "bends": compute_turning_angles,
    "texture": compute_edge_roughness,
    "places": compute_shape_context,
    "headings": compute_orientation_histogram,
}
