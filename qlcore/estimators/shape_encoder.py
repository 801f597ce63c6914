"""From the descriptors of shapes to their states: centre, whiten, append a constant, normalise."""

from itertools import chain
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from qlcore.estimators.labels import Indices, subsample_evenly
from qlcore.estimators.whitening import Whitening, apply_whitening, fit_whitening
from qlcore.logic.born import normalize_rows

CLASS_MEAN_SCATTER_WEIGHT = 0.1  # In the scatter matrix, which it stabilises when samples are few.
ROWS_PER_BATCH = 4096  # The deviations are formed in batches, which bounds the memory.
MAX_VARIANCE_SAMPLES = 1000  # So many shapes suffice to estimate the within-class variance.
CONSTANT_ENTRY_EPSILON = 1e-8  # It keeps the constant entry positive when all shapes are equal.
# Where classes barely differ, noise alone gives every class some probability. A lower efficiency
# for the large classes would then assign most of their shapes to the smallest.
MIN_DETECTOR_EFFICIENCY = 0.5
MAX_LEVERAGE = 0.999  # A leverage is below 1, and rounding error must not raise it to 1.


class ShapeEncoder(TypedDict):
    """The fitted map from descriptors to states."""

    center: NDArray[np.float32]  # The mean of the class means.
    whitening: Whitening
    offset: float  # The constant entry.


def fit_shape_encoder(
    descriptors: NDArray[np.float32],
    class_members: list[Indices],
    class_means: NDArray[np.float32],
    class_sizes: NDArray,
    augmentation_offsets: NDArray[np.float32],
    shrinkage: float,
) -> tuple[ShapeEncoder, NDArray]:
    """Fit the encoder, and the efficiencies that correct for unequal class sizes.

    Parameters
    ----------
    descriptors : ndarray of shape (n_shapes, n_features)
    class_members : list of ndarrays
        The indices of the distinct training shapes of each class.
    class_means : ndarray of shape (n_classes, n_features)
    class_sizes : ndarray of shape (n_classes,)
        The numbers of training shapes, including repeated ones.
    augmentation_offsets : ndarray of shape (n_copies, n_features)
        Further deviations for the within-class scatter.
    shrinkage : float

    Returns
    -------
    encoder : ShapeEncoder
    efficiencies : ndarray of shape (n_classes,)
    """
    counts = np.array([len(members) for members in class_members])
    members, class_indices = np.concatenate(class_members), np.arange(len(counts)).repeat(counts)
    center = class_means.mean(axis=0)
    centered_means = class_means - center

    def compute_deviations(selection: slice | Indices) -> NDArray[np.float32]:
        return descriptors[members[selection]] - class_means[class_indices[selection]]

    def compute_squared_norms(differences: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.square(apply_whitening(whitening, differences)).sum(axis=1, dtype=float)

    extra_rows = np.vstack([augmentation_offsets, CLASS_MEAN_SCATTER_WEIGHT**0.5 * centered_means])
    batches = chain(
        [extra_rows], map(compute_deviations, gen_batches(len(members), ROWS_PER_BATCH))
    )
    whitening = fit_whitening(batches, len(extra_rows) + len(members), shrinkage)

    # The only shape of a class equals its mean, and so says nothing about the variance.
    sample = subsample_evenly(np.flatnonzero(counts[class_indices] > 1), MAX_VARIANCE_SAMPLES)
    training_variance, held_out_variance = estimate_within_variances(
        compute_squared_norms(compute_deviations(sample)), counts[class_indices[sample]]
    )
    between_variance = compute_squared_norms(centered_means).mean()
    # Centred class means point away from each other, and the Born rule cannot distinguish ψ from
    # −ψ. A common entry of this size makes them approximately orthogonal instead.
    squared_offset = (between_variance + training_variance) / max(len(counts) - 1, 1)
    offset = np.sqrt(squared_offset + CONSTANT_ENTRY_EPSILON)

    # Sampling noise inflates the norm of a small class's mean, and so lowers every inner product
    # with its direction. The efficiencies lower those of the larger classes to match.
    signal = offset**2 + max(between_variance - np.mean(held_out_variance / counts), 0)
    inflations = 1 + held_out_variance / (signal * class_sizes)
    efficiencies = np.maximum(inflations / inflations.max(), MIN_DETECTOR_EFFICIENCY)
    return {"center": center, "whitening": whitening, "offset": float(offset)}, efficiencies


def compute_unnormalized_states(encoder: ShapeEncoder, descriptors: NDArray) -> NDArray[np.float64]:
    """Return the states before normalisation, of shape (n_shapes, n_features + 1)."""
    whitened = apply_whitening(encoder["whitening"], descriptors - encoder["center"])
    return np.column_stack([whitened, np.full(len(descriptors), encoder["offset"])])


def encode_descriptors(encoder: ShapeEncoder, descriptors: NDArray) -> NDArray[np.float64]:
    """Return the states, as unit vectors of shape (n_shapes, n_features + 1)."""
    return normalize_rows(compute_unnormalized_states(encoder, descriptors))


def estimate_within_variances(squared_norms: NDArray, class_sizes: NDArray) -> tuple[float, float]:
    """Return the mean squared norm of whitened deviations, and its leave-one-out value.

    Whitening shrinks the deviations that it was fitted to. The Sherman–Morrison formula undoes
    that. ``class_sizes`` holds the size of each deviation's class.
    """
    if not len(squared_norms):
        return 0.0, 0.0
    leverages = np.minimum(squared_norms * class_sizes / (class_sizes - 1), MAX_LEVERAGE)
    return squared_norms.mean(), np.mean(leverages / (1 - leverages))
