"""Resampling of closed outlines by arc length. A point (x, y) is the complex number x + iy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TIE_TOLERANCE = 1e-9  # Distances with a smaller relative difference are equal up to rounding.


class ClosedCurve(NamedTuple):
    """An outline that is parametrised by arc length.

    Attributes
    ----------
    points : complex ndarray of shape (n_points + 1,)
        The first point is repeated at the end.
    arc_lengths : ndarray of shape (n_points + 1,)
        The cumulative length at each point.
    centroid : complex
        The mean position along the outline.
    """

    points: NDArray[np.complex128]
    arc_lengths: NDArray[np.float64]
    centroid: complex

    @property
    def length(self) -> float:
        """The perimeter."""
        return float(self.arc_lengths[-1])


def convert_to_xy(z: NDArray) -> NDArray:
    """Convert complex points of shape (...) to coordinates of shape (..., 2)."""
    return np.stack([z.real, z.imag], axis=-1)


def parametrize_by_arc_length(outline: NDArray[np.float64]) -> ClosedCurve:
    """Close an outline of shape (n_points, 2), and measure it."""
    z = np.ascontiguousarray(np.concatenate([outline, outline[:1]])).view(complex)[:, 0]
    edge_lengths = np.abs(z[1:] - z[:-1])
    arc_lengths = np.zeros(len(z))
    np.add.accumulate(edge_lengths, out=arc_lengths[1:])
    centroid = (z[1:] + z[:-1]).dot(edge_lengths * (0.5 / arc_lengths[-1]))
    return ClosedCurve(z, arc_lengths, complex(centroid))


def resample_from_farthest_point(
    curve: ClosedCurve, origin: complex, point_count: int
) -> NDArray[np.complex128]:
    """Return ``point_count`` points at equal steps of arc length, relative to ``origin``.

    The first point is the one farthest from ``origin``, so the set of points depends on neither
    the starting point nor the direction.
    """
    z = curve.points - origin
    radii = np.abs(z)
    start_index = (radii >= radii[radii.argmax()] * (1 - TIE_TOLERANCE)).argmax()
    positions = np.arange(point_count, dtype=float) * (curve.length / point_count)
    positions += curve.arc_lengths[start_index]
    positions[positions.searchsorted(curve.length) :] -= curve.length
    return np.interp(positions, curve.arc_lengths, z)


def resample_outline(outline: NDArray[np.float64], point_count: int) -> NDArray[np.complex128]:
    """Centre an outline of shape (n, 2), and return ``point_count`` equally spaced points."""
    curve = parametrize_by_arc_length(outline)
    return resample_from_farthest_point(curve, curve.centroid, point_count)
