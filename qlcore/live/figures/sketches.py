"""Freehand outlines, and a classifier for them that needs only NumPy.

``ShapeClassifier`` needs scikit-learn, SciPy and OpenCV, which the page does not have. This is
the same sequence of steps, for a few samples per class and with warps as the only augmentation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qlcore.logic.born import normalize_rows
from qlcore.shapes.normalization import normalize_shape
from qlcore.shapes.outline_density import compute_descriptors, compute_point_states
from qlcore.shapes.resampling import convert_to_xy, parametrize_by_arc_length, resample_outline
from qlcore.states.measurements import Measurement, build_projector_measurement
from qlcore.states.spectra import decompose_mixture, decompose_operator, sum_outer_products

DESCRIPTOR_VIEWS = ("bends", "places", "headings")  # Roughness would measure the pointing device.
MIRROR_EVEN_FEATURE_COUNT = 40  # The leading features, which a reflection leaves unchanged.
POINTS_PER_STROKE = 160  # Of a resampled stroke; its segments are a few pixels long.
MAX_CLOSING_GAP = 0.03  # As a fraction of a stroke's length: ends that come this close have met.
WARPS_PER_SAMPLE = 6  # For augmentation.
WARP_AMPLITUDE = 0.04  # In radii, for each term of a warp: about the error of a freehand drawing.
SHRINKAGE = 30.0  # In mean eigenvalues of the scatter. Few samples need strong regularisation.
VARIANCE_EPSILON = 1e-6  # It keeps the states finite when all classes have the same sample.


class SketchClassifier(NamedTuple):
    """Whitening, a constant entry, and one projector for each class."""

    mean: NDArray  # (n_features,)
    axes: NDArray  # (rank, n_features): eigenvectors of the scatter, scaled by their shrinkage.
    constant: float
    measurement: Measurement

    def compute_probabilities(self, descriptor: NDArray) -> NDArray:
        """Return the Born probabilities, of shape (n_classes,), for one descriptor."""
        whitened = _whiten(descriptor[None] - self.mean, self.axes)
        return self.measurement.compute_probabilities(_compute_states(whitened, self.constant))[0]


def close_stroke(stroke: NDArray) -> NDArray:
    """Resample a stroke of shape (n_points, 2), and cut off its ends where they overshoot."""
    curve = parametrize_by_arc_length(stroke)
    length = curve.arc_lengths[-2]  # Without the segment that closes the stroke.
    z = np.interp(np.linspace(0, length, POINTS_PER_STROKE), curve.arc_lengths, curve.points)
    end_count = POINTS_PER_STROKE // 4
    gaps = abs(z[:end_count, None] - z[-end_count:])
    first, last = np.unravel_index(gaps.argmin(), gaps.shape)
    if gaps[first, last] < MAX_CLOSING_GAP * length:
        z = z[first : POINTS_PER_STROKE - end_count + last + 1]
    return convert_to_xy(z)


def compute_density_operator(outline: NDArray) -> NDArray:
    """Return the mixture of the point states of ``outline`` and of its mirror image."""
    _, states = compute_point_states(normalize_shape([outline]), DESCRIPTOR_VIEWS)
    signs = np.where(np.arange(states.shape[1]) < MIRROR_EVEN_FEATURE_COUNT, 1.0, -1.0)
    return sum_outer_products(np.vstack([states, states * signs])) / (2 * len(states))


def describe_outlines(outlines: Sequence[NDArray]) -> NDArray:
    """Return the descriptors of ``outlines``, of shape (n_outlines, n_features)."""
    return compute_descriptors(
        [normalize_shape([outline]) for outline in outlines], DESCRIPTOR_VIEWS
    )


def describe_with_warps(outline: NDArray, rng: np.random.Generator) -> NDArray:
    """Return the descriptor of ``outline`` in row 0, then those of ``WARPS_PER_SAMPLE`` warps."""
    z = resample_outline(outline, POINTS_PER_STROKE)
    z /= np.sqrt(np.mean(abs(z) ** 2))
    # Stretching, tapering, bending, and two waves.
    terms = [2 * z.conj(), z**2, abs(z) ** 2, np.sin(3 * z.real), np.sin(3 * z.imag)]
    coefficients = rng.normal(0, WARP_AMPLITUDE, (WARPS_PER_SAMPLE, len(terms), 2)) @ [1, 1j]
    return describe_outlines([outline, *convert_to_xy(z + coefficients @ terms)])


def fit_sketch_classifier(class_descriptors: Sequence[NDArray]) -> SketchClassifier:
    """Fit two or more classes, each an array of ``describe_with_warps`` results."""
    classes = [each.reshape(-1, each.shape[-1]).astype(float) for each in class_descriptors]
    means = np.array([X.mean(axis=0) for X in classes])
    deviations = np.vstack([X - mean for X, mean in zip(classes, means, strict=True)])
    # The Gram matrix has the non-zero eigenvalues of the scatter, and is far smaller.
    eigenvalues, bras = decompose_operator(deviations @ deviations.T)
    epsilon = SHRINKAGE * eigenvalues.sum() / deviations.shape[1]
    divisors = np.sqrt(1 + eigenvalues.clip(0) / epsilon)
    axes = bras @ deviations / np.sqrt(epsilon * divisors * (1 + divisors))[:, None]

    mean = means.mean(axis=0)
    variance = np.sum(_whiten(means - mean, axes) ** 2, axis=1).mean() + VARIANCE_EPSILON
    constant = float(np.sqrt(variance / (len(classes) - 1)))
    bases = [
        decompose_mixture(_compute_states(_whiten(X - mean, axes), constant)).bras[: len(samples)]
        for X, samples in zip(classes, class_descriptors, strict=True)
    ]
    return SketchClassifier(mean, axes, constant, build_projector_measurement(bases))


def _whiten(deviations: NDArray, axes: NDArray) -> NDArray:
    """Apply (S + ε)^(−½), up to a constant factor."""
    return deviations - (deviations @ axes.T) @ axes


def _compute_states(whitened: NDArray, constant: float) -> NDArray:
    return normalize_rows(np.c_[whitened, np.full(len(whitened), constant)])
