"""The contours of a shape, resampled, centred, scaled and consistently oriented."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qlcore.shapes.resampling import parametrize_by_arc_length, resample_from_farthest_point

SAMPLES_PER_CONTOUR = 1024  # A power of two for the FFT, which resolves the teeth of a leaf.
REVERSED_INDICES = -np.arange(SAMPLES_PER_CONTOUR)  # Reverse a contour, keeping its first sample.
NEXT_INDICES = np.roll(np.arange(SAMPLES_PER_CONTOUR), -1)  # Taking these is faster than a roll.
# Angular frequencies up to 16 are still resolved in an image of 64 pixels.
AREA_MOMENT_ORDER_COUNT = 17
AREA_EPSILON = 1e-9  # In squared radii. It keeps the moments of a line segment finite.
# A hole may touch its outer contour, so four of its points are tested, and three must be inside.
HOLE_TEST_POINT_COUNT, MIN_HOLE_POINTS_INSIDE = 4, 3
MIN_INSIDE_WINDING_NUMBER = 0.75  # Between ½, on the contour, and 1, inside it.


class NormalizedShape(NamedTuple):
    """The contours of one shape, with centroid 0 and root-mean-square radius 1.

    Attributes
    ----------
    contours : complex ndarray of shape (n_contours, SAMPLES_PER_CONTOUR)
        Outer contours run anticlockwise and holes clockwise, so the interior is on the left. Each
        starts at its farthest point from the centroid, and they are sorted by that distance.
    length_fractions : ndarray of shape (n_contours,)
        The length of each contour divided by the total length.
    centroid : complex
    radius : float
        The translation and the scale that were removed, in the units of the outlines.
    """

    contours: NDArray[np.complex128]
    length_fractions: NDArray[np.float64]
    centroid: complex
    radius: float


def normalize_shape(outlines: list[NDArray]) -> NormalizedShape:
    """Normalise the validated outlines of one shape, whatever their order and directions."""
    curves = [parametrize_by_arc_length(outline) for outline in outlines]
    total_length = sum(curve.length for curve in curves)
    fractions = np.array([curve.length / total_length for curve in curves])
    centroid = fractions @ [curve.centroid for curve in curves]
    z = np.array(
        [resample_from_farthest_point(curve, centroid, SAMPLES_PER_CONTOUR) for curve in curves]
    )
    z *= 1 / total_length  # In this unit no square overflows.
    radius = math.sqrt(fractions @ np.vecdot(z, z).real / SAMPLES_PER_CONTOUR)
    z *= 1 / radius
    signed_areas = np.vecdot(z, z.take(NEXT_INDICES, axis=1)).imag
    is_reversed = signed_areas < 0
    if len(z) > 1:
        is_reversed ^= _find_holes(z, np.abs(signed_areas))
        order = np.argsort(-np.abs(z[:, 0]))
        z, fractions, is_reversed = z[order], fractions[order], is_reversed[order]
    for index in is_reversed.nonzero()[0]:
        z[index] = z[index].take(REVERSED_INDICES)
    return NormalizedShape(z, fractions, centroid, radius * total_length)


def compute_area_moments(shape: NormalizedShape) -> NDArray[np.float64]:
    """Return the magnitudes of complex area moments, of shape (2 * AREA_MOMENT_ORDER_COUNT,).

    They are invariant under translation, rotation, reflection and scaling. Fine detail has little
    area, so two images of one object have nearly equal moments at almost any resolution.
    """
    starts, ends = shape.contours.ravel(), np.roll(shape.contours, -1, axis=1).ravel()

    def compute_triangle_areas(apex: complex) -> NDArray:
        return ((starts - apex).conj() * (ends - apex)).imag / 2

    origin_areas = compute_triangle_areas(0)
    area = abs(origin_areas.sum()) + AREA_EPSILON
    centroid = origin_areas @ (starts + ends) / (3 * area)
    midpoints = (starts + ends) / 2 - centroid
    radii = abs(midpoints) / np.sqrt(area / np.pi) + AREA_EPSILON
    harmonics = np.vander(np.sign(midpoints), AREA_MOMENT_ORDER_COUNT, increasing=True)
    triangle_areas = compute_triangle_areas(centroid)
    return abs([triangle_areas / radii, triangle_areas * radii] @ harmonics).ravel() / area


def _find_holes(contours: NDArray, areas: NDArray) -> NDArray[np.bool_]:
    """Apply the even-odd rule: a hole lies inside an odd number of larger contours."""
    is_hole = np.zeros(len(contours), dtype=bool)
    test_points = contours[:, :: SAMPLES_PER_CONTOUR // HOLE_TEST_POINT_COUNT, None]
    for contour, area in zip(contours, areas, strict=True):
        if (is_smaller := areas < area).any():
            offsets = contour - test_points[is_smaller]
            angles = np.angle(np.roll(offsets, 1, axis=2) * offsets.conj()).sum(axis=2)
            is_inside = np.abs(angles / (2 * np.pi)) > MIN_INSIDE_WINDING_NUMBER
            is_hole[is_smaller] ^= is_inside.sum(axis=1) >= MIN_HOLE_POINTS_INSIDE
    return is_hole
